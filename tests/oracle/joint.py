"""Checks a coalition's machine, which reads along while the agents follow their own."""

from .guarantees import FOLLOWING, LOCAL, dishonesty, hidden_reads, shape_flaws
from .play import Play


def _watched(game, machines, joint, at_once=True):
    return Play(game, [*(machines[name] for name in game.team), joint], at_once)


def broken_joint_guarantees(game, machines, joint):
    """For each guarantee that the joint machine misses, one reason. Only the whole team's must be honest."""
    if hidden := next(hidden_reads(game, joint), None):
        return {LOCAL: hidden}
    play = _watched(game, machines, joint)
    flaws = list(shape_flaws(game, joint))
    is_unpaid = play.can_follow_so_that(lambda seen: not play.all_accept(seen))
    if is_unpaid or any(map(play.has_failed, play.following)):
        flaws.append((FOLLOWING, "it does not accept a run that follows the agents' machines"))
    for node in play.following:
        asked = {offer.action for offer in play.states(node)[-1].candidates}
        for agent, offers in zip(game.team, play.offers(node), strict=True):
            work = set(offers).difference(game.task.idle_actions[agent])
            if agent in joint.members and asked and work - asked:
                flaws.append((FOLLOWING, f"it asks for {asked} while {agent} may do {work}"))
    if set(joint.members) >= set(game.team):
        flaws += dishonesty(Play(game, [joint]))
    return dict(flaws)


def disagrees_in_the_end(game, machines, joint):
    """Whether on some fair, following run it ends up accepting and an agent's does not, or the reverse."""
    play = _watched(game, machines, joint, at_once=False)
    *own, shared = play.marks
    return play.can_follow_so_that(lambda seen: all(seen & mark for mark in own) != bool(seen & shared))


def is_paid_with_the_last(game, machines, joint):
    """Whether on following runs it accepts in just the steps in which all the agents' machines do."""
    play = _watched(game, machines, joint)
    return all(
        all(state.accepting for state in own) == shared.accepting
        for *own, shared in map(play.states, play.following)
    )
