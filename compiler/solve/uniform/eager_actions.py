"""Lets agents start on what they are going to do anyway.

A plan of two steps lets an agent with one step of work wait first, and the greedy choice is to wait.
But actions take unknown time, so independent work should run side by side.
"""

from ...base.context import current
from ...game.game import Player
from ...game.predecessor import Predecessor
from ...logic.bdd import Bdd, meets
from ..strategy import Strategy
from ..symbolic.arena import Plan


def next_work(plan: Plan, prompt: Predecessor, strategy: Strategy) -> dict[str, Bdd]:
    """For each agent that dawdles: where it waits, though an action is sure to be its next and is due."""
    arena = plan.arena
    manager, control = arena.manager, arena.control
    # This takes a fixpoint over the plan for each action.
    if plan.best.node_count() > current().effort.hastened_plan_nodes:
        return {}
    followed = strategy.moves_in(strategy.system.reachable)
    due = plan.best & control.states(followed)
    moves = strategy.moves_in(plan.region)
    actions = manager.cube(control.action_bits)

    def early(player: Player) -> Bdd:
        idle, found = arena.idle(player), manager.false
        spare = (due & ~idle).exists(actions.exists(manager.cube(player.action.now)))
        spare &= control.states(followed & idle)
        for action in map(player.action.at, range(len(player.action.values) * spare.satisfiable())):
            if meets(spare, action) and meets(followed, action):
                ahead = control.states(moves & action)
                while (more := control.states(prompt.into(ahead, moves & idle & ~ahead))).satisfiable():
                    ahead |= more
                found |= ahead & action
        return found if meets(found, spare) else manager.false

    wishes = {player.name: early(player) for player in arena.team}
    return {name: wish for name, wish in wishes.items() if wish.satisfiable()}
