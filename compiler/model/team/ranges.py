"""Proves that no effect leaves its variable's range or index its family, and that nothing divides by zero.

Interval analysis settles most cases. The rest go to an exact search, which also finds the state to show.
"""

from collections.abc import Callable, Container, Mapping
from itertools import islice, product
from typing import NamedTuple

from ...base.budget import checkpoint
from ...base.diagnostics import Span
from ...base.recursion import deeply_recursive
from ...logic.expr import (
    FALSE,
    TEMPORAL,
    TRUE,
    Apply,
    Chose,
    Const,
    Expr,
    Modal,
    Op,
    all_of,
    any_of,
    children,
    negate,
    variables_of,
    walk,
)
from ...logic.printing import show_value
from ..interpret import evaluator
from ..ir import Step, Task, Variable
from ..printing import show_domain
from . import errors
from .errors import ErrorLog
from .intervals import Intervals
from .names import member_name
from .terms import Type, TypedExpr

# Finds a state, reachable or not, with enabled actions and allowed choices that meet a condition.
StepFinder = Callable[[Task, Expr], Step | None]

_MOST_SHOWN = 12
_CORNER_EFFORT = 2_000  # Nodes to evaluate before the exact search.


class Write(NamedTuple):
    """`value` must lie in the variable's domain wherever `given` holds."""

    given: Expr
    variable: Variable
    value: TypedExpr
    span: Span


class Lookup(NamedTuple):
    """A name with indices that vary. They are those of a member where `exists` holds."""

    family: str
    indices: tuple[Expr, ...]
    exists: Expr
    span: Span
    declared: Span | None


class Evaluation(NamedTuple):
    """Wherever `given` holds, evaluating `expr` must not divide by zero, or look up what does not exist."""

    given: Expr
    expr: Expr
    divisions: Mapping[Expr, Span]
    lookups: Mapping[Expr, Lookup]


def check_ranges(
    task: Task, duties: list[Write | Evaluation], find_step: StepFinder, report: ErrorLog
) -> None:
    for duty in duties:
        checkpoint()
        if isinstance(duty, Write):
            _check_write(task, duty, find_step, report)
        else:
            _check_divisions(task, duty, find_step, report)
            _check_lookups(task, duty, find_step, report)


def _check_write(task: Task, write: Write, find_step: StepFinder, report: ErrorLog) -> None:
    if report.has(errors.OUT_OF_RANGE, write.span):
        return
    outside = all_of((write.given, _outside(task, write)))
    if (step := _witness(task, outside, find_step)) is None:
        return
    variable, is_fixed = write.variable, isinstance(write.value.expr, Const)
    bound = ", or bound the value with `min`, `max` or `%`" if write.value.type is Type.INTEGER else ""
    report.error(
        errors.OUT_OF_RANGE,
        write.span,
        other=variable.span,
        hint=None if is_fixed else f"rule that state out in the condition{bound}",
        note=None if is_fixed else _example(step, outside),
        name=variable.name,
        value=evaluator(step)(write.value.expr),
        domain=show_domain(variable.domain),
    )


def _outside(task: Task, write: Write) -> Expr:
    """When the value is not in the domain, leaving out what intervals can rule out."""
    domain, value = write.variable.domain, write.value.expr
    if isinstance(value, Const):
        return Const(value.value not in domain)
    if not isinstance(domain, range):
        return any_of(Apply(Op.EQ, (value, Const(name))) for name in write.value.values if name not in domain)
    low, high = write.value.bounds
    if low < domain[0] or high > domain[-1]:
        low, high = Intervals(task.variable).given(write.given).of(value)
    below = Apply(Op.LT, (value, Const(domain[0]))) if low < domain[0] else FALSE
    above = Apply(Op.GT, (value, Const(domain[-1]))) if high > domain[-1] else FALSE
    return any_of((below, above))


