"""Drops the actions that a winning strategy can do without.

A search stops at the first strategy that wins, which may keep an agent busy for nothing.
"""

from attrs import evolve

from ...game.game import Player
from ...logic.bdd import Bdd, and_exists, meets
from ..strategy import Strategy, known_bits, preferred


def thrifty(strategy: Strategy) -> Strategy:
    """It still wins, and its runs take no longer. Views off those runs keep their actions."""
    trials = strategy.arena.spare_trials
    for player in strategy.arena.team:
        idle = strategy.arena.idle(player)
        for action in map(player.action.at, range(len(player.action.values))):
            if not trials:
                return strategy
            lazier = None if meets(action, idle) else _without(strategy, player, action)
            trials -= lazier is not None
            if lazier and lazier.wins and _depth(lazier) <= _depth(strategy):
                strategy = lazier
    return strategy


def _without(strategy: Strategy, player: Player, action: Bdd) -> Strategy | None:
    arena, rule = strategy.arena, strategy.rules[player.name]
    manager = arena.manager
    own = manager.cube(player.action.now)
    hidden = manager.cube((arena.system.now | arena.system.next) - known_bits(player, rule))
    updates = manager.all_of(each.update.diagram for each in rule.memories)
    met = and_exists(strategy.system.reachable, updates, hidden) & and_exists(rule.action, action, own)
    idle = arena.idle(player)
    waits = preferred(player, met & idle & player.enabled.diagram, idle)
    if not waits.satisfiable():
        return None
    lazier = evolve(rule, action=waits | (rule.action & ~waits.exists(own)))
    return Strategy(arena, {**strategy.rules, player.name: lazier})


def _depth(strategy: Strategy) -> int:
    return sum(1 for _ in strategy.system.graph.layers(strategy.system.initial))
