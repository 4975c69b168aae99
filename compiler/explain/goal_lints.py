"""Warns of a goal that holds for a poor reason."""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import TYPE_CHECKING

from attrs import evolve

from .. import pipeline
from ..diagnostics import Diagnostic, InputError
from ..game.game import Game
from ..logic.bdd import Bdd, within
from ..logic.expr import Apply, Const, Expr, Op, all_of, negate, operands, variables_of
from ..logic.temporal import temporal_nodes
from ..model.ir import Action, Query, Question, Task
from ..results import Options, Result, Verdict
from .reach import is_never
from .steps import effects
from .wording import listed, quoted, warning

if TYPE_CHECKING:
    from .trials import Reread

_MOST_PAIRS = 200  # For one variable.


def goal_lints(
    game: Game, query: Query, result: Result, options: Options, reread: "Reread | None"
) -> Iterator[Diagnostic]:
    if not isinstance(query.formula, Const) and within(game.system.initial, _settled(game, query.formula)):
        hint = "the team need do nothing; check the starting values"
        yield warning("true-at-start", f"`{query.name}` is already met at the start", query.span, hint=hint)
        return
    yield from _vacuous(game, query)
    if reread and query.question is Question.STRATEGY and game.task.lockstep:
        yield from _races(game, query, result, options, reread)


def _settled(game: Game, formula: Expr) -> Bdd:
    """States that make the formula true, whatever follows."""
    manager = game.manager
    known: dict[Expr, tuple[Bdd, Bdd]] = {}

    def sides(node: Expr) -> tuple[Bdd, Bdd]:
        """Where it is surely true, and where surely false."""
        return known.get(node) or (game.encoder.condition(node), ~game.encoder.condition(node))

    for node in temporal_nodes(formula).values():
        true, false = zip(*map(sides, node.args), strict=True)
        match node.op:
            case Op.NOT:
                known[node] = false[0], true[0]
            case Op.AND:
                known[node] = manager.all_of(true), manager.any_of(false)
            case Op.OR:
                known[node] = manager.any_of(true), manager.all_of(false)
            case Op.EVENTUALLY:
                known[node] = true[0], manager.false
            case Op.ALWAYS:
                known[node] = manager.false, false[0]
            case Op.UNTIL | Op.WEAK_UNTIL:
                known[node] = true[1], manager.all_of(false)
            case Op.RELEASE:
                known[node] = manager.all_of(true), false[1]
            case Op.IMPLIES:  # A false premise has a warning of its own.
                known[node] = true[1], true[0] & false[1]
            case _:
                known[node] = manager.false, manager.false
    return sides(formula)[0]


def _vacuous(game: Game, query: Query) -> Iterator[Diagnostic]:
    for conjunct in operands(Op.AND, query.formula):
        match conjunct:
            case Apply(Op.ALWAYS, (Apply(Op.IMPLIES, (trigger, _)),)) if not temporal_nodes(trigger):
                if is_never(game, trigger):
                    yield _for_nothing(query, conjunct, f"{quoted(trigger)} is never true")
            case Apply(Op.IMPLIES, (assumption, _)):
                from .runs import satisfying

                if not satisfying(game, game.system, assumption):
                    yield _for_nothing(query, conjunct, f"no run satisfies {quoted(assumption)}")
                elif query.question is Question.STRATEGY and _is_only_refuted(game, query, assumption):
                    yield _for_nothing(query, conjunct, f"the team can keep {quoted(assumption)} false")
            case _:
                pass


def _is_only_refuted(game: Game, query: Query, assumption: Expr) -> bool:
    """The team can break the assumption, and no run has both the assumption and the goal."""
    from .case import Case
    from .runs import satisfying

    if satisfying(game, game.system, all_of([assumption, query.formula])):
        return False
    return bool(Case(game, query.team, negate(assumption)).strategy())


def _for_nothing(query: Query, part: Expr, reason: str) -> Diagnostic:
    what = f"`{query.name}`" if part == query.formula else f"a part of `{query.name}`"
    return warning("vacuous", f"{what} holds only because {reason}", query.span)


def _rivals(task: Task) -> Iterator[tuple[str, Action, Action]]:
    """Pairs of attempts that can be made at once, and that both read and write one variable."""
    attempts = {a.completes: (agent.name, a) for agent in reversed(task.agents) for a in agent.actions}
    users: dict[str, list[tuple[set[str], Action]]] = {}
    for guard, updates in effects(task).items():
        agent, action = attempts[guard]
        read = variables_of(action.enabled, *(value for u in updates for _, value in u.assignments))
        for name in (name for name in action.writes if name in read):
            users.setdefault(name, []).append(({agent, *action.partners}, action))
    for name, some in users.items():
        for (these, first), (those, second) in islice(combinations(some, 2), _MOST_PAIRS):
            if these.isdisjoint(those):
                yield name, first, second


def _races(
    game: Game, query: Query, result: Result, options: Options, reread: "Reread"
) -> Iterator[Diagnostic]:
    """Tries the goal, or the machines that were built for it, with such attempts made `exclusive`."""
    task, system, condition = game.task, game.system, game.encoder.condition
    races: dict[str, dict[str, Action]] = {}
    for name, first, second in _rivals(task):
        both = all_of([first.enabled, second.enabled, first.completes, second.completes])
        if system.after_steps(system.reachable & condition(both)).satisfiable():
            races.setdefault(name, {}).update({first.name: first, second.name: second})
    if not races:
        return
    from . import text

    def survives(names: list[str]) -> bool:
        lines = [f"exclusive {', '.join(races[name])}" for name in names]
        try:
            apart = pipeline.open_game(reread(next(text.adding(task, lines)).applied()), options)
        except InputError:
            return True
        if result.machines:
            return pipeline.verify(apart, query, result.machines).verdict is not Verdict.FAILS
        return pipeline.decide(apart, query, evolve(options, max_memory=1)).verdict is not Verdict.FAILS

    if survives(list(races)):
        return
    from .minimal import minimal

    name = minimal(list(races), lambda some: not survives(list(some)))[0]
    actions = races[name]
    attempts = listed(actions) if len(actions) > 1 else f"two attempts at {listed(actions)}"
    yield warning(
        "race",
        f"`{query.name}` relies on {attempts} completing in one step",
        *(action.span for action in actions.values()),
        label=f"each reads and writes `{name}`",
        hint=f"if only one of them can succeed, add `exclusive {', '.join(actions)}`",
    )
