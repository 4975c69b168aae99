"""Proves the guarantees for a long goal in small products, or else says nothing.

Each product leaves out machines or conjuncts of the goal, so it has every run that the whole one has.

- A conjunct that holds whenever one machine is paid, holds whenever all are.
- If the machines are honest, and following gets them paid, then following meets the goal. So it is checked
  without the goal's automata.
- A machine that is paid on every run that meets some conjuncts is paid on every run that meets the goal.

Each machine is tried with its *share*: the conjuncts that read what its agent writes.
"""

from collections.abc import Sequence
from functools import cached_property

from ..base.recursion import deeply_recursive
from ..game.block import now_bits
from ..game.encoder import Encoder
from ..game.forward_cycles import has_cycle
from ..logic.ltl.acceptance import both, complement, either, marks_of, substitute
from ..logic.ltl.automaton import Acceptance, Both, Fin, Inf, Monitor
from .product import Product
from .tables import Table


class Shares:
    """The goal must not be a finishing one, and the task must have no assumptions and no dead ends."""

    def __init__(self, whole: Product, encoder: Encoder) -> None:
        self._whole, self._encoder = whole, encoder
        self._conjuncts = _conjuncts(whole.goal.acceptance)
        self._are_apart = True
        self._products: dict[tuple[tuple[Table, ...], tuple[Acceptance, ...]], Product] = {}

    def is_paid_for_following(self) -> bool:
        product = self._product(self._whole.tables, ())
        if next(product.safety_violations(), None):
            return False
        marks, recurs = product.marks(product.accepting)
        return not has_cycle(
            product.following.graph, product.followed_states, complement(both(recurs)), marks
        )

    def is_honest(self) -> bool:
        left = dict.fromkeys(self._conjuncts)
        for table, share in self._shares.items():
            some = [each for each in share if each in left]
            if some and not self._ensures([table], some):
                self._are_apart = False  # The others are made alike, and a vain try is dear.
                break
            left = {each: None for each in left if each not in some}
        return not left or self._ensures(self._whole.tables, list(left))

    def is_complete(self) -> bool:
        return self._are_apart and all(self._is_paid(table, share) for table, share in self._shares.items())

    def _ensures(self, tables: Sequence[Table], conjuncts: Sequence[Acceptance]) -> bool:
        product = self._product(tables, conjuncts)
        marks, recurs = product.marks(product.accepting)
        states = product.reached(product.alive & ~product.goal.won)
        cheating = both([complement(product.goal.acceptance), *recurs])
        return not has_cycle(product.unhurried.graph, states, cheating, marks)

    def _is_paid(self, table: Table, conjuncts: Sequence[Acceptance]) -> bool:
        product = self._product([table], conjuncts)
        marks, recurs = product.marks(product.accepting)
        unpaid = both([product.goal.acceptance, complement(both(recurs))])
        return not has_cycle(product.unhurried.graph, product.reached(~product.goal.lost), unpaid, marks)

    @cached_property
    def _shares(self) -> dict[Table, list[Acceptance]]:
        game, reads = self._whole.game, self._whole.goal.reads

        def share(table: Table) -> list[Acceptance]:
            actions = game.task.agent[table.name].actions
            bits = now_bits(game.blocks[name] for action in actions for name in action.writes)
            own = {part for part, read in enumerate(reads) if not bits.isdisjoint(read)}
            return [each for each, promise in self._conjuncts.items() if own & marks_of(promise)]

        return {table: share(table) for table in self._whole.tables}

    def _product(self, tables: Sequence[Table], conjuncts: Sequence[Acceptance]) -> Product:
        key, whole = (tuple(tables), tuple(conjuncts)), self._whole
        if key not in self._products:
            used = sorted(marks_of(both(conjuncts)))
            acceptance = substitute(both(conjuncts), {old: Inf(new) for new, old in enumerate(used)})
            monitor = Monitor(tuple(whole.goal.monitor.parts[part] for part in used), acceptance)
            self._products[key] = Product(whole.game, monitor, tables, (), self._encoder)
            self._products[key].kind = whole.kind
        return self._products[key]


@deeply_recursive
def _conjuncts(acceptance: Acceptance) -> dict[Acceptance, Acceptance]:
    """Each with what it promises. `a -> b & c` has `a -> b`, which promises `b`, and `a -> c`."""
    if isinstance(acceptance, Inf | Fin) or acceptance == either([]):
        return {acceptance: acceptance}
    members = {member: _conjuncts(member) for member in acceptance.members}
    if isinstance(acceptance, Both):
        return {each: promise for some in members.values() for each, promise in some.items()}
    longest = max(members, key=lambda member: len(members[member]))
    if len(members[longest]) < 2:
        return {acceptance: acceptance}
    others = [member for member in members if member is not longest]
    return {either([*others, each]): promise for each, promise in members[longest].items()}
