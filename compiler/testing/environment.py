"""Holds what an environment's labelling function reports against the task."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import frozen

from ...runtime.clocks import TaskClock
from ...runtime.display.text import names_text
from ...runtime.guards import Value
from ...runtime.machine import Machine
from ...runtime.monitor import check_change
from ...runtime.observation import Observation, ObservationError, check_names, check_value, read_view, settle
from ..game.satisfy import find_step
from ..logic.expr import Expr, Var, all_of, any_of, has_value, negate
from ..model.ir import State, Task
from .playing import Sighting


@frozen
class Agreement:
    """How much the check saw. Random play may never reach a task's later stages."""

    steps: int  # Of the task.
    changes: int  # Different ones.
    never_changed: tuple[str, ...]


def check_environment(
    task: Task, machines: Mapping[str, Machine], sightings: Iterable[Sighting]
) -> Agreement:
    needed = {name for machine in machines.values() for name in machine.variables}
    known: set[tuple[Any, ...]] = set()
    changed: set[str] = set()
    steps = changes = 0
    old: State | None = None
    clock = TaskClock(machines.values())
    for place, starts_episode, label, by_position in sightings:
        old = None if starts_episode else old
        try:
            observation, advance = clock.read(label)
            if not (advance or starts_episode):
                continue
            steps += not starts_episode
            new = _state(task, needed, observation, by_position)
            key = (None if old is None else tuple(old.items()), tuple(new.items()))
            if key not in known and old != new:
                check_change(machines.values(), old, new)
                _check_exactly(task, old, new)
                known.add(key)
                if old is not None:
                    changes += 1
                    changed.update(_differences(old, new))
        except ObservationError as error:
            raise AssertionError(f"{place}: {error}") from None
        old = new
    return Agreement(steps, changes, tuple(v.name for v in task.variables if v.name in needed - changed))


def _state(task: Task, needed: set[str], observation: Observation, by_position: bool) -> State:
    """A variable that no machine reads counts only where the label mentions it."""
    settled = settle(observation)
    check_names(settled, frozenset(task.variable))
    reported = {v.name: v.domain for v in task.variables if v.name in needed or v.name in settled}
    if by_position and isinstance(settled, Mapping):
        settled = {name: _named(name, value, task.variable[name].domain) for name, value in settled.items()}
    return read_view("a machine", reported, settled)


def _named(name: str, value: Any, domain: Sequence[Value]) -> Any:
    is_position = isinstance(domain[0], str) and hasattr(value, "dtype") and not isinstance(value, str)
    return domain[int(check_value(name, value, range(len(domain))))] if is_position else value


def _check_exactly(task: Task, old: State | None, new: State) -> None:
    """The machines' own monitor judges each variable alone; this also knows what cannot go together."""
    if old is None:
        if find_step(task, all_of([task.initial, _is(new)])) is None:
            raise ObservationError(f"no starting state of the task is {new}")
    elif find_step(task, all_of([_is(old), _leads_to(task, new)])) is None:
        differences = [f"{name} := {new[name]}" for name in _differences(old, new)]
        raise ObservationError(f"no single step of the task does just {names_text(differences)}, from {old}")


def _differences(old: State, new: State) -> list[str]:
    return [name for name in new if name in old and old[name] != new[name]]


def _is(state: State) -> Expr:
    return all_of(has_value(Var(name), value) for name, value in state.items())


def _leads_to(task: Task, new: State) -> Expr:
    """The steps after which the variables of `new` can have those values."""
    parts: list[Expr] = []
    unwritten = dict(new)
    for group in task.updates:
        names = [name for update in group for name, _ in update.assignments if name in new]
        options = [(update.guard, dict(update.assignments)) for update in group]
        options.append((negate(any_of(update.guard for update in group)), {}))
        ways = (
            all_of([guard, *(has_value(values.get(name, Var(name)), new[name]) for name in names)])
            for guard, values in options
        )
        parts.append(any_of(ways))
        for name in names:
            unwritten.pop(name, None)
    return all_of([*parts, _is(unwritten)])
