"""Quick tests of whether the planner is worth loading."""

from collections.abc import Collection
from math import prod

from ...base.context import current
from ...logic.expr import Apply, Expr, Op, has_state_formula, variables_of, walk
from ...model.ir import Task

_AWAITING = (Op.EVENTUALLY, Op.UNTIL, Op.NEXT, Op.BOUNDED_EVENTUALLY)
_ACTIONS_A_TURN = 300  # Encoding so many takes about as long as a first turn.
_FEW_STATES = 1 << 28
_FAVOUR = 32
_FAVOUR_FOR_VERDICT = 4  # There the ladder's first turn comes before the planner's.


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
    return is_alone and _states(task) > current().effort.states_before_planning


def weights(task: Task, *, for_machines: bool) -> tuple[int, int]:
    """For the turns of the planner on a large task, and for those of the ladder.

    Encoding takes longer with each action. But diagrams mostly finish where states and actions are few, so
    there they get a larger share.
    """
    planner = sum(len(agent.actions) for agent in task.agents) // _ACTIONS_A_TURN
    favour = _FAVOUR if for_machines else _FAVOUR_FOR_VERDICT
    return (planner, 1) if planner else (1, favour if _states(task) <= _FEW_STATES else 1)


def _states(task: Task) -> int:
    return prod(len(each.domain) for each in task.variables)


def _operands(formula: Expr, ops: Collection[Op]) -> list[Expr]:
    return [
        each for node in walk(formula) if isinstance(node, Apply) and node.op in ops for each in node.args
    ]
