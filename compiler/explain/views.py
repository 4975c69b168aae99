"""Explains a goal that the team would win with a wider view, or with memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from attrs import evolve

from .. import pipeline
from ..game.block import next_bits, now_bits
from ..game.game import Game, Player
from ..game.system import read
from ..logic.bdd import Bdd, meets
from ..logic.expr import has_state_formula, variables_of
from ..model.ir import Question, Task
from ..solve.arena import Rule
from ..solve.strategy import Strategy, preferred
from . import text
from .case import Case, seeing
from .minimal import minimal, smaller
from .records import Cause, Confusion, Explanation, Finding, Mend
from .trials import Trials
from .wording import labelled, listed

Sight = tuple[str, str]  # An agent, and a variable that it does not see.

_TRIALS_OF_TIME = 1.8  # The search for sights may take as long as so many single trials.
_MOST_SIGHTS_UNPROVEN = 12  # When time runs out, a longer list says less than `sees everything`.


def lacking(case: Case, trials: Trials, informed: Strategy) -> Iterator[Finding]:
    """`informed` wins when the team sees and remembers everything."""
    game, task = case.game, case.game.task
    if task.memoryless and (strategy := case.strategy(seeing(game, {}, memoryless=False))):
        settings = text.settings(task, "memory")
        explanation = Explanation(
            Cause.MEMORY,
            "the team could win if it remembered what it has seen",
            labelled((each.span, "this lets an action depend only on the current view") for each in settings),
        )
        sights = sights_added(task, lambda: smallest_sights(case, trials, memoryless=True))
        yield Finding(_shown(case, strategy, explanation), (text.with_memory(task), sights))
        return

    explanation = Explanation(Cause.VIEW, "the team could win if it saw everything")
    everything = text.seeing_everything(task, case.team)
    yield Finding(_shown(case, informed, explanation), (everything,))
    for memoryless in dict.fromkeys((task.memoryless, False)):
        if needed := smallest_sights(case, trials, memoryless=memoryless):
            message = f"the team could win if {sights_text(needed)}"
            mends = text.adding(task, sees_lines(needed))
            if memoryless != task.memoryless:
                message += ", and it remembered what it has seen"
                mends = (first + second for first in mends for second in text.with_memory(task))
            places = (
                (task.variable[name].span, f"`{agent}` does not see `{name}`") for agent, name in needed
            )
            explanation = Explanation(Cause.VIEW, message, labelled(places))
            strategy = case.strategy(_with_sights(game, needed, memoryless)) or informed
            yield Finding(_shown(case, strategy, explanation), (mends,))
            return


def smallest_sights(case: Case, trials: Trials, *, memoryless: bool) -> list[Sight]:
    """What the team needs to see for the trials' query to hold. Nothing, if no view is enough."""
    game, task, query = case.game, case.game.task, trials.query
    formulas = (query.formula, *(agent.wants for agent in task.agents), *(f.condition for f in task.fairness))
    is_plain = query.question is not Question.STATE and not has_state_formula(*formulas)
    views = {agent: set(task.agent[agent].view) for agent in case.team}
    wanted = variables_of(case.formula)
    hidden = [
        (a, name) for name in dict.fromkeys((*wanted, *task.variable)) for a in views if name not in views[a]
    ]

    enough: list[list[Sight]] = []

    @cache
    def holds_with(sights: frozenset[Sight]) -> bool:
        wider = _with_sights(game, list(sights), memoryless)
        # Views give state formulas their meaning, which a game remembers.
        if not trials.holds(wider if is_plain else pipeline.open_game(wider.task, trials.options)):
            return False
        enough.append([sight for sight in hidden if sight in sights])
        return True

    def suffices(sights: Sequence[Sight]) -> bool:
        return holds_with(frozenset(sights))

    with trials.within(_TRIALS_OF_TIME * trials.seconds):
        if hidden and suffices(hidden):
            smaller(hidden, len(minimal(hidden, suffices)), suffices)
    best = min(enough, key=len, default=list[Sight]())
    return best if trials.is_complete or len(best) <= _MOST_SIGHTS_UNPROVEN else []


def _with_sights(game: Game, sights: Sequence[Sight], memoryless: bool) -> Game:
    task = game.task
    seen = {agent: set(task.agent[agent].view) for agent in {agent for agent, _ in sights}}
    for agent, name in sights:
        seen[agent].add(name)
    views = {agent: [name for name in task.variable if name in names] for agent, names in seen.items()}
    return seeing(game, views, memoryless=memoryless)


def _by_agent(sights: Sequence[Sight]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for agent, name in sights:
        grouped.setdefault(agent, []).append(name)
    return grouped


def sees_lines(sights: Sequence[Sight]) -> list[str]:
    return [f"{agent} sees {', '.join(names)}" for agent, names in _by_agent(sights).items()]


def sights_text(sights: Sequence[Sight]) -> str:
    return " and ".join(f"`{agent}` saw {listed(names)}" for agent, names in _by_agent(sights).items())


def sights_added(task: Task, search: Callable[[], Sequence[Sight]]) -> Iterator[Mend]:
    """The search runs only if the mend is asked for."""
    if task.language == "team" and (sights := search()):
        yield from text.adding(task, sees_lines(sights))


def _shown(case: Case, strategy: Strategy, explanation: Explanation) -> Explanation:
    """Adds what goes wrong when the agents act out a strategy that needs more than they have."""
    game, system = case.game, strategy.system
    rules, confusions = dict(strategy.rules), list[Confusion]()
    for informed in strategy.arena.team:
        player, rule = game.players[informed.name], rules[informed.name]
        if informed.view == player.view and not (game.task.memoryless and rule.memories):
            continue
        moves = system.reachable & rule.action & game.manager.all_of(m.update.diagram for m in rule.memories)
        memories = (system.now - game.system.now) | next_bits(each.block for each in rule.memories)
        moves = moves.exists(game.manager.cube(memories))
        by_view = moves.exists(game.system.all_but(player.view))
        idle = strategy.arena.idle(player)
        known = by_view.exists(game.manager.cube(player.action.now))
        boldest = preferred(player, by_view, ~idle)
        rules[player.name] = Rule(known.ite(boldest, preferred(player, player.enabled.diagram, idle)))
        if not confusions and meets(moves, ~boldest):
            confusions.append(_confusion(game, player, moves, boldest))
    lost = case.against(Strategy(strategy.arena, rules))
    return evolve(
        explanation,
        confusion=next(iter(confusions), None),
        run=lost and lost.run,
        caption=lost.caption("if each agent acts whenever that might be right") if lost else "",
    )


def _confusion(game: Game, player: Player, moves: Bdd, boldest: Bdd) -> Confusion:
    """Two states with one view and different actions, as alike as can be."""
    system = game.system
    first = system.one_of_bits(moves & ~boldest, system.now.union(player.action.now))
    state = first.exists(game.manager.cube(player.action.now))
    others = moves & boldest & state.exists(system.all_but(player.view))
    if meets(others, ~state):
        others &= ~state
    for block in system.state:
        alike = others & state.exists(game.manager.cube(system.now - now_bits([block])))
        others = alike if alike.satisfiable() else others
    one, other = (read(move, (*system.state, player.action)) for move in (others, first))
    needs = (
        f"it should choose {one.pop(player.action.name)}",
        f"it should choose {other.pop(player.action.name)}",
    )
    return Confusion(player.name, (one, other), needs)
