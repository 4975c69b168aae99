"""Finds which kind of obstacle keeps a team from its goal, or from having machines."""

from collections.abc import Iterator

from attrs import evolve

from ..game.game import Game
from ..logic.expr import TRUE, all_of, has_state_formula
from ..model.ir import Query
from ..model.results import Options, Result
from ..solve.search import Refutation
from . import text
from .assumptions import at_odds
from .case import Case
from .observability import sees_lines, sights_labels, sights_text, smallest_sights
from .records import Cause, Explanation, Finding
from .trials import Trials
from .unrealisable import unrealisable
from .unsatisfiable import unsatisfiable
from .views import lacking
from .wording import quoted


def case_of(game: Game, query: Query, options: Options) -> Case:
    if has_state_formula(query.formula):
        from ..solve.checks import settle

        settle(game, query.formula, options)
    assumed = all_of(each.formula for each in game.task.assumptions if query.team or query.is_try)
    return Case(game, query.team, query.formula, query.span, assumed=assumed, is_try=query.is_try)


def not_won(case: Case, trials: Trials, reason: str = "") -> Iterator[Finding]:
    """Each finding says more than the one before."""
    informed = case.informed()
    # In a wide task, to look for one run is far cheaper than to fail to find a strategy.
    is_lost = reason == Refutation.FULL_VIEW or (case.game.is_wide and case.hopeless.satisfiable())
    strategy = None if is_lost or case.is_try else informed.strategy()
    if strategy:
        # Under assumptions, a strategy is not enough: it may give up.
        if case.assumed == TRUE or trials.holds(informed.game):
            yield from lacking(case, trials, strategy)
    elif case.hopeless.satisfiable():
        plain = case if case.assumed == TRUE else evolve(case, assumed=TRUE).starting(case.hopeless)
        if plain.hopeless.satisfiable():
            yield Finding(Explanation(Cause.IMPOSSIBLE, f"no run satisfies {quoted(case.formula)}"))
            yield unsatisfiable(plain, case.game.system.initial)
        else:
            yield at_odds(case)
    elif not case.is_try:
        message = "some runs satisfy the formula, but the team cannot force one even if it sees everything"
        yield Finding(Explanation(Cause.UNDETERMINED, message))
        yield unrealisable(informed)


def not_certified(case: Case, trials: Trials, result: Result) -> Iterator[Finding]:
    task = case.game.task
    can = "may" if case.is_try else "can"
    message = f"the team {can} win, but no machines were found that tell each agent honestly when it has"
    explanation = Explanation(
        Cause.MACHINES, message, run=result.run, caption="a run against the best machines tried"
    )
    yield Finding(explanation, (text.seeing_everything(task, case.team),))
    sights = smallest_sights(case, trials, memoryless=task.memoryless)
    if not sights:
        yield Finding(explanation, (text.seeing_everything(task, case.team), text.with_memory(task)))
        return
    notes = (f"there would be such machines if {sights_text(sights)}",)
    explanation = evolve(explanation, labels=sights_labels(task, sights), notes=notes)
    yield Finding(explanation, (text.adding(task, sees_lines(sights)),))
