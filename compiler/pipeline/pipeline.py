"""From a task and one of its queries to a verdict, and on to certified machines."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from ...runtime.machine import Machine
from ..base.budget import LimitError, checkpoint, stage
from ..base.context import current
from ..base.diagnostics import Source
from ..certify.certifier import Claim
from ..game.game import Game
from ..logic.expr import Expr, Modal, Modality, all_of, has_state_formula, state_formulas, walk
from ..logic.ltl.assuming import assuming
from ..logic.ltl.buchi_type import translate_goal
from ..logic.ltl.translate import translate
from ..model.ir import Query, Question, Task
from ..model.results import Options, Result, Verdict
from ..solve.search import Search
from ..solve.solver import GoalProblem
from .slices import Slice, encoded, slice_of


def open_game(task: Task, options: Options) -> Game:
    if options.perfect_information:
        everything = tuple(task.variable)
        agents = (
            evolve(agent, view=everything, unseen=tuple(task.variable.keys() - agent.view))
            for agent in task.agents
        )
        task = evolve(task, agents=tuple(agents))
    return encoded(task)


def _as_asked(game: Game, query: Query) -> Query | Result:
    """The query under the task's temporal assumptions, or why it cannot be answered under them."""
    if not game.task.assumptions:
        return query
    from .assumptions import require_possible, under_assumptions

    require_possible(game)
    reason = (
        "an `assume` with a temporal operator cannot be applied to an equilibrium, or to a nested `<<WHO>>`"
    )
    return under_assumptions(game.task, query) or Result(query.name, Verdict.UNKNOWN, reason)


def decide(game: Game, query: Query, options: Options) -> Result:
    asked = _as_asked(game, query)
    if isinstance(asked, Result):
        return asked
    query = asked
    if query.question is Question.STATE and not _needs_search(game, query, options):
        return _decided(game, query, options)  # Fixpoints have no bound that a slice could spare them.
    part = slice_of(game, query)
    return part.restored(_decided(part.game, part.query, options))


def _needs_search(game: Game, query: Query, options: Options) -> bool:
    modals = (node for node in walk(query.formula) if isinstance(node, Modal))
    is_uniform = options.uniform or game.task.uniform_by_default
    return is_uniform and any(node.modality is Modality.CAN and node.agents for node in modals)


def _decided(game: Game, query: Query, options: Options) -> Result:
    if query.question is Question.STATE:
        from ..solve.checks import check

        return check(game, query, options)
    if query.question is not Question.STRATEGY:
        from ..solve.equilibria import decide

        return decide(game, query, options)
    if query.is_try:
        from .conditional import possible

        return possible(query, claim_of(game, query, options))
    if _is_assumed(game, query):
        from .conditional import Assumed

        return Assumed(query, claim_of(game, query, options), options).decided()
    problem = GoalProblem(game, query.team, _goal_of(game, query, options), options.max_memory)
    search = Search(problem)
    if search.wins():
        _note_solver(game, search)
        return Result(query.name, Verdict.HOLDS, kind=search.kind)
    return _unsolved(query, search)


def is_unexplored(game: Game) -> bool:
    """Whether a goal was settled without diagrams of the task, which may then be too large to make."""
    return game.task.source in current().own(is_unexplored, list[Source])


def _note_solver(game: Game, search: Search) -> None:
    if not search.solver.makes_diagrams:
        current().own(is_unexplored, list[Source]).append(game.task.source)


def _is_assumed(game: Game, query: Query) -> bool:
    return bool(game.task.assumptions and (query.team or query.is_try))


def synthesise(game: Game, query: Query, options: Options) -> Result:
    asked = _as_asked(game, query)
    if isinstance(asked, Result):
        return asked
    if asked.is_try:
        forced = _on_slice(game, evolve(asked, is_try=False), options)
        if forced.verdict is Verdict.HOLDS:
            return forced
    return _on_slice(game, asked, options)


def _on_slice(game: Game, query: Query, options: Options) -> Result:
    from .synthesis import certified_again, described

    part = slice_of(game, query, [name for names in options.joint if names != ("all",) for name in names])
    result = part.restored(_synthesised(part.game, part.query, options))
    if result.certificate and not part.is_whole:
        # The guarantees tell work from waiting, and an action may be work only for what was sliced away.
        claim = _claim_for(part, query, options, result.losers)
        result = certified_again(claim, result) or _synthesised(game, query, options)
    return unless_vacuous(game, described(game.task, result), options)


