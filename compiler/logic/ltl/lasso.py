"""The definition of LTL on a run that ends by repeating a cycle. It shares no logic with the translation."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TypeVar

from ..expr import BOUNDED, Expr, Op, bounds_of
from ..temporal import temporal_nodes

State = TypeVar("State")


def holds_on(
    formula: Expr, prefix: Sequence[State], cycle: Sequence[State], value: Callable[[Expr, State], object]
) -> bool:
    """Whether `prefix`, then `cycle` for ever, satisfies the formula. `value` evaluates an atom."""
    if not cycle:
        raise ValueError("the cycle of a lasso needs at least one state")
    states = [*prefix, *cycle]
    lasso = _Lasso(len(prefix), len(states))
    known: dict[Expr, int] = {}

    def positions(node: Expr) -> int:
        if node not in known:
            known[node] = sum(1 << index for index, state in enumerate(states) if value(node, state))
        return known[node]

    for node in temporal_nodes(formula).values():
        if node.op in BOUNDED:
            known[node] = lasso.bounded(node.op, positions(node.args[0]), *bounds_of(node))
        else:
            known[node] = lasso.apply(node.op, [positions(operand) for operand in node.args])
    return bool(positions(formula) & 1)


class _Lasso:
    """Operators on sets of positions, each held as the bits of an integer."""

    def __init__(self, loop_start: int, length: int) -> None:
        self._loop_start = loop_start
        self._last = length - 1
        self._everywhere = (1 << length) - 1

    def apply(self, op: Op, operands: list[int]) -> int:
        match op, operands:
            case Op.NEXT, [body]:
                result = self._next(body)
            case Op.EVENTUALLY, [goal]:
                result = self._until(self._everywhere, goal)
            case Op.ALWAYS, [hold]:
                result = ~self._until(self._everywhere, ~hold)
            case Op.UNTIL, [hold, goal]:
                result = self._until(hold, goal)
            case Op.RELEASE, [release, hold]:
                result = ~self._until(~release, ~hold)
            case Op.WEAK_UNTIL, [hold, goal]:
                result = self._until(hold, goal) | ~self._until(self._everywhere, ~hold)
            case _:
                result = _connective(op, operands)
        return result & self._everywhere

    def bounded(self, op: Op, body: int, low: int, high: int) -> int:
        for _ in range(high - low):
            body = body & self._next(body) if op is Op.BOUNDED_ALWAYS else body | self._next(body)
        for _ in range(low):
            body = self._next(body)
        return body

    def _next(self, body: int) -> int:
        return body >> 1 | (body >> self._loop_start & 1) << self._last

    def _until(self, hold: int, goal: int) -> int:
        reached = goal & self._everywhere
        while more := hold & self._next(reached) & ~reached:
            reached |= more
        return reached


def _connective(op: Op, operands: list[int]) -> int:
    match op, operands:
        case Op.NOT, [body]:
            return ~body
        case Op.AND, _:
            return reduce(int.__and__, operands)
        case Op.OR, _:
            return reduce(int.__or__, operands)
        case Op.IMPLIES, [premise, conclusion]:
            return ~premise | conclusion
        case Op.IFF | Op.EQ, [left, right]:
            return ~(left ^ right)
        case Op.NE, [left, right]:
            return left ^ right
        case Op.IF, [condition, then, otherwise]:
            return condition & then | ~condition & otherwise
        case _:
            raise ValueError(f"`{op}` cannot take a temporal operand")
