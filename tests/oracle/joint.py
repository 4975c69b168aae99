"""Checks a coalition's machine, which reads along while the agents follow their own."""

from .graphs import has_cycle
from .guarantees import FOLLOWING, HONEST, LOCAL, Play, cheats, hidden_reads, shape_flaws


def _watched(game, machines, joint):
    return Play(game, [*(machines[name] for name in game.team), joint])


def broken_joint_guarantees(game, machines, joint):
    """For each guarantee that the joint machine misses, one reason. Only the whole team's must be honest."""
    if hidden := next(hidden_reads(game, joint), None):
        return {LOCAL: hidden}
    play = _watched(game, machines, joint)
    flaws = list(shape_flaws(game, joint))
    if any(map(play.has_failed, play.following)) or not play.always_accepts(play.marks[-1]):
        flaws.append((FOLLOWING, "it does not accept a run that follows the agents' machines"))
    for node in play.following:
        *own, shared = play.states(node)
        for agent, state in zip(game.team, own, strict=True):
            is_busy = state.action not in game.task.idle_actions[agent]
            if agent in joint.members and is_busy and shared.action not in ("", state.action):
                flaws.append((FOLLOWING, f"it asks for {shared.action} while {agent} does {state.action}"))
    if set(joint.members) >= set(game.team) and cheats(Play(game, [joint])):
        flaws.append((HONEST, "it accepts a fair run that misses the goal"))
    return dict(flaws)


def disagrees_in_the_end(game, machines, joint):
    """Whether on some fair, following run it ends up accepting and an agent's does not, or the reverse."""
    play = _watched(game, machines, joint)
    *own, shared = play.marks
    return has_cycle(
        play.following,
        lambda seen: game.is_fair(seen) and all(seen & mark for mark in own) != bool(seen & shared),
        sum(play.marks),
    )


def is_paid_with_the_last(game, machines, joint):
    """Whether on following runs it accepts in just the steps in which all the agents' machines do."""
    play = _watched(game, machines, joint)
    return all(
        all(state.accepting for state in own) == shared.accepting
        for *own, shared in map(play.states, play.following)
    )
