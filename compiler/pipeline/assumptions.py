"""What a task's temporal assumptions mean for each kind of query."""

from attrs import evolve

from ..base.context import remembered
from ..base.diagnostics import Diagnostic, InputError, Label
from ..game.continuations import winnable
from ..game.game import Game
from ..game.goal_product import watch
from ..logic.expr import Modal, Modality, Op, all_of, apply, walk
from ..logic.ltl.translate import translate
from ..model.ir import Query, Question, Task


@remembered
def require_possible(game: Game) -> None:
    """Otherwise every goal would hold for no reason."""
    assumptions = game.task.assumptions
    for count in range(1, len(assumptions) + 1) if not _is_possible(game, len(assumptions)) else ():
        if not _is_possible(game, count):
            others = " together with those before it" * (count > 1)
            span = assumptions[count - 1].span
            labels = (Label(span, "this can never be"),) if span else ()
            raise InputError(Diagnostic("assumption", f"no fair run meets this assumption{others}", labels))


def _is_possible(game: Game, count: int) -> bool:
    formula = all_of(each.formula for each in game.task.assumptions[:count])
    system, goal = watch(game.system, game.encoder, translate(formula))
    return winnable(system, goal, system.initial).satisfiable()


def under_assumptions(task: Task, query: Query) -> Query | None:
    """Assumptions are about runs from the start. So None for a query that asks about others too."""
    formula = query.formula
    if query.question is Question.STATE and isinstance(formula, Modal) and formula.modality is Modality.CAN:
        query = evolve(query, question=Question.STRATEGY, formula=formula.body, team=formula.agents)
    if query.question not in (Question.STRATEGY, Question.STATE) or any(
        isinstance(node, Modal) and node.modality is Modality.CAN for node in walk(query.formula)
    ):
        return None
    if query.question is Question.STRATEGY and not query.team and not query.is_try:
        assumed = all_of(each.formula for each in task.assumptions)
        return evolve(query, formula=apply(Op.IMPLIES, assumed, query.formula))
    return query
