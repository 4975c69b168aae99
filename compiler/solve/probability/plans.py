"""From the best policy for a team that sees everything to a strategy, and a strategy's chance of success."""

from collections.abc import Iterator

import numpy as np
from attrs import evolve

from ...base.budget import stage
from ...base.context import current
from ...game.continuations import winnable
from ...game.cycles import Cycles
from ...logic.bdd import Bdd, meets, within
from ..strategy import Strategy
from ..symbolic.arena import Arena, Plan
from ..symbolic.attractor import rank, without_delays
from ..symbolic.fixpoint import winning_moves, with_counters
from ..uniform.greedy import greedy
from .evaluation import evaluated
from .explicit import ExplicitGame, Values, explicit_game
from .improvement import Improvement

_SHORTFALL = 1e-7  # Of a strategy that counts as optimal, as a share of the best chance.


def best_plan(arena: Arena) -> tuple[Strategy, float] | None:
    """The strategy with the best chance against the worst opponents, delays, clashes and start.

    None if the task has no chance or is too large, or if on their own views the agents were not found to do
    as well as with a full one. Also under an assumption, as the other side could always break it.
    """
    game = arena.game
    if not arena.system.draws or game.is_wide or arena.goal.assumption:
        return None
    if game.system.count(game.system.reachable) > current().effort.explicit_states:
        return None
    with stage("weighing chances"):
        sure = _sure_moves(arena)
        arena, counters = with_counters(arena)
        system = arena.system
        won, winning = winning_moves(arena.control, arena.moves & sure, arena.goal, counters)
        states = system.graph.closure(system.initial, arena.region)
        risky = winnable(system, arena.goal, states) & ~won
        explicit = explicit_game(arena, arena.control.enabled & risky, won)
        if not explicit:
            return None
        solution = Improvement(arena, counters, explicit)
        most = _at_start(arena, explicit, solution.values, won)
        harmless = solution.harmless | arena.control.into(won, arena.moves & won)
        for strategy in _strategies(arena, won, harmless, winning | solution.chosen):
            chance = chance_of(strategy)
            if chance is not None and chance >= most * (1 - _SHORTFALL):
                return strategy, chance
    return None


def chance_of(strategy: Strategy) -> float | None:
    """At worst. None if its runs have too many transitions."""
    arena, system = strategy.arena, strategy.system
    states = system.graph.closure(system.initial, ~strategy.doomed)
    hulls = Cycles(system, states & ~arena.goal.won).hulls(arena.goal.losing, arena.goal.marks)
    states &= ~arena.manager.any_of(hull.states for hull in hulls)
    risky = system.graph.closure(system.graph.before(~states), states, backward=True)
    explicit = explicit_game(arena, strategy.moves_in(risky), states & ~risky)
    if not explicit:
        return None
    values = evaluated(explicit, np.argsort(explicit.state_of_move), np.zeros(len(explicit.states)))
    return _at_start(arena, explicit, values, states & ~risky)


def _sure_moves(arena: Arena) -> Bdd:
    """Where the diagrams look for wins with probability 1. Arrays find the way there in fewer passes."""
    if arena.goal.kind != "ongoing":
        return arena.goal.achieved
    ranking = rank(evolve(arena, system=evolve(arena.system, initial=arena.manager.false)))
    laps = arena.manager.cube(ranking.plan.arena.system.now - arena.system.now)
    return ranking.plan.safe.exists(laps) if ranking.is_bound else arena.manager.true


def _at_start(arena: Arena, explicit: ExplicitGame, values: Values, won: Bdd) -> float:
    initial = arena.system.initial
    if not within(initial, won | explicit.states.members):
        return 0.0
    return float(values[explicit.states.mask(initial)].min(initial=1.0))


def _strategies(arena: Arena, won: Bdd, harmless: Bdd, optimal: Bdd) -> Iterator[Strategy]:
    """First with all the shortest ways to choose from, which suits partial views, and wastes no action."""
    region = arena.control.states(optimal)
    order = sorted(arena.team, key=lambda player: len(player.view))[::-1]
    recalls = () if arena.game.task.memoryless else arena.memories
    for best in (_shortest(arena, won, harmless, optimal), optimal):
        for players in (order, order[::-1])[: len(order)]:
            yield greedy(Plan(arena, region, harmless | optimal, best), players, recalls=recalls).trimmed()


def _shortest(arena: Arena, won: Bdd, harmless: Bdd, optimal: Bdd) -> Bdd:
    """The harmless moves that come nearer to the goal, and the optimal ones where none does."""
    prompt, _ = without_delays(arena)
    nearer, best = won, won & (optimal if arena.goal.kind == "ongoing" else harmless)
    while meets(harmless, ~nearer) and (moves := prompt.towards(nearer, harmless & ~nearer)).satisfiable():
        best |= moves
        nearer |= prompt.states(moves)
    return best | (optimal & ~nearer)
