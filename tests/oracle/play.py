"""Machines beside a game, stepped by the runtime."""

from functools import cache, cached_property
from itertools import product

from .graphs import explore, has_cycle


class Play:
    """A *node* is a position, and each machine's state after reading it. The team's own machines come first.

    Each machine has a mark, for the steps after which it counts as accepting. Each member has one for the
    steps in which it is neither delayed nor left alone by its partners.
    """

    def __init__(self, game, machines, at_once=True):
        self.game = game
        self._at_once = at_once
        self.machines = list(machines)
        self.marks = [game.first_free_mark << index for index in range(len(self.machines))]
        self._prompt = [game.first_free_mark << len(self.machines) + n for n in range(len(game.team))]
        for name in ("read", "offers", "_accepted"):
            setattr(self, name, cache(getattr(self, name)))

    @classmethod
    def of(cls, game, machines):
        return cls(game, (machines[name] for name in game.team))

    @cached_property
    def starts(self):
        unread = tuple(machine.initial for machine in self.machines)
        return [(start, self.read(unread, start[0])) for start in self.game.starts]

    def seen(self, index, state):
        return {name: self.game.states[state][name] for name in self.machines[index].sees}

    def read(self, currents, state):
        return tuple(self.move(index, current, state)[0] for index, current in enumerate(currents))

    def move(self, index, current, state):
        return self.machines[index].step(current, self.seen(index, state))

    def states(self, node):
        return [machine.states[current] for machine, current in zip(self.machines, node[1], strict=True)]

    def offers(self, node):
        """By member."""
        members = range(len(self.game.team))
        return [self.machines[n].offers(node[1][n], self.seen(n, node[0][0])) for n in members]

    def progress(self, index, node):
        return self.machines[index].progress(node[1][index], self.seen(index, node[0][0]))

    def has_failed(self, node):
        return any(state.failed for state in self.states(node))

    def has_ended(self, node):
        return self.game.kind == "finishing" and all(state.accepting for state in self.states(node))

    def is_stuck(self, node):
        """Whether a machine has failed, or offers an action that is not enabled."""
        enabled = (self.game.enabled(agent, node[0][0]) for agent in self.game.team)
        pairs = zip(self.offers(node), enabled, strict=True)
        return self.has_failed(node) or not all(set(offers) <= set(able) for offers, able in pairs)

    def _accepted(self, currents):
        """Finishing machines count only when they all accept."""
        accepting = [state.accepting for state in self.states((None, currents))]
        if self._at_once and self.game.kind == "finishing" and not all(accepting):
            return 0
        return sum(mark for mark, accepts in zip(self.marks, accepting, strict=True) if accepts)

    def steps(self, node, moves, alone=False):
        for move in moves:
            for position, marks in self.game.steps(node[0], move, alone):
                currents = self.read(node[1], position[0])
                yield (position, currents), marks | self._accepted(currents)

    def _is_missed(self, node, move, agent):
        """It picks a joint action that all its agents are offered, and is not joined."""
        team = self.game.team
        picks, offers = dict(zip(team, move, strict=True)), dict(zip(team, self.offers(node), strict=True))
        company = self.game.stepper.company(agent, action := picks[agent])
        is_open = all(action in offers.get(each, ()) for each in company)
        return is_open and any(picks[each] != action for each in company)

    def following_steps(self, node):
        for move in () if self.is_stuck(node) else product(*self.offers(node)):
            joined = [
                (mark, self.game.fair_mark(agent))
                for mark, agent in zip(self._prompt, self.game.team, strict=True)
                if not self._is_missed(node, move, agent)
            ]
            for target, marks in self.steps(node, [move]):
                yield target, marks | sum(mark for mark, needed in joined if marks & needed == needed)

    def partners_meet(self, repeated):
        """Fairness, where being missed counts as a delay."""
        return self.game.is_fair(repeated) and all(repeated & mark for mark in self._prompt)

    @cached_property
    def following(self):
        """The runs on which each member takes any of its offers."""
        return explore(self.starts, self.following_steps)

    @cached_property
    def obedient(self):
        """Those on which each takes its first."""

        def edges_from(node):
            return () if self.is_stuck(node) else self.steps(node, [next(product(*self.offers(node)))])

        return explore(self.starts, edges_from)

    def free_steps(self, node):
        return () if self.has_failed(node) else self.steps(node, self.game.moves(node[0][0]))

    @cached_property
    def free(self):
        """Every run, up to the first failure."""
        return explore(self.starts, self.free_steps)

    @cached_property
    def episodes(self):
        """Every run, up to the first failure or success."""
        return explore(self.starts, lambda node: () if self.has_ended(node) else self.free[node])

    def all_accept(self, repeated):
        return all(repeated & mark for mark in self.marks)

    def can_follow_so_that(self, happens):
        """Whether the marks that repeat on some fair run, of any offers or of the first, are such."""
        avoidable = self.game.goal_marks | sum(self.marks)
        return any(
            has_cycle(graph, lambda seen, is_fair=is_fair: is_fair(seen) and happens(seen), avoidable)
            for graph, is_fair in ((self.following, self.partners_meet), (self.obedient, self.game.is_fair))
        )
