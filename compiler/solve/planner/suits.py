"""Quick tests of whether the planner is worth loading."""

from collections.abc import Collection
from math import prod

from ...base.context import current
from ...logic.expr import Apply, Expr, Op, has_state_formula, variables_of, walk
from ...model.ir import Task

_AWAITING = (Op.EVENTUALLY, Op.UNTIL, Op.NEXT, Op.BOUNDED_EVENTUALLY)


def may_suit(task: Task, team: Collection[str], formula: Expr) -> bool:
    """Whether the goal looks like one that finishes, and each member can wait and sees some of it."""
    if not team or task.may_have_dead_ends or task.assumptions or not task.is_always_fair:
        return False
    kept = _operands(formula, (Op.ALWAYS,))
    if not _operands(formula, _AWAITING) or any(_operands(each, (Op.EVENTUALLY,)) for each in kept):
        return False
    read = set(variables_of(formula))
    members = (task.agent[name] for name in team)
    return all(
        each.may_wait and not read.isdisjoint(each.view) for each in members
    ) and not has_state_formula(formula)


def is_large(task: Task, team: Collection[str]) -> bool:
    """And the team has it to itself."""
    is_alone = all(agent.name in team or len(agent.actions) < 2 for agent in task.agents)
    return (
        is_alone
        and prod(len(each.domain) for each in task.variables) > current().effort.states_before_planning
    )


def _operands(formula: Expr, ops: Collection[Op]) -> list[Expr]:
    return [
        each for node in walk(formula) if isinstance(node, Apply) and node.op in ops for each in node.args
    ]
