"""Answers `equilibrium` and `every equilibrium`."""

from attrs import evolve

from ...budget import stage
from ...game.cycles import Cycles
from ...game.game import Game
from ...game.traces import lasso
from ...logic.acceptance import ACCEPT
from ...logic.expr import Expr, Modal, all_of, negate, walk
from ...logic.translate import translate
from ...model.ir import Query, Question, Run
from ...results import Options, Result, Verdict
from ..arena import arena_for
from ..search import Search
from .conditions import unmet_condition
from .contest import Contest, Outcome


def decide(game: Game, query: Query, options: Options) -> Result:
    every = query.question is Question.EVERY_EQUILIBRIUM
    if condition := unmet_condition(game):
        if every:
            return Result(query.name, Verdict.UNKNOWN, f"`every equilibrium` is not decided when {condition}")
        return _all_win(game, query, options, condition)
    outcome = Contest(game, query.team, negate(query.formula) if every else query.formula).equilibrium()
    if outcome and every:
        reason = "this equilibrium's run does not satisfy the formula"
        return evolve(found(game, query, outcome), verdict=Verdict.FAILS, reason=reason)
    if outcome:
        return found(game, query, outcome)
    if every:
        return Result(query.name, Verdict.HOLDS)
    return Result(query.name, Verdict.FAILS, "no equilibrium has a run that satisfies the formula")


def everything_wanted(game: Game, query: Query) -> Expr:
    return all_of([query.formula, *(game.task.agent[name].wants for name in query.team)])


def settle_atoms(game: Game, query: Query, options: Options) -> None:
    """Gives the state formulas in the query their meaning."""
    if any(isinstance(node, Modal) for node in walk(query.formula)):
        from ..checks import settle

        settle(game, query.formula, options)


def found(game: Game, query: Query, outcome: Outcome) -> Result:
    return _holds(query, outcome.trace.run(game), outcome.losers)


def _holds(query: Query, run: Run | None, losers: tuple[str, ...] = ()) -> Result:
    winners = tuple(name for name in query.team if name not in losers)
    return Result(query.name, Verdict.HOLDS, run=run, winners=winners, losers=losers)


def _all_win(game: Game, query: Query, options: Options, condition: str) -> Result:
    with stage("translating"):
        monitor = translate(everything_wanted(game, query))
    search = Search(arena_for(game, query.team, monitor), options.max_memory)
    if strategy := next(iter(search), None):
        system = strategy.system
        knot = Cycles(system, system.reachable).find(ACCEPT, ())
        return _holds(query, knot and lasso(system, knot).run(game))
    failure = "the agents cannot all win" if search.refutation else "no way for all agents to win was found"
    return Result(query.name, Verdict.UNKNOWN, f"{failure}, and losers are not decided when {condition}")
