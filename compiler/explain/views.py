"""Explains a goal that the team would win with a wider view, or with memory."""

from collections.abc import Iterator

from attrs import evolve

from ..game.block import next_bits, now_bits
from ..game.game import Game, Player
from ..game.system import read
from ..logic.bdd import Bdd, meets
from ..solve.strategy import Strategy, preferred, resting_rule
from ..solve.symbolic.arena import Rule
from . import text
from .case import Case, seeing
from .observability import sees_lines, sights_added, sights_labels, sights_text, smallest_sights, with_sights
from .records import Cause, Confusion, Explanation, Finding
from .trials import Trials
from .wording import labelled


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
        yield Finding(_acted_out(case, strategy, explanation), (text.with_memory(task), sights))
        return

    explanation = Explanation(Cause.VIEW, "the team could win if it saw everything")
    everything = text.seeing_everything(task, case.team)
    yield Finding(_acted_out(case, informed, explanation), (everything,))
    for memoryless in dict.fromkeys((task.memoryless, False)):
        if needed := smallest_sights(case, trials, memoryless=memoryless):
            message = f"the team could win if {sights_text(needed)}"
            mends = text.adding(task, sees_lines(needed))
            if memoryless != task.memoryless:
                message += ", and it remembered what it has seen"
                mends = (first + second for first in mends for second in text.with_memory(task))
            explanation = Explanation(Cause.VIEW, message, sights_labels(task, needed))
            strategy = case.strategy(with_sights(game, needed, memoryless)) or informed
            yield Finding(_acted_out(case, strategy, explanation), (mends,))
            return


def _acted_out(case: Case, strategy: Strategy, explanation: Explanation) -> Explanation:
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
        rules[player.name] = Rule(known.ite(boldest, resting_rule(game, player)))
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
