"""A task's updates, regrouped into the assignments that happen together.

`post tried, chance { 0.5: won }` has two updates, and gives the writes `tried, won` and `tried`.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from ..base.budget import checkpoint
from ..logic.expr import (
    TRUE,
    Apply,
    Chose,
    Const,
    Expr,
    Op,
    Var,
    all_of,
    apply,
    has_value,
    operands,
    rewrite,
    variables_of,
    walk,
)
from ..model.interpret import evaluate
from ..model.ir import Choice, Task

MOST_CASES = 64  # Of one computed effect.
_MOST_OUTCOMES = 16  # Of one attempt's or rule's draws. With more, each branch is a write of its own.


class StepWrite(NamedTuple):
    actions: Mapping[str, str]  # By agent.
    condition: Expr
    assignments: Mapping[str, Expr]
    reads: tuple[str, ...]
    is_planned: bool = True  # Not if it differs from another write only when other agents act too.


class _Bundle(NamedTuple):
    guard: Expr
    assignments: Mapping[str, Expr]
    alone: Mapping[str, Expr]  # The same, where nobody else adds to a sum.


def writes_of(task: Task) -> Iterator[StepWrite]:
    for guard, assignments, alone in _by_outcome(task, _bundles(task)):
        checkpoint()
        chosen = [part for part in operands(Op.AND, guard) if isinstance(part, Chose)]
        players = [part for part in chosen if not task.agent[part.agent].is_environment] or chosen
        condition = all_of([*(task.agent[part.agent].action[part.action].enabled for part in chosen), guard])
        actions = {part.agent: part.action for part in players}
        reads = tuple(dict.fromkeys((*assignments, *variables_of(condition, *assignments.values()))))
        yield from _unclamped(task, StepWrite(actions, condition, alone, reads))
        if alone != assignments:
            yield StepWrite(actions, condition, assignments, reads, is_planned=False)


def _bundles(task: Task) -> list[_Bundle]:
    together: dict[tuple[Expr, int], dict[str, Expr]] = {}
    writers: dict[str, set[Expr]] = {}
    for group in task.updates:
        # Where a group's members assign different variables, a rival member can leave one unwritten.
        is_uniform = len({frozenset(name for name, _ in update.assignments) for update in group}) == 1
        for update in group:
            for guard, (name, value) in product(operands(Op.OR, update.guard), update.assignments):
                writers.setdefault(name, set()).add(update.guard)
                is_shared = is_uniform and name not in together.get((guard, -1), ())
                together.setdefault((guard, -1 if is_shared else len(together)), {})[name] = value
    return [
        _Bundle(
            guard, values, {name: _alone(task, value, guard, writers[name]) for name, value in values.items()}
        )
        for (guard, _), values in together.items()
    ]


def _by_outcome(task: Task, bundles: Sequence[_Bundle]) -> list[_Bundle]:
    """Joins what an attempt or a rule surely does to each way in which its draws can fall."""
    drawn: dict[Expr, list[Choice]] = {}
    for chance in task.chances:
        drawn.setdefault(chance.drawn, []).append(chance)
    under: dict[Expr, list[_Bundle]] = {}
    for bundle in bundles:
        under.setdefault(bundle.guard, []).append(bundle)

    def branches(chance: Choice) -> list[Expr]:
        return [all_of((chance.drawn, has_value(Var(chance.name), value))) for value in chance.domain]

    def count(guard: Expr) -> int:
        return prod(sum(map(count, branches(chance))) for chance in drawn.get(guard, ()))

    def outcomes(guard: Expr) -> Iterator[list[_Bundle]]:
        draws = ([each for b in branches(chance) for each in outcomes(b)] for chance in drawn.get(guard, ()))
        for picks in product(*draws):
            yield [*under.get(guard, ()), *(bundle for pick in picks for bundle in pick)]

    inner = {branch for chance in task.chances for branch in branches(chance)}
    joined: list[_Bundle] = []
    used: set[Expr] = set()
    for guard in (each for each in drawn if each not in inner and count(each) <= _MOST_OUTCOMES):
        found = list(filter(None, outcomes(guard)))
        merged = [_joined(guard, parts) for parts in found]
        # Writes that clash stay apart, as either may win.
        if sum(len(b.alone) for b in merged) == sum(len(b.alone) for parts in found for b in parts):
            joined += merged
            used.update(bundle.guard for parts in found for bundle in parts)
    return [*(bundle for bundle in bundles if bundle.guard not in used), *joined]


def _joined(guard: Expr, parts: Sequence[_Bundle]) -> _Bundle:
    assignments = {name: value for part in parts for name, value in part.assignments.items()}
    return _Bundle(guard, assignments, {name: value for part in parts for name, value in part.alone.items()})


def _alone(task: Task, value: Expr, guard: Expr, writers: Container[Expr]) -> Expr:
    """A sum of `+=` that depends on what is chosen or drawn, where no other writer adds to it."""

    def share(node: Expr) -> Expr | None:
        match node:
            case Apply(Op.IF, (test, amount, Const(0) as zero)) if test in writers:
                parts = set(operands(Op.AND, guard))
                is_own = guard in operands(Op.OR, test) or parts.issuperset(operands(Op.AND, test))
                return amount if is_own else zero
            case _:
                return None

    is_open = (
        isinstance(n, Chose) or (isinstance(n, Var) and n.name not in task.variable) for n in walk(value)
    )
    return rewrite(value, share) if any(is_open) else value


def _unclamped(task: Task, write: StepWrite) -> Iterator[StepWrite]:
    """In a long range, `x := min(x + 2, 99)` adds 2 up to 97, and sets 99 from there."""
    cases = [
        list(_clamp_cases(name, value)) if len(task.variable[name].domain) > MOST_CASES else [(TRUE, value)]
        for name, value in write.assignments.items()
    ]
    if prod(map(len, cases)) > _MOST_OUTCOMES:
        yield write
        return
    for picks in product(*cases):
        assignments = {name: value for name, (_, value) in zip(write.assignments, picks, strict=True)}
        condition = all_of([write.condition, *(test for test, _ in picks)])
        yield write._replace(condition=condition, assignments=assignments)


def _clamp_cases(name: str, value: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each is a condition, and the value under it."""
    match value:
        case Apply(Op.MIN | Op.MAX as op, (inner, Const(int(end))) | (Const(int(end)), inner)):
            inside, outside = (Op.LE, Op.GT) if op is Op.MIN else (Op.GE, Op.LT)
            for test, free in _clamp_cases(name, inner):
                if (step := added(name, free)) is None:
                    yield test, Apply(op, (free, Const(end)))
                else:
                    yield all_of([test, apply(inside, Var(name), Const(end - step))]), free
                    yield all_of([test, apply(outside, Var(name), Const(end - step))]), Const(end)
        case _:
            yield TRUE, value


def added(name: str, value: Expr) -> int | None:
    """The constant in `name := name + constant`, however the sum is written."""
    if not isinstance(value, Apply) or value.op not in (Op.ADD, Op.SUB):
        return None
    varying = [part for part in value.args if any(isinstance(node, Var | Chose) for node in walk(part))]
    if len(varying) != 1 or (value.op is Op.SUB and varying[0] != value.args[0]):
        return None
    if varying[0] != Var(name) and added(name, varying[0]) is None:
        return None
    return int(evaluate(value, {name: 0}))
