"""Puts the names that `slicing` dropped back into runs and machines."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from ...runtime import machine as runtime
from ...runtime.machine import Kind, Machine
from ..base.budget import checkpoint
from ..base.context import current
from ..logic.expr import Value
from .interpret import outcomes
from .ir import Run, State, Step, Task
from .slicing import starting_values

_PROGRESS_AT_REST: Mapping[Kind, float | None] = {"finishing": 1.0, "ongoing": 0.0, "safety": None}


def restored_run(task: Task, run: Run) -> Run | None:
    """Its cycle goes round until the dropped variables repeat too. None if that takes too long."""
    short = run.steps
    pins = starting_values(task)
    dropped = {v.name: pins.get(v.name, v.domain[0]) for v in task.variables if v.name not in short[0].state}
    writers = [g for g in task.updates if any(name in dropped for u in g for name, _ in u.assignments)]
    rest = evolve(task, updates=tuple(writers))
    steps: list[Step] = []
    met: dict[tuple[int, tuple[Value, ...]], int] = {}
    at = 0
    while (key := (at, tuple(dropped.values()))) not in met:
        checkpoint()
        if len(steps) > len(short) + current().effort.restored_steps:
            return None
        met[key] = len(steps)
        steps.append(_completed(task, short[at], dropped))
        if at + 1 == len(short) and not run.cycle:
            return Run(tuple(steps))
        at = at + 1 if at + 1 < len(short) else len(run.prefix)
        after = _state_after(rest, steps[-1], short[at].state)
        dropped = {name: after[name] for name in dropped}
    return Run(tuple(steps[: met[key]]), tuple(steps[met[key] :]))


def _completed(task: Task, step: Step, dropped: State) -> Step:
    values = {**step.state, **dropped}
    actions = {a.name: step.actions.get(a.name, a.actions[0].name) for a in task.agents if step.actions}
    choices = {c.name: step.choices.get(c.name, c.domain[0]) for c in task.choices if step.actions}
    return Step({name: values[name] for name in task.variable}, actions, choices)


def _state_after(task: Task, step: Step, known: State) -> State:
    """One in which each group of updates agrees with the `known` values."""
    state = dict(step.state)
    for group, changes in zip(task.updates, outcomes(task, step), strict=True):
        shared = {name for update in group for name, _ in update.assignments if name in known}
        state |= next(c for c in changes if all(c.get(n, step.state[n]) == known[n] for n in shared))
    return state


def restored_machines(
    task: Task, team: Sequence[str], kind: Kind, own: Mapping[str, Machine], joint: Mapping[str, Machine]
) -> list[Machine]:
    """Each lists all that its agents see. An idle member of the team waits, and always accepts."""

    def resting(name: str) -> Machine:
        action = task.agent[name].actions[0].name
        state = runtime.State(action, accepting=True, progress=_PROGRESS_AT_REST[kind])
        return Machine(name, kind, {}, [state])

    def seeing(machine: Machine) -> Machine:
        seen = {name for agent in machine.members or (machine.name,) for name in task.agent[agent].view}
        return evolve(machine, variables={v.name: v.domain for v in task.variables if v.name in seen})

    machines = [own[name] if name in own else resting(name) for name in team]
    machines += (evolve(each, members=tuple(team)) if name == "all" else each for name, each in joint.items())
    return list(map(seeing, machines))
