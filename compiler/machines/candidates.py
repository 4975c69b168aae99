"""The machines that one precision of the refinement makes from a strategy. None of them is certified yet."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property

from attrs import frozen

from ...runtime.machine import Machine
from ..certify.certifier import Claim
from ..certify.product import Product
from ..certify.tables import table_of
from ..logic.bdd import Bdd
from ..model.ir import WAIT
from ..solve.strategy import Strategy
from .acceptance import Draft, draft, first_guess, resting_once_paid
from .allowed_runs import AllowedRuns, Tolerance, harmless_states
from .finish import finish
from .laps import with_laps
from .observers import Observer
from .outputs import asks_of
from .quotient import QuotientState, quotient
from .tracking import with_beliefs, with_goal

_LAP_ROUNDS = 240  # Shared among the observers.
_MOST_NODES_SEARCHED = 150

Machines = dict[str, Machine]
Quotients = Mapping[Observer, Sequence[QuotientState]]


@frozen
class Precision:
    patient: bool
    tolerance: Tolerance
    believes: bool

    @property
    def is_strict(self) -> bool:
        return self.tolerance is Tolerance.STRICT

    # Strict machines are the last resort, so they may be larger.
    @property
    def most_edges(self) -> int:
        return 40_000 if self.is_strict else 6_000

    @property
    def most_terms(self) -> int:
        return 100_000 if self.is_strict else 2_000


class Candidates:
    """For a joint machine, `followed` are the agents' own."""

    def __init__(
        self, claim: Claim, strategy: Strategy, observers: Sequence[Observer], followed: Machines | None
    ) -> None:
        self._claim, self._strategy, self._observers, self._followed = claim, strategy, observers, followed
        self._allowed_runs = cache(self._new_allowed_runs)

    def on(self, precision: Precision) -> Iterator[Machines]:
        """Best first. Raises `MachineSizeError` when the precision's bounds are passed."""
        runs = self._allowed_runs(
            precision.is_strict, precision.patient, precision.believes, as_written=False
        )
        # Which duty ends the lap can decide whether a patient machine can be paid for it.
        has_orders = precision.patient and any(observer.has_orders for observer in runs.observers)
        yield from self._from_allowed_runs(runs, precision, may_pay_early=not has_orders)
        if has_orders:
            runs = self._allowed_runs(
                precision.is_strict, precision.patient, precision.believes, as_written=True
            )
            yield from self._from_allowed_runs(runs, precision, may_pay_early=True)

    @cached_property
    def _harmless(self) -> Bdd:
        return harmless_states(self._strategy)

    def _new_allowed_runs(
        self, is_strict: bool, patient: bool, believes: bool, *, as_written: bool
    ) -> AllowedRuns:
        harmless = None if is_strict else self._harmless
        strategy, is_ongoing = self._strategy, self._claim.kind == "ongoing"
        if believes:
            on_views = self._allowed_runs(is_strict, patient, False, as_written=as_written)
            return AllowedRuns(*with_beliefs(on_views, patient=patient), harmless)
        if not patient and not is_ongoing:
            return self._allowed_runs(is_strict, True, False, as_written=False)
        observers = with_goal(strategy, self._observers, harmless or strategy.system.reachable)
        if is_ongoing:
            strategy, observers = with_laps(strategy, observers, patient=patient, as_written=as_written)
        return AllowedRuns(strategy, observers, harmless)

    def _from_allowed_runs(
        self, runs: AllowedRuns, precision: Precision, *, may_pay_early: bool
    ) -> Iterator[Machines]:
        kind = self._claim.kind
        quotients = _quotients(runs, precision)

        def drafted(accepting: Sequence[set[int]]) -> dict[Observer, Draft]:
            return {r: draft(quotients[r], kind, done) for r, done in zip(quotients, accepting, strict=True)}

        def finished(drafts: Mapping[Observer, Draft]) -> Machines:
            return {r.name: finish(r, kind, each, precision.most_terms) for r, each in drafts.items()}

        guess = [first_guess(nodes, kind, has_duties=r.lap is not None) for r, nodes in quotients.items()]
        drafts = drafted(guess)
        if busy := [observer for observer, each in drafts.items() if self._could_rest(observer, each)]:
            yield finished(drafts | {observer: resting_once_paid(drafts[observer]) for observer in busy})
        yield finished(drafts)
        if kind == "ongoing" and (found := self._searched_laps(quotients, guess, may_pay_early)):
            yield finished(drafted(found))

    def _could_rest(self, observer: Observer, draft: Draft) -> bool:
        """Whether it is asked to work after its pay, and might be allowed to wait instead."""
        task = self._claim.game.task
        if self._claim.kind != "finishing" or task.memoryless or observer.is_joint:
            return False
        works = any(row.accepting and row.action != WAIT for row in draft.rows)
        return works and task.agent[observer.name].may_wait

    def _searched_laps(
        self, quotients: Quotients, guess: Sequence[set[int]], may_pay_early: bool
    ) -> list[set[int]] | None:
        if sum(map(len, quotients.values())) > _MOST_NODES_SEARCHED:
            return None
        from .acceptance_search import LapSearch, table_of_quotient

        game, monitor = self._claim.game, self._claim.monitor
        tables = [table_of_quotient(observer, nodes) for observer, nodes in quotients.items()]
        if self._followed is None:
            following = free = Product(game, monitor, tables)
        else:
            own = [table_of(game, machine) for machine in self._followed.values()]
            following = Product(game, monitor, own, tables)
            free = Product(game, monitor, (), tables) if len(tables[0].members) == len(own) else None
        if next(following.safety_violations(), None) or following.losing_cycle():
            return None
        search = LapSearch(following, free, guess)
        bound, rounds = [observer.lap is not None for observer in quotients], _LAP_ROUNDS // len(tables)
        found = search.within_guess(bound, rounds)
        return search.anywhere(bound, rounds) if may_pay_early and not found else found


def _quotients(runs: AllowedRuns, precision: Precision) -> Quotients:
    strategy, projections = runs.strategy, runs.projections(precision.tolerance)

    def of(observer: Observer) -> Sequence[QuotientState]:
        projection = projections[observer.name]
        asks = asks_of(strategy, observer, projection)
        return quotient(
            strategy, observer, projection, asks, patient=precision.patient, most_edges=precision.most_edges
        )

    return {observer: of(observer) for observer in runs.observers}
