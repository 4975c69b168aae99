"""Turns a full-view plan into one action for each view, without search.

It walks forward from the start. When an agent meets a new view, it takes an action that the plan
allows in every state with that view, given what the others have settled on; waiting, if that will
do. In `tests/cases/bridge.team` the car that sees both goes first, and waits, which leaves `enter` to
the other. Where no action suits every state it takes a safe one, and the result may or may not win.
"""

from collections.abc import Collection, Mapping, Sequence

from ...game.block import now_bits
from ...game.game import Player
from ...game.goal_product import Memory
from ...logic.bdd import Bdd, and_exists, meets
from ..strategy import Strategy, known_bits, preferred
from ..symbolic.arena import Plan, Rule


def greedy(
    plan: Plan, order: Sequence[Player], *, recalls: Collection[Memory] = (), wishes: Mapping[str, Bdd] = {}
) -> Strategy:
    """Agents choose in `order`. Each also consults those of `recalls` that it can keep.

    An agent's `wishes` are the actions that it prefers to waiting, in the states where it does.
    """
    return _Greedy(plan, order, recalls, wishes).strategy()


class _Choices:
    """What one agent has settled so far."""

    def __init__(self, plan: Plan, player: Player, recalls: Collection[Memory], everything: Bdd) -> None:
        manager = plan.arena.manager
        self.player = player
        self.rule = Rule(manager.false, plan.arena.known_to(player, recalls))
        self.own = manager.cube(player.action.now)
        self.hidden = everything.exists(manager.cube(known_bits(player, self.rule)))
        self.idle = plan.arena.idle(player)
        self.first = self.idle
        self.chosen = manager.false
        self.open = manager.true  # The views that have no action yet.

    def wish(self, actions: Bdd) -> None:
        self.first = actions | (self.idle & ~actions.exists(self.own))

    def take(self, options: Bdd, first: Bdd) -> None:
        taken = preferred(self.player, options & self.open & self.player.enabled.diagram, first)
        self.chosen |= taken
        self.open &= ~taken.exists(self.own)


class _Greedy:
    def __init__(
        self, plan: Plan, order: Sequence[Player], recalls: Collection[Memory], wishes: Mapping[str, Bdd]
    ) -> None:
        arena = plan.arena
        self._plan = plan
        self._manager = manager = arena.manager
        self._control = arena.control
        self._actions = manager.cube(arena.control.action_bits)
        everything = manager.cube(arena.system.now | arena.system.next)
        self._agents = [_Choices(plan, player, recalls, everything) for player in order]
        memories = dict.fromkeys(each for agent in self._agents for each in agent.rule.memories)
        self._settled = manager.all_of(each.update.diagram for each in memories)
        for agent in self._agents:
            if wish := wishes.get(agent.player.name):
                agent.wish(and_exists(wish, self._settled, agent.hidden))
        self._policy = manager.true  # It leaves open views free.
        # States that differ only in a memory that nobody consults need no second visit.
        unused = (m.block for m in arena.memories if m not in memories and m not in arena.goal.memories)
        self._unused = manager.cube(now_bits(unused))

    def strategy(self) -> Strategy:
        arena = self._plan.arena
        expected = self._plan.visited(self._unused) & self._settled
        reached, frontier = self._manager.false, arena.system.initial
        while frontier.satisfiable():
            reached |= frontier.exists(self._unused)
            states = frontier & self._settled
            self._choose(states, expected)
            frontier = self._control.after(states & self._policy) & self._plan.region & ~reached
        # Views off the plan matter to a learner that strays.
        # Those that can occur come first, since the region also has memories that no run leads to.
        if arena.spare_trials:
            self._choose(self._plan.region & arena.strays & self._settled, self._manager.false)
        self._choose(self._plan.region & self._settled, self._manager.false)
        for agent in self._agents:
            agent.take(self._manager.true, agent.idle)
        return Strategy(arena, {a.player.name: Rule(a.chosen, a.rule.memories) for a in self._agents})

    def _choose(self, states: Bdd, expected: Bdd) -> None:
        """Settles every view of `states`, if possible to suit the `expected` states too."""
        waiting = [agent for agent in self._agents if meets(states, agent.open)]
        best = self._plan.best & (states | expected) & self._policy if waiting else states
        for agent in waiting:
            self._manager.checkpoint()
            others = self._actions.exists(agent.own)
            views = states.exists(agent.hidden)
            allowed = best.exists(others)
            unsuited = allowed.exists(agent.own) & ~allowed
            agent.take(views & ~unsuited.exists(agent.hidden), agent.first)
            if meets(views, agent.open):
                agent.take(views & ~and_exists(unsuited, states, agent.hidden), agent.first)
            if meets(views, agent.open):
                self._compromise(agent, states, allowed, others)
            best &= agent.chosen | agent.open
            self._policy &= agent.chosen | agent.open

    def _compromise(self, agent: _Choices, states: Bdd, allowed: Bdd, others: Bdd) -> None:
        safe = and_exists(self._plan.safe & states, self._policy, others)
        always_safe = ~and_exists(safe.exists(agent.own), ~safe, agent.hidden)
        # Where any action will do, that is no reason to take one.
        choosy = states & ~and_exists(allowed, agent.idle, agent.own)
        sometimes_best = and_exists(allowed, choosy, agent.hidden)
        views = states.exists(agent.hidden)
        for options in (always_safe & sometimes_best, always_safe, sometimes_best, views):
            agent.take(options & views, ~agent.idle)
