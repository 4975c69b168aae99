"""Writes out a name whose indices may vary, as the members that it can stand for.

With `x: 1..2`, the condition `open[x]` becomes `x == 1 & open[1] | x == 2 & open[2]`. Where the index may
have no member, the result carries a mark, so that `ranges` can tell under which conditions it is evaluated.
"""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

from ...base.findings import each
from ...logic.expr import (
    TRUE,
    Apply,
    Chose,
    Const,
    Expr,
    Op,
    Value,
    all_of,
    any_of,
    rewrite,
    variables_of,
    walk,
)
from ...syntax.team import tree
from ..interpret import evaluator
from ..ir import Step
from . import errors, terms
from .errors import ErrorLog
from .names import Index, Meaning, NameKind
from .ranges import Lookup
from .references import References
from .scopes import Position, Scope, index_in
from .symbols import Meter, Symbols
from .terms import Type, TypedExpr, constant

_MOST_STATES_TRIED = 4096  # With more, an index counts as taking each value between its bounds.

IndexEvaluator = Callable[[tree.Expression, Scope, Position], TypedExpr]


class Pick(NamedTuple):
    guard: Expr
    member: str
    position: Index = ()


class Selection(NamedTuple):
    picks: list[Pick]
    lookups: Sequence[Lookup] = ()  # Those that are not plainly in range.
    indices: Sequence[Expr] = ()  # Those that vary.


