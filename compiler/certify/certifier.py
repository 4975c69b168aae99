"""Checks the guarantees on finished machines. It trusts nothing that built them, and imports no search."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from attrs import evolve, field, frozen

from ...runtime.machine import Kind, Machine
from ..base.budget import stage
from ..base.context import current
from ..game.block import now_bits
from ..game.encoder import Encoder
from ..game.game import Game
from ..game.open_book import is_open_book
from ..logic.bdd import Bdd
from ..logic.expr import Modal, state_formulas
from ..logic.ltl.assuming import AssumingMonitor
from ..logic.ltl.automaton import Monitor
from ..logic.ltl.kinds import kind_of
from ..logic.printing import show
from ..model.results import Certificate
from .completeness import unpaid_success
from .product import Product
from .shape import shape_violations, wrong_endings
from .tables import table_of, variables_read
from .violation import Guarantee, Violation

if TYPE_CHECKING:
    from .in_shares import Shares


@frozen(eq=False, repr=False, slots=False)
class Claim:
    """That some machines reward this team for this goal."""

    game: Game
    team: tuple[str, ...]
    monitor: Monitor
    # Where each state formula in the goal is true. A search found that out, so it is only assumed.
    assumed: Mapping[Modal, Bdd] = field(factory=dict[Modal, Bdd], kw_only=True)
    is_equilibrium: bool = field(default=False, kw_only=True)  # One that everybody wins.
    is_try: bool = field(default=False, kw_only=True)  # Following need not win, but must never give up.

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.monitor)

    def certify(self, machines: Collection[Machine]) -> Certificate | Violation:
        """`machines` has at most one for each agent, and any joint ones."""
        own = {machine.name: machine for machine in machines if not machine.members}
        joint = [machine for machine in machines if machine.members]
        with stage("certifying"):
            product = self._product(own.values())
            product.may_guess = len(own) >= current().effort.machines_before_guessing
            shares = self._sound_shares(own.values(), product)
            if (
                not shares
                and (own or not joint)
                and (violation := self._first_violation(own.values(), product))
            ):
                return violation
            guarantees = self.guarantees(own.values() or machines)
            paying = product if own or not joint else self._product((), joint)
            unpaid = None if shares and shares.is_complete() else unpaid_success(paying)
            run = unpaid and unpaid.run(self.game)
        names = tuple(
            each for each in Guarantee if each in guarantees or (each is Guarantee.COMPLETE and not unpaid)
        )
        fairness = state_formulas(*(each.condition for each in self.game.task.fairness))
        verdict = Certificate(
            own, {}, names, tuple(map(show, dict.fromkeys((*self.assumed, *fairness)))), run
        )
        for machine in joint:
            if isinstance(verdict := self.certify_joint(verdict, machine), Violation):
                break
        return verdict

    def certify_joint(self, certificate: Certificate, joint: Machine) -> Certificate | Violation:
        """It must accept when the agents' machines are followed; the whole team's, only on the goal."""
        with stage("certifying"):
            violation = next(self._joint_violations(certificate.machines.values(), joint), None)
        return violation or evolve(certificate, joint={**certificate.joint, joint.name: joint})

    def can_follow(self, machines: Collection[Machine]) -> bool:
        asking = {m.name for m in machines if all(s.action or s.offers or s.failed for s in m.states)}
        return asking == set(self.team) == {machine.name for machine in machines}

    def guarantees(self, machines: Collection[Machine]) -> set[Guarantee]:
        """What `_violations` checks. Machines that ask for no actions cannot be followed."""
        agents = self.game.task.agent
        is_local = all(
            set(agents[machine.name].unseen).isdisjoint(variables_read(machine))
            for machine in machines
            if not machine.members
        )
        checked = {
            Guarantee.LOCAL: is_local,
            Guarantee.FOLLOWING_WINS: self.can_follow(machines) and not self.is_try,
            Guarantee.NEVER_GIVES_UP: self.can_follow(machines)
            and (self.is_try or isinstance(self.monitor, AssumingMonitor)),
            Guarantee.HONEST: True,
            Guarantee.PAID_ONCE: True,
            Guarantee.PATIENT: not any(machine.clocked for machine in machines),
            Guarantee.STABLE: self.is_equilibrium and self.can_follow(machines),
        }
        return {guarantee for guarantee, holds in checked.items() if holds}

    def _sound_shares(self, machines: Collection[Machine], product: Product) -> "Shares | None":
        """If they show that there is no violation."""
        task = self.game.task
        added = now_bits((*product.blocks, *(each.block for each in product.goal.memories)))
        if len(machines) < 2 or len(added) < current().effort.bits_certified_in_shares:
            return None
        if self.kind == "finishing" or self.is_try or product.goal.assumption or task.may_have_dead_ends:
            return None
        # They would seldom succeed, as they count unfair runs, and take one machine to see its conjuncts.
        if task.fairness or task.chances or not is_open_book(task, self.team):
            return None
        from .in_shares import Shares

        shares = Shares(product, self._encoder)
        if next(self._shape_violations(machines, product), None):
            return None
        is_paid = not self.can_follow(machines) or shares.is_paid_for_following()
        return shares if is_paid and shares.is_honest() else None

    def _first_violation(self, machines: Collection[Machine], product: Product) -> Violation | None:
        violation = next(self._violations(machines, product), None)
        if not (violation and product.has_guessed):
            return violation
        product.stop_guessing()
        return next(self._violations(machines, product), None)

    def _shape_violations(self, machines: Collection[Machine], product: Product) -> Iterator[Violation]:
        for machine, table in zip(machines, product.tables, strict=True):
            yield from shape_violations(self.game, self.kind, machine, table)
        yield from wrong_endings(self.kind, machines)

    def _violations(self, machines: Collection[Machine], product: Product) -> Iterator[Violation]:
        yield from self._shape_violations(machines, product)
        if self.can_follow(machines):
            yield from product.failures(is_try=self.is_try)
        yield from product.honesty_violations()

    def _joint_violations(self, machines: Collection[Machine], joint: Machine) -> Iterator[Violation]:
        alone = self._product((), [joint])
        yield from shape_violations(self.game, self.kind, joint, alone.tables[0])
        if self.can_follow(machines):
            yield from self._product(machines, [joint]).failures(is_try=self.is_try)
        if set(joint.members) >= set(self.team):
            yield from wrong_endings(self.kind, [joint])
            yield from alone.honesty_violations()

    def _product(self, machines: Collection[Machine], joint: Sequence[Machine] = ()) -> Product:
        tables, watchers = ([table_of(self.game, each) for each in some] for some in (machines, joint))
        return Product(self.game, self.monitor, tables, watchers, self._encoder)

    @cached_property
    def _encoder(self) -> Encoder:
        """Searches write into the game's own."""
        encoder = Encoder(self.game.manager, self.game.blocks)
        for formula, states in self.assumed.items():
            encoder.define(formula, states)
        return encoder
