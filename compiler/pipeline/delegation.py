"""Builds machines for a stronger goal, where nobody can tell that a duty of the true one is met.

Under `G (orders > 0 -> F any(i in 1..N: loaded[i]))`, no robot sees another's load. Acceptance must then be
placed by a search that may never end. But `G (orders > 0 -> F loaded[1])` implies it, and robot 1 can tell.
Such machines are certified for the true goal. They leave good runs unpaid, so they are a last resort.
"""

from collections.abc import Collection, Iterator

from attrs import evolve

from ..base.budget import OUT_OF_WORK, LimitError
from ..base.context import current
from ..base.recursion import deeply_recursive
from ..game.game import Game
from ..logic.expr import Apply, Expr, Op, all_of, any_of, has_state_formula, operands, variables_of
from ..model.ir import Query, Question
from ..model.results import Options, Plans, Result, Verdict
from . import pipeline

_MONOTONE = frozenset({Op.AND, Op.ALWAYS, Op.EVENTUALLY, Op.NEXT, Op.UNTIL, Op.WEAK_UNTIL, Op.RELEASE})


def synthesise(game: Game, query: Query, options: Options) -> Result:
    stronger = [] if options.joint else list(_delegated(game, query))
    if not stronger:
        return pipeline.synthesise(game, query, options)
    context = current()
    hasty = evolve(context.effort, acceptance_work=context.effort.acceptance_work_before_delegating)
    try:
        with evolve(context, effort=hasty).resumed():
            result = pipeline.synthesise(game, query, options)
        if result.verdict is not Verdict.UNKNOWN:
            return result
    except LimitError as error:
        if str(error) != OUT_OF_WORK:
            raise
    built = (_built_for(game, query, formula, options) for formula in stronger)
    return next(filter(None, built), None) or pipeline.synthesise(game, query, options)


def _built_for(game: Game, query: Query, stronger: Expr, options: Options) -> Result | None:
    """The stronger formula's machines, if it has any and the certifier takes them for the query."""
    from .synthesis import certified_again, described

    result = pipeline.synthesise(game, evolve(query, formula=stronger), options)
    claim = pipeline.claim_of(game, query, options)
    if result.verdict is not Verdict.HOLDS or result.kind != claim.kind:
        return None
    plans = Plans.ONE if result.plans is Plans.ONE else Plans.SOME
    again = certified_again(claim, evolve(result, plans=plans))
    return again and described(claim.game.task, again)


def _delegated(game: Game, query: Query) -> Iterator[Expr]:
    """First every member that can has each such duty, so that all work. Then only the first of them."""
    task = game.task
    is_plain = query.question is Question.STRATEGY and not (query.is_try or task.assumptions)
    if not is_plain or len(query.team) < 2 or has_state_formula(query.formula):
        return
    views = [frozenset(task.agent[name].view) for name in query.team]
    duties = {each: _versions(each, views) for each in operands(Op.AND, query.formula)}
    if any(duties.values()):
        for most in (len(views), 1):
            yield all_of(part for duty, versions in duties.items() for part in versions[:most] or [duty])


def _versions(duty: Expr, views: Collection[frozenset[str]]) -> list[Expr]:
    """There are none unless it is endless, and nobody sees all of it."""
    read = frozenset(variables_of(duty))
    if not (isinstance(duty, Apply) and duty.op is Op.ALWAYS) or any(read <= view for view in views):
        return []
    return list(dict.fromkeys(filter(None, (_within_view(duty, view) for view in views))))


@deeply_recursive
def _within_view(formula: Expr, view: frozenset[str]) -> Expr | None:
    """A formula that implies it, as it lacks the alternatives that are out of view."""
    if view.issuperset(variables_of(formula)):
        return formula
    match formula:
        case Apply(Op.OR, members):
            seen = list(filter(None, (_within_view(each, view) for each in members)))
            return any_of(seen) if seen else None
        case Apply(Op.IMPLIES, (cause, effect)) if view.issuperset(variables_of(cause)):
            stronger = _within_view(effect, view)
            return stronger and Apply(Op.IMPLIES, (cause, stronger))
        case Apply(op, members) if op in _MONOTONE:
            parts = tuple(filter(None, (_within_view(each, view) for each in members)))
            return Apply(op, parts) if len(parts) == len(members) else None
        case _:
            return None
