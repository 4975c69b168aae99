"""Builds, held against the explicit checker."""

from support.compiling import LEAST, build, verify

from .game import Game
from .guarantees import FOLLOWING, NEVER_GIVES_UP, faults_of_build, losses
from .play import Play
from .runs import goes_unpaid


def checked(text, result, goal="goal"):
    """The certifier must say the same with all its size gates at their minimum."""
    game, again = Game(text, goal), verify(text, result.machines, goal, LEAST)
    play = Play.of(game, result.machines)
    assert faults_of_build(play, result) == {}
    is_forced = game.is_try and FOLLOWING in result.certified
    assert not is_forced or not any(losses(play))
    assert set(again.certified) ^ set(result.certified) <= (
        {FOLLOWING, NEVER_GIVES_UP} if is_forced else set()
    ), again.reason
    for run in filter(None, (result.certificate.unpaid, again.certificate.unpaid)):
        assert goes_unpaid(game, result.machines, run)
    return play


def played(text, goal="goal", **settings):
    result = build(text, goal, **settings)
    assert result.verdict == "holds", result.reason
    return checked(text, result, goal)
