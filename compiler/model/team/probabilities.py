"""Works out the probabilities of a `chance` as fractions, so that `0.1 + 0.2` is exactly `0.3`."""

import operator
from collections.abc import Callable
from fractions import Fraction

from ...base.diagnostics import Span
from ...base.findings import each
from ...base.recursion import deeply_recursive
from ...syntax.team import tree
from . import errors
from .errors import ErrorLog
from .expressions import Evaluator, parameters_of
from .limits import MOST_DEPTH, MOST_DIGITS
from .names import NameKind, Names
from .scopes import Argument, Position, Scope
from .symbols import Meter
from .terms import Type

_OPERATIONS: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / right,
    "%": operator.mod,
}


class Probabilities:
    def __init__(self, names: Names, evaluator: Evaluator, meter: Meter, report: ErrorLog) -> None:
        self._names = names
        self._evaluator = evaluator
        self._meter = meter
        self._report = report

    def of(self, chance: tree.Chance, scope: Scope, place: Position) -> list[Fraction]:
        """Those of the branches, and then what they leave of 1."""

        def weight(branch: tree.Branch) -> Fraction:
            if (value := self._value(branch.probability, scope, place, 0)) < 0:
                raise self._report.error(
                    errors.NEGATIVE_PROBABILITY, branch.probability.span, value=_shown(value)
                )
            return value

        weights, total = each(weight, chance.branches), Fraction()
        for value in weights:
            total = self._limited(total + value, chance.span)
        if total > 1:
            raise self._report.error(errors.PROBABILITIES_OVER_ONE, chance.span, total=_shown(total))
        return [*weights, 1 - total]

    @deeply_recursive
    def _value(self, node: tree.Expression, scope: Scope, place: Position, depth: int) -> Fraction:
        self._meter.add(1)
        if depth >= MOST_DEPTH:
            raise self._report.stop(errors.TOO_DEEP, node.span)
        match node:
            case tree.Decimal(span, digits):
                if len(digits) > MOST_DIGITS:
                    raise self._report.error(errors.FINE_PROBABILITY, span)
                return Fraction(digits)
            case tree.Prefix(operator=tree.Word(text="-")):
                return -self._value(node.operand, scope, place, depth + 1)
            case tree.Infix() if node.operators[0].text in _OPERATIONS:
                return self._chain(node, scope, place, depth + 1)
            case tree.Call(function=tree.Word(text="min" | "max" as name)) if node.arguments:
                values = each(lambda part: self._value(part, scope, place, depth + 1), node.arguments)
                return min(values) if name == "min" else max(values)
            case tree.Conditional():
                holds = self._evaluator.value(node.condition, scope, place, (Type.BOOLEAN,))
                return self._value(node.then if holds else node.otherwise, scope, place, depth + 1)
            case _ if meant := self._expanded(node, scope):
                return self._value(meant.expression, meant.scope, place, depth + 1)
            case _:
                return Fraction(self._evaluator.value(node, scope, place, (Type.INTEGER,)))

    def _chain(self, node: tree.Infix, scope: Scope, place: Position, depth: int) -> Fraction:
        result, *rest = each(lambda part: self._value(part, scope, place, depth), node.operands)
        for word, value, operand in zip(node.operators, rest, node.operands[1:], strict=True):
            if not value and word.text in "/%":
                raise self._report.error(errors.ZERO_DIVISOR, operand.span)
            result = self._limited(_OPERATIONS[word.text](result, value), node.span)
        return result

    def _expanded(self, node: tree.Expression, scope: Scope) -> Argument | None:
        """What a parameter, or a sound use of a `def`, stands for."""
        match node:
            case tree.Name(text=name, indices=()) if name in scope:
                return local if isinstance(local := scope[name], Argument) else None
            case tree.Name(text=name, indices=()) | tree.Call(function=tree.Word(text=name)):
                given = node.arguments if isinstance(node, tree.Call) else ()
                meaning, definition = self._names.meanings.get(name), self._names.defs.get(name)
                is_def = meaning and meaning.kind is NameKind.DEF and not meaning.is_broken
                if is_def and definition and len(definition.parameters) == len(given):
                    return Argument(definition.body, parameters_of(definition, given, scope))
                return None
            case _:
                return None

    def _limited(self, value: Fraction, span: Span) -> Fraction:
        if max(abs(value.numerator), value.denominator) > 10**MOST_DIGITS:
            raise self._report.error(errors.FINE_PROBABILITY, span)
        return value


def _shown(value: Fraction) -> str:
    """As a decimal, where that is exact."""
    text = repr(float(value)).removesuffix(".0")
    return text if Fraction(text) == value else str(value)
