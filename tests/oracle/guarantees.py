"""Checks a build's guarantees by stepping the machines through every run, for every choice of offers."""

from itertools import product

from teamc.runtime.guards import holds, names_read, with_conditions

from .graphs import can_reach_cycle, has_cycle, has_gainful_cycle, within
from .play import Play
from .stepping import valuations

LOCAL, FOLLOWING, HONEST, PAID_ONCE, PATIENT = GUARANTEES = (
    "local",
    "following wins",
    "acceptance is honest",
    "paid once",
    "patient",
)
COMPLETE = "complete"  # Machines may lack this one.
NEVER_GIVES_UP = "never gives up"  # Only under `assume` or `try`.


def broken_guarantees(game, machines):
    """For each guarantee that the team's machines miss, one reason."""
    return broken_in(Play.of(game, machines))


def broken_in(play):
    game = play.game
    if hidden := [reason for machine in play.machines for reason in hidden_reads(game, machine)]:
        return {LOCAL: hidden[0]}
    flaws = [flaw for machine in play.machines for flaw in shape_flaws(game, machine)]
    return dict([*flaws, *flaws_when_followed(play), *dishonesty(play)])


def faults_of_build(play, result):
    """The broken guarantees, and what else must be true of any machines that the compiler makes."""
    faults = broken_in(play)
    if result.kind != play.game.kind:
        faults["kind"] = f"the goal is {play.game.kind}, not {result.kind}"
    if (COMPLETE in result.certified) != is_complete(play):
        faults[COMPLETE] = "it is certified though it does not hold, or the reverse"
    for node, index in product(play.free, range(len(play.machines))):
        machine, current = play.machines[index], node[1][index]
        if not 0 <= play.progress(index, node) <= 1:
            faults["progress"] = f"that of {machine.name} is out of range in state {current}"
        for after in {target[0][0] for target, _ in play.free[node] if play.game.kind != "ongoing"}:
            target, reward = play.move(index, current, after)
            if reward != machine.states[target].accepting - machine.states[current].accepting:
                faults[PAID_ONCE] = f"{machine.name} is paid {reward} from state {current} to {target}"
    return faults


def hidden_reads(game, machine):
    seen = {name for agent in machine.members or [machine.name] for name in game.stepper.view(agent)}
    guarded = (each for state in machine.states for each in (*state.edges, *state.offers, *state.shares))
    for name in (*machine.sees, *names_read(machine.conditions, *(each.guard for each in guarded))):
        if name not in seen and name not in machine.conditions:
            yield f"{machine.name} reads {name}, which it does not see"


def shape_flaws(game, machine):
    """What is wrong with the machine in some state and on some view, reachable or not."""
    kind, views = game.kind, valuations(machine.variables)
    payments = {state: set() for state in range(len(machine.states))}
    for source, view in product(payments, views):
        target, reward = machine.step(source, view)
        payments[source].add((target, reward))
        before, after = machine.states[source], machine.states[target]
        place = f"{machine.name} in state {source}, on {view},"
        values = with_conditions(machine.conditions, view)
        if sum(holds(edge.guard, values) for edge in before.edges) > 1:
            yield LOCAL, f"{place} has two edges"
        if before.failed and (target != source or before.accepting):
            yield LOCAL, f"{place} has failed, but accepts or moves on"
        if kind == "safety" and not before.failed and not before.accepting:
            yield PAID_ONCE, f"{place} is alive but does not accept"
        if kind == "finishing" and before.accepting and not (after.accepting or after.failed) and reward >= 0:
            yield PAID_ONCE, f"{place} stops accepting, and keeps its pay"
        if not machine.clocked and machine.step(target, view)[0] != target:
            yield PATIENT, f"{place} moves twice"
    laps = {number for number in payments if kind == "ongoing" and machine.states[number].accepting}
    if has_gainful_cycle(within(payments, payments.keys() - laps)):
        yield PAID_ONCE, f"{machine.name} has a cycle that pays"
    if kind == "finishing" and machine.states[machine.initial].accepting:
        idle = {name for agent in machine.members or [machine.name] for name in game.task.idle_actions[agent]}
        live = (number for number, state in enumerate(machine.states) if not state.failed)
        if any(set(machine.offers(number, view)) - idle - {"wait"} for number in live for view in views):
            yield PAID_ONCE, f"{machine.name} has work to do, but starts accepting"


def flaws_when_followed(play):
    game, by_view = play.game, {}
    for node in play.following:
        state = node[0][0]
        if play.has_failed(node):
            if not game.is_try and not (game.task.assumptions and node[0] in game.excused):
                yield FOLLOWING, f"a machine fails in {game.states[state]}"
            continue
        if play.is_stuck(node):
            yield FOLLOWING, f"not all of {play.offers(node)} are enabled in {game.states[state]}"
        for agent, offers in zip(game.team, play.offers(node), strict=True) if game.task.memoryless else ():
            choice = offers[0], set(offers)
            if by_view.setdefault((agent, game.view(agent, state)), choice) != choice:
                yield LOCAL, f"what {agent} is offered depends on more than its view"
    if (game.is_try or game.task.assumptions) and given_up(play):
        yield NEVER_GIVES_UP, "the goal can be met, but not by taking offers"
    if not game.is_try:
        yield from losses(play)


def losses(play):
    game = play.game
    if game.task.assumptions and any(game.is_ruined(position) for position, _ in play.following):
        yield FOLLOWING, "the assumptions can still be kept, but not with the goal"
    if play.can_follow_so_that(lambda seen: game.keeps_assumptions(seen) and not game.meets_goal(seen)):
        yield FOLLOWING, "a fair run misses the goal"
    if play.can_follow_so_that(lambda seen: game.keeps_assumptions(seen) and not play.all_accept(seen)):
        yield FOLLOWING, "some machine stops accepting on a fair run"


def given_up(play):
    """Where offers lead, and some run meets the goal with the assumptions, but no paid run of offers does."""
    game = play.game

    def is_good(seen):
        tests = (play.partners_meet, game.meets_goal, game.keeps_assumptions, play.all_accept)
        return all(test(seen) for test in tests)

    hopeful = can_reach_cycle(play.following, is_good, game.goal_marks)
    return {node for node in play.following if node[0] in game.promising} - hopeful


def dishonesty(play):
    game = play.game
    if has_cycle(play.free, lambda seen: game.is_loss(seen) and play.all_accept(seen), game.goal_marks):
        yield HONEST, "every machine accepts a fair run that misses the goal"
    if game.kind != "finishing" and all(machine.kind == "finishing" for machine in play.machines):
        yield HONEST, "an episode ends, though the goal never does"
    if any(play.has_ended(node) and not game.may_end(node[0]) for node in play.free):
        yield HONEST, "an episode succeeds where the goal is not achieved, or cannot be kept"


def is_complete(play):
    """Whether on every fair run that meets the goal no machine fails, and all are paid."""
    game = play.game
    if any(play.has_failed(node) and node[0] in game.winnable for node in play.episodes):
        return False
    avoidable = game.goal_marks | sum(play.marks)
    return not has_cycle(
        play.episodes, lambda seen: game.is_win(seen) and not play.all_accept(seen), avoidable
    )
