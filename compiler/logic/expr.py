"""Expressions and formulas: one tree for conditions, integer terms, LTL and state formulas.

Subtrees are shared, so a walk must remember the nodes that it has met.
"""

from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum

from attrs import evolve, field, frozen

from ..base.recursion import deeply_recursive

Value = bool | int | str


class Op(StrEnum):
    """`AND`, `OR`, `ADD`, `MIN` and `MAX` take any number of operands."""

    NOT = "!"
    AND = "&"
    OR = "|"
    IMPLIES = "->"
    IFF = "<->"
    IF = "if"
    EQ = "=="
    NE = "!="
    LT = "<"
    LE = "<="
    GT = ">"
    GE = ">="
    ADD = "+"
    SUB = "-"
    MUL = "*"
    DIV = "/"  # Both round as in Python, and give 0 for a zero divisor.
    MOD = "%"
    MIN = "min"
    MAX = "max"
    ABS = "abs"
    NEXT = "X"
    EVENTUALLY = "F"
    ALWAYS = "G"
    UNTIL = "U"
    RELEASE = "R"
    WEAK_UNTIL = "W"
    BOUNDED_EVENTUALLY = "F[]"  # Both take a formula, then the first and the last step as constants.
    BOUNDED_ALWAYS = "G[]"


BOUNDED = frozenset({Op.BOUNDED_EVENTUALLY, Op.BOUNDED_ALWAYS})
TEMPORAL = BOUNDED | {Op.NEXT, Op.EVENTUALLY, Op.ALWAYS, Op.UNTIL, Op.RELEASE, Op.WEAK_UNTIL}


class Modality(StrEnum):
    CAN = "can"  # The agents can enforce the LTL body; with no agents, it holds on every fair run.
    KNOWS = "knows"  # The agents, pooling their views, know the body.
    COMMON = "common"  # The body is common knowledge among the agents.
    CTL_ALL = "A"  # The body is one X, F, G or U over state formulas; paths may stop at dead ends.
    CTL_SOME = "E"


@frozen(cache_hash=True)
class Const:
    value: Value = field(eq=repr)  # Python has True == 1, and we must not.


@frozen(cache_hash=True)
class Var:
    """The current value of a state variable, or the world's choice in this step."""

    name: str


@frozen(cache_hash=True)
class Chose:
    """True when the agent chooses the action in this step."""

    agent: str
    action: str


@frozen(eq=False, unsafe_hash=True, cache_hash=True)
class Apply:
    op: Op
    args: tuple["Expr", ...]

    def __eq__(self, other: object) -> bool:
        try:
            return type(other) is Apply and self.op is other.op and self.args == other.args
        except RecursionError:
            return _equal_without_recursion(self, other)


@frozen(cache_hash=True)
class Modal:
    """A state formula that looks beyond the current state."""

    modality: Modality
    agents: tuple[str, ...]
    body: "Expr"


Expr = Const | Var | Chose | Apply | Modal

TRUE = Const(True)
FALSE = Const(False)


def _equal_without_recursion(first: Expr, second: object) -> bool:
    pending, seen = [(first, second)], set[tuple[int, int]]()
    while pending:
        left, right = pending.pop()
        if not isinstance(left, Apply) or not isinstance(right, Apply):
            if left != right:
                return False
        elif left.op is not right.op or len(left.args) != len(right.args):
            return False
        elif left is not right and (id(left), id(right)) not in seen:
            seen.add((id(left), id(right)))
            pending += zip(left.args, right.args, strict=True)
    return True


def apply(op: Op, *args: Expr) -> Expr:
    return Apply(op, args)


def negate(condition: Expr) -> Expr:
    match condition:
        case Const(value):
            return Const(not value)
        case Apply(Op.NOT, (inner,)):
            return inner
        case _:
            return Apply(Op.NOT, (condition,))


def strong_release(left: Expr, right: Expr) -> Expr:
    return negate(apply(Op.WEAK_UNTIL, negate(left), negate(right)))


def bounded(op: Op, low: int, high: int | None, body: Expr) -> Expr:
    """`F[low:high] body` or `G[low:high] body`, which has no end without `high`. `X[n]` is `F[n:n]`."""
    if high is None:
        return bounded(op, low, low, apply(op, body))
    if high == 0:
        return body
    is_always = op is Op.ALWAYS and low < high
    return apply(Op.BOUNDED_ALWAYS if is_always else Op.BOUNDED_EVENTUALLY, body, Const(low), Const(high))


def bounds_of(formula: Apply) -> tuple[int, int]:
    match formula.args:
        case _, Const(int(low)), Const(int(high)):
            return low, high
        case _:
            raise ValueError(f"`{formula.op}` has no bounds")


def operands(op: Op, expr: Expr) -> tuple[Expr, ...]:
    """The conjuncts or disjuncts of `expr`, which may be `expr` alone."""
    return expr.args if isinstance(expr, Apply) and expr.op is op else (expr,)


def _join(op: Op, unit: Const, zero: Const, parts: Iterable[Expr]) -> Expr:
    flat = dict.fromkeys(operand for part in parts for operand in operands(op, part))
    flat.pop(unit, None)
    if zero in flat:
        return zero
    return Apply(op, tuple(flat)) if len(flat) > 1 else next(iter(flat), unit)


def all_of(parts: Iterable[Expr]) -> Expr:
    return _join(Op.AND, TRUE, FALSE, parts)


def any_of(parts: Iterable[Expr]) -> Expr:
    return _join(Op.OR, FALSE, TRUE, parts)


def has_value(term: Expr, value: Value) -> Expr:
    """`red`, `!red` or `x == 3`."""
    if isinstance(value, bool):
        return term if value else negate(term)
    return Apply(Op.EQ, (term, Const(value)))


def negation_inwards(condition: Expr) -> Expr:
    """De Morgan's laws, at the top of the condition only."""
    match condition:
        case Apply(Op.NOT, (Apply(Op.AND | Op.OR as op, parts),)):
            return (any_of if op is Op.AND else all_of)(map(negate, parts))
        case _:
            return condition


def children(expr: Expr) -> tuple[Expr, ...]:
    if isinstance(expr, Apply):
        return expr.args
    return (expr.body,) if isinstance(expr, Modal) else ()


def walk(*roots: Expr) -> Iterator[Expr]:
    """Each distinct node once, parents first, from left to right."""
    seen: set[Expr] = set()
    pending = list(reversed(roots))
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            yield node
            pending.extend(reversed(children(node)))


def variables_of(*roots: Expr) -> tuple[str, ...]:
    return tuple(node.name for node in walk(*roots) if isinstance(node, Var))


def state_formulas(*roots: Expr) -> list[Modal]:
    """The outermost ones."""
    found: dict[Modal, None] = {}
    for root in roots:
        rewrite(root, lambda node: found.setdefault(node) or node if isinstance(node, Modal) else None)
    return list(found)


def has_state_formula(*roots: Expr) -> bool:
    return any(isinstance(node, Modal) for node in walk(*roots))


def rewrite(root: Expr, replace: Callable[[Expr], Expr | None]) -> Expr:
    """Swaps each outermost node for which `replace` has an answer."""
    done: dict[Expr, Expr] = {}

    @deeply_recursive
    def visit(node: Expr) -> Expr:
        if node not in done:
            new = replace(node)
            if new is None and isinstance(node, Apply):
                new = Apply(node.op, tuple(map(visit, node.args)))
            elif new is None and isinstance(node, Modal):
                new = evolve(node, body=visit(node.body))
            done[node] = new or node
        return done[node]

    return visit(root)
