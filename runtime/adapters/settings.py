"""The keywords that all wrappers take."""

from typing import Literal

from ..team import Team

RewardMode = Literal["replace", "add"]
ShowOffers = Literal["auto", True, False]


def adds_rewards(reward: RewardMode) -> bool:
    if reward not in ("replace", "add"):
        raise ValueError(f"`reward` is 'replace' or 'add', not {reward!r}")
    return reward == "add"


def shows_offers(offers: ShowOffers, team: Team) -> bool:
    if offers not in ("auto", True, False):
        raise ValueError(f"`offers` is 'auto', True or False, not {offers!r}")
    return is_guarded(team) if offers == "auto" else bool(offers)


def is_guarded(team: Team) -> bool:
    return any(machine.is_guarded for machine in team.machines.values())
