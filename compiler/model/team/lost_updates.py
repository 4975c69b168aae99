"""Warns where two agents can both do `x := x + 1` in one step, since `x` then rises by 1 and not by 2."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from typing import NamedTuple

from ...base.diagnostics import Span
from ...logic.expr import Apply, Chose, Const, Expr, Op, Var, all_of, any_of, children, operands, walk
from ...logic.printing import show
from ..interpret import evaluator
from ..ir import Task
from . import errors
from .errors import ErrorLog
from .ranges import StepFinder
from .updates import UpdateGroups

_MOST_PAIRS = 200  # For one variable.
_MOST_SEARCHES = 8  # For the variables that one set of effects writes.


class _Count(NamedTuple):
    guard: Expr
    agents: tuple[str, ...]
    operator: str
    amount: Expr
    span: Span


def warn_of_lost_updates(task: Task, updates: UpdateGroups, find_step: StepFinder, report: ErrorLog) -> None:
    searches: dict[frozenset[Span], int] = {}
    for name, effects in updates.effects.items():
        counts = [
            _Count(guard, _agents(guard), *step, effect.span)
            for guard, effect in (effects if effects[1:] else ())
            if effect.operator == ":=" and (step := _step(Var(name), effect.value.expr))
        ]
        pairs = list(islice(_rivals(counts), _MOST_PAIRS))
        spans = frozenset(count.span for count in counts)
        if not pairs or searches.setdefault(spans, 0) >= _MOST_SEARCHES:
            continue
        searches[spans] += 1
        both = [all_of((first.guard, second.guard)) for first, second in pairs]
        if found := find_step(task, any_of(both)):
            searches[spans] = _MOST_SEARCHES
            first, second = pairs[list(map(evaluator(found), both)).index(True)]
            report.error(
                errors.LOST_UPDATE,
                first.span,
                other=None if second.span == first.span else second.span,
                first=first.agents[0],
                second=second.agents[0],
                name=name,
                written=first.span.text.partition(":=")[0].strip(),
                operator=first.operator,
                amount=show(first.amount),
            )


def _agents(guard: Expr) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node.agent for node in walk(guard) if isinstance(node, Chose)))


def _rivals(counts: Sequence[_Count]) -> Iterator[tuple[_Count, _Count]]:
    by_agents: dict[tuple[str, ...], list[_Count]] = {}
    for count in counts:
        if count.agents:
            by_agents.setdefault(count.agents, []).append(count)
    for these, those in combinations(by_agents, 2):
        if set(these).isdisjoint(those):
            yield from product(by_agents[these], by_agents[those])


def _step(old: Expr, new: Expr) -> tuple[str, Expr] | None:
    """The operator and the amount, if `new` is `old` plus or minus something, perhaps held in a range."""
    while isinstance(new, Apply) and new.op in (Op.MIN, Op.MAX) and isinstance(new.args[-1], Const):
        new = new.args[0]
    if old in (parts := operands(Op.ADD, new)) and parts[1:]:
        at = parts.index(old)
        return "+=", Apply(Op.ADD, parts[:at] + parts[at + 1 :])
    is_difference = isinstance(new, Apply) and new.op is Op.SUB and new.args[0] == old
    return ("-=", children(new)[1]) if is_difference else None
