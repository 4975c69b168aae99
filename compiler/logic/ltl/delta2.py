"""Rewrites any formula as a Boolean combination of recurrences and their negations.

Sickert and Esparza (LICS 2020) showed that this is always possible. The rules are after Esparza, Rubio
and Sickert, "A simple rewrite system for the normalization of linear temporal logic" (2022). Each
removes one alternation of `U` and `R` by asking what happens in the limit: either `b` recurs, and
`a U b` means `a W b`, or it does not, and `a U b` is false from some point on. For example,

    G F (a & G b)  =  G F (a & false) | (F G b & G F a)
"""

from ...base import budget
from ...base.recursion import deeply_recursive
from .formulas import Connective, Formula, Formulas, subformulas


def normalise(formulas: Formulas, formula: Formula) -> Formula:
    """An equivalent formula whose temporal members each have `sigma <= 2` or `pi <= 2`."""
    return _Normaliser(formulas).either_way(formula)


class _Normaliser:
    def __init__(self, formulas: Formulas) -> None:
        self._formulas = formulas
        self._done: dict[Formula, Formula] = {}

    def either_way(self, formula: Formula) -> Formula:
        """Works on the formula or on its negation, whichever has fewer alternations to remove."""
        if self._alternations(formula.negation) < self._alternations(formula):
            return self._towards_sigma2(formula.negation).negation
        return self._towards_sigma2(formula)

    def _towards_sigma2(self, formula: Formula) -> Formula:
        if formula not in self._done:
            budget.checkpoint()
            self._done[formula] = self._rewrite(formula)
        return self._done[formula]

    @deeply_recursive
    def _rewrite(self, formula: Formula) -> Formula:
        formulas = self._formulas
        if min(formula.sigma, formula.pi) <= 2:
            return formula
        if formula.kind is Connective.AND:
            return formulas.conjoin(map(self._towards_sigma2, formula.operands))
        if formula.kind is Connective.OR:
            return formulas.disjoin(map(self._towards_sigma2, formula.operands))
        inside = subformulas(formula)[:-1]
        if limits := [inner for inner in inside if inner.suspendable and inner.operands]:
            return self._cases(formula, limits[-1], limits[-1], formulas.true, formulas.false)
        if self._is_recurrence(formula):
            return self._flatten_recurrence(formula)
        if self._is_recurrence(formula.negation):
            return self._flatten_recurrence(formula.negation).negation
        outermost = [
            inner for inner in (*inside, formula) if inner.kind is Connective.RELEASE and inner.pi > 1
        ][-1]
        return self._lift_until(formula, outermost)

    def _cases(
        self, formula: Formula, old: Formula, limit: Formula, then: Formula, stronger: Formula
    ) -> Formula:
        """`old` means `then` if `limit` holds, and otherwise `stronger`, which implies it in any case."""
        formulas = self._formulas
        with_limit, without = (
            self._towards_sigma2(formulas.replace(formula, old, new)) for new in (then, stronger)
        )
        return formulas.disjoin((formulas.conjoin((self.either_way(limit), with_limit)), without))

    def _flatten_recurrence(self, formula: Formula) -> Formula:
        """Removes one `R` from beneath `G F`."""
        formulas = self._formulas
        release = [inner for inner in subformulas(formula.right) if inner.kind is Connective.RELEASE][-1]
        hold, goal = formulas.as_weak_until(release)
        limit = formulas.eventually(formulas.always(hold))
        return self._cases(formula, release, limit, formulas.true, formulas.until(hold, goal))

    def _lift_until(self, formula: Formula, release: Formula) -> Formula:
        """Removes one `U` from beneath `release`."""
        formulas = self._formulas
        hold, goal = formulas.as_weak_until(release)
        if hold.pi <= 1:
            unfolded = formulas.disjoin((formulas.until(hold, goal), formulas.always(hold)))
            return self._towards_sigma2(formulas.replace(formula, release, unfolded))
        until = [inner for inner in subformulas(hold) if inner.kind is Connective.UNTIL][-1]
        limit = formulas.always(formulas.eventually(until.right))
        weakened = formulas.replace(release, until, formulas.weak_until(until.left, until.right))
        without_until = formulas.always(formulas.replace(hold, until, formulas.false))
        ended = formulas.until(hold, formulas.disjoin((goal, without_until)))
        return self._cases(formula, release, limit, weakened, ended)

    def _is_recurrence(self, formula: Formula) -> bool:
        return (
            formula.kind is Connective.RELEASE
            and formula.left is self._formulas.false
            and formula.right.kind is Connective.UNTIL
            and formula.right.left is self._formulas.true
        )

    @staticmethod
    def _alternations(formula: Formula) -> int:
        """How many times a `U` stands beneath an `R`."""
        return sum(
            inner.kind is Connective.UNTIL
            for outer in subformulas(formula)
            if outer.kind is Connective.RELEASE
            for inner in subformulas(outer)
        )
