"""`ViewCover`: a condition of the task as a guard on one view, which errs towards true.

To an agent that sees only `red`, `green & !red` is `[{"red": False}]`.
"""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from itertools import product
from math import prod

from ...runtime.algebra import TooManyTermsError, conjoin
from ...runtime.guards import ALWAYS, Guard, Term, View, pack
from ..logic.expr import Apply, Chose, Const, Expr, Op, Var, variables_of, walk
from ..model.interpret import evaluate
from ..model.ir import Task

_MOST_TERMS = 32
_MOST_VIEWS_TRIED = 1024  # For one comparison.
# How far above its bound a comparison changes its truth, and whether it is true below that.
_CUTS = {Op.LT: (0, True), Op.LE: (1, True), Op.GT: (1, False), Op.GE: (0, False)}


class ViewCover:
    """Turns a condition into a guard on a view that holds wherever the condition may."""

    def __init__(self, task: Task, view: Container[str]) -> None:
        self._task, self._view = task, view
        self._known: dict[tuple[Expr, bool], Guard] = {}

    def count(self, names: Sequence[str]) -> int:
        return prod(len(self._task.variable[name].domain) for name in names)

    def views(self, names: Sequence[str]) -> Iterator[View]:
        for values in product(*(self._task.variable[name].domain for name in names)):
            yield dict(zip(names, values, strict=True))

    def can_list(self, expr: Expr) -> bool:
        return not any(
            isinstance(node, Chose) or (isinstance(node, Var) and node.name not in self._view)
            for node in walk(expr)
        )

    def of(self, expr: Expr, truth: bool = True) -> Guard:
        if (expr, truth) not in self._known:
            guard = self._cover(expr, truth)
            self._known[expr, truth] = ALWAYS if len(guard) > _MOST_TERMS or {} in guard else guard
        return self._known[expr, truth]

    def _cover(self, expr: Expr, truth: bool) -> Guard:
        match expr:
            case Apply(Op.NOT, (inner,)):
                return self.of(inner, not truth)
            case Apply(Op.AND | Op.OR as op, parts):
                return _joined([self.of(part, truth) for part in parts], every=(op is Op.AND) == truth)
            case Apply(Op.IMPLIES, (premise, conclusion)):
                return _joined([self.of(premise, not truth), self.of(conclusion, truth)], every=not truth)
            case Apply(Op.EQ, (Var(name), Const(value))) if truth and name in self._view:
                return [{name: value}] if value in self._task.variable[name].domain else []
            case Apply(op, (Var(name), Const(int(bound)))) if op in _CUTS and name in self._view:
                return self._cut(name, bound + _CUTS[op][0], below=_CUTS[op][1] == truth)
            case _:
                return self._listed(expr, truth)

    def _cut(self, name: str, first: int, *, below: bool) -> Guard:
        """The values below `first`, or the others, of a range of any length."""
        domain = self._task.variable[name].domain
        assert isinstance(domain, range)
        at = max(first - domain.start, 0)
        values = domain[:at] if below else domain[at:]
        return ALWAYS if values == domain else [{name: pack(values)}] if values else []

    def _listed(self, expr: Expr, truth: bool) -> Guard:
        names = variables_of(expr)
        if not self.can_list(expr) or self.count(names) > _MOST_VIEWS_TRIED:
            return ALWAYS
        if not names:
            return ALWAYS if bool(evaluate(expr, {})) == truth else []
        *others, last = names
        terms: list[Term] = []
        for view in self.views(others):
            domain = self._task.variable[last].domain
            if values := [v for v in domain if bool(evaluate(expr, {**view, last: v})) == truth]:
                terms.append(view if len(values) == len(domain) else {**view, last: pack(values)})
        return terms


def _joined(guards: Sequence[Guard], *, every: bool) -> Guard:
    if not every:
        return [term for guard in guards for term in guard]
    terms = ALWAYS
    for guard in guards:
        with suppress(TooManyTermsError):  # Leaving a conjunct out only allows more.
            terms = conjoin([terms, guard], _MOST_TERMS)
    return terms
