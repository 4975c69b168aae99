"""ISPL's real arithmetic, written with the integer operators of the IR.

A number is a numerator over a denominator that is never negative: `x / 2 > 1` becomes `x > 2`. As in MCMAS,
`n / 0` is infinite with the sign of `n`, and `0 * y`, `0 / y` and `y - y` are 0 even for an infinite `y`.
What has no value, such as the quotient of two infinities, is 0 over 0, and equals nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...logic.expr import FALSE, Apply, Const, Expr, Op, all_of, any_of, apply, negate
from ..interpret import calculate

_ZERO = Const(0)
_ONE = Const(1)


class Number(NamedTuple):
    numerator: Expr
    denominator: Expr = _ONE
    steps: int = 0  # The longest chain of operations on fractions that leads here.

    @property
    def is_whole(self) -> bool:
        return self.denominator == _ONE


def total(added: Sequence[Number], subtracted: Sequence[Number]) -> Number:
    """A sum of whole numbers, in two levels however long it is."""

    def add_up(numbers: Sequence[Number]) -> Expr:
        parts = [number.numerator for number in numbers]
        return _fold(Op.ADD, *parts) if len(parts) > 1 else parts[0]

    return Number(_fold(Op.SUB, add_up(added), add_up(subtracted)) if subtracted else add_up(added))


def add(left: Number, right: Number) -> Number:
    numerator = _fold(Op.ADD, *_crossed(left, right))
    same_infinity = all_of([_both_infinite(left, right), _same_sign(left, right)])
    return _result(_choose(same_infinity, left.numerator, numerator), _common(left, right), left, right)


def subtract(left: Number, right: Number) -> Number:
    result = add(left, right._replace(numerator=_times(Const(-1), right.numerator)))
    return _zero_if(all_of([_both_infinite(left, right), _same_sign(left, right)]), result)


def multiply(left: Number, right: Number) -> Number:
    result = _result(_times(left.numerator, right.numerator), _common(left, right), left, right)
    return _zero_if(any_of([_is_zero(left), _is_zero(right)]), result)


def divide(left: Number, right: Number) -> Number:
    sign = _choose(_fold(Op.LT, right.numerator, _ZERO), Const(-1), _ONE)
    numerator = _times(_times(left.numerator, right.denominator), sign)
    denominator = _times(left.denominator, _fold(Op.ABS, right.numerator))
    return _zero_if(_is_zero(left), _result(numerator, denominator, left, right))


def compare(op: Op, left: Number, right: Number) -> Expr:
    if left.is_whole and right.is_whole:
        return _fold(op, left.numerator, right.numerator)
    if op is Op.NE:
        return negate(compare(Op.EQ, left, right))
    by_sign = _both_infinite(left, right)
    sides = [
        _choose(by_sign, _fold(Op.MAX, Const(-1), _fold(Op.MIN, _ONE, number.numerator)), crossed)
        for number, crossed in zip((left, right), _crossed(left, right), strict=True)
    ]
    undefined = (all_of([_is_nil(side.denominator), _is_nil(side.numerator)]) for side in (left, right))
    return all_of([*map(negate, undefined), _fold(op, *sides)])


def stored(number: Number, domain: range) -> Expr:
    """The value to assign: the number if it is an integer, and otherwise one outside `domain`."""
    numerator, denominator, _ = number
    if number.is_whole:
        return numerator
    is_exact = all_of([negate(_is_nil(denominator)), _is_nil(_fold(Op.MOD, numerator, denominator))])
    return _choose(is_exact, _fold(Op.DIV, numerator, denominator), Const(domain.stop))


def _result(numerator: Expr, denominator: Expr, left: Number, right: Number) -> Number:
    steps = max(left.steps, right.steps)
    return Number(numerator, denominator, steps if denominator == _ONE else steps + 1)


def _zero_if(condition: Expr, number: Number) -> Number:
    """Only an infinity can spoil a result that is 0 by `condition`, so a finite one is left as it is."""
    if _is_nil(number.denominator) == FALSE:
        return number
    numerator = _choose(condition, _ZERO, number.numerator)
    return Number(numerator, _choose(condition, _ONE, number.denominator), number.steps)


def _crossed(left: Number, right: Number) -> tuple[Expr, Expr]:
    return _times(left.numerator, right.denominator), _times(right.numerator, left.denominator)


def _common(left: Number, right: Number) -> Expr:
    return _times(left.denominator, right.denominator)


def _both_infinite(left: Number, right: Number) -> Expr:
    return all_of([_is_nil(left.denominator), _is_nil(right.denominator)])


def _same_sign(left: Number, right: Number) -> Expr:
    return any_of(
        all_of(_fold(op, number.numerator, _ZERO) for number in (left, right)) for op in (Op.LT, Op.GT)
    )


def _is_zero(number: Number) -> Expr:
    return all_of([_is_nil(number.numerator), negate(_is_nil(number.denominator))])


def _is_nil(term: Expr) -> Expr:
    return _fold(Op.EQ, term, _ZERO)


def _times(left: Expr, right: Expr) -> Expr:
    return right if left == _ONE else left if right == _ONE else _fold(Op.MUL, left, right)


def _choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    if isinstance(condition, Const):
        return then if condition.value else otherwise
    return apply(Op.IF, condition, then, otherwise)


def _fold(op: Op, *args: Expr) -> Expr:
    values = [arg.value for arg in args if isinstance(arg, Const)]
    return Const(calculate(op, values)) if len(values) == len(args) else Apply(op, args)
