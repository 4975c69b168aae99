"""Each observer's machine at each precision, most generous first. None is certified yet."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import islice, product
from typing import NamedTuple

from attrs import evolve, frozen

from ..base.context import current
from ..certify.certifier import Claim
from ..logic.bdd import Bdd, meets, within
from ..model.ir import WAIT
from ..solve.symbolic.prospects import Prospects
from .acceptance import Draft, Undoing, draft, failing_at_lost_starts, resting_once_paid
from .allowed_runs import AllowedRuns, Tolerance
from .finish import MOST_UNFOLDED
from .observers import Observer
from .offers.offering import Offering
from .outputs import Output, asking, offers_of, working
from .progress import levels_of
from .quotient import MachineSizeError, QuotientState, quotient
from .tracking import with_belief


class Recall(Enum):
    VIEWS = auto()  # And the memories of the goal and of the strategy.
    BELIEFS = auto()
    TIMED_VIEWS = auto()  # It may fail because a view is repeated.
    TIMED_BELIEFS = auto()


@frozen
class Pay:
    """How an observer is paid that cannot follow the whole goal."""

    # Under a finishing goal: wherever the goal may just have been achieved, and not only where offers end.
    # Under an ongoing one, if it has no duty: whenever it has no work, and not always.
    is_eager: bool = True
    undoing: Undoing = Undoing.EXCUSED
    rests: bool = False  # It is offered no work once paid.
    # It fails at a start from which the goal is out of reach, and does not just carry on.
    despairs: bool = False


@frozen
class Precision:
    tolerance: Tolerance
    recall: Recall
    pay: Pay


class _Graph(NamedTuple):
    runs: AllowedRuns
    observer: Observer  # With any belief.
    nodes: Sequence[QuotientState]
    output: Output
    done: Bdd
    is_unfolded: bool


_PAYS = {
    "safety": [Pay()],
    "finishing": [
        Pay(is_eager, undoing, rests)
        for is_eager, undoing, rests in product(
            (True, False), (Undoing.EXCUSED, Undoing.REFUNDED), (True, False)
        )
    ],
    "ongoing": [Pay(*each) for each in product((True, False), (Undoing.EXCUSED, Undoing.FAILS))],
}


class Candidates:
    def __init__(
        self,
        offering: Offering,
        observers: Sequence[Observer],
        prospects: Prospects,
        tolerances: Sequence[Tolerance],
        *,
        guides_strays: bool,
    ) -> None:
        self._offering, self._observers, self._prospects = offering, observers, prospects
        self._kind, self._guides_strays = offering.arena.goal.kind, guides_strays
        is_small = len(observers) <= current().effort.agents_studied_alone
        believing = (tolerances if guides_strays else (Tolerance.STRICT,)) if is_small else ()
        arena = offering.arena
        may_lose = prospects.is_exact or bool(arena.goal.assumption)
        has_lost_start = may_lose and not within(arena.system.initial, prospects.live)
        self.precisions = [
            Precision(tolerance, recall, evolve(pay, despairs=despairs))
            for tolerance, recall in self._in_order(tolerances)
            if recall in (Recall.VIEWS, Recall.TIMED_VIEWS) or tolerance in believing
            for despairs in (False, True)[: 1 + has_lost_start]
            for pay in _PAYS[self._kind]
        ]
        self._may_lose = may_lose
        self._runs = cache(self._new_runs)
        self._recalling = cache(self._new_recall)
        self._graph = cache(self._new_graph)
        self.at = cache(self._new_draft)

    def _in_order(self, tolerances: Sequence[Tolerance]) -> Iterator[tuple[Tolerance, Recall]]:
        """Counting steps is a last resort, except to keep the promise to a team that sees its goal."""
        order: list[tuple[Tolerance, Recall]] = list(product(tolerances, (Recall.VIEWS, Recall.BELIEFS)))
        timed = [(Tolerance.STRICT, Recall.TIMED_VIEWS), *product(tolerances, [Recall.TIMED_BELIEFS])]
        if tolerances[0] is Tolerance.COMPLETE and all(each.sees_goal for each in self._observers):
            order.insert(2, timed.pop(1))
        yield from (*order, *timed)

    def _new_runs(self, tolerance: Tolerance) -> AllowedRuns:
        inside = states = None
        if tolerance is Tolerance.COMPLETE:
            inside, states = self._prospects.live, self._prospects.live_in(self._offering.arena)
        elif tolerance is Tolerance.STRICT and self._may_lose:
            system = self._offering.system
            states = system.graph.closure(system.initial, self._prospects.live)
        elif tolerance is Tolerance.LENIENT:
            inside = self._offering.winning_states(self._runs(Tolerance.COMPLETE).states)
        return AllowedRuns(
            self._offering, self._observers, inside, guides_strays=self._guides_strays, states=states
        )

    def _new_recall(
        self, observer: Observer, tolerance: Tolerance, recall: Recall
    ) -> tuple[AllowedRuns, Observer] | None:
        runs = self._runs(tolerance)
        if recall in (Recall.VIEWS, Recall.TIMED_VIEWS):
            return runs, observer
        try:
            return with_belief(runs, observer, patient=recall is Recall.BELIEFS)
        except MachineSizeError:
            return None

    def searched(self, claim: Claim) -> Iterator[dict[Observer, Draft]]:
        """The team's machines with acceptance placed by search, at each precision at which that succeeds."""
        from .acceptance_search import searched_acceptance

        for precision in (each for each in self.precisions if each.pay == Pay()):
            graphs = {observer: self._graph(observer, precision, None) for observer in self._observers}
            known = {g.observer: (g.nodes, g.output, g.done) for g in graphs.values() if g}
            if len(known) == len(graphs) and (found := searched_acceptance(claim, known)):
                drafts = {o: self.at(o, precision, done) for o, done in zip(graphs, found, strict=True)}
                if all(drafts.values()):
                    yield {observer: each for observer, each in drafts.items() if each}

    def _new_draft(self, observer: Observer, precision: Precision, done: Bdd | None = None) -> Draft | None:
        """None if it would be too large, or is no use."""
        pay = precision.pay
        if pay.rests and not self._could_rest(observer):
            return None
        graph = self._graph(observer, evolve(precision, pay=Pay(pay.is_eager)), done)
        if not graph:
            return None
        states = draft(graph.runs, graph.observer, graph.nodes, graph.output, graph.done, pay.undoing)
        if pay.despairs:
            states = failing_at_lost_starts(states, graph.nodes[0].possible)
        if not pay.rests:
            return Draft(states, graph.is_unfolded)
        manager = observer.manager
        if any(s.accepting and meets(s.views, working(s.output.offers, [WAIT], manager)) for s in states):
            return Draft(resting_once_paid(states, asking(manager, WAIT)), graph.is_unfolded)
        return None

    def _could_rest(self, observer: Observer) -> bool:
        task = self._offering.arena.game.task
        return (
            not (task.memoryless or observer.is_joint or observer.sees_goal)
            and task.agent[observer.name].may_wait
        )

    def _new_graph(self, observer: Observer, precision: Precision, done: Bdd | None) -> _Graph | None:
        recalling = self._recalling(observer, precision.tolerance, precision.recall)
        if not recalling:
            return None
        runs, observer = recalling
        is_patient = precision.recall in (Recall.VIEWS, Recall.BELIEFS)
        states, output = runs.may(observer, runs.states), Output(offers_of(runs, observer))
        done = done or self._done(runs, observer, output, precision.pay.is_eager)
        if self._ends_early(runs, observer, done) and precision != evolve(self.precisions[0], pay=Pay()):
            return None
        # A joint machine for one plan is the papers', whose few states tell its progress.
        is_brief = observer.is_joint and self._offering.is_one_plan
        if self._kind != "safety" and not is_brief:
            unpaid = states if self._kind == "ongoing" else states & ~done
            output = evolve(
                output,
                levels=levels_of(runs, observer, unpaid, done),
            )
        sides = (states & done, states & ~done)
        cells = list(islice((cell for side in sides for cell in output.cells(side)), 2 * MOST_UNFOLDED + 1))
        is_unfolded = (
            len(cells) <= 2 * MOST_UNFOLDED
            and sum(c.node_count() for c in cells) <= current().effort.unfolded_cell_nodes
        )
        # One that sees its goal learns from its own memory when that is lost, and needs no changes.
        by_changes = is_unfolded or precision.tolerance is not Tolerance.COMPLETE or not observer.sees_goal
        try:
            nodes = quotient(
                runs, observer, cells if is_unfolded else sides, patient=is_patient, by_changes=by_changes
            )
        except MachineSizeError:
            return None
        return _Graph(runs, observer, nodes, output, done, is_unfolded)

    def _ends_early(self, runs: AllowedRuns, observer: Observer, done: Bdd) -> bool:
        """Whether it is alone, and would accept before the goal is achieved. That spares the certifier."""
        arena = self._offering.arena
        is_alone = self._kind == "finishing" and len(observer.members) == len(arena.team)
        return is_alone and meets(done, runs.may(observer, runs.states & ~arena.goal.achieved))

    def _done(self, runs: AllowedRuns, observer: Observer, output: Output, is_eager: bool) -> Bdd:
        """The local states in which its part is done: for good, or for this lap."""
        arena, manager = self._offering.arena, observer.manager
        goal, states = arena.goal, runs.may(observer, runs.states)
        if self._kind == "safety":
            return states
        if self._kind == "ongoing":
            settled = runs.may(observer, runs.states & goal.settled)
            if observer.lap or observer.sees_goal or not is_eager:
                return settled & (observer.lap or manager.true)
            idle = [name for each in observer.members for name in arena.game.task.idle_actions[each.name]]
            return settled & ~working(output.offers, idle, manager)
        unachieved = runs.may(observer, runs.states & ~goal.achieved)
        doubtful = unachieved & runs.may(observer, runs.states & goal.achieved)
        if not is_eager:
            return runs.may(observer, runs.ends) | (
                states & ~unachieved & ~runs.may(observer, runs.offering.system.reachable)
            )
        if not doubtful.satisfiable():
            return states & ~unachieved
        # Work that the plan relies on must be paid for, even if luck may have made it needless.
        base = self._offering.base
        needed = manager.any_of(
            (base.rules[each.name].action & ~arena.idle(each)).exists(manager.cube(each.action.now))
            for each in observer.members
        )
        return (
            (states & ~unachieved)
            | runs.may(observer, runs.ends)
            | (runs.may(observer, runs.achieving) & ~needed)
        )
