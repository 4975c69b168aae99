"""Finds strategies in which one agent finds something out, and tells the others.

A plan for a team that pools its views has no reason to pass anything on. So first let one agent see
everything, and search for a memoryless strategy: the others' part of it says how they read its signals.
With their part fixed, the game of that one agent on its beliefs can be solved exactly. A medic thus
learns to go where the radio says, and a drone to search before it calls.
"""

from collections.abc import Iterator

from attrs import evolve

from ...base.context import current
from ...game.game import Player
from ...logic.bdd import Bdd, within
from ..strategy import Strategy
from ..symbolic.arena import Arena
from ..symbolic.attractor import rank
from ..symbolic.knowledge_game import solve_pooled
from .bounded_synthesis import Controllers
from .greedy import greedy
from .projection import project


def scouted(arena: Arena) -> Iterator[Strategy]:
    """Those who can change what a teammate sees are tried first."""
    effort = current().effort
    able = [player for player in arena.team if len(player.action.values) > 1]
    able.sort(key=lambda player: within(_signals(arena, player), arena.idle(player)))
    scouts = able[: effort.scouts_tried] if len(able) > 1 else []
    for scout in scouts:
        if strategy := _with_scout(arena, scout, effort.signalling_rounds // len(scouts)):
            yield strategy


def _with_scout(arena: Arena, scout: Player, rounds: int) -> Strategy | None:
    seer = evolve(scout, view=arena.game.system.state)
    others = [player for player in arena.team if player is not scout]
    plan = rank(evolve(arena, team=(seer, *others))).plan
    if not plan.is_won:
        return None
    start = greedy(plan, [*others, seer])
    # One who sees everything need not look around, and the search is far shorter if it only signals.
    searches = (
        Controllers(plan.arena, moves, start.rules)
        for moves in (plan.safe & _signals(arena, scout), plan.safe)
    )
    signalling = next((each for search in searches for each in search.strategies(rounds)), None)
    if not signalling:
        return None
    obeyed = [signalling.obeyed_by(player) for player in others]
    ranking = rank(evolve(arena, team=(scout,), system=arena.system.restricted(obeyed)))
    pooled = solve_pooled(ranking).plan
    own = pooled and project(pooled, [scout], greedy(ranking.plan, [scout]).rules)
    if not own:
        return None
    system = own.arena.system
    free = evolve(system, conjuncts=tuple(part for part in system.conjuncts if part not in obeyed))
    return Strategy(
        evolve(own.arena, team=arena.team, system=free), {**signalling.rules, **own.rules}
    ).trimmed()


def _signals(arena: Arena, scout: Player) -> Bdd:
    """The scout's choices to wait, or to change something that a teammate sees."""
    seen = {block.name for player in arena.team if player is not scout for block in player.view}
    actions = arena.game.task.agent[scout.name].actions
    return arena.idle(scout) | scout.action.among(a.name for a in actions if not seen.isdisjoint(a.writes))
