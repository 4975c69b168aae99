"""Matches machines from elsewhere with a goal's team, so that `verify` claims no more than it checks."""

from collections.abc import Mapping

from attrs import evolve

from ..runtime.machine import Machine
from ..runtime.words import names_text
from .diagnostics import Diagnostic, InputError
from .model.ir import Query
from .model.suggest import suggestion
from .stored import Stored

_WHOLE_TEAM = ("all", "team")


def for_team(goal: Query, machines: Mapping[str, Machine]) -> Stored:
    """A machine named `all` or `team` is the whole team's, unless an agent has that name."""
    found = {name: _placed(goal, machine) for name, machine in machines.items()}
    own = [machine for machine in found.values() if not machine.members]
    if not own and not any(set(machine.members) == set(goal.team) for machine in found.values()):
        message = "there is no machine for any one agent, nor one for the whole team"
        raise InputError(Diagnostic("machines", message))
    served = {machine.name for machine in own}
    missing = [agent for agent in goal.team if agent not in served]
    if missing and any(state.action for machine in own for state in machine.states):
        message = f"there is no machine for {names_text(missing)}, so what the others ask for is not checked"
        return Stored(found, (Diagnostic("machines", message, severity="warning"),))
    return Stored(found, ())


def _placed(goal: Query, machine: Machine) -> Machine:
    if not machine.members and machine.name in _WHOLE_TEAM and machine.name not in goal.team:
        return evolve(machine, members=goal.team)
    for agent in machine.members or (machine.name,):
        if agent not in goal.team:
            message = f"there is a machine for `{agent}`, who is not in the team of `{goal.name}`"
            hint = suggestion(agent, goal.team) or (
                f"the team is {names_text(goal.team) or 'empty'}; give a file as AGENT=FILE or all=FILE"
            )
            raise InputError(Diagnostic("machines", message, hint=hint))
    return machine
