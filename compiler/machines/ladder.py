"""Makes certified machines from a strategy, trying the best kind first.

Patient machines come before clocked ones, and lenient ones before strict. Each kind is tried on
views alone, which scales, and then on beliefs, which know more. Nothing here is trusted: a rung
counts only if the certifier accepts its machines.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from math import prod

from attrs import frozen

from ...runtime.machine import Machine
from ..budget import stage
from ..certify.certifier import Claim
from ..certify.product import Product
from ..certify.tables import table_of
from ..certify.violation import Guarantee, Violation
from ..logic.bdd import Bdd
from ..model.ir import WAIT
from ..solve.strategy import Strategy
from .acceptance import Draft, draft, first_guess, resting_once_paid
from .asking import asks_of
from .course import Course, Tolerance, harmless_states
from .finish import finish
from .lap_search import LapSearch, table_of_sketch
from .laps import may_be_patient, with_laps
from .readers import Reader
from .sketch import Node, TooLargeError, sketch
from .tracking import with_beliefs, with_goal

_SMALL_TEAM = 8  # What takes a pass over the whole game for each reader is tried only for so many.
_LAP_ROUNDS = 240  # Shared among the readers.
_LARGEST_RULE = 4_000
_MOST_CONTROLLER_STATES = 10_000  # Of the whole team.
_MOST_NODES_SEARCHED = 150
_MOST_EDGES = {Tolerance.LENIENT: 6_000, Tolerance.CAUTIOUS: 6_000, Tolerance.STRICT: 40_000}
_MOST_TERMS = {Tolerance.LENIENT: 2_000, Tolerance.CAUTIOUS: 2_000, Tolerance.STRICT: 100_000}

Machines = dict[str, Machine]


@frozen
class Rung:
    patient: bool
    tolerance: Tolerance
    believes: bool


_RUNGS = [
    Rung(patient, tolerance, believes)
    for patient in (True, False)
    for tolerance in Tolerance
    for believes in (False, True)
    if believes or tolerance is not Tolerance.CAUTIOUS
]


class Ladder:
    """`climb` gives the readers' machines. If it finds none, `violation` is against the best tried.

    For a joint machine, `followed` are the agents' own. `judge` can add a check to the certifier's.
    """

    def __init__(
        self,
        claim: Claim,
        strategy: Strategy,
        readers: Sequence[Reader],
        followed: Mapping[str, Machine] | None = None,
        judge: Callable[[Machines], Violation | None] = lambda _: None,
    ) -> None:
        self.violation: Violation | None = None
        self._claim, self._strategy, self._readers = claim, strategy, readers
        self._followed, self._judge = followed, judge
        self._course = cache(self._new_course)
        self._verdicts: list[tuple[Machines, bool]] = []

    def climb(self) -> Machines | None:
        with stage("making machines"):
            patient = self._claim.kind != "ongoing" or may_be_patient(self._strategy, self._readers)
            lenient = self._may_be_lenient()
            for rung in _RUNGS:
                if (rung.patient and not patient) or (rung.tolerance is not Tolerance.STRICT and not lenient):
                    continue
                with suppress(TooLargeError):
                    for machines in self._attempts(rung):
                        if self._is_certified(machines):
                            return self._improved(machines)
            return None

    def _may_be_lenient(self) -> bool:
        """Off its own runs, a large strategy would not fit into guards, and controllers fall out of step."""
        rules = self._strategy.rules.values()
        controllers = prod(len(each.block.values) for rule in rules for each in rule.memories if each.owner)
        return controllers <= _MOST_CONTROLLER_STATES and all(
            r.action.node_count() <= _LARGEST_RULE for r in rules
        )

    def _improved(self, machines: Machines) -> Machines:
        """Often one machine spoils a rung. Each other takes its best earlier version that is certified."""
        earlier = [tried for tried, _ in self._verdicts[:-1]]
        for name in machines if 1 < len(machines) <= _SMALL_TEAM else ():
            for tried in earlier:
                if not tried[name].clocked and self._needs_clock(name):
                    continue
                mixed = machines | {name: tried[name]}
                if self._is_certified(mixed):
                    machines = mixed
                    break
        return machines

    def _needs_clock(self, name: str) -> bool:
        """Without one it would overlook a violation that it can see, and leave that to a teammate."""
        readers = with_goal(self._strategy, self._readers, self._strategy.system.reachable)
        parts = self._strategy.arena.goal.memories
        return any(m in parts and m.counts_steps for r in readers if r.name == name for m in r.memories)

    def _is_certified(self, machines: Machines) -> bool:
        known = next((verdict for tried, verdict in self._verdicts if tried == machines), None)
        if known is not None:
            return known
        if self._followed is None:
            violation = self._claim.violation(machines.values()) or self._judge(machines)
        else:
            violation = self._claim.joint_violation(self._followed.values(), *machines.values())
        if violation and (not self.violation or violation.guarantee is Guarantee.HONEST):
            self.violation = violation
        self._verdicts.append((machines, not violation))
        return not violation

    def _attempts(self, rung: Rung) -> Iterator[Machines]:
        if rung.believes and len(self._readers) > _SMALL_TEAM:
            return
        key = (rung.tolerance is Tolerance.STRICT, rung.patient, rung.believes)
        course = self._course(*key, False)
        # Which duty ends the lap can decide whether a patient machine can be paid for it.
        has_orders = rung.patient and any(reader.has_orders for reader in course.readers)
        yield from self._attempts_on(course, rung, may_pay_early=not has_orders)
        if has_orders:
            yield from self._attempts_on(self._course(*key, True), rung, may_pay_early=True)

    def _attempts_on(self, course: Course, rung: Rung, *, may_pay_early: bool) -> Iterator[Machines]:
        kind = self._claim.kind
        outlooks = course.outlooks(rung.tolerance)
        sketches = {
            reader: sketch(
                course.strategy,
                reader,
                outlooks[reader.name],
                asks_of(course.strategy, reader, outlooks[reader.name]),
                patient=rung.patient,
                most_edges=_MOST_EDGES[rung.tolerance],
            )
            for reader in course.readers
        }

        def drafted(accepting: Sequence[set[int]]) -> dict[Reader, Draft]:
            return {r: draft(sketches[r], kind, done) for r, done in zip(sketches, accepting, strict=True)}

        def finished(drafts: Mapping[Reader, Draft]) -> Machines:
            return {r.name: finish(r, kind, each, _MOST_TERMS[rung.tolerance]) for r, each in drafts.items()}

        guess = [first_guess(nodes, kind, has_duties=r.lap is not None) for r, nodes in sketches.items()]
        drafts = drafted(guess)
        if busy := [reader for reader, each in drafts.items() if self._works_after_pay(reader, each)]:
            yield finished(drafts | {reader: resting_once_paid(drafts[reader]) for reader in busy})
        yield finished(drafts)
        is_small = sum(map(len, sketches.values())) <= _MOST_NODES_SEARCHED
        if kind == "ongoing" and is_small and (found := self._searched_laps(sketches, guess, may_pay_early)):
            yield finished(drafted(found))

    def _works_after_pay(self, reader: Reader, draft: Draft) -> bool:
        task = self._claim.game.task
        if (
            self._claim.kind != "finishing"
            or task.memoryless
            or reader.is_joint
            or not task.agent[reader.name].may_wait
        ):
            return False
        return any(row.accepting and row.action != WAIT for row in draft.rows)

    def _searched_laps(
        self, sketches: Mapping[Reader, Sequence[Node]], guess: Sequence[set[int]], may_pay_early: bool
    ) -> list[set[int]] | None:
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
        return search.within_guess(bound, rounds) or (
            search.anywhere(bound, rounds) if may_pay_early else None
        )

    @cached_property
    def _harmless(self) -> Bdd:
        return harmless_states(self._strategy)

    def _new_course(self, is_strict: bool, patient: bool, believes: bool, as_written: bool) -> Course:
        harmless = None if is_strict else self._harmless
        if believes:
            return Course(
                *with_beliefs(self._course(is_strict, patient, False, as_written), patient=patient), harmless
            )
        strategy = self._strategy
        if not patient and self._claim.kind != "ongoing":
            return self._course(is_strict, True, False, False)
        readers = with_goal(strategy, self._readers, harmless or strategy.system.reachable)
        if self._claim.kind == "ongoing":
            strategy, readers = with_laps(strategy, readers, patient=patient, as_written=as_written)
        return Course(strategy, readers, harmless)
