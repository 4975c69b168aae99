"""Shortest plans: a Büchi game on laps, in which delays threaten safety but never hold up progress.

A move is safe when it stays in the winning region under any delay, and best when, with no delay, it
brings the next lap nearer. In `tests/cases/bridge.team` both cars entering is unsafe, and one entering
is best. This takes one fixpoint, where the exact game takes one for each agent that can be delayed.
With chance, safety takes every draw, and progress just one.
"""

from attrs import frozen

from ...base.context import current
from ...game.goal_product import evaluate
from ...game.predecessor import Predecessor
from ...logic.bdd import Bdd, within
from ...logic.ltl.acceptance import clauses_of
from ...logic.ltl.automaton import Fin, Inf
from .arena import Arena, Plan


@frozen(eq=False, repr=False)
class Ranking:
    plan: Plan
    prompt: Predecessor  # The game in which nobody is delayed.
    is_bound: bool  # The team cannot win outside the plan's region.
    is_exact: bool  # And inside it, the best moves win.


def rank(arena: Arena) -> Ranking:
    arena = arena.with_laps()
    assert arena.lap
    prompt, is_fair = without_delays(arena)
    tracked = arena.memories[len(arena.goal.memories) :]
    plan = plan_for(arena, prompt, arena.lap, current().effort.lap_layer_nodes if tracked else None)
    whole_laps = plan is not None
    if plan is None:
        # The shortest way round many targets is a hard set to describe. The nearest new one is not.
        fresh = (each.update.diagram & each.block.at(0) & each.block.at(1, next=True) for each in tracked)
        progress = arena.manager.any_of(fresh).exists(arena.manager.cube(arena.system.next))
        plan = plan_for(arena, prompt, (arena.lap | progress) & _settled(arena), None)
        assert plan
    conjuncts = clauses_of(arena.goal.acceptance)
    is_buchi = all(isinstance(leaf, Inf) and leaf in conjuncts for leaf in arena.goal.recurring)
    is_exact = (
        whole_laps
        and not arena.system.fairness
        and is_buchi
        and all(isinstance(c, Inf | Fin) for c in conjuncts)
    )
    return Ranking(plan, prompt, is_fair, is_exact)


def _settled(arena: Arena) -> Bdd:
    """Where everything is achieved that need not recur."""
    goal = arena.goal
    recurring = set(goal.recurring)
    return evaluate(
        arena.manager,
        goal.acceptance,
        lambda leaf: arena.manager.true if leaf in recurring else goal.met[leaf],
    )


def without_delays(arena: Arena) -> tuple[Predecessor, bool]:
    """Also says whether all that game's runs are fair. They are not if an `exclusive` is contested."""
    game, manager = arena.game, arena.manager
    if not arena.system.fairness or not game.task.is_always_fair:
        return arena.control, not arena.system.fairness
    if not game.task.constraints:
        return Predecessor(arena.system.restricted(arena.system.fairness), arena.team), True
    undelayed = manager.all_of(arena.system.fairness)
    choices = manager.cube(bit for choice in game.task.choices for bit in game.blocks[choice.name].now)
    contested = ~(undelayed & manager.all_of(part.diagram for part in game.world)).exists(choices)
    is_fair = not game.system.steps.product(
        contested & game.system.reachable, game.system.step_bits
    ).satisfiable()
    return Predecessor(arena.system.restricted([undelayed | contested]), arena.team), is_fair


def plan_for(arena: Arena, prompt: Predecessor, target: Bdd, largest_layer: int | None) -> Plan | None:
    control = arena.control
    region, safe = arena.region, arena.moves
    while True:
        safe = control.into(region, safe & region)
        able = control.states(safe)
        if able != region:
            region = able
            continue
        best = ranked = arena.manager.false
        nearer = region & target
        while (moves := prompt.towards(nearer, safe & ~ranked)).satisfiable():
            best |= moves
            ranked |= control.states(moves)
            nearer |= ranked
            if largest_layer and ranked.node_count() > largest_layer:
                return None
        if ranked == region or not within(arena.system.initial, ranked):
            return Plan(arena, ranked, safe, best)
        region = ranked
