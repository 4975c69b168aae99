"""From a verdict other than `holds` to its cause, and to mends that have been tried."""

from collections.abc import Callable, Iterator

from attrs import evolve

from ..base.budget import stage
from ..base.context import current
from ..game.game import Game
from ..logic.expr import Modal, Modality
from ..model.ir import Query, Question
from ..model.results import Options, Result, Verdict
from ..pipeline.assumptions import under_assumptions
from . import text
from .goals import case_of, not_certified, not_won
from .records import Cause, Explanation, Finding, Fix
from .trials import Reread, Standard, Trials

_SHARE_FOR_THE_CAUSE = 0.7
_SHARE_FOR_ONE_TRIAL = 0.3
_MOST_MENDS = 2
_NOT_FOUND = Explanation(
    Cause.UNDETERMINED, "the cause was not found with the work that `--effort` allows", is_complete=False
)

_Listener = Callable[[Explanation], None]


def explain(
    game: Game,
    query: Query,
    options: Options,
    result: Result,
    reread: Reread | None = None,
    *,
    built: bool = False,
    cost: int = 0,
    so_far: _Listener = lambda _: None,
) -> Explanation | None:
    """`built` says that the result is that of a build. Mends need `reread`.

    The searches take a fixed course, and may do work in proportion to the verdict's `cost`. `so_far`
    hears what to say should they never return.
    """
    if result.verdict is Verdict.HOLDS:
        return None
    if game.task.assumptions:
        if not (assuming := under_assumptions(game.task, query)):
            return None
        is_of_all_runs = assuming.question is not query.question and not assuming.team
        query = (
            evolve(query, formula=Modal(Modality.CAN, (), assuming.formula)) if is_of_all_runs else assuming
        )
    standard = Standard.MACHINES if built and result.verdict is Verdict.UNKNOWN else Standard.VERDICT
    options = evolve(options, uniform=options.uniform or built)
    effort = current().effort
    work = effort.explanation_work + effort.explanation_work_per_verdict_work * cost
    trials = Trials(query, options, reread, standard, work * _SHARE_FOR_ONE_TRIAL)
    try:
        with stage("explaining"):
            found = _explanation(_findings(game, trials, result, built), trials, work, so_far)
            return found and _with_try(found, game, trials, so_far)
    except Exception as error:  # Not even a bug in here may cost the user a verdict.
        message = f"a bug in teamc stopped the search for the cause, but the verdict stands: {error!r}"
        return Explanation(Cause.UNDETERMINED, message, is_complete=False)


def _explanation(
    findings: Iterator[Finding], trials: Trials, work: float, so_far: _Listener
) -> Explanation | None:
    best: Finding | None = None
    mends: dict[str, Fix] = {}
    so_far(_NOT_FOUND)
    with trials.within(work):
        with trials.within(work * _SHARE_FOR_THE_CAUSE):
            for finding in findings:
                best = finding
                so_far(evolve(best.explanation, is_complete=False))
        for group in best.candidates if best else ():
            if len(mends) < _MOST_MENDS and (mend := trials.first_working(group)):
                mends.setdefault(mend.description, mend)
    if best:
        return evolve(best.explanation, mends=tuple(mends.values()), is_complete=trials.is_complete)
    return None if trials.is_complete else _NOT_FOUND


def _with_try(found: Explanation, game: Game, trials: Trials, so_far: _Listener) -> Explanation:
    """It comes after the other mends, since it asks for less."""
    query = trials.query
    can_try = query.is_goal and query.question is Question.STRATEGY and query.team and not query.is_try
    if not can_try or trials.standard is Standard.MACHINES:
        return found
    so_far(found)
    mend = None
    with trials.within(trials.work):
        mend = trials.first_working(text.with_try(game.task, query.span))
    return evolve(found, mends=(*found.mends, mend)) if mend else found


def _findings(game: Game, trials: Trials, result: Result, built: bool) -> Iterator[Finding]:
    query = trials.query
    if query.question is Question.STATE:
        if not (built and isinstance(query.formula, Modal)):
            from .checks import not_true

            yield from not_true(game, trials, result)
            return
        query = evolve(query, question=Question.STRATEGY, formula=query.formula.body)  # An ISPL goal.
    case = case_of(game, query, trials.options)
    if trials.standard is Standard.MACHINES and result.run:
        yield from not_certified(case, trials, result)
    elif query.question is Question.STRATEGY:
        yield from not_won(case, trials, result.reason)
    else:
        from .equilibria import no_equilibrium

        yield from no_equilibrium(case, trials, result)
