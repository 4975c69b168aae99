"""Checks a build's five guarantees by stepping the machines through every run."""

from functools import cache, cached_property

from teamc.compiler.logic.kinds import kind_of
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

    def following_steps(self, node, alone=False):
        """None where an action is asked for that is not enabled."""
        return self.steps(node, {self.asked(node)}.intersection(self.game.moves(node[0][0])), alone)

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
    for machine in play.machines:
        if hidden := _hidden_reads(machine, game.task.agent[machine.name].view):
            return {LOCAL: f"{machine.name} reads {hidden[0]}, which it does not see"}
    checks = (_local, _following, _honest, _paid_once, _patient)
    reasons = {name: next(check(play), None) for name, check in zip(GUARANTEES, checks, strict=True)}
    return {name: reason for name, reason in reasons.items() if reason}


def _hidden_reads(machine, view):
    read = names_read(machine.conditions, *(edge.guard for state in machine.states for edge in state.edges))
    return [name for name in (*machine.sees, *read) if name not in view and name not in machine.conditions]


def _moves(machine):
    """Each state with each view, reachable or not, and the state that follows."""
    for view in valuations(machine.variables):
        for source in range(len(machine.states)):
            yield source, view, machine.step(source, view)[0]


def _local(play):
    for machine in play.machines:
        for source, view, _ in _moves(machine):
            values = with_conditions(machine.conditions, view)
            if sum(holds(edge.guard, values) for edge in machine.states[source].edges) > 1:
                yield f"two guards of {machine.name}'s state {source} hold on {view}"
    asks = {}
    for node in play.following if play.game.task.memoryless else ():
        for agent, action in zip(play.game.team, play.asked(node), strict=True):
            if asks.setdefault((agent, play.game.view(agent, node[0][0])), action) != action:
                yield f"what {agent} is asked depends on more than its view"


def _following(play):
    game = play.game
    for node, edges in play.following.items():
        if play.has_failed(node):
            yield f"a machine fails in {game.states[node[0][0]]}"
        if not edges:
            yield f"{play.asked(node)} is not enabled in {game.states[node[0][0]]}"
    if has_cycle(play.following, game.is_loss, game.goal_marks):
        yield "a fair run misses the goal"
    for machine, mark in zip(play.machines, play.marks, strict=True):
        if not play.always_accepts(mark):
            yield f"{machine.name} stops accepting on a fair run"


def _honest(play):
    game = play.game
    if has_cycle(play.free, lambda seen: game.is_loss(seen) and play.all_accept(seen), game.goal_marks):
        yield "every machine accepts a fair run that misses the goal"


def _paid_once(play):
    kind = kind_of(play.game.monitor)
    for index, machine in enumerate(play.machines):
        for source, view, target in _moves(machine):
            before, after = machine.states[source], machine.states[target]
            if before.failed and (target != source or before.accepting):
                yield f"{machine.name}'s failed state {source} accepts or is no sink"
            if kind == "safety" and not before.failed and not before.accepting:
                yield f"{machine.name}'s live state {source} does not accept"
            if kind == "finishing" and before.accepting and not (after.accepting or after.failed):
                yield f"{machine.name} stops accepting on {view}"
        works = any(play.asked(node)[index] != "wait" for node in play.following)
        if kind == "finishing" and works and machine.states[machine.initial].accepting:
            yield f"{machine.name} has work to do, but starts accepting"


def _patient(play):
    for machine in play.machines:
        for source, view, target in () if machine.clocked else _moves(machine):
            if machine.step(target, view)[0] != target:
                yield f"{machine.name} moves twice from state {source} on {view}"
