"""The assumption that partners who have a choice do not miss each other for ever."""

from collections.abc import Collection, Mapping

from attrs import evolve

from ..logic.bdd import Bdd, and_exists
from .game import Game, Player
from .system import System


def with_partners_meeting(
    system: System, game: Game, offered: Mapping[Player, Bdd], choosy: Collection[Player]
) -> System:
    """Whoever picks a joint action that all its agents are offered, and is not joined, counts as delayed.

    `offered` has the steps in which each takes an offer. Only the `choosy` ever have more than one.
    """
    manager, task = game.manager, game.task
    joint = dict.fromkeys(
        (action.name, frozenset((player.name, *action.partners)))
        for player in choosy
        for action in task.agent[player.name].actions
        if action.partners
    )
    missed: dict[str, Bdd] = {}
    for action, names in joint:
        company = [game.players[name] for name in sorted(names)]
        if all(player in offered for player in company):
            picks = {player: player.action.equals(action) for player in company}
            open_to_all = manager.all_of(
                and_exists(offered[player], pick, manager.cube(player.action.now))
                for player, pick in picks.items()
            )
            apart = open_to_all & ~manager.all_of(picks.values())
            for player, pick in picks.items() if apart.satisfiable() else ():
                missed[player.name] = missed.get(player.name, manager.false) | (apart & pick)
    if not missed:
        return system
    fairness = [
        steps & ~missed.pop(fair.agent) if fair.agent and fair.agent in missed else steps
        for steps, fair in zip(system.fairness, task.fairness, strict=True)
    ]
    return evolve(system, fairness=(*fairness, *(~steps for steps in missed.values())))
