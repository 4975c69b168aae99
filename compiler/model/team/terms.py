"""Expressions with their types, and operators on them that fold constants. Operands are well typed."""

from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from ...base.recursion import deeply_recursive
from ...logic.expr import (
    FALSE,
    TEMPORAL,
    TRUE,
    Apply,
    Const,
    Expr,
    Op,
    Value,
    Var,
    all_of,
    any_of,
    negate,
    operands,
)
from ..interpret import calculate
from ..ir import Domain
from .intervals import Interval, combine


class Type(StrEnum):
    BOOLEAN = "a condition"
    INTEGER = "a number"
    ENUMERATION = "an enumeration value"


class TypedExpr(NamedTuple):
    expr: Expr
    type: Type = Type.BOOLEAN
    bounds: Interval = (0, 0)  # Of an integer.
    values: tuple[str, ...] = ()  # Those that an enumeration can have.


@lru_cache(maxsize=4096, typed=True)
def constant(value: Value) -> TypedExpr:
    if isinstance(value, bool):
        return TypedExpr(TRUE if value else FALSE)
    if isinstance(value, int):
        return TypedExpr(Const(value), Type.INTEGER, (value, value))
    return TypedExpr(Const(value), Type.ENUMERATION, values=(value,))


def any_value(domain: Domain) -> TypedExpr:
    """A term that has the type and the bounds of a whole domain."""
    first = constant(domain[0])
    if isinstance(domain, range):
        return first._replace(bounds=(domain[0], domain[-1]))
    return first._replace(values=tuple(value for value in domain if isinstance(value, str)))


def arithmetic(op: Op, parts: Sequence[TypedExpr]) -> TypedExpr:
    known = [part.expr.value for part in parts if isinstance(part.expr, Const)]
    if len(known) == len(parts):
        return constant(calculate(op, known))
    if op in (Op.ADD, Op.MIN, Op.MAX):
        parts = [part for part in parts if not isinstance(part.expr, Const)]
        if known and (op is not Op.ADD or calculate(op, known)):
            parts.append(constant(calculate(op, known)))
        if len(parts) == 1:
            return parts[0]
        args = tuple(operand for part in parts for operand in operands(op, part.expr))
    elif op is Op.SUB and parts[1].expr == Const(0):
        return parts[0]
    else:
        args = tuple(part.expr for part in parts)
    return TypedExpr(Apply(op, args), Type.INTEGER, combine(op, [part.bounds for part in parts]))


def indicator(condition: Expr) -> TypedExpr:
    """1 where the condition holds, and 0 elsewhere."""
    return choice(condition, constant(1), constant(0))


def choice(condition: Expr, then: TypedExpr, otherwise: TypedExpr) -> TypedExpr:
    if isinstance(condition, Const):
        return then if condition.value else otherwise
    bounds = combine(Op.IF, (then.bounds, otherwise.bounds))
    values = tuple(dict.fromkeys(then.values + otherwise.values))
    return TypedExpr(Apply(Op.IF, (condition, then.expr, otherwise.expr)), then.type, bounds, values)


def comparison(op: Op, left: TypedExpr, right: TypedExpr) -> TypedExpr:
    if isinstance(left.expr, Const) and isinstance(right.expr, Const):
        return constant(calculate(op, [left.expr.value, right.expr.value]))
    if left.type is Type.BOOLEAN:
        same = logical(Op.IFF, (left.expr, right.expr))
        return TypedExpr(same if op is Op.EQ else negate(same))
    if isinstance(left.expr, Var) and isinstance(right.expr, Const):
        return _compared(op, left.expr, right.expr)
    return TypedExpr(Apply(op, (left.expr, right.expr)))


@lru_cache(maxsize=4096)
def _compared(op: Op, left: Var, right: Const) -> TypedExpr:
    """Copies that are one object are hashed once, and found equal at a glance."""
    return TypedExpr(Apply(op, (left, right)))


def logical(op: Op, args: Sequence[Expr]) -> Expr:
    """A Boolean or temporal operator."""
    match op, args:
        case Op.AND, _:
            return all_of(args)
        case Op.OR, _:
            return any_of(args)
        case Op.NOT, (inner,):
            return negate(inner)
        case Op.IMPLIES, (left, right) if isinstance(left, Const) or isinstance(right, Const):
            return any_of((negate(left), right))
        case (Op.IFF, (Const(value), other)) | (Op.IFF, (other, Const(value))):
            return other if value else negate(other)
        case _, (Const() as inner,):  # Runs never end, so `X`, `F` and `G` leave a constant as it is.
            return inner
        case _:
            return Apply(op, tuple(args))


@deeply_recursive
def is_temporal(expr: Expr) -> bool:
    """Whether it speaks of a run, and not of one state. What `Modal` encloses does not count."""
    return isinstance(expr, Apply) and (expr.op in TEMPORAL or any(map(is_temporal, expr.args)))
