"""Intervals on integer expressions. They may be too wide, and are never too narrow."""

from collections.abc import Mapping, Sequence

from ...base.recursion import deeply_recursive
from ...logic.expr import Apply, Const, Expr, Op, Var, negate, operands
from ..ir import Variable

# The lowest and the highest value.
Interval = tuple[int, int]

_OPPOSITE = {Op.LT: Op.GE, Op.LE: Op.GT, Op.GT: Op.LE, Op.GE: Op.LT, Op.EQ: Op.NE, Op.NE: Op.EQ}
_MIRRORED = {Op.LT: Op.GT, Op.LE: Op.GE, Op.GT: Op.LT, Op.GE: Op.LE, Op.EQ: Op.EQ, Op.NE: Op.NE}


def combine(op: Op, parts: Sequence[Interval]) -> Interval:
    """Intervals on an arithmetic operator's result. For `IF`, the parts are the two branches."""
    lows, highs = [part[0] for part in parts], [part[1] for part in parts]
    match op:
        case Op.ADD:
            return sum(lows), sum(highs)
        case Op.SUB:
            return lows[0] - highs[1], highs[0] - lows[1]
        case Op.MIN:
            return min(lows), min(highs)
        case Op.MAX:
            return max(lows), max(highs)
        case Op.ABS:
            return max(lows[0], -highs[0], 0), max(-lows[0], highs[0])
        case Op.MUL:
            extremes = [left * right for left in parts[0] for right in parts[1]]
        case Op.DIV:
            divisors = [value for value in (*parts[1], -1, 0, 1) if lows[1] <= value <= highs[1]]
            extremes = [left // right if right else 0 for left in parts[0] for right in divisors]
        case Op.MOD:
            extremes = [0, min(lows[1] + 1, 0), max(highs[1] - 1, 0)]
        case _:
            extremes = lows + highs
    return min(extremes), max(extremes)


class Intervals:
    """Intervals in the states that meet some conditions, of which it uses the plain comparisons."""

    def __init__(self, variables: Mapping[str, Variable], narrowed: Mapping[Expr, Interval] = {}) -> None:
        self._variables = variables
        self._narrowed = dict(narrowed)

    @deeply_recursive
    def of(self, expr: Expr, *, into_branches: bool = True) -> Interval:
        if expr in self._narrowed:
            return self._narrowed[expr]
        match expr:
            case Const(int(value)):
                return value, value
            case Var(name) if isinstance(domain := self._variables[name].domain, range):
                return domain[0], domain[-1]
            case Apply(Op.IF, (test, then, otherwise)) if into_branches:
                return combine(Op.IF, (self.given(test).of(then), self.given(negate(test)).of(otherwise)))
            case Apply(op, args):
                parts = args[1:] if op is Op.IF else args
                return combine(op, [self.of(part, into_branches=into_branches) for part in parts])
            case _:
                raise TypeError(f"{expr} is no integer")

    def given(self, condition: Expr) -> "Intervals":
        bounds = Intervals(self._variables, self._narrowed)
        bounds._assume(condition, holds=True)
        return bounds

    @deeply_recursive
    def _assume(self, condition: Expr, holds: bool) -> None:
        for part in operands(Op.AND if holds else Op.OR, condition):
            match part:
                case Apply(Op.NOT, (inner,)):
                    self._assume(inner, not holds)
                case Apply(op, (left, right)) if op in _OPPOSITE and self._is_integer(left):
                    op = op if holds else _OPPOSITE[op]
                    # Each test is assumed twice, so following nested tests would be exponential.
                    left_bounds = self.of(left, into_branches=False)
                    right_bounds = self.of(right, into_branches=False)
                    self._narrow(left, left_bounds, op, right_bounds)
                    self._narrow(right, right_bounds, _MIRRORED[op], left_bounds)
                case _:
                    pass

    def _narrow(self, expr: Expr, own: Interval, op: Op, other: Interval) -> None:
        low, high = own
        if op in (Op.LT, Op.LE, Op.EQ):
            high = min(high, other[1] - (op is Op.LT))
        if op in (Op.GT, Op.GE, Op.EQ):
            low = max(low, other[0] + (op is Op.GT))
        if op is Op.NE and other[0] == other[1]:
            low, high = low + (low == other[0]), high - (high == other[0])
        if low <= high:  # Otherwise no state meets the conditions, and any bounds are true.
            self._narrowed[expr] = low, high

    @deeply_recursive
    def _is_integer(self, compared: Expr) -> bool:
        match compared:
            case Const(value):
                return not isinstance(value, str)
            case Var(name):
                return isinstance(self._variables[name].domain, range)
            case Apply(Op.IF, (_, then, _)):
                return self._is_integer(then)
            case _:
                return True
