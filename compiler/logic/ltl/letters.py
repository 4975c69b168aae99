"""Sets of letters as diagrams over a formula's atoms, so that no alphabet is ever listed."""

from collections.abc import Sequence

from ...base.recursion import deeply_recursive
from .. import bdd
from ..bdd import Bdd
from ..expr import FALSE, TRUE, Apply, Const, Expr, Op, all_of, any_of, negate
from ..traversal import bottom_up


class Alphabet:
    """Atom `atoms[n]` is variable `n`. Variables from `len(atoms)` on are free for other uses."""

    def __init__(self) -> None:
        self.manager = bdd.manager()
        self.atoms: list[Expr] = []
        self._variables: dict[Expr, Bdd] = {}
        self._conditions: dict[Bdd, Expr] = {self.manager.true: TRUE, self.manager.false: FALSE}

    def add(self, atoms: Sequence[Expr]) -> dict[Expr, Bdd]:
        """Where each atom holds. Their order becomes that of the variables.

        An atom that only joins other atoms, as `!b & !c` does beside `b` and `c`, is read through them.
        Were it independent, visiting n places in strict order would take 2^n states.
        """
        own = {_unsigned(atom)[0] for atom in atoms}
        return {atom: self._letters(atom, own) for atom in atoms}

    @deeply_recursive
    def _letters(self, condition: Expr, own: set[Expr]) -> Bdd:
        atom, positive = _unsigned(condition)
        match atom:
            case Const(value):
                letters = self.manager.true if value else self.manager.false
            case Apply(Op.AND | Op.OR as op, members) if all(_unsigned(each)[0] in own for each in members):
                join = self.manager.all_of if op is Op.AND else self.manager.any_of
                letters = join(self._letters(member, own) for member in members)
            case _:
                if atom not in self._variables:
                    self._variables[atom] = self.manager.variable(len(self.atoms))
                    self.atoms.append(atom)
                letters = self._variables[atom]
        return letters if positive else ~letters

    def condition(self, letters: Bdd) -> Expr:
        """The same set as an expression, whose shared nodes are no more than the diagram's."""
        known = self._conditions
        for node in bottom_up(letters, lambda node: node.cofactors() or (), known):
            self.manager.checkpoint()
            known[node] = self._expand(node)
        return known[letters]

    def _expand(self, letters: Bdd) -> Expr:
        number = letters.node_var() or 0
        present, absent = self.atoms[number], negate(self.atoms[number])
        high, low = bdd.split(letters, number)
        if bdd.within(low, high):
            absent = TRUE
        elif bdd.within(high, low):
            present = TRUE
        return any_of(map(all_of, ((present, self._conditions[high]), (absent, self._conditions[low]))))


def _unsigned(condition: Expr) -> tuple[Expr, bool]:
    """The condition without its negations, `!=` among them, and whether they cancel out."""
    positive = True
    while isinstance(condition, Apply) and condition.op in (Op.NOT, Op.NE):
        condition = condition.args[0] if condition.op is Op.NOT else Apply(Op.EQ, condition.args)
        positive = not positive
    return condition, positive