def _check_divisions(task: Task, duty: Evaluation, find_step: StepFinder, report: ErrorLog) -> None:
    for division, path in _reached(duty.expr, (duty.given,), duty.divisions, {}) if duty.divisions else ():
        checkpoint()
        span, divisor = duty.divisions[division], division.args[1]
        if report.has(errors.MAYBE_ZERO_DIVISOR, span):
            continue
        given = all_of(part for part in path if _is_plain(part))
        low, high = Intervals(task.variable).given(given).of(divisor)
        if not low <= 0 <= high:
            continue
        is_zero = all_of((given, Apply(Op.EQ, (divisor, Const(0))) if _is_plain(divisor) else TRUE))
        if (step := _witness(task, is_zero, find_step)) is not None:
            report.error(errors.MAYBE_ZERO_DIVISOR, span, note=_example(step, is_zero))


def _check_lookups(task: Task, duty: Evaluation, find_step: StepFinder, report: ErrorLog) -> None:
    for mark, path in _reached(duty.expr, (duty.given,), duty.lookups, {}) if duty.lookups else ():
        checkpoint()
        family, indices, exists, span, declared = duty.lookups[mark]
        if report.has(errors.INDEX_OUT_OF_RANGE, span):
            continue
        # The comparisons always hold, and make the step give the indices their values.
        valued = (Apply(Op.EQ, (index, index)) for index in indices if not isinstance(index, Const))
        missing = all_of((*filter(_is_plain, path), negate(exists), *valued))
        if (step := _witness(task, missing, find_step)) is not None:
            name = member_name(family, tuple(map(evaluator(step), indices)))
            report.error(
                errors.INDEX_OUT_OF_RANGE, span, other=declared, note=_example(step, missing), name=name
            )


@deeply_recursive
def _reached(
    expr: Expr, path: tuple[Expr, ...], suspects: Container[Expr], met: dict[Expr, tuple[Expr, ...]]
) -> list[tuple[Apply, tuple[Expr, ...]]]:
    """Each suspect, with the conditions under which evaluation from left to right gets to it."""
    if expr in met and path[: len(met[expr])] == met[expr]:  # More conditions can show nothing new.
        return []
    op, arrival = expr.op if isinstance(expr, Apply) else None, path
    if isinstance(expr, Modal) or op in TEMPORAL:
        path = ()  # What is inside is evaluated in other states.
    args = children(expr)
    found: list[tuple[Apply, tuple[Expr, ...]]] = []
    for position, arg in enumerate(args):
        if not any(node in suspects for node in walk(arg)):
            continue
        if op is Op.AND or op is Op.IMPLIES:
            passed = args[:position]
        elif op is Op.OR:
            passed = tuple(map(negate, args[:position]))
        else:
            passed = (args[0] if position == 1 else negate(args[0]),) if op is Op.IF and position else ()
        found += _reached(arg, path + passed, suspects, met)
    if isinstance(expr, Apply) and expr in suspects:
        found.append((expr, path))
    met.setdefault(expr, arrival)
    return found


def _is_plain(expr: Expr) -> bool:
    """Whether one step gives it a value."""
    return not any(isinstance(n, Modal) or (isinstance(n, Apply) and n.op in TEMPORAL) for n in walk(expr))


def _witness(task: Task, condition: Expr, find_step: StepFinder) -> Step | None:
    """A step that meets the condition, with a value for everything in it."""
    if condition == FALSE:
        return None
    nodes = list(walk(condition))
    if not any(isinstance(node, Chose) for node in nodes):
        # Most mistakes show at the ends of the ranges, even where a product is too large to search.
        names = variables_of(condition)
        ends = [(domain[0], domain[-1]) for domain in (task.variable[name].domain for name in names)]
        for values in islice(product(*ends), _CORNER_EFFORT // len(nodes)):
            step = Step(dict(zip(names, values, strict=True)), {}, {})
            if evaluator(step)(condition):
                return step
    return find_step(task, condition)


def _example(step: Step, condition: Expr) -> str | None:
    names = [name for name in variables_of(condition) if name in step.state]
    agents = dict.fromkeys(node.agent for node in walk(condition) if isinstance(node, Chose))
    facts = [f"{name} = {show_value(step.state[name])}" for name in names]
    facts += [f"{agent} chooses {step.actions[agent]}" for agent in agents]
    shown = ", ".join(facts[:_MOST_SHOWN]) + (", ..." if len(facts) > _MOST_SHOWN else "")
    return f"for example when {shown}; a state counts even if no run reaches it" if facts else None