class Indexer:
    def __init__(
        self, symbols: Symbols, references: References, report: ErrorLog, meter: Meter, term: IndexEvaluator
    ) -> None:
        self.marks: dict[Expr, Lookup] = {}  # Those of this statement.
        self._symbols = symbols
        self._references = references
        self._report = report
        self._meter = meter
        self._term = term
        self._reach: dict[tuple[Expr, ...], set[Index] | None] = {}

    def read(
        self, family: str, node: tree.Name, scope: Scope, place: Position
    ) -> tuple[TypedExpr, list[str]]:
        """The value of a variable with indices, and the members that it depends on."""
        meaning, readings = self._symbols.names.meanings[family], self._symbols.readings
        indices = each(lambda part: self._single(part, scope, place), node.indices)
        picks, lookups, varying = self._pick(family, meaning, indices, node, place)
        members = [pick.member for pick in picks]
        if not varying:
            return readings[members[0]], members
        first, *rest = members or meaning.members.values()
        if rival := next((name for name in rest if readings[name].type is not readings[first].type), None):
            raise self._report.error(errors.MIXED_FAMILY, node.span, one=first, other_one=rival)
        if readings[first].type is Type.BOOLEAN:
            term = TypedExpr(any_of(all_of((pick.guard, readings[pick.member].expr)) for pick in picks))
        else:
            term = (
                self._decision(picks, indices)
                if picks
                else constant(self._symbols.variables[first].domain[0])
            )
        return term._replace(expr=self.marked(term.expr, lookups)), members

    def select(self, node: tree.Expression, kind: NameKind, scope: Scope, place: Position) -> Selection:
        """The members that a name stands for in a list, each with the condition under which it does."""
        references = self._references
        node, scope = references.name(node, kind, scope)
        family = references.family(node, kind, scope)
        meaning = references.meaning(family, kind, node.span)
        if node.indices:
            references.check_arity(family, meaning, node)
            single = [part for part in node.indices if not isinstance(part, tree.Range | tree.Set)]
            values = each(lambda part: self._single(part, scope, place), single)
            if len(single) == len(node.indices):
                return self._pick(family, meaning, values, node, place)
            if not all(isinstance(value.expr, Const) for value in values):
                return self._slice(family, meaning, values, node, scope, place)
        return Selection([Pick(TRUE, member) for member in references.select(node, kind, scope, place)])

    def marked(self, expr: Expr, lookups: Sequence[Lookup]) -> Expr:
        """The same value, in a node that no folding removes."""
        for lookup in lookups:
            expr = Apply(Op.IF, (lookup.exists, expr, expr))
            self.marks.setdefault(expr, lookup)
        return expr

    def unmarked(self, expr: Expr) -> Expr:
        def inner(node: Expr) -> Expr | None:
            return self.unmarked(node.args[1]) if isinstance(node, Apply) and node in self.marks else None

        return rewrite(expr, inner) if self.marks else expr

    def _single(
        self, node: tree.Expression | tree.Range | tree.Set, scope: Scope, place: Position
    ) -> TypedExpr:
        if isinstance(node, tree.Range | tree.Set):
            raise self._report.error(errors.WHOLE_FAMILY, node.span)
        return self._term(node, scope, index_in(place))

    def _slice(
        self,
        family: str,
        meaning: Meaning,
        single: list[TypedExpr],
        node: tree.Name,
        scope: Scope,
        place: Position,
    ) -> Selection:
        rest = iter(single)
        options = [
            list(map(constant, self._references.values(part, scope, place)))
            if isinstance(part, tree.Range | tree.Set)
            else [next(rest)]
            for part in node.indices
        ]
        rows = [self._pick(family, meaning, indices, node, place) for indices in product(*options)]
        lookups = [lookup for row in rows for lookup in row.lookups]
        return Selection(
            [pick for row in rows for pick in row.picks], lookups, [term.expr for term in single]
        )

    def _pick(
        self, family: str, meaning: Meaning, indices: Sequence[TypedExpr], node: tree.Name, place: Position
    ) -> Selection:
        fixed = tuple(term.expr.value for term in indices if isinstance(term.expr, Const))
        if len(fixed) == len(indices) or not meaning.members:
            if fixed not in meaning.members:
                raise self._references.no_member(family, meaning, fixed, node.span, place)
            return Selection([Pick(TRUE, meaning.members[fixed], fixed)])

        exprs = tuple(term.expr for term in indices)
        spans = [term.values or range(term.bounds[0], term.bounds[1] + 1) for term in indices]
        if exprs not in self._reach:
            self._reach[exprs] = self._values(exprs)
        if (reach := self._reach[exprs]) is not None:
            found, possible = sorted(filter(meaning.members.__contains__, reach)), len(reach)
        else:
            self._meter.add(len(meaning.members))
            found = sorted(index for index in meaning.members if all(map(_is_among, index, spans)))
            possible = math.prod(len(t.values) or t.bounds[1] - t.bounds[0] + 1 for t in indices)
        self._meter.add(1 + len(found) * len(indices))
        picks = [Pick(all_of(map(_equals, indices, index)), meaning.members[index], index) for index in found]
        if len(picks) == possible or place.is_dead:
            return Selection(picks, (), exprs)
        exists = any_of(pick.guard for pick in picks)
        return Selection(picks, [Lookup(family, exprs, exists, node.span, meaning.span)], exprs)

    def _values(self, indices: tuple[Expr, ...]) -> set[Index] | None:
        """The values that the indices can have together, unless they depend on too much."""
        if any(isinstance(node, Chose) for node in walk(*indices)):
            return None
        domains = {name: self._symbols.variables[name].domain for name in variables_of(*indices)}
        if (count := math.prod(map(len, domains.values()))) > _MOST_STATES_TRIED:
            return None
        self._meter.add(count // 16)
        states = (dict(zip(domains, values, strict=True)) for values in product(*domains.values()))
        return {tuple(map(evaluator(Step(state, {}, {})), indices)) for state in states}

    def _decision(self, picks: Sequence[Pick], indices: Sequence[TypedExpr]) -> TypedExpr:
        """A balanced tree of `if`s over sorted picks, so that a large family does not nest deeply."""
        if len(picks) == 1:
            return self._symbols.readings[picks[0].member]
        at = next(at for at, value in enumerate(picks[0].position) if value != picks[-1].position[at])
        values = list(dict.fromkeys(pick.position[at] for pick in picks))
        lower, middle = values[: len(values) // 2], values[len(values) // 2]
        if indices[at].type is Type.INTEGER:
            test = terms.comparison(Op.LT, indices[at], constant(middle)).expr
        else:
            test = any_of(_equals(indices[at], value) for value in lower)
        cut = [pick.position[at] for pick in picks].index(middle)
        return terms.choice(test, self._decision(picks[:cut], indices), self._decision(picks[cut:], indices))


def _equals(index: TypedExpr, value: Value) -> Expr:
    return terms.comparison(Op.EQ, index, constant(value)).expr


def _is_among(value: Value, values: Sequence[Value]) -> bool:
    """A range would compare a name with each of its numbers."""
    return isinstance(value, str) != isinstance(values, range) and value in values
