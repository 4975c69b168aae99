"""`OrderPolicy`: offers each step of a partial order just where it can be next.

A machine has no list of the steps that are done, so it must tell from its view. Each step gets a cube, which
starts as the values that the step reads. While some cut has those values though the step cannot be next
there, one more variable is added. A van that comes by twice is told "the parcel is still here" the first
time. If no variable tells the two apart, steps are put in order until one does.

A *twin* of a step is another move that sets the same values, as when any of three cooks can light the oven.
It does no harm if both complete at once, so it can be offered wherever the step is.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cache, cached_property, partial

from ...base.budget import checkpoint
from ...base.context import current
from ...base.recursion import deeply_recursive
from ...logic.bitsets import members
from ...logic.expr import Value
from .circuit import NO, YES, Cube, UnsuitedError, meet
from .goals import Phase
from .model import PlanMove
from .partial_order import PartialOrder, Ranges
from .policy import Prompt


class OrderPolicy:
    def __init__(self, order: PartialOrder) -> None:
        """It may add to the order. Raises `UnsuitedError` if some agent sees too little."""
        self.order, self._model = order, order.model
        self._phase_places = range(self._model.size, len(order.start))
        self._moves = {number: step.move for number, step in enumerate(order.steps) if step.move}
        order.keep_to_phases()
        self._ready: dict[int, Ranges] = {}
        while True:
            before = list(order.earlier)
            self._ready = {number: self._telling(number) for number in self._moves}
            if before == order.earlier:
                break
        self._done = cache(self._done_cube)
        self.visited: Mapping[int, frozenset[Value]] = {
            variable: frozenset(order.timelines[variable])
            for variable in sorted(set[int]().union(*(step.reads | step.writes for step in order.steps)))
            if variable < self._model.size and variable not in self._model.restless
        }
        self.prompts = self._prompts([(number, self._moves[number]) for number in self.by_urgency()])

    @cached_property
    def twins(self) -> Sequence[tuple[int, PlanMove]]:
        """With the numbers of their steps, the most urgent first. None, if too many to certify."""
        model = self._model
        alike: dict[object, list[PlanMove]] = {}
        for move in model.usable:
            branches = move.effects.branches
            if len(move.agents) == 1 and move.agents <= model.team and not any(b.groups for b in branches):
                alike.setdefault(frozenset(branches), []).append(move)
        twins = [
            (number, twin)
            for number in self.by_urgency()
            for step, move in [(self.order.steps[number], self._moves[number])]
            for twin in alike.get(frozenset(move.effects.branches), ())
            if twin is not move and twin.reads <= step.reads | step.writes and twin.is_enabled(step.before)
            if model.seen_by(twin.agents).issuperset(at for at in self._ready[number] if at < model.size)
        ]
        return twins if len(twins) * len(self._moves) <= current().effort.twinned_plan_size else ()

    def with_twins(self) -> "OrderPolicy":
        """Each agent's own steps come first."""
        wider, more = copy(self), self._prompts(self.twins)
        wider.prompts = {phase: [*own, *more[phase]] for phase, own in self.prompts.items()}
        return wider

    def by_urgency(self) -> list[int]:
        """The steps with the longest chains after them come first."""
        tails = [0] * len(self.order.steps)
        for number in reversed(range(len(tails))):
            for each in self.order.direct(number):
                tails[each] = max(tails[each], tails[number] + 1)
        return sorted(self._moves, key=lambda number: -tails[number])

    def progress(self, phase: Phase, view: frozenset[int]) -> Sequence[tuple[float, Cube]]:
        """A share for each step that is seen to be done."""
        last = self.order.phases[-1]
        seen = [number for number in self._moves if not self.order.steps[number].writes.isdisjoint(view)]
        cubes = (self._done(number, phase, view) for number in seen) if phase != last else ()
        return [(1 / (len(seen) + 1), cube) for cube in cubes if cube is not None]

    def _prompts(self, moves: Sequence[tuple[int, PlanMove]]) -> Mapping[Phase, Sequence[Prompt]]:
        return {
            phase: [
                Prompt(move, [self._cube(self._ready[number])])
                for number, move in moves
                if self._is_open(number, phase)
            ]
            for phase in self.order.phases[:-1]
        }

    def _is_open(self, number: int, phase: Phase) -> bool:
        return all(
            value in self._ready[number][at] for at, value in zip(self._phase_places, phase, strict=True)
        )

    def _cube(self, ranges: Ranges) -> Cube:
        return {self._model.names[at]: ranges[at] for at in sorted(ranges) if at < self._model.size}

    def _values(self, variable: int, number: int) -> frozenset[Value]:
        span = self.order.span(variable, number)
        return frozenset(self.order.timelines[variable][span.start : span.stop])

    def _telling(self, number: int) -> Ranges:
        order, step = self.order, self.order.steps[number]
        view = self._model.seen_by(self._moves[number].agents) - self._model.restless
        chosen = [*sorted((step.reads | step.writes) & view), *self._phase_places]
        while True:
            checkpoint(8 * len(view))
            ranges = {variable: self._values(variable, number) for variable in chosen}
            early = order.least(ranges) or 0
            cut = early if order.earlier[number] & ~early else order.least(ranges, order.through(number))
            if cut is None:
                return ranges
            differing = [at for at in sorted(view) if order.value(at, cut) != step.before[at]]
            if telling := [at for at in differing if order.value(at, cut) not in self._values(at, number)]:
                chosen.append(min(telling, key=partial(self._remoteness, number, cut)))
            else:
                self._narrow(number, cut, differing)

    def _remoteness(self, number: int, cut: int, variable: int) -> int:
        """Of the step that makes the variable tell."""
        span, writers = self.order.span(variable, number), self.order.writers[variable]
        is_early = self.order.position(variable, cut) < span.start
        return abs(number - writers[span.start - 1 if is_early else span.stop - 1])

    def _narrow(self, number: int, cut: int, differing: Sequence[int]) -> None:
        """Adds the loosest order that helps to tell this cut from those in which the step can be next."""
        order = self.order
        pairs = [pair for variable in differing for pair in self._excluding(variable, number, cut)]
        if (missing := next(members(~cut))) < cut.bit_length() - 1:
            pairs.append((missing, cut.bit_length() - 1))
        if not pairs:
            raise UnsuitedError
        order.order(*max(pairs, key=lambda pair: pair[1] - pair[0]))

    def _excluding(self, variable: int, number: int, cut: int) -> Iterator[tuple[int, int]]:
        """Orders that keep the step from being next while the variable has its value in the cut."""
        order, writers = self.order, self.order.writers[variable]
        own = order.position(variable, (1 << number) - 1)
        for at in order.span(variable, number):
            if order.timelines[variable][at] == order.value(variable, cut):
                yield (writers[at], number) if at < own else (number, writers[at - 1])

    @deeply_recursive
    def _done_cube(self, number: int, phase: Phase, view: frozenset[int]) -> Cube | None:
        """None if it cannot be done in this phase, or the view does not tell."""
        order, circuit, at = self.order, self._model.circuit, self.order.phases.index(phase)
        reached = order.through(order.milestones[at - 1]) if at else 0
        if reached >> number & 1:
            return {}
        if order.through(number) >> order.milestones[at] & 1:
            return None
        checkpoint(4 * len(view))

        def later(variables: frozenset[int]) -> Ranges:
            ends = ((each, order.position(each, order.through(number))) for each in sorted(variables & view))
            values = {each: frozenset(order.timelines[each][first:]) for each, first in ends}
            return {
                each: some
                for each, some in values.items()
                if len(some) < len(self._model.domains[self._model.names[each]])
            }

        own = later(order.steps[number].writes)
        if (order.least(own, reached) or 0) >> number & 1:
            return self._cube(own)
        # It is done if it is not next, though its predecessors are done.
        earlier = [self._done(each, phase, view) for each in order.direct(number)]
        ready = self._ready[number]
        if None in earlier or not view.issuperset(each for each in ready if each < self._model.size):
            return None
        named = ({circuit.named([cube]): YES} if len(cube) > 1 else cube for cube in earlier if cube)
        return meet([self._cube(own), {circuit.named([self._cube(ready)]): NO}, *named])
