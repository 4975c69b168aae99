"""The machines that one rung of the ladder makes from a strategy. None of them is certified yet."""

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
from .asking import asks_of
from .course import Course, Tolerance, harmless_states
from .finish import finish
from .laps import with_laps
from .readers import Reader
from .sketch import Node, sketch
from .tracking import with_beliefs, with_goal

_LAP_ROUNDS = 240  # Shared among the readers.
_MOST_NODES_SEARCHED = 150

Machines = dict[str, Machine]
Sketches = Mapping[Reader, Sequence[Node]]


@frozen
class Rung:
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


class Attempts:
    """For a joint machine, `followed` are the agents' own."""

    def __init__(
        self, claim: Claim, strategy: Strategy, readers: Sequence[Reader], followed: Machines | None
    ) -> None:
        self._claim, self._strategy, self._readers, self._followed = claim, strategy, readers, followed
        self._course = cache(self._new_course)

    def on(self, rung: Rung) -> Iterator[Machines]:
        """Best first. Raises `TooLargeError` when the rung's bounds are passed."""
        course = self._course(rung.is_strict, rung.patient, rung.believes, as_written=False)
        # Which duty ends the lap can decide whether a patient machine can be paid for it.
        has_orders = rung.patient and any(reader.has_orders for reader in course.readers)
        yield from self._from_course(course, rung, may_pay_early=not has_orders)
        if has_orders:
            course = self._course(rung.is_strict, rung.patient, rung.believes, as_written=True)
            yield from self._from_course(course, rung, may_pay_early=True)

    @cached_property
    def _harmless(self) -> Bdd:
        return harmless_states(self._strategy)

    def _new_course(self, is_strict: bool, patient: bool, believes: bool, *, as_written: bool) -> Course:
        harmless = None if is_strict else self._harmless
        strategy, is_ongoing = self._strategy, self._claim.kind == "ongoing"
        if believes:
            on_views = self._course(is_strict, patient, False, as_written=as_written)
            return Course(*with_beliefs(on_views, patient=patient), harmless)
        if not patient and not is_ongoing:
            return self._course(is_strict, True, False, as_written=False)
        readers = with_goal(strategy, self._readers, harmless or strategy.system.reachable)
        if is_ongoing:
            strategy, readers = with_laps(strategy, readers, patient=patient, as_written=as_written)
        return Course(strategy, readers, harmless)

    def _from_course(self, course: Course, rung: Rung, *, may_pay_early: bool) -> Iterator[Machines]:
        kind = self._claim.kind
        sketches = _sketches(course, rung)

        def drafted(accepting: Sequence[set[int]]) -> dict[Reader, Draft]:
            return {r: draft(sketches[r], kind, done) for r, done in zip(sketches, accepting, strict=True)}

        def finished(drafts: Mapping[Reader, Draft]) -> Machines:
            return {r.name: finish(r, kind, each, rung.most_terms) for r, each in drafts.items()}

        guess = [first_guess(nodes, kind, has_duties=r.lap is not None) for r, nodes in sketches.items()]
        drafts = drafted(guess)
        if busy := [reader for reader, each in drafts.items() if self._could_rest(reader, each)]:
            yield finished(drafts | {reader: resting_once_paid(drafts[reader]) for reader in busy})
        yield finished(drafts)
        if kind == "ongoing" and (found := self._searched_laps(sketches, guess, may_pay_early)):
            yield finished(drafted(found))

    def _could_rest(self, reader: Reader, draft: Draft) -> bool:
        """Whether it is asked to work after its pay, and might be allowed to wait instead."""
        task = self._claim.game.task
        if self._claim.kind != "finishing" or task.memoryless or reader.is_joint:
            return False
        works = any(row.accepting and row.action != WAIT for row in draft.rows)
        return works and task.agent[reader.name].may_wait

    def _searched_laps(
        self, sketches: Sketches, guess: Sequence[set[int]], may_pay_early: bool
    ) -> list[set[int]] | None:
        if sum(map(len, sketches.values())) > _MOST_NODES_SEARCHED:
            return None
        from .lap_search import LapSearch, table_of_sketch

        game, monitor = self._claim.game, self._claim.monitor
        tables = [table_of_sketch(reader, nodes) for reader, nodes in sketches.items()]
        if self._followed is None:
            following = free = Product(game, monitor, tables)
        else:
            own = [table_of(game, machine) for machine in self._followed.values()]
            following = Product(game, monitor, own, tables)
            free = Product(game, monitor, (), tables) if len(tables[0].members) == len(own) else None
        if next(following.stumbles(), None) or following.missed():
            return None
        search = LapSearch(following, free, guess)
        bound, rounds = [reader.lap is not None for reader in sketches], _LAP_ROUNDS // len(tables)
        found = search.within_guess(bound, rounds)
        return search.anywhere(bound, rounds) if may_pay_early and not found else found


def _sketches(course: Course, rung: Rung) -> Sketches:
    strategy, outlooks = course.strategy, course.outlooks(rung.tolerance)

    def of(reader: Reader) -> Sequence[Node]:
        outlook = outlooks[reader.name]
        asks = asks_of(strategy, reader, outlook)
        return sketch(strategy, reader, outlook, asks, patient=rung.patient, most_edges=rung.most_edges)

    return {reader: of(reader) for reader in course.readers}
