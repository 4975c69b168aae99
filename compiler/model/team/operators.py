"""Checks and writes out operators, `if` and quantifiers."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import contextmanager
from typing import Protocol

from ...base.diagnostics import Span
from ...base.findings import AbandonedError, each, independent
from ...logic.expr import Const, Expr, Op, Value, all_of, any_of, bounded, negate, strong_release
from ...syntax.bounds import bounds_fault
from ...syntax.team import tree
from . import errors, terms
from .errors import ErrorLog
from .limits import LARGEST_INTEGER
from .names import Names
from .references import References
from .scopes import Position, Scope
from .terms import Type, TypedExpr, constant

_OPS = {op.value: op for op in Op}
_ORDERINGS = frozenset({Op.LT, Op.LE, Op.GT, Op.GE})
_COMPARISONS = _ORDERINGS | {Op.EQ, Op.NE}


class OperandEvaluator(Protocol):
    references: References
    divisions: dict[Expr, Span]
    depth: int

    def term(self, node: tree.Expression, scope: Scope, place: Position) -> TypedExpr: ...

    def typed(self, node: tree.Expression, scope: Scope, place: Position, *types: Type) -> TypedExpr: ...

    def condition(self, node: tree.Expression, scope: Scope, place: Position) -> Expr: ...

    def value(
        self, node: tree.Expression, scope: Scope, place: Position, types: tuple[Type, ...]
    ) -> Value: ...

    def check_overlap(self, holder: TypedExpr, value: TypedExpr, span: Span, place: Position) -> None: ...


class Operators:
    def __init__(self, evaluator: OperandEvaluator, names: Names, report: ErrorLog) -> None:
        self._evaluator = evaluator
        self._condition = evaluator.condition
        self._names = names
        self._report = report

    def prefix(self, node: tree.Prefix, scope: Scope, place: Position) -> TypedExpr:
        operator = node.operator
        if joined := self._joined(node.operand, node.span, scope):  # The bar after `XF(p)` is over `p` alone.
            return self.prefix(joined._replace(operand=node._replace(operand=joined.operand)), scope, place)
        if operator.text == "-":
            return terms.arithmetic(Op.SUB, (constant(0), *self._integers((node.operand,), scope, place)))
        if operator.text.strip("!"):
            self._check_unambiguous(node, scope)
            self._check_temporal(operator, place)
        with self._deeper(0 if operator.text in ("GF", "FG") else len(operator.text) - 1):
            expr = self._condition(node.operand, scope, place)
        for letter in reversed(operator.text):  # Each letter of `GF` is an operator.
            expr = terms.logical(_OPS[letter], (expr,))
        return TypedExpr(expr)

    def bounded(self, node: tree.Bounded, scope: Scope, place: Position) -> TypedExpr:
        self._check_temporal(node.operator, place)
        letter, (span, first, is_range, last) = node.operator.text, node.bounds
        ends = [end for end in (first, last) if end is not None]
        low, *rest = each(lambda end: int(self._evaluator.value(end, scope, place, (Type.INTEGER,))), ends)
        high = next(iter(rest), None) if is_range else low
        fault = bounds_fault(letter, low, high, is_range=is_range)
        if fault and not place.is_dead:
            self._report.error(errors.BAD_BOUNDS, span, fault=fault[0], hint=fault[1])
        body = self._condition(node.operand, scope, place)
        return TypedExpr(body if fault or isinstance(body, Const) else bounded(_OPS[letter], low, high, body))

    def infix(self, node: tree.Infix, scope: Scope, place: Position) -> TypedExpr:
        operator = node.operators[0]
        if operator.text == "xor":
            return TypedExpr(negate(terms.logical(Op.IFF, self._sides(node, scope, place))))
        if operator.text == "M":
            self._check_temporal(operator, place)
            return TypedExpr(strong_release(*self._sides(node, scope, place)))
        op = _OPS[operator.text]
        if op in _COMPARISONS and (joined := self._joined(node.operands[0], node.span, scope)):
            # `F p == q` is `F (p == q)`, but `Fp == q` parses as `(F p) == q`.
            raise self._report.error(errors.JOINED_COMPARISON, joined.span, operator=joined.operator.text)
        if op in _ORDERINGS:
            return terms.comparison(op, *self._integers(node.operands, scope, place))
        if op in (Op.EQ, Op.NE):
            return self._equality(op, node, scope, place)
        if op in (Op.AND, Op.OR, Op.IMPLIES):
            return self._short_circuit(op, [(operand, scope) for operand in node.operands], place)
        if op in (Op.ADD, Op.SUB):
            return self._sum(node, scope, place)
        if op in (Op.MUL, Op.DIV, Op.MOD):
            return self._product(node, scope, place)
        if op is Op.IFF:
            self._check_arrows(node)
        else:
            self._check_temporal(operator, place)
        return TypedExpr(terms.logical(op, self._sides(node, scope, place)))

    def function(self, op: Op, node: tree.Call, scope: Scope, place: Position) -> TypedExpr:
        return terms.arithmetic(op, self._integers(node.arguments, scope, place))

    def conditional(self, node: tree.Conditional, scope: Scope, place: Position) -> TypedExpr:
        condition = self._condition(node.condition, scope, place)
        if isinstance(condition, Const):
            taken, other = (node.then, node.otherwise) if condition.value else (node.otherwise, node.then)
            result = self._evaluator.term(taken, scope, place)
            self._pass_over(other, scope, place, result.type)
            return result
        then = self._evaluator.term(node.then, scope, place)
        otherwise = self._evaluator.typed(node.otherwise, scope, place, then.type)
        result = terms.choice(condition, then, otherwise)
        if not (place.temporal and terms.is_temporal(result.expr)):
            return result
        if then.type is not Type.BOOLEAN:
            raise self._report.error(errors.TEMPORAL_VALUE, node.condition.span, type=then.type)
        # Only Boolean operators may stand above temporal ones. The second copy counts towards the limits.
        again = self._condition(node.condition, scope, place)
        return TypedExpr(any_of((all_of((condition, then.expr)), all_of((negate(again), otherwise.expr)))))

    def quantified(self, node: tree.Quantified, scope: Scope, place: Position) -> TypedExpr:
        quantifier = node.quantifier.text
        rounds = self._evaluator.references.bindings(node.binders, scope, place)
        if quantifier in ("all", "any"):
            op = Op.AND if quantifier == "all" else Op.OR
            return self._short_circuit(op, ((node.body, inner) for inner in rounds), place)
        if place.temporal:
            place = place._replace(name=f"`{quantifier}`", temporal=False)
        if quantifier == "count":
            parts = [terms.indicator(self._condition(node.body, inner, place)) for inner in rounds]
        elif quantifier == "sum":
            parts = [self._evaluator.typed(node.body, inner, place, Type.INTEGER) for inner in rounds]
        else:
            raise AbandonedError
        return self._limited(Op.ADD, parts, node.span)

    def _sides(self, node: tree.Infix, scope: Scope, place: Position) -> list[Expr]:
        return each(lambda side: self._condition(side, scope, place), node.operands)

    @contextmanager
    def _deeper(self, levels: int) -> Generator[None]:
        self._evaluator.depth += levels
        try:
            yield
        finally:
            self._evaluator.depth -= levels

    def _check_arrows(self, node: tree.Infix) -> None:
        left = node.operands[0]
        is_bare = left.span.start == node.span.start  # The span of `node` would take in a bracket.
        if is_bare and isinstance(left, tree.Infix) and left.operators[0].text == "->":
            self._report.error(errors.MIXED_ARROWS, node.operators[0].span)

    def _joined(self, first: tree.Expression, whole: Span, scope: Scope) -> tree.Prefix | None:
        """The meaning of `first`, if it is a word such as `Fp` that opens `whole` with no bracket."""
        if not isinstance(first, tree.Name | tree.Call) or first.span.start != whole.start:
            return None
        word = first.text if isinstance(first, tree.Name) else first.function.text
        spelled = None if self._names.is_declared(word, scope) else self._names.spell_out(first, scope)
        return spelled if isinstance(spelled, tree.Prefix) and spelled.operator.text.strip("!") else None

    def _check_temporal(self, operator: tree.Word, place: Position) -> None:
        if not place.temporal:
            problem = errors.UNQUANTIFIED_TEMPORAL if place.modal else errors.MISPLACED_TEMPORAL
            raise self._report.error(problem, operator.span, operator=operator.span.text, place=place.name)

    def _check_unambiguous(self, node: tree.Prefix, scope: Scope) -> None:
        """`X - 1 > 0` and `next(i)` parse as temporal, even where the word is also a name."""
        word = node.operator.span.text
        if word in scope or word in self._names.meanings:
            following = node.span.text[len(word) :].lstrip()
            if following.startswith("-") or (word in self._names.defs and following.startswith("(")):
                raise self._report.error(errors.AMBIGUOUS, node.operator.span, name=word)

    def _short_circuit(
        self, op: Op, operands: Iterable[tuple[tree.Expression, Scope]], place: Position
    ) -> TypedExpr:
        parts: list[Expr] = []

        def add(operand: tuple[tree.Expression, Scope]) -> None:
            if parts and isinstance(parts[-1], Const) and parts[-1].value == (op is Op.OR):
                self._pass_over(*operand, place, Type.BOOLEAN)
            else:
                parts.append(self._condition(*operand, place))

        each(add, operands)
        return constant(True) if op is Op.IMPLIES and len(parts) == 1 else TypedExpr(terms.logical(op, parts))

    def _pass_over(self, node: tree.Expression, scope: Scope, place: Position, wanted: Type) -> None:
        """Checks an operand whose value is not needed. It may name members that do not exist."""
        with independent:
            self._evaluator.typed(node, scope, place.dead(), wanted)

    def _equality(self, op: Op, node: tree.Infix, scope: Scope, place: Position) -> TypedExpr:
        left, right = each(lambda side: self._evaluator.term(side, scope, place), node.operands)
        if left.type is not right.type:
            raise self._report.error(errors.MIXED_COMPARISON, node.span, left=left.type, right=right.type)
        if not isinstance(left.expr, Const):
            self._evaluator.check_overlap(left, right, node.operands[1].span, place)
        elif not isinstance(right.expr, Const):
            self._evaluator.check_overlap(right, left, node.operands[0].span, place)
        return terms.comparison(op, left, right)

    def _integers(self, nodes: Iterable[tree.Expression], scope: Scope, place: Position) -> list[TypedExpr]:
        return each(lambda node: self._evaluator.typed(node, scope, place, Type.INTEGER), nodes)

    def _limited(self, op: Op, parts: Sequence[TypedExpr], span: Span) -> TypedExpr:
        result = terms.arithmetic(op, parts)
        if result.bounds[0] < -LARGEST_INTEGER or result.bounds[1] > LARGEST_INTEGER:
            raise self._report.error(errors.HUGE_NUMBER, span)
        return result

    def _sum(self, node: tree.Infix, scope: Scope, place: Position) -> TypedExpr:
        """However long the chain, it becomes one sum less another."""
        first, *rest = self._integers(node.operands, scope, place)
        by_sign: dict[str, list[TypedExpr]] = {"+": [first], "-": []}
        for operator, term in zip(node.operators, rest, strict=True):
            by_sign[operator.text].append(term)
        totals = [self._limited(Op.ADD, parts, node.span) for parts in by_sign.values() if parts]
        return self._limited(Op.SUB, totals, node.span) if by_sign["-"] else totals[0]

    def _product(self, node: tree.Infix, scope: Scope, place: Position) -> TypedExpr:
        with self._deeper(len(node.operators) - 1):  # The chain becomes a tree that leans left.
            result, *rest = self._integers(node.operands, scope, place)
        for operator, right, operand in zip(node.operators, rest, node.operands[1:], strict=True):
            op = _OPS[operator.text]
            result = self._limited(op, (result, right), node.span)
            if op is not Op.MUL and right.bounds[0] <= 0 <= right.bounds[1] and not place.is_dead:
                if isinstance(result.expr, Const):
                    raise self._report.error(errors.ZERO_DIVISOR, operand.span)
                self._evaluator.divisions.setdefault(result.expr, operand.span)
        return result
