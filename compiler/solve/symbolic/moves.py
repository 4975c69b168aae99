"""The team's moves in which just one action is under way."""

from ...logic.bdd import Bdd
from ..strategy import resting_rule
from .arena import Arena

Move = dict[str, str]  # The action of each member that does not wait.


def solo_moves(arena: Arena) -> list[Move]:
    """Each action of a member, with its partners. Waiting comes last, as it relies on the others."""
    task, team = arena.game.task, {player.name for player in arena.team}
    moves = (
        tuple((name, action.name) for name in sorted((player.name, *action.partners)) if name in team)
        for player in arena.team
        for action in task.agent[player.name].actions
        if action.name not in task.idle_actions[player.name]
    )
    return [*map(dict, dict.fromkeys(moves)), {}]


def making(arena: Arena, move: Move) -> Bdd:
    return arena.manager.all_of(
        player.action.equals(move[player.name]) if player.name in move else resting_rule(arena.game, player)
        for player in arena.team
    )
