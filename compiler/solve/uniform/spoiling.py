"""Finds where an action would undo a part of the goal, by looking at that part alone.

Leaving a landmark that nobody else covers undoes it. So may leaving one that a later teammate covers too,
as both could leave at once. So the first agent on a landmark stays, and the others are free to go.
In a wide task the last one stays, as a diagram that reads an agent's landmark before its rivals' is small.
"""

from collections.abc import Iterable

from ...game.block import mover, next_bits, now_bits
from ...game.game import Game, Player
from ...logic.bdd import Bdd, and_exists, support
from ...logic.expr import Chose, Expr, Op, operands, walk


def spoiling(game: Game, team: Iterable[Player], wanted: Iterable[tuple[Expr, Bdd]]) -> dict[Chose, Bdd]:
    """For each action, the states in which it undoes a conjunct of something that is wanted there."""
    manager, task = game.manager, game.task
    parts = [
        (holds, support(holds), states)
        for condition, states in wanted
        for holds in map(game.encoder.condition, operands(Op.AND, condition))
    ]
    effects: dict[Expr, dict[str, Expr]] = {}
    for update in task.all_updates:
        effects.setdefault(update.guard, {}).update(update.assignments)
    exclusive = set(walk(*task.constraints))
    found: dict[Chose, Bdd] = {}
    later: set[str] = set()  # The variables of the agents that may leave before this one.
    yielding = sorted(team, key=lambda player: player.place) if game.is_wide else list(team)[::-1]
    for agent in (task.agent[player.name] for player in yielding):
        own = {name for action in agent.actions for name in action.writes}
        unsure = manager.cube(now_bits(game.blocks[name] for name in later - own))
        for action in agent.actions:
            manager.checkpoint()
            values = effects.get(action.completes, {})
            blocks = [game.blocks[name] for name in values]
            effect = manager.all_of(game.encoder.assignment(name, value) for name, value in values.items())
            primed, after = mover(manager, blocks, to_next=True), manager.cube(next_bits(blocks))
            is_alone = Chose(agent.name, action.name) in exclusive  # No rival does it in the same step.
            found[Chose(agent.name, action.name)] = manager.any_of(
                states & each & ~and_exists(effect, primed(each), after)
                for holds, reads, states in parts
                if not reads.isdisjoint(now_bits(blocks))
                for each in ((holds,) if is_alone else (holds, holds.forall(unsure)))
            )
        later |= own
    return found
