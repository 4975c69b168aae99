"""From a task and one of its queries to a verdict, and on to certified machines."""

from collections.abc import Mapping

from attrs import evolve

from ...runtime.machine import Machine
from ..base.budget import stage
from ..certify.certifier import Claim
from ..game.game import Game, encode
from ..logic.expr import Modal, has_state_formula, state_formulas
from ..logic.ltl.translate import translate
from ..model.ir import Query, Question, Task
from ..model.results import Options, Result, Verdict
from ..solve.search import Search, undecided_reason
from ..solve.symbolic.arena import arena_for


def open_game(task: Task, options: Options) -> Game:
    if options.perfect_information:
        everything = tuple(task.variable)
        agents = (
            evolve(agent, view=everything, unseen=tuple(task.variable.keys() - agent.view))
            for agent in task.agents
        )
        task = evolve(task, agents=tuple(agents))
    if has_state_formula(*(each.condition for each in task.fairness)):
        from ..solve.checks import encode_with_fairness

        return encode_with_fairness(task)
    return encode(task)


def decide(game: Game, query: Query, options: Options) -> Result:
    if query.question is Question.STATE:
        from ..solve.checks import check

        return check(game, query, options)
    if query.question is not Question.STRATEGY:
        from ..solve.equilibria import decide

        return decide(game, query, options)
    claim = claim_of(game, query, options)
    search = _search(claim, options)
    if next(iter(search), None):
        return Result(query.name, Verdict.HOLDS, kind=claim.kind)
    return _unsolved(query, claim, search, options)


def synthesise(game: Game, query: Query, options: Options) -> Result:
    return unless_vacuous(game, _synthesised(game, query, options), options)


def unless_vacuous(game: Game, result: Result, options: Options) -> Result:
    """Any machines keep their guarantees in a model with no run."""
    if not game.task.may_have_dead_ends:
        return result
    from ..solve.checks import stopping

    return stopping.unless_vacuous(game, result, options)


def _synthesised(game: Game, query: Query, options: Options) -> Result:
    from .synthesis import machines_for

    claim = claim_of(game, query, options)
    search = _search(claim, options, for_machines=True)
    is_equilibrium = query.question is Question.EQUILIBRIUM
    result = machines_for(query, claim, search, options)
    if not is_equilibrium:
        return result or _unsolved(query, claim, search, options)
    if result and result.verdict is Verdict.HOLDS:
        return evolve(result, winners=query.team)
    if result:
        return result
    from .equilibrium import synthesise_with_losers

    return synthesise_with_losers(game, query, options)


def verify(game: Game, query: Query, machines: Mapping[str, Machine]) -> Result:
    from .synthesis import verified

    if query.question is Question.EQUILIBRIUM:
        from .equilibrium import verify_with_losers

        if result := verify_with_losers(game, query, machines):
            return result
    return verified(query.name, claim_of(game, query, Options()), machines.values())


def claim_of(game: Game, query: Query, options: Options) -> Claim:
    """What machines for this goal must bring about. For an equilibrium, that all agents win."""
    formula = query.formula
    if query.question is Question.STATE:
        assert isinstance(formula, Modal), "only ISPL's `<g> f` is both a check and a goal"
        formula, options = formula.body, evolve(options, uniform=True)
    elif query.question is Question.EQUILIBRIUM:
        from ..solve.equilibria.verdicts import everything_wanted

        formula = everything_wanted(game, query)
    if has_state_formula(formula):
        from ..solve.checks import settle

        settle(game, formula, options)
    assumed = {node: game.encoder.condition(node) for node in state_formulas(formula)}
    with stage("translating"):
        return Claim(
            game,
            query.team,
            translate(formula),
            assumed=assumed,
            is_equilibrium=query.question is Question.EQUILIBRIUM,
        )


def _search(claim: Claim, options: Options, *, for_machines: bool = False) -> Search:
    return Search(
        arena_for(claim.game, claim.team, claim.monitor), options.max_memory, for_machines=for_machines
    )


def _unsolved(query: Query, claim: Claim, search: Search, options: Options) -> Result:
    if search.refutation:
        return Result(query.name, Verdict.FAILS, search.refutation, claim.kind)
    return Result(query.name, Verdict.UNKNOWN, undecided_reason(options.max_memory), claim.kind)
