"""`PartialOrder`: a plan whose steps wait only for those that they must.

Two steps keep their order if one writes a variable that the other reads or writes (Bäckström, "Computational
aspects of reordering plans", 1998). So each variable goes through one *timeline* of values, in whatever order
the steps are taken. A *cut* is a set of steps that has all their predecessors, and it fixes a state. Ten
agents with ten steps each have 11^10 cuts, so they are never listed. But of the cuts in which some variables
have given values there is a least one, which a few passes find, and that answers every question here.

A change of the goal's phase is a step too, a *milestone*, which takes place as soon as it can. Steps that
could otherwise bring about a wrong change, such as a crash, are put in the order that the plan has them in.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...base.budget import checkpoint
from ...base.recursion import deeply_recursive
from ...logic.bitsets import members
from ...logic.expr import Value
from .best_first import PlanStep, Steps
from .circuit import Cube, UnsuitedError
from .functions import Valuation
from .goals import Phase
from .model import PlanMove, PlanningModel

Ranges = Mapping[int, frozenset[Value]]  # Some values for each of some variables.


class OrderedStep(NamedTuple):
    move: PlanMove | None  # None for a milestone.
    reads: frozenset[int]
    writes: frozenset[int]
    before: Valuation  # In the plan as it was found.


class PartialOrder:
    """Steps are numbered as in the plan, and a set of them is an integer."""

    def __init__(
        self, model: PlanningModel, start: Valuation, plan: Steps, rounds: Sequence[int] = ()
    ) -> None:
        """With a number for each step in `rounds`, it also waits for all that have a lower one.

        Raises `UnsuitedError` unless each step does what the plan hopes or nothing, and nothing interferes.
        """
        self.model, self.start = model, start
        self.steps: list[OrderedStep] = []
        self.earlier: list[int] = []  # All the predecessors of each.
        self.timelines: list[list[Value]] = [[value] for value in start]
        self.writers: list[list[int]] = [[] for _ in start]
        self._written = [0] * len(start)
        self._readers = [0] * len(start)  # Since the last write.
        self.milestones: list[int] = []
        self.phases: list[Phase] = [model.phase(start)]
        if model.goal.counts_steps or model.goal_reads & model.restless:
            raise UnsuitedError
        state = start
        self._ended = 0  # The steps of earlier rounds.
        for at, (move, after) in enumerate(plan):
            if rounds and rounds[at] != rounds[max(at - 1, 0)]:
                self._ended = (1 << len(self.steps)) - 1
            self._add_move(move, state, after)
            state = after

    def times(self) -> list[int]:
        """When each step ends if nobody is delayed, and each agent does one thing at a time."""
        ends: list[int] = []
        busy: dict[str, int] = {}
        for number, step in enumerate(self.steps):
            agents = step.move.agents if step.move else ()
            waits = (*map(ends.__getitem__, self.direct(number)), *(busy.get(name, 0) for name in agents))
            ends.append(max(waits, default=0) + bool(step.move))
            busy |= dict.fromkeys(agents, ends[-1])
        return ends

    def state(self, cut: int) -> Valuation:
        return tuple(self.value(variable, cut) for variable in range(len(self.start)))

    def with_step(self, cut: int, step: int) -> int:
        """And with the milestone that it sets off."""
        cut |= 1 << step
        for milestone in self.milestones:
            cut |= (not self.earlier[milestone] & ~cut) << milestone
        return cut

    def in_rounds(self) -> "PartialOrder":
        """The same plan, in which each waits until all have ended the round before. It has far fewer cuts."""
        times, cut = self.times(), 0
        plan: list[PlanStep] = []
        rounds: list[int] = []
        for number in sorted(range(len(times)), key=times.__getitem__):
            if (move := self.steps[number].move) and not self.model.is_achieved(self.state(cut)):
                plan.append(PlanStep(move, self.state(cut := self.with_step(cut, number))))
                rounds.append(times[number])
        return PartialOrder(self.model, self.start, plan, rounds)

    def direct(self, step: int) -> Iterator[int]:
        """Its predecessors that precede no other."""
        left = self.earlier[step]
        while left:
            yield (last := left.bit_length() - 1)
            left &= ~self.through(last)

    def through(self, step: int) -> int:
        """The least cut that has it."""
        return self.earlier[step] | 1 << step

    def position(self, variable: int, cut: int) -> int:
        return (cut & self._written[variable]).bit_count()

    def value(self, variable: int, cut: int) -> Value:
        return self.timelines[variable][self.position(variable, cut)]

    def span(self, variable: int, step: int) -> range:
        """The positions in its timeline at which the step can be next."""
        writers, first = self.writers[variable], self.position(variable, self.earlier[step])
        later = (at for at in range(first, len(writers)) if self.through(writers[at]) >> step & 1)
        return range(first, next(later, len(writers)) + 1)

    def least(self, ranges: Ranges, cut: int = 0) -> int | None:
        """The least cut above this one in which the variables have these values."""
        while True:
            before = cut
            for variable, values in ranges.items():
                timeline = self.timelines[variable]
                at = first = (cut & self._written[variable]).bit_count()
                while timeline[at] not in values:
                    if (at := at + 1) == len(timeline):
                        return None
                if at > first:
                    cut |= self.through(self.writers[variable][at - 1])
            if cut == before:
                return cut

    def order(self, first: int, second: int) -> None:
        """A milestone cannot be held up, so the step that sets it off is."""
        second -= not self.steps[second].move
        if first >= second or self.earlier[second] >> first & 1:
            raise UnsuitedError
        checkpoint(len(self.steps) // 4)
        needed = self.through(first)
        for step in range(second, len(self.steps)):
            if step == second or self.earlier[step] >> second & 1:
                self.earlier[step] |= needed

    def take_in_turn(self) -> bool:
        """Leaves no agent a choice. Says whether any had one."""
        before = list(self.earlier)
        last: dict[str, int] = {}
        for number, step in enumerate(self.steps):
            for name in sorted(step.move.agents) if step.move else ():
                if name in last and not self.earlier[number] >> last[name] & 1:
                    self.order(last[name], number)
                last[name] = number
        return before != self.earlier

    def keep_to_phases(self) -> None:
        """Orders steps until no cut takes the goal's automata where the plan does not."""
        model = self.model
        for at, milestone in enumerate(self.milestones):
            reached = self.through(self.milestones[at - 1]) if at else 0
            for part, now, then in zip(model.goal.parts, *self.phases[at : at + 2], strict=True):
                # One that the milestone moves may do so once its predecessors are done.
                excuse = self.earlier[milestone] if now != then else 1 << milestone
                for edge in (each for each in part.edges[int(now)] if each.target != now):
                    for cube in model.circuit.cover(edge.guard):
                        for ranges in self._ways(cube, {}, reached):
                            self._rule_out(ranges, reached, milestone, excuse)

    def _add_move(self, move: PlanMove, state: Valuation, after: Valuation) -> None:
        model = self.model

        def lasting(values: Valuation | None) -> object:
            return values and [value for at, value in enumerate(values) if at not in model.restless]

        outcomes = model.after(state, move.effects)
        is_sure = len(outcomes) == 1 or all(
            lasting(each) in (lasting(state), lasting(after)) for each in outcomes
        )
        if not is_sure or move.reads & model.restless or not move.agents or not move.agents <= model.team:
            raise UnsuitedError
        idle = {at for at, value in move.effects.branches[0].sets if state[at] == value == after[at]}
        self._add(OrderedStep(move, move.reads | idle, move.writes - idle - model.restless, state), after)
        if moved := frozenset(at for at in range(model.size, len(state)) if state[at] != after[at]):
            reads = model.places(name for at in moved for name in model.goal.reads[at - model.size])
            self.milestones.append(len(self.steps))
            self.phases.append(model.phase(after))
            self._add(OrderedStep(None, reads, frozenset(range(model.size, len(state))), after), after)

    def _add(self, step: OrderedStep, after: Valuation) -> None:
        number, earlier = len(self.steps), self._ended if step.move else 0
        for variable in step.reads | step.writes:
            earlier |= self.through(self.writers[variable][-1]) if self.writers[variable] else 0
        for variable in step.writes:
            earlier |= self._readers[variable]
            self._readers[variable] = 0
            self._written[variable] |= 1 << number
            self.writers[variable].append(number)
            self.timelines[variable].append(after[variable])
        for variable in step.reads - step.writes:
            self._readers[variable] |= earlier | 1 << number
        self.steps.append(step)
        self.earlier.append(earlier)

    @deeply_recursive
    def _ways(
        self, cube: Cube, known: Ranges, cut: int, more: Sequence[tuple[str, frozenset[Value]]] = ()
    ) -> list[Ranges]:
        """The values that make a cube, and `more` named conditions, true in some cut."""
        checkpoint()
        ranges, named = dict(known), list(more)
        for name, values in cube.items():
            if (place := self.model.place.get(name)) is not None:
                ranges[place] = ranges.get(place, values) & values
            elif len(values) == 1:
                named.append((name, values))
        if (least := self.least(ranges, cut)) is None:
            return []
        if not named:
            return [ranges]
        cubes = self.model.circuit.opened(*named.pop())
        return [way for each in cubes for way in self._ways(each, ranges, least, named)]

    def _rule_out(self, ranges: Ranges, reached: int, milestone: int, excuse: int) -> None:
        """Each cut between `reached` and the milestone that has these values must have all of `excuse`."""
        while (cut := self.least(ranges, reached)) is not None and not cut >> milestone & 1 and excuse & ~cut:
            entering, leaving = [reached.bit_length() - 1], [milestone, next(members(excuse & ~cut))]
            for variable, values in ranges.items():
                timeline, writers, at = (
                    self.timelines[variable],
                    self.writers[variable],
                    self.position(variable, cut),
                )
                entering += [writers[each] for each in range(at) if timeline[each] not in values]
                leaving += [
                    writers[each] for each in range(at, len(writers)) if timeline[each + 1] not in values
                ]
            self.order(min(leaving), max(*entering, 0))
