"""Which of an environment's agents has which machine."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..observation import suggestion
from ..team import Team

NAME_THEM = "Pass agents={environment's agent: machine's name, ...}."


def match_by_name(possible: Sequence[Any], team: Team, given: Mapping[Any, str] | None) -> dict[Any, str]:
    """The name of each agent's machine. Unless told, `robot[3]` goes with `robot[3]` or `robot_3`."""
    if given is not None:
        for agent, name in given.items():
            team.machine(name)
            if agent not in possible:
                raise ValueError(
                    f"the environment has no agent `{agent}`{suggestion(agent, map(str, possible))}"
                )
        return dict(given)
    matched: dict[Any, str] = {}
    for name in team.machines:
        agent = name if name in possible else name.rstrip("]").replace("[", "_").replace(",", "_")
        if agent not in possible or agent in matched:
            raise ValueError(
                f"the environment has no agent for the machine `{name}`; its agents are {list(possible)}. "
                f"{NAME_THEM}"
            )
        matched[agent] = name
    return matched


def match_by_place(team: Team, agents: Sequence[str | None] | None, places: int) -> list[str | None]:
    names: list[str | None] = list(team.machines if agents is None else agents)
    given = [name for name in names if name is not None]
    for name in given:
        team.machine(name)
    if len(names) != places or sorted(given) != sorted(team.machines):
        raise ValueError(
            f"the environment has {places} agents, and each of the machines {list(team.machines)} needs one. "
            "Pass agents=[...] with the machine of each agent in turn, or None for an agent that has none."
        )
    return names
