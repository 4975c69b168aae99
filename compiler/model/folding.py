"""Constant folding."""

from collections.abc import Callable

from ..base.recursion import deeply_recursive
from ..logic.expr import FALSE, TRUE, Apply, Const, Expr, Op, all_of, any_of
from .interpret import calculate
from .ir import Update

_ZERO = Const(0)


def folder(replace: Callable[[Expr], Expr]) -> Callable[[Expr], Expr]:
    """Replaces the leaves of expressions, and works out what that makes constant."""
    known: dict[Expr, Expr] = {}

    @deeply_recursive
    def fold(expr: Expr) -> Expr:
        if not isinstance(expr, Apply):
            return replace(expr)
        if expr not in known:
            args = tuple(map(fold, expr.args))
            known[expr] = expr if args == expr.args else _applied(expr.op, args)
        return known[expr]

    return fold


def folded(update: Update, fold: Callable[[Expr], Expr]) -> Update:
    guard, assignments = fold(update.guard), update.assignments
    if guard != FALSE:
        assignments = tuple((name, fold(value)) for name, value in assignments)
    return Update(guard, assignments, update.span)


def _applied(op: Op, args: tuple[Expr, ...]) -> Expr:
    values = [arg.value for arg in args if isinstance(arg, Const)]
    if len(values) == len(args):
        return Const(calculate(op, values))
    if op in (Op.AND, Op.OR):
        return (all_of if op is Op.AND else any_of)(args)
    if op is Op.IF and isinstance(args[0], Const):
        return args[1] if args[0].value else args[2]
    if op is Op.IMPLIES and args[0] == FALSE:
        return TRUE
    if op is Op.ADD:
        args = tuple(arg for arg in args if arg != _ZERO)
        return Apply(op, args) if args[1:] else args[0]
    return Apply(op, args)
