"""Verdicts on state formulas, with their reasons and counterexamples."""

from attrs import evolve

from ...base.budget import LimitError, stage
from ...base.context import remembered
from ...game.game import Game, encode
from ...game.traces import path_to
from ...logic.bdd import Bdd, meets, within
from ...logic.expr import Apply, Expr, Modal, Modality, Op, apply, children, negate, rewrite
from ...logic.printing import show
from ...model.ir import Query, Run, Task
from ...model.results import Options, Result, Verdict
from .checker import Checker
from .stopping import can_stop, cause_of_change, staying, unless_vacuous, withheld

# The formulas of one file have much in common, in its game and in the one where runs never stop.
checker_of = remembered(Checker, last=2)


def check(game: Game, query: Query, options: Options) -> Result:
    """Whether the query's state formula is true in every starting state."""
    with stage("checking"):
        result = _answer(game, query, options)
        if not game.task.may_have_dead_ends:
            return result
        result = evolve(result, reachable_states=game.system.count(game.system.reachable))
        result = unless_vacuous(game, result, options)
        if options.as_mcmas or result.verdict is Verdict.UNKNOWN or not can_stop(game):
            return result
        other = _answer(_never_stopping(game), query, options).verdict
        return result if other is result.verdict else withheld(result, cause_of_change(game, other))


def _answer(game: Game, query: Query, options: Options) -> Result:
    checker, formula = checker_of(game, options), query.formula
    if options.uniform and query.is_goal and isinstance(formula, Modal):
        return _by_one_strategy(checker, query.name, formula)
    return _in_each_start(checker, query.name, formula)


@remembered
def _never_stopping(game: Game) -> Game:
    return _with_fairness(staying(game), game.task)


def settle(game: Game, formula: Expr, options: Options) -> None:
    """Tells the game's encoder where the state formulas inside an LTL formula are true."""
    checker = checker_of(game, options)

    def define(node: Expr) -> Expr | None:
        if not isinstance(node, Modal):
            return None
        bounds = checker.evaluate(node, checker.space.states)
        if bounds.open.satisfiable():
            raise LimitError(f"`{show(node)}` is undecided in some state: {checker.gave_up(node)}")
        game.encoder.define(node, bounds.lower)
        return node

    with stage("checking"):
        rewrite(formula, define)


def encode_with_fairness(task: Task) -> Game:
    """For fairness conditions with state formulas inside, which are read on the model without fairness."""
    return _with_fairness(encode(evolve(task, fairness=())), task)


def _with_fairness(game: Game, task: Task) -> Game:
    for each in task.fairness:
        settle(game, each.condition, Options())
    fairness = tuple(game.encoder.condition(each.condition) for each in task.fairness)
    return evolve(game, task=task, system=evolve(game.system, fairness=fairness))


def _by_one_strategy(checker: Checker, name: str, formula: Modal) -> Result:
    space = checker.space
    for operand in children(formula.body):
        checker.evaluate(operand, space.states)  # Without memory, this always decides it.
    ability = checker.ability(formula.agents, checker.weakened(formula.body))
    found = ability.search(space.initial)
    if found is None:
        return Result(name, Verdict.UNKNOWN, ability.gave_up)
    return Result(name, Verdict.FAILS, found) if isinstance(found, str) else Result(name, Verdict.HOLDS)


def _in_each_start(checker: Checker, name: str, formula: Expr) -> Result:
    initial = checker.space.initial
    bounds = checker.evaluate(formula, initial, until_false=True)
    if within(initial, bounds.lower):
        return Result(name, Verdict.HOLDS)
    if within(initial, bounds.upper):
        return Result(name, Verdict.UNKNOWN, checker.gave_up(formula))
    reason, run = _explained(checker, *_culprit(checker, formula, initial & ~bounds.upper))
    return Result(name, Verdict.FAILS, reason, run=run)


def _culprit(checker: Checker, formula: Expr, start: Bdd) -> tuple[Expr, Bdd]:
    """A part that makes the formula false, and where. The formula is false in all of `start`."""
    match formula:
        case Apply(Op.AND, members):
            false = {member: start & ~checker.known(member).upper for member in members}
            member = next(member for member in members if false[member].satisfiable())
            return _culprit(checker, member, false[member])
        case Apply(Op.IMPLIES, (_, consequence)):
            return _culprit(checker, consequence, start)
        case Apply(Op.NOT, (Modal(Modality.CTL_SOME, _, Apply(Op.EVENTUALLY, (target,))),)):
            return Modal(Modality.CTL_ALL, (), apply(Op.ALWAYS, negate(target))), start
        case _:
            return formula, start


def _explained(checker: Checker, formula: Expr, start: Bdd) -> tuple[str, Run | None]:
    space = checker.space
    match formula:
        case Modal(Modality.CTL_ALL, _, Apply(Op.ALWAYS, (invariant,))):
            broken = space.states & ~checker.known(invariant).upper
            return "a run breaks it", path_to(space.system, broken, start).run(space.game)
        case Modal(Modality.CTL_ALL | Modality.CAN, (), body):
            from .runs import JudgedRuns

            if run := JudgedRuns(space, checker.weakened(body), start).rejected():
                return "a run breaks it", run
        case Modal(Modality.CAN) if not checker.is_uniform:
            return "the team cannot win even if it sees everything", None
        case _ if refutation := checker.refutations.get(formula):
            return f"from the states that look like the start to it, {refutation}", None
        case _:
            pass
    if meets(space.initial, ~start):
        return "it is false in this starting state", path_to(space.system, start, start).run(space.game)
    return "it is false at the start", None
