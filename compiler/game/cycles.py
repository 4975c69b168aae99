"""Finds the fair cycles of a system that meet an acceptance condition.

The core is the fixpoint of Emerson and Lei (1986): keep only states that can reach every set which
must recur, until nothing changes. Then every bottom component of what is left holds a good cycle.
For `Inf(a) & Fin(b)`, drop the states in `b` and keep those that can go on reaching `a`.

With delays every state loops on itself, which makes that fixpoint slow. So runs that come to rest
in one state are found apart, in one pass, and the fixpoint sees only edges that change something.

In a system with draws, a cycle counts only if a run can keep to it with probability 1: see `end_components`.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial, reduce
from itertools import islice
from typing import TYPE_CHECKING

from attrs import frozen

from ..base.context import current
from ..base.recursion import deeply_recursive
from ..logic.bdd import Bdd, Manager, and_exists, meets, support, within
from ..logic.ltl.acceptance import assume, both, clauses_of, complement, marks_of
from ..logic.ltl.automaton import Acceptance, Either, Fin, Inf
from .end_components import Course, at_rest
from .goal_product import accepts_at_rest
from .graph import Graph, last
from .relation import Conjunct
from .system import System

if TYPE_CHECKING:
    from .turns import Turns


@frozen(eq=False, repr=False)
class FairHull:
    """Each bottom component of `graph` in `states` has a good cycle, through the `visits` that it meets."""

    states: Bdd
    graph: Graph
    visits: tuple[Bdd, ...] = ()
    confined: System | None = None  # With draws, it has only the steps that stay in those components.


class Cycles:
    """The cycles that stay inside `region`. Asking several questions of one object shares the work."""

    def __init__(self, system: System, region: Bdd, *, by_luck: bool = False) -> None:
        """`by_luck` also takes those that a run keeps to only if the draws go on falling right."""
        self.system = system
        self._has_draws = bool(system.draws) and not by_luck
        self.region = region
        self._manager = system.manager

    def find(self, acceptance: Acceptance, marks: Sequence[Bdd]) -> FairHull | None:
        return next(self.hulls(acceptance, marks), None)

    def starts(self, acceptance: Acceptance, marks: Sequence[Bdd]) -> Bdd:
        """The states from which some fair run inside the region is accepted."""
        ends = self._manager.any_of(hull.states for hull in self.hulls(acceptance, marks))
        return self.system.graph.closure(ends, self.region, backward=True)

    def hulls(self, acceptance: Acceptance, marks: Sequence[Bdd]) -> Iterator[FairHull]:
        """Every good cycle lies in one of these."""
        if self._is_impossible(acceptance, marks):
            return
        resting = self._may_rest & accepts_at_rest(self._manager, acceptance, marks)
        resting &= self.resting if resting.satisfiable() else resting
        if resting.satisfiable():
            still, confined = self._still, self._still if self._has_draws else None
            yield FairHull(resting, still.graph.narrowed(still.unchanged), (), confined)
        yield from self._search(self._moving[1], acceptance, marks, None)

    def _is_impossible(self, acceptance: Acceptance, marks: Sequence[Bdd]) -> bool:
        """By the marks alone. A set recurs if it holds one that must, which then mostly lies near it."""
        needed = [marks[clause.mark] for clause in clauses_of(acceptance) if isinstance(clause, Inf)]

        @deeply_recursive
        def fails(condition: Acceptance) -> bool:
            if not isinstance(condition, Inf | Fin):
                return (all if isinstance(condition, Either) else any)(map(fails, condition.members))
            mark = marks[condition.mark]
            if isinstance(condition, Inf):
                return not meets(self.region, mark)
            near = sorted(needed, key=lambda each: abs(_place(each) - _place(mark)))
            return any(within(self.region & each, mark) for each in (self.region, *near))

        return fails(acceptance)

    @cached_property
    def _still(self) -> System:
        return at_rest(self.system) if self._has_draws else self.system

    @cached_property
    def _may_rest(self) -> Bdd:
        """Holds the `resting` states. In a wide task, each agent must be able to stand still by itself."""
        system, manager = self._still, self._manager
        if not system.turns:
            return self.region
        cube = system.turns.cube

        @cache
        def still(part: Conjunct) -> Bdd:
            written = (block for block in system.state if not part.reads.isdisjoint(block.next))
            unchanged = manager.all_of(block.unchanged for block in written)
            return and_exists(part.diagram, unchanged, cube(system.next))

        def alone(fair: Bdd) -> Bdd:
            manager.checkpoint()
            own = support(fair) & system.input_bits
            for part in (part for part in system.conjuncts if not part.reads.isdisjoint(own)):
                fair = and_exists(fair, still(part), cube(system.input_bits - own))
            return fair.exists(cube(own))

        return manager.all_of([self.region, *map(alone, system.fairness)])

    @cached_property
    def resting(self) -> Bdd:
        """The states in which a fair run can stay for ever."""
        system = self._still
        resting = system.graph.edges.product(self._may_rest & system.unchanged, system.next)
        if system.turns:  # The loops would list the joint actions.

            def looping(states: Bdd, fair: Bdd) -> Bdd:
                return system.steps.product(states & system.unchanged & fair, system.outcome_bits)

            at_once = looping(resting, self._manager.all_of(system.fairness))
            return at_once | reduce(looping, system.fairness, resting & ~at_once)
        if system.fairness and resting.satisfiable():
            loops = system.steps.product(resting & system.unchanged, system.next)
            inputs = self._manager.cube(system.input_bits)
            resting = self._manager.all_of(and_exists(loops, fair, inputs) for fair in system.fairness)
        return resting

    @cached_property
    def _moving(self) -> tuple[Course, Bdd]:
        """Transitions that include all on cycles, and the states that they cycle in."""
        system = self.system
        edges = self._one_way_bits(system.conjuncts)
        if system.turns:
            edges &= self._one_way_bits(self._between_milestones(system.turns))
        graph = system.graph.narrowed(edges & ~system.unchanged)
        states = self.region
        rounds = first = current().effort.rounds_before_freezing
        while len(sets := list(islice(graph.trimming(states), rounds))) == rounds:
            states, rounds = sets[-1], 2 * rounds
            # Once a counter's highest bit is frozen, the next changes one way only, and so on down.
            for _ in range(rounds // (2 * first)):
                frozen_bits = self._one_way_bits(self._projections(graph, states))
                if within(edges, frozen_bits):
                    break
                edges, graph = edges & frozen_bits, graph.narrowed(frozen_bits)
        states = last(sets, states)
        return Course(system, edges, self._manager.true, graph), states

    def _one_way_bits(self, conditions: Iterable[Conjunct]) -> Bdd:
        """Each bit that a condition never lets rise, or never fall, keeps its value on every cycle."""
        return self._manager.all_of(low.equiv(high) for low, high in self.system.one_way_bits(conditions))

    def _between_milestones(self, turns: "Turns") -> Iterator[Conjunct]:
        """What each agent can do to its own variables while no one-way milestone changes.

        If a covered landmark stays covered, then on a cycle nobody goes to an empty one.
        """
        system, cube = self.system, turns.cube
        state = system.now | system.next

        def occurs(change: Bdd) -> bool:
            product = system.graph.edges.product
            return all(
                product(some & change, state).satisfiable() for some in (self._manager.true, self.region)
            )

        pairs = ((old, system.primed(old)) for old in turns.milestones)
        steady = [old.equiv(new) for old, new in pairs if not (occurs(old & ~new) and occurs(new & ~old))]
        for part in turns.in_order(system.conjuncts, system.next) if steady else ():
            if part.reads & system.input_bits:
                own = frozenset(
                    bit
                    for pair in system.pairs
                    if pair[1] in part.reads and not turns.is_shared(pair[1])
                    for bit in pair
                )
                others = cube((state | part.reads) - own)
                yield Conjunct(self._manager.all_of(and_exists(part.diagram, s, others) for s in steady), own)

    def _projections(self, graph: Graph, states: Bdd) -> Iterator[Conjunct]:
        """What the edges from these states do, a few bits at a time."""
        pairs, size = sorted(self.system.pairs), current().effort.bits_projected_at_once
        for first in range(0, len(pairs), size):
            kept = frozenset(bit for pair in pairs[first : first + size] for bit in pair)
            yield Conjunct(graph.edges.product(states, (graph.now | graph.next) - kept), kept)

    def _search(
        self, states: Bdd, acceptance: Acceptance, marks: Sequence[Bdd], seed: Bdd | None, near: int = 0
    ) -> Iterator[FairHull]:
        """Only cycles through `seed`, if there is one, need be found."""
        if not states.satisfiable():
            return
        acceptance = assume(
            acceptance, {m: False for m in marks_of(acceptance) if not meets(states, marks[m])}
        )
        clauses = clauses_of(acceptance)
        avoided = [marks[clause.mark] for clause in clauses if isinstance(clause, Fin)]
        if avoided:
            states &= ~self._manager.any_of(avoided)
            states = self._moving[0].graph.trimmed(self._around(seed, states))
            yield from self._search(states, acceptance, marks, None, _place(avoided[0]))
            return
        pairs = {clause: as_pair(self._manager, clause, marks) for clause in clauses}
        simple = [pair for pair in pairs.values() if pair]
        hard = [clause for clause, pair in pairs.items() if not pair]
        if hard and isinstance(hard[0], Either):
            others = [clause for clause in clauses if clause is not hard[0]]
            states = self._hull(self._moving[0], states, simple, near) if simple else states
            yield from self._by_cases(states, hard[0], others, marks)
            return
        course, visits = self._moving[0], tuple(response for _, response in simple)
        while (states := self._hull(course, states, simple, near)).satisfiable():
            closed = course.closed(states) if self._has_draws else course
            if closed is course:
                yield FairHull(states, course.graph, visits, course.confined if self._has_draws else None)
                return
            course = closed

    def _by_cases(
        self, states: Bdd, clause: Either, others: list[Acceptance], marks: Sequence[Bdd]
    ) -> Iterator[FairHull]:
        # Once no cycle avoids a mark, the next search starts from that mark. Neighbours in the order
        # of the variables tend to follow each other in time too, so that search is short.
        seed = None
        for case in sorted(clause.members, key=lambda c: _place(marks[c.mark]) if isinstance(c, Fin) else -1):
            found = False
            for hull in self._search(states, both([case, *others]), marks, seed):
                found = True
                yield hull
            if not found and isinstance(recurs := complement(case), Inf):
                seed = marks[recurs.mark]

    def _around(self, seed: Bdd | None, states: Bdd) -> Bdd:
        """The states after `seed` or those before it, whichever are found sooner. Both hold its cycles."""
        if seed is None:
            return states
        searches = [self._moving[0].graph.growing(seed, states, backward=way) for way in (False, True)]
        found = [seed, seed]
        while True:
            for way, search in enumerate(searches):
                if not (more := next(search, None)):
                    return found[way]
                found[way] = more

    def _hull(self, course: Course, states: Bdd, pairs: Sequence[tuple[Bdd, Bdd]], near: int) -> Bdd:
        """What keeps a mark from being avoided mostly lies `near` it, so those conditions go first."""
        edges, graph = course.edges & course.steps, course.graph
        prompt = self._manager.all_of(self.system.fairness)

        def answered(trigger: Bdd, response: Bdd, states: Bdd) -> Bdd:
            return states & (~trigger | graph.closure(response, states, backward=True))

        def reaching(fair: Bdd, states: Bdd) -> Bdd:
            return graph.closure(course.system.staying_by(fair & edges, states), states, backward=True)

        @cache
        def doubtful(states: Bdd) -> Bdd:
            """Those that lead to no step which is fair to all at once. They lead only to each other."""
            return states & ~reaching(prompt, states) if len(self.system.fairness) > 1 else states

        def served(fair: Bdd, states: Bdd) -> Bdd:
            some = doubtful(states)
            return (states & ~some) | reaching(fair, some) if some.satisfiable() else states

        conditions = [(_place(response), partial(answered, trigger, response)) for trigger, response in pairs]
        conditions += [(_place(fair), partial(served, fair)) for fair in self.system.fairness]
        conditions.sort(key=lambda condition: abs(condition[0] - near))
        turn = settled = 0
        states = graph.trimmed(states)
        while settled < len(conditions) and states.satisfiable():
            fewer = conditions[turn][1](states)
            if fewer == states:
                turn, settled = (turn + 1) % len(conditions), settled + 1
            else:
                states, settled = graph.trimmed(fewer), 0
                turn = 0 if turn < current().effort.nearest_conditions else (turn + 1) % len(conditions)
        return states


def as_pair(manager: Manager, clause: Acceptance, marks: Sequence[Bdd]) -> tuple[Bdd, Bdd] | None:
    """The clause as "if the first set recurs, so does the second", where it has that form."""
    members = clause.members if isinstance(clause, Either) else (clause,)
    responses = [marks[member.mark] for member in members if isinstance(member, Inf)]
    triggers = [marks[member.mark] for member in members if isinstance(member, Fin)]
    if len(triggers) > 1 or len(triggers) + len(responses) < len(members):
        return None
    return triggers[0] if triggers else manager.true, manager.any_of(responses)


def _place(condition: Bdd) -> int:
    return condition.node_var() or 0
