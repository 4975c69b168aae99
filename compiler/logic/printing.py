"""Writes an expression in the syntax of `.team` files, with no more brackets than it needs."""

from ..base.recursion import deeply_recursive
from .expr import BOUNDED, Apply, Chose, Const, Expr, Modal, Modality, Op, Value, Var, bounds_of

# How tightly each form binds, loosest first.
_OPEN, _IFF, _IMPLIES, _OR, _AND, _UNTIL, _PREFIX, _COMPARISON, _SUM, _PRODUCT, _ATOM = range(11)

# An infix operator's own level, and the levels that its first and its later operands must have.
_INFIX = {
    Op.IFF: (_IFF, _OR, _IFF),  # Spot reads `a -> b <-> c` another way.
    Op.IMPLIES: (_IMPLIES, _OR, _IMPLIES),
    Op.OR: (_OR, _OR, _OR),
    Op.AND: (_AND, _AND, _AND),
    **dict.fromkeys((Op.UNTIL, Op.RELEASE, Op.WEAK_UNTIL), (_UNTIL, _PREFIX, _UNTIL)),
    **dict.fromkeys((Op.EQ, Op.NE, Op.LT, Op.LE, Op.GT, Op.GE), (_COMPARISON, _SUM, _SUM)),
    Op.ADD: (_SUM, _SUM, _SUM),
    Op.SUB: (_SUM, _SUM, _PRODUCT),
    **dict.fromkeys((Op.MUL, Op.DIV, Op.MOD), (_PRODUCT, _PRODUCT, _ATOM)),
}
_EMPTY = {Op.AND: "true", Op.OR: "false", Op.ADD: "0"}


def show(expr: Expr) -> str:
    """Forms that only other languages or the compiler have look like calls: `chose(a, go)`, `A(F p)`."""
    return _at(_OPEN, expr)


def show_value(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _at(level: int, expr: Expr) -> str:
    own, text = _written(expr)
    return text if own >= level else f"({text})"


@deeply_recursive
def _written(expr: Expr) -> tuple[int, str]:
    match expr:
        case Const(value):
            return _ATOM, show_value(value)
        case Var(name):
            return _ATOM, name
        case Chose(agent, action):
            return _ATOM, f"chose({agent}, {action})"
        case Modal(Modality.CAN, agents, body):
            return _OPEN, f"<<{', '.join(agents)}>> {show(body)}"
        case Modal(modality, agents, body):
            return _ATOM, f"{modality}({', '.join([*agents, show(body)])})"
        case Apply(op, args) if op in BOUNDED:
            low, high = bounds_of(expr)
            operator = f"X[{low}]" if low == high else f"{op[0]}[{low}:{high}]"
            return _PREFIX, f"{operator} {_at(_PREFIX, args[0])}"
        case Apply():
            return _operation(expr.op, expr.args)


def _operation(op: Op, args: tuple[Expr, ...]) -> tuple[int, str]:
    if not args:
        return _ATOM, _EMPTY[op]
    if op is Op.SUB and args[0] == Const(0):
        return _ATOM, f"-{_at(_ATOM, args[1])}"
    if op in _INFIX:
        own, first, later = _INFIX[op]
        return own, f" {op} ".join([_at(first, args[0]), *(_at(later, arg) for arg in args[1:])])
    if op is Op.IF:
        return _OPEN, "if {} then {} else {}".format(*map(show, args))
    if op in (Op.MIN, Op.MAX, Op.ABS):
        return _ATOM, f"{op}({', '.join(map(show, args))})"
    if op is Op.NOT:  # `!x == 3` would parse, but reads as `(!x) == 3`.
        own, text = _written(args[0])
        return _PREFIX, f"!{text}" if own in (_PREFIX, _ATOM) else f"!({text})"
    return _PREFIX, f"{op} {_at(_PREFIX, args[0])}"
