"""Fills in what each state tells its learner."""

from collections.abc import Mapping

from attrs import evolve

from ...runtime.machine import Machine, State
from ..model.ir import Task


def describe(task: Task, machines: Mapping[str, Machine]) -> dict[str, Machine]:
    """The same machines, with the partners and effects of each state's action."""

    def told(name: str, state: State) -> State:
        for action in task.agent[name].actions if name in task.agent else ():
            if action.name == state.action:
                together = (name, *action.partners) if action.partners else ()
                return evolve(state, together=together, changes=action.writes)
        return state

    return {name: evolve(m, states=[told(name, s) for s in m.states]) for name, m in machines.items()}
