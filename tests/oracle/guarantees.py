"""Checks a build's five guarantees by stepping the machines through every run."""

from functools import cache, cached_property
from itertools import product
from math import inf

from teamc.compiler.logic.ltl.kinds import kind_of
from teamc.runtime.guards import holds, names_read, with_conditions

from .game import valuations
from .graphs import explore, has_cycle

LOCAL, FOLLOWING, HONEST, PAID_ONCE, PATIENT = GUARANTEES = (
    "local",
    "following wins",
    "acceptance is honest",
    "paid once",
    "patient",
)


class Play:
    """Machines beside a game. A *node* is a position, and each machine's state after reading it.

    Each machine has a mark, for the steps after which it accepts.
    """

    def __init__(self, game, machines):
        self.game = game
        self.machines = list(machines)
        self.marks = [game.first_free_mark << index for index in range(len(self.machines))]
        self.read = cache(self.read)

    @cached_property
    def starts(self):
        unread = tuple(machine.initial for machine in self.machines)
        return [(start, self.read(unread, start[0])) for start in self.game.starts]

    def read(self, currents, state):
        values = self.game.states[state]
        return tuple(
            machine.step(current, {name: values[name] for name in machine.sees})[0]
            for machine, current in zip(self.machines, currents, strict=True)
        )

    def states(self, node):
        return [machine.states[current] for machine, current in zip(self.machines, node[1], strict=True)]

    def asked(self, node):
        """The move that the machines ask for. The team's own machines come first."""
        return tuple(state.action for state in self.states(node)[: len(self.game.team)])

    def has_failed(self, node):
        return any(state.failed for state in self.states(node))

    def steps(self, node, moves, alone=False):
        for move in moves:
            for position, marks in self.game.steps(node[0], move, alone):
                target = position, self.read(node[1], position[0])
                accepting = zip(self.marks, self.states(target), strict=True)
                yield target, marks | sum(mark for mark, state in accepting if state.accepting)

    def following_steps(self, node):
        """There are none where a machine has failed, or asks for an action that is not enabled."""
        if self.has_failed(node):
            return ()
        return self.steps(node, {self.asked(node)}.intersection(self.game.moves(node[0][0])))

    @cached_property
    def following(self):
        return explore(self.starts, self.following_steps)

    @cached_property
    def free(self):
        """Every run, up to the first failure."""

        def edges_from(node):
            return () if self.has_failed(node) else self.steps(node, self.game.moves(node[0][0]))

        return explore(self.starts, edges_from)

    def all_accept(self, repeated):
        return all(repeated & mark for mark in self.marks)

    def always_accepts(self, mark):
        """Whether the mark repeats on every fair run that follows the machines."""
        return not has_cycle(self.following, lambda seen: self.game.is_fair(seen) and not seen & mark, mark)


def broken_guarantees(game, machines):
    """For each guarantee that the team's machines miss, one reason."""
    play = Play(game, (machines[name] for name in game.team))
    if hidden := [reason for machine in play.machines for reason in hidden_reads(game, machine)]:
        return {LOCAL: hidden[0]}
    flaws = [flaw for machine in play.machines for flaw in shape_flaws(game, machine)]
    flaws += _flaws_when_followed(play)
    if cheats(play):
        flaws.append((HONEST, "every machine accepts a fair run that misses the goal"))
    if ends_falsely(play):
        flaws.append((HONEST, "an episode succeeds without the goal"))
    return dict(flaws)


def hidden_reads(game, machine):
    seen = {name for agent in machine.members or [machine.name] for name in game.task.agent[agent].view}
    read = names_read(machine.conditions, *(edge.guard for state in machine.states for edge in state.edges))
    for name in (*machine.sees, *read):
        if name not in seen and name not in machine.conditions:
            yield f"{machine.name} reads {name}, which it does not see"


def shape_flaws(game, machine):
    """What is wrong with the machine in some state and on some view, reachable or not."""
    kind = kind_of(game.monitor)
    payments = {state: set() for state in range(len(machine.states))}
    for source, view in product(range(len(machine.states)), valuations(machine.variables)):
        target, reward = machine.step(source, view)
        payments[source].add((target, reward))
        before, after = machine.states[source], machine.states[target]
        place = f"{machine.name} in state {source}, on {view},"
        if sum(holds(edge.guard, with_conditions(machine.conditions, view)) for edge in before.edges) > 1:
            yield LOCAL, f"{place} has two edges"
        if before.failed and (target != source or before.accepting):
            yield LOCAL, f"{place} has failed, but accepts or moves on"
        if kind == "safety" and not before.failed and not before.accepting:
            yield PAID_ONCE, f"{place} is alive but does not accept"
        if kind == "finishing" and before.accepting and not (after.accepting or after.failed) and reward >= 0:
            yield PAID_ONCE, f"{place} stops accepting, and keeps its pay"
        if not machine.clocked and machine.step(target, view)[0] != target:
            yield PATIENT, f"{place} moves twice"
    if _can_farm(payments, [n for n in payments if kind != "ongoing" or not machine.states[n].accepting]):
        yield PAID_ONCE, f"{machine.name} has a cycle that pays"
    idle = {
        "",
        *(name for agent in machine.members or [machine.name] for name in game.task.idle_actions[agent]),
    }
    has_work = any(state.action not in idle for state in machine.states if not state.failed)
    if kind == "finishing" and has_work and machine.states[machine.initial].accepting:
        yield PAID_ONCE, f"{machine.name} has work to do, but starts accepting"


def _can_farm(payments, states):
    """Whether the best sum over some closed walk among these states is positive, by Floyd and Warshall."""
    best = {
        (a, b): max((reward for target, reward in payments[a] if target == b), default=-inf)
        for a, b in product(states, states)
    }
    for via, a, b in product(states, repeat=3):
        best[a, b] = max(best[a, b], best[a, via] + best[via, b])
    return any(best[state, state] > 1e-9 for state in states)


def _flaws_when_followed(play):
    game, asks = play.game, {}
    for node, edges in play.following.items():
        state = node[0][0]
        if play.has_failed(node):
            yield FOLLOWING, f"a machine fails in {game.states[state]}"
        if not edges:
            yield FOLLOWING, f"{play.asked(node)} is not enabled in {game.states[state]}"
        for agent, action in zip(game.team, play.asked(node), strict=True):
            if game.task.memoryless and asks.setdefault((agent, game.view(agent, state)), action) != action:
                yield LOCAL, f"what {agent} is asked depends on more than its view"
    if has_cycle(play.following, game.is_loss, game.goal_marks):
        yield FOLLOWING, "a fair run misses the goal"
    for machine, mark in zip(play.machines, play.marks, strict=True):
        if not play.always_accepts(mark):
            yield FOLLOWING, f"{machine.name} stops accepting on a fair run"


def ends_falsely(play):
    """Whether an episode can succeed when the goal is not achieved, or cannot be kept."""
    game = play.game
    if kind_of(game.monitor) != "finishing":
        return all(machine.kind == "finishing" for machine in play.machines)
    endings = (node[0] for node in play.free if all(state.accepting for state in play.states(node)))
    return any(not game.has_achieved(position[1]) or position not in game.winnable for position in endings)


def cheats(play):
    """Whether some fair run misses the goal though every machine accepts it."""
    game = play.game
    return has_cycle(play.free, lambda seen: game.is_loss(seen) and play.all_accept(seen), game.goal_marks)
