"""Tells machines that count steps from those that may read every tick of an environment.

A clocked machine can move on reading a view again. One that pays a lap for a single step does so only to
leave acceptance, and nothing else comes of it: with `G F a & G F !a`, `!a` takes it to "accepting, asks for
a", and `!a` again to "asks for a", where it stays. Any other such move is counting. Edges alone cannot show
this, because guards also cover views that never occur. So the views are explored with the machine's events,
which cover every way in which they can change.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import product
from math import prod

from .guards import Term, Value, View, allowed, holds
from .machine import Machine
from .monitor import results
from .observation import Labelled, Observation, ObservationError, Tick

MOST_STEPS = 50_000  # That are explored for one machine.
MOST_NEXT_VIEWS = 256  # That are combined in full, for one action in one view.


class TaskClock:
    """Takes labels apart, and insists on a `Tick` if some machine counts steps."""

    def __init__(self, machines: Iterable[Machine]) -> None:
        self._counter = next((each.name for each in machines if each.clocked and counts_steps(each)), None)

    def read(self, label: Labelled) -> tuple[Observation, bool]:
        """The observation, and whether a step of the task has passed."""
        if isinstance(label, Tick):
            return label.observation, bool(label.advance)
        if self._counter is not None:
            raise ObservationError(
                f"the machine of {self._counter} counts the steps of the task, so the labelling function "
                "must say when one has passed: return teamc.runtime.Tick(observation, advance=...), with "
                "advance=True if every step of the environment is one"
            )
        return label, True


@lru_cache(maxsize=64)
def counts_steps(machine: Machine) -> bool:
    """Whether it matters to the machine how many ticks a step of the task takes."""
    is_imported = machine.events is None and not any(state.candidates for state in machine.states)
    if is_imported or not machine.clocked:  # Other tools' machines are written for the environment's steps.
        return False
    return machine.kind != "ongoing" or any(_counts_at(machine, *place) for place in _places(machine))


def _counts_at(machine: Machine, number: int, view: View) -> bool:
    again, paid = machine.step(number, view)
    if again == number:
        return bool(paid)
    leaves_lap = machine.states[number].accepting and not machine.states[again].failed
    if paid or not leaves_lap or machine.step(again, view)[0] != again:
        return True
    return any(
        _fails(machine, number, following) != _fails(machine, again, following)
        for following in _next_views(machine, view)
    )


def _fails(machine: Machine, number: int, view: View) -> bool:
    return machine.states[machine.step(number, view)[0]].failed


def _places(machine: Machine) -> Iterator[tuple[int, View]]:
    """Each live state with a view on which it is entered or kept. Rarely met states are followed first."""
    seen: set[tuple[int, tuple[Value, ...]]] = set()
    visits = [0] * len(machine.states)
    pending: list[tuple[int, int, int, View | None]] = [(0, 0, machine.initial, None)]
    steps = 0
    while pending and steps < MOST_STEPS:
        *_, source, old = heappop(pending)
        for view in _next_views(machine, old):
            steps += 1
            target = machine.step(source, view)[0]
            key = target, tuple(view.values())
            if key not in seen and not machine.states[target].failed:
                seen.add(key)
                visits[target] += 1
                heappush(pending, (visits[target], steps, target, view))
                yield target, view


def _next_views(machine: Machine, view: View | None) -> Iterator[View]:
    """The agent takes at most one action, and anything else that is enabled may happen too."""
    domains = machine.variables
    if view is None or machine.events is None:
        start: Term = machine.start if view is None else {}
        yield from _views(
            {name: allowed(start[name]) if name in start else domains[name] for name in domains}
        )
        return
    enabled = [event for event in machine.events if holds(event.when, view)]
    own = [event for event in enabled if event.action and machine.name in event.by]
    others = [event for event in enabled if not (event.action and machine.name in event.by)]
    by_others = {name: [v for event in others for v in results(event, name, view)] for name in domains}
    for event in (None, *own):
        written = {name: results(event, name, view) if event else () for name in domains}
        yield from _views(
            {
                name: [
                    v
                    for v in dict.fromkeys((*(written[name] or [view[name]]), *by_others[name]))
                    if v in domain
                ]
                for name, domain in domains.items()
            }
        )


def _views(options: dict[str, Sequence[Value]]) -> Iterator[View]:
    """Every combination; if there are too many, the first, and those that differ from it in one variable."""
    if prod(map(len, options.values())) <= MOST_NEXT_VIEWS:
        yield from (dict(zip(options, values, strict=True)) for values in product(*options.values()))
    else:
        first = {name: values[0] for name, values in options.items()}
        yield first
        yield from (first | {name: v} for name, values in options.items() for v in values[1:MOST_NEXT_VIEWS])
