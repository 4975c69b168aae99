"""Answers `equilibrium` and `every equilibrium`."""

from collections.abc import Collection

from attrs import evolve

from ...base.budget import stage
from ...base.diagnostics import Diagnostic, Label
from ...game.game import Game
from ...logic.expr import TRUE, Expr, all_of, negate
from ...logic.ltl.translate import translate
from ...model.ir import Query, Question
from ...model.results import Options, Result, Verdict
from ..search import Search
from ..symbolic.arena import arena_for
from .conditions import unmet_condition
from .contest import Contest


def decide(game: Game, query: Query, options: Options) -> Result:
    condition = unmet_condition(game)
    if query.question is Question.EVERY_EQUILIBRIUM:
        return _every(game, query, condition)
    if condition:
        return _all_win(game, query, options, condition)
    return _example(game, query, query.formula) or no_equilibrium(query)


def everything_wanted(game: Game, query: Query, losers: Collection[str] = ()) -> Expr:
    """The query's formula, and what each agent but the `losers` wants."""
    wants = (game.task.agent[name].wants for name in query.team if name not in losers)
    return all_of([query.formula, *wants])


def with_losers(result: Result, query: Query, losers: Collection[str]) -> Result:
    winners = tuple(name for name in query.team if name not in losers)
    return evolve(result, winners=winners, losers=tuple(losers))


def no_equilibrium(query: Query) -> Result:
    reason = (
        "there is no equilibrium" if query.formula == TRUE else "no equilibrium's run satisfies the formula"
    )
    return Result(query.name, Verdict.FAILS, reason)


def undecided(query: Query, condition: str, search: Search) -> Result:
    """`search` was for a way for all agents to win."""
    reason = (
        f"no way for all agents to win was found, and equilibria with losers are not decided when {condition}"
    )
    return Result(query.name, Verdict.UNKNOWN, f"{reason}; {search.gave_up}" if search.gave_up else reason)


def _every(game: Game, query: Query, condition: str | None) -> Result:
    if condition:
        return Result(query.name, Verdict.UNKNOWN, f"`every equilibrium` is not decided when {condition}")
    if example := _example(game, query, negate(query.formula)):
        return evolve(
            example, verdict=Verdict.FAILS, reason="an equilibrium's run does not satisfy the formula"
        )
    if Contest(game, query.team, TRUE).equilibrium():
        return Result(query.name, Verdict.HOLDS)
    warning = Diagnostic(
        "no-equilibrium",
        f"`{query.name}` is vacuous: there is no equilibrium, so it would hold of any formula",
        (Label(query.span),) if query.span else (),
        severity="warning",
    )
    return Result(query.name, Verdict.HOLDS, "there is no equilibrium", diagnostics=(warning,))


def _example(game: Game, query: Query, formula: Expr) -> Result | None:
    outcome = Contest(game, query.team, formula).equilibrium()
    if not outcome:
        return None
    return with_losers(Result(query.name, Verdict.HOLDS, run=outcome.trace.run(game)), query, outcome.losers)


def _all_win(game: Game, query: Query, options: Options, condition: str) -> Result:
    with stage("translating"):
        monitor = translate(everything_wanted(game, query))
    search = Search(arena_for(game, query.team, monitor), options.max_memory)
    if strategy := next(iter(search), None):
        return Result(query.name, Verdict.HOLDS, run=strategy.sample_run(), winners=query.team)
    return undecided(query, condition, search)
