"""Explains a goal that the team would win with the help of those outside it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import chain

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
    never = _assuming(case, (action for _, action in moves), happens=False)
    return Finding(explanation, (_joining(case, agents), never, removal))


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
    assuming = chain(
        _assuming(case, [taken] if taken else [], happens=False), _assuming(case, [wanted], happens=True)
    )
    return Finding(explanation, (must_act, assuming, _joining(case, helpers)))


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


def _assuming(case: Case, actions: Iterable[Action], *, happens: bool) -> Iterator[Fix]:
    """Assumes that an effect of the actions comes about, or never does, unless the goal is about it."""
    task = case.game.task
    own, is_ongoing = effects(task), kind_of(case.monitor) == "ongoing"
    writes = (each for action in actions for update in own[action.completes] for each in update.assignments)
    for name, value in writes if text.body_at(task, case.span) else ():
        if not isinstance(value, Const) or name in variables_of(case.formula):
            continue
        fact = has_value(Var(name), value.value)
        once = apply(Op.EVENTUALLY, fact)
        wishes = [once] * (not is_ongoing) + [apply(Op.ALWAYS, once)]
        for assumption in wishes if happens else [apply(Op.ALWAYS, negate(fact))]:
            yield from text.adding(task, [f"assume {show(assumption)}"])
