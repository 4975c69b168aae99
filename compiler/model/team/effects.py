"""Checks and writes out a condition with its effects, and notes what `ranges` has to prove of them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from attrs import frozen

from ...base.diagnostics import Span
from ...base.findings import independent
from ...base.recursion import deeply_recursive
from ...logic.expr import FALSE, TRUE, Expr, all_of
from ...syntax.team import tree
from . import errors
from .errors import ErrorLog
from .expressions import Evaluator
from .names import NameKind
from .ranges import Evaluation, Write
from .scopes import Position, Scope
from .symbols import Meter, Symbols
from .terms import Type, TypedExpr

if TYPE_CHECKING:
    from fractions import Fraction


@frozen(eq=False, repr=False)
class ChanceBlock:
    """A `chance` in one round of the `all`s round it."""

    weights: tuple["Fraction", ...]
    span: Span


class VariableEffect(NamedTuple):
    variable: str
    value: TypedExpr
    span: Span
    guard: Expr  # Where the indices pick this variable.
    operator: str  # `:=`, `+=` or `-=`.
    branches: tuple[tuple[ChanceBlock, int], ...] = ()  # Those that it stands in, outermost first.


class EffectWriter:
    def __init__(self, symbols: Symbols, evaluator: Evaluator, meter: Meter, report: ErrorLog) -> None:
        self.duties: list[Write | Evaluation] = []
        self._symbols = symbols
        self._evaluator = evaluator
        self._indexer = evaluator.indexer
        self._meter = meter
        self._report = report

    def formula(self, node: tree.Expression, scope: Scope, place: Position) -> Expr:
        return self._evaluated(TRUE, self._evaluator.condition(node, scope, place))

    def guarded(
        self,
        guard: tree.Expression | None,
        post: Iterable[tree.Effect],
        scope: Scope,
        before: Position,
        after: Position,
    ) -> tuple[Expr, list[VariableEffect]]:
        condition = FALSE  # After an error, the effects may have their own, but ranges cannot be judged.
        with independent:
            condition = TRUE if guard is None else self.formula(guard, scope, before)
            after = after.dead() if condition == FALSE else after
        return condition, self.effects(post, condition, scope, after)

    @deeply_recursive
    def effects(
        self, nodes: Iterable[tree.Effect], given: Expr, scope: Scope, place: Position
    ) -> list[VariableEffect]:
        effects: list[VariableEffect] = []
        for node in nodes:
            with independent:
                if isinstance(node, tree.Each):
                    for inner in self._evaluator.references.bindings(node.binders, scope, place):
                        effects += self.effects(node.body, given, inner, place)
                elif isinstance(node, tree.Chance):
                    effects += self._chance(node, given, scope, place)
                else:
                    effects += self._write(node, given, scope, place)
        return effects

    def _chance(self, node: tree.Chance, given: Expr, scope: Scope, place: Position) -> list[VariableEffect]:
        from .probabilities import Probabilities

        if not place.variables:
            raise self._report.error(errors.CHANCE_AT_START, node.span)
        weights: list[Fraction] = []
        with independent:
            probabilities = Probabilities(self._symbols.names, self._evaluator, self._meter, self._report)
            weights = [] if place.is_dead else probabilities.of(node, scope, place)
        possible: list[list[VariableEffect]] = []
        for number, branch in enumerate(node.branches):
            if weights and not weights[number]:  # It is checked, and what it mentions is seen.
                self.effects(branch.effects, FALSE, scope, place.dead())
            else:
                possible.append(self.effects(branch.effects, given, scope, place))
        block = ChanceBlock(tuple(filter(None, weights)), node.span)
        if len(block.weights) < 2:
            return [effect for effects in possible for effect in effects]
        self._meter.add(sum(map(len, possible)))
        return [
            effect._replace(branches=((block, number), *effect.branches))
            for number, effects in enumerate(possible)
            for effect in effects
        ]

    def _evaluated(self, given: Expr, expr: Expr) -> Expr:
        divisions, marks = self._evaluator.divisions, self._indexer.marks
        if divisions or marks:
            self.duties.append(Evaluation(given, expr, divisions, marks))
        return self._indexer.unmarked(expr)

    def _write(
        self, node: tree.Assign | tree.Increase, given: Expr, scope: Scope, place: Position
    ) -> list[VariableEffect]:
        operator = ":=" if isinstance(node, tree.Assign) else node.operator.text
        if operator != ":=" and not place.variables:
            raise self._report.error(errors.INCREASE_AT_START, node.span, operator=operator)
        picks, lookups, indices = self._indexer.select(node.target, NameKind.VARIABLE, scope, place)
        self._evaluator.mentioned.update(pick.member for pick in picks)
        value = self._evaluator.term(node.value, scope, place)
        for pick in picks:
            self._check_types(node, pick.member, value, place)
        for expr in (*indices, self._indexer.marked(TRUE, lookups)) if indices else ():
            self._evaluated(given, expr)
        if self._evaluator.divisions or self._indexer.marks:
            value = value._replace(expr=self._evaluated(given, value.expr))

        effects = [
            VariableEffect(member, value, node.span, self._indexer.unmarked(guard), operator)
            for guard, member, _ in picks
        ]
        if operator == ":=" and value.type is not Type.BOOLEAN and place.variables:
            for effect in effects:
                variable = self._symbols.variables[effect.variable]
                self.duties.append(Write(all_of((given, effect.guard)), variable, value, node.span))
        return effects

    def _check_types(
        self, node: tree.Assign | tree.Increase, name: str, value: TypedExpr, place: Position
    ) -> None:
        holder, span = self._symbols.readings[name], node.value.span
        if isinstance(node, tree.Increase) and holder.type is not Type.INTEGER:
            raise self._report.error(
                errors.NOT_A_COUNTER, node.span, operator=node.operator.text, name=name, actual=holder.type
            )
        if holder.type is not value.type:
            hint = f"give it a value: `{name} := ...`" if span == node.span else None
            raise self._report.error(
                errors.WRONG_ASSIGNMENT, span, hint=hint, name=name, wanted=holder.type, actual=value.type
            )
        self._evaluator.check_overlap(holder, value, span, place)
