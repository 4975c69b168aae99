"""A wrapper's arguments in an `EnvSpec`, which Gymnasium both stores as JSON and makes environments from."""

import json
from pkgutil import resolve_name
from typing import Any

from attrs import asdict

from ..formats.json import dumps, loads
from ..machine import Machine
from ..rewards import Rewards
from ..team import Team


class _Stored(str):
    """Text for JSON. Until it has been through JSON it also holds the value, which may have no name."""

    value: Any

    def __deepcopy__(self, _: object) -> "_Stored":
        return self


def stored(value: Any) -> Any:
    """A team as its machines and settings, and a function as the name to import."""
    if isinstance(value, (Team, Machine)):
        team = value if isinstance(value, Team) else Team({value.name: value})
        machines = {name: dumps({name: machine}) for name, machine in team.machines.items()}
        text = _Stored(
            json.dumps({"machines": machines, "rewards": asdict(team.rewards), "debug": team.debug})
        )
    elif callable(value):
        text = _Stored(f"{value.__module__}:{getattr(value, '__qualname__', '<object>')}")
    else:
        return value
    text.value = value
    return text


def restored_team(team: Team | Machine | str) -> Team | Machine:
    if not isinstance(team, str):
        return team
    if isinstance(team, _Stored):
        return team.value
    if not team.startswith("{"):
        raise TypeError(f"`team` is a package's `team` or one machine, not {team!r}")
    record = json.loads(team)
    machines = {
        name: machine for name, text in record["machines"].items() for machine in loads(text).values()
    }
    return Team(machines, Rewards(**record["rewards"]), debug=record["debug"])


def restored_function(function: Any) -> Any:
    if not isinstance(function, str):
        return function
    if isinstance(function, _Stored):
        return function.value
    try:
        return resolve_name(function)
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"`{function}` cannot be imported; a stored spec needs functions from the top level of a module"
        ) from error
