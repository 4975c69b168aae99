"""Expressions as functions of a tuple of values, which is many times faster than interpreting them."""

from collections.abc import Callable, Mapping
from operator import itemgetter

from ...base.recursion import deeply_recursive
from ...logic.expr import Apply, Const, Expr, Op, Value, Var
from ...model.interpret import calculate

Valuation = tuple[Value, ...]
Function = Callable[[Valuation], Value]


class Functions:
    def __init__(self, places: Mapping[str, int]) -> None:
        self._places = places
        self._known: dict[Expr, Function] = {}

    def of(self, expr: Expr) -> Function:
        if expr not in self._known:
            self._known[expr] = self._made(expr)
        return self._known[expr]

    @deeply_recursive
    def _made(self, expr: Expr) -> Function:
        match expr:
            case Const(value):
                return lambda _: value
            case Var(name):
                return itemgetter(self._places[name])
            case Apply(Op.EQ, (Var(name), Const(value))):
                place = self._places[name]
                return lambda state: state[place] == value
            case Apply(Op.EQ, (Var(name), Var(other))):
                left, right = self._places[name], self._places[other]
                return lambda state: state[left] == state[right]
            case Apply(op, args):
                return _applied(op, list(map(self.of, args)))
            case _:
                raise ValueError("only a condition or a term has a value in one state")


def _applied(op: Op, operands: list[Function]) -> Function:
    def every(state: Valuation) -> bool:
        for operand in operands:  # noqa: SIM110, as a generator would double the time.
            if not operand(state):
                return False
        return True

    def some(state: Valuation) -> bool:
        for operand in operands:  # noqa: SIM110
            if operand(state):
                return True
        return False

    def calculated(state: Valuation) -> Value:
        return calculate(op, [operand(state) for operand in operands])

    if op is Op.NOT:
        (inner,) = operands
        return lambda state: not inner(state)
    return {Op.AND: every, Op.OR: some}.get(op, calculated)
