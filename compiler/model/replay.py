"""What machines make of a run."""

from collections.abc import Mapping
from typing import NamedTuple

from attrs import frozen

from ...runtime.machine import Machine
from .ir import Run, Step


class Moment(NamedTuple):
    """One machine, after it has read one state of a run."""

    state: int
    reward: float
    progress: float
    accepting: bool
    failed: bool


@frozen
class History:
    """The machines after each state of an endless run. Those from `loop` on repeat for ever."""

    moments: tuple[Mapping[str, Moment], ...]
    loop: int

    @property
    def recurring(self) -> tuple[Mapping[str, Moment], ...]:
        return self.moments[self.loop :]


def history(machines: Mapping[str, Machine], run: Run) -> History:
    """Reads the cycle again and again, until the machines enter it in states in which they have before."""
    states = {name: machine.initial for name, machine in machines.items()}
    moments: list[Mapping[str, Moment]] = []
    entered: dict[tuple[int, ...], int] = {}
    steps = run.prefix
    while True:
        for step in steps:
            moments.append({name: _moment(machines[name], state, step) for name, state in states.items()})
            states = {name: moment.state for name, moment in moments[-1].items()}
        if (key := tuple(states.values())) in entered:
            return History(tuple(moments), entered[key])
        entered[key], steps = len(moments), run.cycle


def all_accept(moments: Mapping[str, Moment]) -> bool:
    return all(moment.accepting for moment in moments.values())


def _moment(machine: Machine, source: int, step: Step) -> Moment:
    view = {name: step.state[name] for name in machine.variables}
    target, reward = machine.step(source, view)
    state = machine.states[target]
    return Moment(target, reward, machine.progress(target, view), state.accepting, state.failed)
