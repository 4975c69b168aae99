"""Explains a goal that the team would win with the help of those outside it."""

from collections.abc import Iterator, Sequence
from functools import cache, reduce

from attrs import evolve

from ..base.diagnostics import Span
from ..game.game import Game
from ..game.system import read
from ..logic.bdd import Bdd
from ..logic.expr import Const, Op, Var, apply, has_value, negate, variables_of
from ..logic.ltl.kinds import kind_of
from ..logic.printing import show
from ..model.ir import Action
from ..solve.strategy import Strategy
from ..syntax.team import tree
from . import text
from .case import Case, only
from .minimal import minimal
from .records import Cause, Explanation, Finding, Fix
from .steps import chosen, effects
from .wording import labelled, listed

_Move = tuple[str, Action]


def wherever_possible(wish: Bdd, legal: Bdd, choice: Bdd) -> Bdd:
    """Restricts the bits of the cube `choice` to `wish`, except where that leaves nothing legal."""
    return wish | ~(wish & legal).exists(choice)


def opponents(case: Case) -> Finding | None:
    task = case.game.task
    outsiders = [agent.name for agent in task.agents if agent.name not in case.team and agent.actions[1:]]

    @cache
    def helped(helpers: tuple[str, ...]) -> Strategy | None:
        return case.strategy(helpers=helpers)

    if not outsiders or not helped(tuple(outsiders)):
        return None
    needed = minimal(outsiders, lambda some: bool(helped(tuple(some))))
    moves = [
        (name, action)
        for name in needed
        for action in task.agent[name].actions
        if action.name not in task.idle_actions[name]
    ]

    def without(moves: Sequence[_Move]) -> Strategy | None:
        return case.strategy(only(case.game, _avoiding(case.game, moves)))

    if moves and without(moves):
        harmful = minimal(moves, lambda some: bool(without(some)))
        return _harm(case, harmful, without(harmful))
    return _no_help(case, needed, helped(tuple(needed)))


def _avoiding(game: Game, moves: Sequence[_Move]) -> Bdd:
    def avoided_by(name: str) -> Bdd:
        player = game.players[name]
        wish = ~player.action.among(action.name for agent, action in moves if agent == name)
        return wherever_possible(wish, player.enabled.diagram, game.manager.cube(player.action.now))

    return game.manager.all_of(map(avoided_by, dict.fromkeys(name for name, _ in moves)))


def _harm(case: Case, moves: Sequence[_Move], strategy: Strategy | None) -> Finding | None:
    lost = strategy and case.against(strategy)
    if not lost:
        return None
    task = case.game.task
    agents = list(dict.fromkeys(name for name, _ in moves))
    explanation = Explanation(
        Cause.OPPONENT,
        f"{listed(agents)} can defeat the team with {listed(action.name for _, action in moves)}",
        labelled((action.span, f"nothing stops `{name}` from doing this") for name, action in moves),
        run=lost.run,
        caption=lost.caption("against a plan that wins if that never happens"),
        marked=lost.outside(_avoiding(case.game, moves)),
    )
    nodes = [node for _, action in moves if (node := text.declaration(task, action))]
    removals = {
        node.span: mend
        for node in nodes
        for mend in text.removing(task, node.span, f"remove the action `{node.name.span.text}`")
    }
    removal = [reduce(Fix.__add__, removals.values())] if removals else []
    return Finding(explanation, (_joining(case, agents), removal))


def _no_help(case: Case, helpers: Sequence[str], strategy: Strategy | None) -> Finding | None:
    game, task = case.game, case.game.task
    lost = strategy and case.against(strategy)
    if not strategy or not lost:
        return None
    rules = {name: strategy.rules[name].action for name in helpers}
    marked = lost.outside(game.manager.all_of(rules.values()))
    if not marked:
        return None
    # What happens for ever matters more than what led there.
    number = next((number for number in marked if number >= len(lost.run.prefix)), marked[0])
    name = next(name for name in helpers if number in lost.outside(rules[name]))
    block, step = game.players[name].action, lost.run.steps[number]
    situation = lost.transitions[number].exists(game.manager.cube(block.now))
    hoped = str(read(situation & rules[name], [block])[block.name])
    wanted = task.agent[name].action[hoped]
    taken = chosen(task, step, [name]).get(name)
    if taken:
        message = f"`{name}` can defeat the team by choosing `{taken.name}` where the team needs `{hoped}`"
        places = [(taken.span, f"`{name}` may do this"), (wanted.span, "and need not do this")]
    else:
        message = f"the team needs `{name}` to do `{hoped}`, and nothing makes it"
        places = [(wanted.span, f"`{name}` may `{step.actions[name]}` instead")]
    explanation = Explanation(
        Cause.OPPONENT,
        message,
        labelled(places),
        run=lost.run,
        caption=lost.caption(f"against a plan that counts on {listed(helpers)}"),
        marked=marked,
    )
    must_act = text.adding(task, [f"{text.agents_text(task, helpers)} must act"])
    return Finding(explanation, (must_act, _assuming(case, wanted), _joining(case, helpers)))


def _joining(case: Case, agents: Sequence[str]) -> Iterator[Fix]:
    task = case.game.task
    node = text.formula_at(task, case.span)
    if (
        isinstance(node, tree.Coalition)
        and node.who
        and not any(task.agent[a].is_environment for a in agents)
    ):
        last = node.who[-1].span
        end = Span(last.source, last.end, last.end)
        yield from text.replacing(task, end, f", {', '.join(agents)}", f"put {listed(agents)} in the team")


def _assuming(case: Case, action: Action) -> Iterator[Fix]:
    """Assumes an effect of the action, unless the goal is about it or the team can prevent it."""
    task = case.game.task
    body = text.body_at(task, case.span)
    is_ongoing = kind_of(case.monitor) == "ongoing"
    for name, value in (each for update in effects(task)[action.completes] for each in update.assignments):
        if not body or not isinstance(value, Const) or name in variables_of(case.formula):
            continue
        once = apply(Op.EVENTUALLY, has_value(Var(name), value.value))
        for assumption in (apply(Op.ALWAYS, once),) if is_ongoing else (once, apply(Op.ALWAYS, once)):
            if not evolve(case, formula=negate(assumption)).strategy():
                new = f"{show(assumption)} -> ({body.span.text})"
                yield from text.replacing(task, body.span, new, f"assume `{show(assumption)}`")