def _claim_for(part: Slice, query: Query, options: Options, losers: Sequence[str]) -> Claim:
    if not losers:
        return claim_of(part.whole, query, options, part)
    from .equilibrium import stable_claim

    return stable_claim(part.whole, query, losers)


def unless_vacuous(game: Game, result: Result, options: Options) -> Result:
    """Any machines keep their guarantees in a model with no run."""
    if not game.task.may_have_dead_ends:
        return result
    from ..solve.checks import stopping

    return stopping.unless_vacuous(game, result, options)


def _synthesised(game: Game, query: Query, options: Options) -> Result:
    from .synthesis import machines_from

    try:
        claim = claim_of(game, query, options)
    except LimitError:  # A verdict may do without the automata.
        checkpoint()
        if (decided := _decided(game, query, options)).verdict is Verdict.FAILS:
            return decided
        raise
    if claim.is_try:
        from .conditional import attempted

        return attempted(query, claim, options)
    if _is_assumed(game, query):
        from .conditional import Assumed

        return Assumed(query, claim, options).synthesised()
    is_equilibrium = query.question is Question.EQUILIBRIUM
    formula = None if is_equilibrium else _goal_of(game, query, options)
    problem = GoalProblem(game, claim.team, formula, options.max_memory, for_machines=True)
    search = Search(problem.translated(claim.monitor))
    result = machines_from(query, claim, search, options)
    if result:
        _note_solver(game, search)
    if not is_equilibrium:
        return result or _unsolved(query, search)
    if result and result.verdict is Verdict.HOLDS:
        return evolve(result, winners=query.team)
    if result:
        return result
    from .equilibrium import synthesise_with_losers

    return synthesise_with_losers(game, query, options, search)


def verify(game: Game, query: Query, machines: Mapping[str, Machine]) -> Result:
    from .synthesis import verified

    asked = _as_asked(game, query)
    if isinstance(asked, Result):
        return asked
    query = asked
    if query.question is Question.EQUILIBRIUM:
        from .equilibrium import verify_with_losers

        if result := verify_with_losers(game, query, machines):
            return result
    part = slice_of(game, query) if has_state_formula(query.formula) else None
    return verified(query.name, claim_of(game, query, Options(), part), machines.values())


def _goal_of(game: Game, query: Query, options: Options, part: Slice | None = None) -> Expr:
    """For an equilibrium, that all agents win. The game's encoder is told of the state formulas in it."""
    formula = query.formula
    if query.question is Question.STATE:
        assert isinstance(formula, Modal), "only ISPL's `<g> f` is both a check and a goal"
        formula, options = formula.body, evolve(options, uniform=True)
    elif query.question is Question.EQUILIBRIUM:
        from ..solve.equilibria.verdicts import everything_wanted

        formula = everything_wanted(game, query)
    if has_state_formula(formula):
        from ..solve.checks import settle

        settle(part.game if part else game, formula, options)
        if part and not part.is_whole:
            for node in state_formulas(formula):
                game.encoder.define(node, part.widened(part.game.encoder.condition(node)))
    return formula


def claim_of(game: Game, query: Query, options: Options, part: Slice | None = None) -> Claim:
    """What machines for this goal must bring about. Its state formulas are checked in `part`, if given."""
    formula = _goal_of(game, query, options, part)
    assumed = {node: game.encoder.condition(node) for node in state_formulas(formula)}
    with stage("translating"):
        monitor = translate_goal(formula)
        if _is_assumed(game, query):
            monitor = assuming(monitor, translate(all_of(each.formula for each in game.task.assumptions)))
        return Claim(
            game,
            query.team,
            monitor,
            is_try=query.is_try,
            assumed=assumed,
            is_equilibrium=query.question is Question.EQUILIBRIUM,
        )


def _unsolved(query: Query, search: Search) -> Result:
    if search.refutation:
        return Result(query.name, Verdict.FAILS, search.refutation, search.kind)
    return Result(query.name, Verdict.UNKNOWN, search.gave_up, search.kind)
