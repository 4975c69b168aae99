"""Proves that no effect leaves its variable's range, and that nothing divides by zero.

Interval analysis settles most cases. The rest go to an exact search, which also finds the state to show.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ...budget import checkpoint
from ...diagnostics import Label, Span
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
from .intervals import Bounds
from .report import Report
from .terms import Term

# Finds a state, reachable or not, with enabled actions and allowed choices that meet a condition.
StepFinder = Callable[[Task, Expr], Step | None]

_MOST_SHOWN = 12


class Write(NamedTuple):
    """`value` must lie in the variable's domain wherever `given` holds."""

    given: Expr
    variable: Variable
    value: Term
    span: Span


class Divisions(NamedTuple):
    """Wherever `given` holds, evaluating `expr` must not divide by zero at one of `suspects`."""

    given: Expr
    expr: Expr
    suspects: Mapping[Expr, Span]


def check_ranges(task: Task, duties: list[Write | Divisions], find_step: StepFinder, report: Report) -> None:
    for duty in duties:
        checkpoint()
        if isinstance(duty, Write):
            _check_write(task, duty, find_step, report)
        else:
            _check_divisions(task, duty, find_step, report)


def _check_write(task: Task, write: Write, find_step: StepFinder, report: Report) -> None:
    if report.has("out-of-range", write.span):
        return
    outside = all_of((write.given, _outside(task, write)))
    if outside == FALSE or (step := find_step(task, outside)) is None:
        return
    variable = write.variable
    step = _completed(task, step)
    value = show_value(evaluator(step)(write.value.expr))
    message = f"this can set `{variable.name}` to {value}, outside {show_domain(variable.domain)}"
    declared = [Label(variable.span, "declared here")] if variable.span else []
    hint = "rule that state out in the condition"
    if isinstance(variable.domain, range):
        hint += ", or bound the value with `min`, `max` or `%`"
    notes = _example(step, outside)
    report.error("out-of-range", message, write.span, *declared, hint=hint if notes else None, notes=notes)


def _outside(task: Task, write: Write) -> Expr:
    """When the value is not in the domain, leaving out what intervals can rule out."""
    domain, value = write.variable.domain, write.value.expr
    if isinstance(value, Const):
        return Const(value.value not in domain)
    if not isinstance(domain, range):
        return any_of(Apply(Op.EQ, (value, Const(name))) for name in write.value.values if name not in domain)
    low, high = write.value.bounds
    if low < domain[0] or high > domain[-1]:
        low, high = Bounds(task.variable).given(write.given).of(value)
    below = Apply(Op.LT, (value, Const(domain[0]))) if low < domain[0] else FALSE
    above = Apply(Op.GT, (value, Const(domain[-1]))) if high > domain[-1] else FALSE
    return any_of((below, above))


def _check_divisions(task: Task, duty: Divisions, find_step: StepFinder, report: Report) -> None:
    for division, path in _reached(duty.expr, (duty.given,), duty.suspects):
        checkpoint()
        span, divisor = duty.suspects[division], division.args[1]
        if report.has("division-by-zero", span):
            continue
        given = all_of(part for part in path if _is_plain(part))
        low, high = Bounds(task.variable).given(given).of(divisor)
        if not low <= 0 <= high:
            continue
        is_zero = all_of((given, Apply(Op.EQ, (divisor, Const(0))) if _is_plain(divisor) else TRUE))
        if (step := find_step(task, is_zero)) is not None:
            hint = "test it first, as in `y != 0 & x / y > 1` or `if y != 0 then x / y else 0`"
            notes = _example(_completed(task, step), is_zero)
            report.error("division-by-zero", "this divisor can be zero", span, hint=hint, notes=notes)


def _reached(
    expr: Expr, path: tuple[Expr, ...], suspects: Mapping[Expr, Span]
) -> Iterator[tuple[Apply, tuple[Expr, ...]]]:
    """Each suspect, with the conditions under which evaluation from left to right gets to it."""
    op = expr.op if isinstance(expr, Apply) else None
    if isinstance(expr, Modal) or op in TEMPORAL:
        path = ()  # What is inside is evaluated in other states.
    args = children(expr)
    for position, arg in enumerate(args):
        if not any(node in suspects for node in walk(arg)):
            continue
        if op is Op.AND or op is Op.IMPLIES:
            passed = args[:position]
        elif op is Op.OR:
            passed = tuple(map(negate, args[:position]))
        else:
            passed = (args[0] if position == 1 else negate(args[0]),) if op is Op.IF and position else ()
        yield from _reached(arg, path + passed, suspects)
    if isinstance(expr, Apply) and expr in suspects:
        yield expr, path


def _is_plain(expr: Expr) -> bool:
    """Whether one step gives it a value."""
    return not any(isinstance(n, Modal) or (isinstance(n, Apply) and n.op in TEMPORAL) for n in walk(expr))


def _completed(task: Task, step: Step) -> Step:
    """The step, with any value for what did not matter to the search."""
    return Step(
        {variable.name: variable.domain[0] for variable in task.variables} | dict(step.state),
        {agent.name: agent.actions[0].name for agent in task.agents} | dict(step.actions),
        {choice.name: choice.domain[0] for choice in task.choices} | dict(step.choices),
    )


def _example(step: Step, condition: Expr) -> tuple[str, ...]:
    facts = [
        f"{name} = {show_value(step.state[name])}" for name in variables_of(condition) if name in step.state
    ]
    agents = dict.fromkeys(node.agent for node in walk(condition) if isinstance(node, Chose))
    facts += [f"{agent} chooses {step.actions[agent]}" for agent in agents]
    shown = ", ".join(facts[:_MOST_SHOWN]) + (", ..." if len(facts) > _MOST_SHOWN else "")
    return (f"for example when {shown}; a state counts even if no run reaches it",) if facts else ()
