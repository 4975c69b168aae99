"""Sets of letters as diagrams over a formula's atoms, so that no alphabet is ever listed."""

from . import bdd
from .bdd import Bdd
from .expr import FALSE, TRUE, Apply, Const, Expr, Op, all_of, any_of, negate
from .traversal import bottom_up


class Alphabet:
    """Atom `atoms[n]` is variable `n`. Variables from `len(atoms)` on are free for other uses."""

    def __init__(self) -> None:
        self.manager = bdd.manager()
        self.atoms: list[Expr] = []
        self._variables: dict[Expr, Bdd] = {}
        self._conditions: dict[Bdd, Expr] = {self.manager.true: TRUE, self.manager.false: FALSE}

    def letters(self, atom: Expr) -> Bdd:
        """Where the atom holds. Only constants and negations, with `!=` among them, are looked into."""
        match atom:
            case Const(value):
                return self.manager.true if value else self.manager.false
            case Apply(Op.NOT, (inner,)):
                return ~self.letters(inner)
            case Apply(Op.NE, sides):
                return ~self.letters(Apply(Op.EQ, sides))
            case _:
                if atom not in self._variables:
                    self._variables[atom] = self.manager.variable(len(self.atoms))
                    self.atoms.append(atom)
                return self._variables[atom]

    def condition(self, letters: Bdd) -> Expr:
        """The same set as an expression, whose shared nodes are no more than the diagram's."""
        known = self._conditions
        for node in bottom_up(letters, lambda node: () if node in known else node.cofactors() or ()):
            if node not in known:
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
