"""Checks the guarantees on finished machines. It trusts nothing that built them, and imports no search."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from attrs import frozen

from ...runtime.machine import Kind, Machine
from ..base.budget import stage
from ..game.game import Game
from ..logic.ltl.automaton import Monitor
from ..logic.ltl.kinds import kind_of
from .product import Product
from .shape import shape_violations, wrong_endings
from .tables import Table, table_of
from .violation import Guarantee, Violation


@frozen(eq=False, slots=False)
class Claim:
    """That some machines reward this team for this goal."""

    game: Game
    team: tuple[str, ...]
    monitor: Monitor

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.monitor)

    def covered(self, machines: Collection[Machine]) -> tuple[Guarantee, ...]:
        """What `violation` checks. Machines that ask for no actions cannot be followed."""
        skipped = {Guarantee.STABLE}
        if not self.can_follow(machines):
            skipped.add(Guarantee.FOLLOWING_WINS)
        if any(machine.clocked for machine in machines):
            skipped.add(Guarantee.PATIENT)
        return tuple(guarantee for guarantee in Guarantee if guarantee not in skipped)

    def violation(self, machines: Collection[Machine]) -> Violation | None:
        """`machines` has at most one for each agent."""
        with stage("certifying"):
            return next(self._violations(machines), None)

    def joint_violation(self, machines: Collection[Machine], joint: Machine) -> Violation | None:
        """The joint machine must accept when `machines` are followed; the whole team's, only on the goal."""
        with stage("certifying"):
            return next(self._joint_violations(machines, joint), None)

    def _violations(self, machines: Collection[Machine]) -> Iterator[Violation]:
        tables = self._tables(machines)
        for machine, table in zip(machines, tables, strict=True):
            yield from shape_violations(self.game, self.kind, machine, table)
        yield from wrong_endings(self.kind, machines)
        product = Product(self.game, self.monitor, tables)
        if self.can_follow(machines):
            yield from product.failures()
        yield from product.honesty_violations()

    def _joint_violations(self, machines: Collection[Machine], joint: Machine) -> Iterator[Violation]:
        watchers = self._tables([joint])
        yield from shape_violations(self.game, self.kind, joint, watchers[0])
        if self.can_follow(machines):
            yield from Product(self.game, self.monitor, self._tables(machines), watchers).failures()
        if set(joint.members) >= set(self.team):
            alone = Product(self.game, self.monitor, (), watchers)
            yield from wrong_endings(self.kind, [joint])
            yield from alone.honesty_violations()

    def _tables(self, machines: Collection[Machine]) -> Sequence[Table]:
        return [table_of(self.game, machine) for machine in machines]

    def can_follow(self, machines: Collection[Machine]) -> bool:
        asking = {m.name for m in machines if all(state.action or state.failed for state in m.states)}
        return asking == set(self.team) == {machine.name for machine in machines}
