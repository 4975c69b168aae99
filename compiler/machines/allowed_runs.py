"""`AllowedRuns`: the runs that machines put up with, and what each observer can tell of them."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property

from attrs import frozen

from ..game.cycles import Cycles
from ..game.graph import Graph
from ..game.relation import Conjunct, Relation
from ..logic.bdd import Bdd, and_exists
from ..logic.ltl.acceptance import ACCEPT
from ..solve.strategy import Strategy
from .observers import Observer, Projector


class Tolerance(IntEnum):
    LENIENT = 0  # Any step after which the strategy may still win.
    CAUTIOUS = 1  # Of those, none by which the observer's own detour may have lost it.
    STRICT = 2  # Only the strategy's own steps.


@frozen(eq=False)
class Projection:
    """One observer's share of the allowed runs: local states, and relations from them to the next view."""

    first: Bdd  # The starting views, with the memories' values before them.
    states: Bdd
    finished: Bdd  # Where a finishing goal is surely achieved, or where following runs may end up.
    allowed: Bdd
    followed: Bdd  # While the whole team does as asked.
    excused: Bdd  # What may happen through no fault of the observer's.
    possible: Bdd  # Whatever anyone does.


def harmless_states(strategy: Strategy) -> Bdd:
    """The states, after any detours, from which the strategy still wins."""
    arena = strategy.arena
    region = arena.system.graph.closure(arena.system.initial, ~arena.lost)
    return region if region == strategy.system.reachable else strategy.winning_states(region)


class AllowedRuns:
    def __init__(self, strategy: Strategy, observers: Sequence[Observer], harmless: Bdd | None) -> None:
        """With no `harmless` states to stray into, the allowed runs are the strategy's own runs."""
        self.strategy = strategy
        self.observers = observers
        self._harmless = harmless
        self._system = system = strategy.arena.system
        self.graph: Graph = system.graph if harmless else strategy.system.graph
        self.states = self.graph.closure(system.initial, harmless) if harmless else strategy.system.reachable

    def projections(self, tolerance: Tolerance) -> dict[str, Projection]:
        return {observer.name: self._projection(observer, tolerance) for observer in self.observers}

    def _projection(self, observer: Observer, tolerance: Tolerance) -> Projection:
        manager, name = observer.manager, observer.name
        old, actions = manager.cube(observer.old_bits), manager.cube(observer.action_bits)

        def local(states: dict[str, Bdd]) -> Bdd:
            return and_exists(states[name], observer.update, old)

        states = local(self._seen)
        finished = manager.false
        if self.strategy.arena.goal.kind == "finishing":
            on_plan, plan_ends, ends, unfinished = map(local, self._endings)
            finished = plan_ends | (ends & ~on_plan) | (states & ~unfinished)
        allowed = excused = followed = self._followed[name].exists(old)
        if self._harmless:
            moves = self._moves[name].exists(old)
            allowed = moves.exists(actions)
            if tolerance is Tolerance.LENIENT:
                asked = manager.all_of(self.strategy.rules[player.name].action for player in observer.members)
                excused = and_exists(moves, asked, actions)
            else:
                allowed = followed | (allowed & ~self._risks(observer))
        return Projection(
            self._first[name], states, finished, allowed, followed, excused, self._possible[name]
        )

    @cached_property
    def _project(self) -> Projector:
        system = self._system
        return Projector(self.observers, system.now | system.next | self.strategy.arena.control.action_bits)

    def _transitions(self, relation: Relation, among: Bdd) -> dict[str, Bdd]:
        return self._project(relation.product(among, self._project.unread))

    @cached_property
    def _first(self) -> dict[str, Bdd]:
        return self._project(self._system.initial)

    @cached_property
    def _seen(self) -> dict[str, Bdd]:
        return self._project(self.states)

    @cached_property
    def _endings(self) -> list[dict[str, Bdd]]:
        following, goal, manager = self.strategy.system, self.strategy.arena.goal, self._system.manager
        achieved = goal.achieved
        hulls = Cycles(following, self.states & achieved).hulls(ACCEPT, ())
        ends = manager.any_of(hull.states for hull in hulls)
        sets = (following.reachable, following.reachable & ends, ends, self.states & ~achieved)
        return [self._project(states) for states in sets]

    @cached_property
    def _followed(self) -> dict[str, Bdd]:
        return self._transitions(self.strategy.system.graph.edges, self.states)

    @cached_property
    def _moves(self) -> dict[str, Bdd]:
        arriving = Conjunct(self._system.primed(self._harmless or self.states), self._system.next)
        return self._transitions(self.strategy.arena.control.outcomes.narrowed(arriving), self.states)

    @cached_property
    def _possible(self) -> dict[str, Bdd]:
        game = self.strategy.arena.game.system
        return self._transitions(game.graph.edges, game.reachable)

    def _risks(self, observer: Observer) -> Bdd:
        """The changes of view that may leave the allowed runs when the observer alone disobeys."""
        strategy, system = self.strategy, self._system
        others = (
            rule.action
            for name, rule in strategy.rules.items()
            if strategy.arena.game.players[name] not in observer.members
        )
        leaving = self.states & system.manager.all_of(others)
        unread = (system.now | system.next | strategy.arena.control.action_bits) - observer.bits
        outside = Conjunct(~system.primed(self._harmless or self.states), system.next)
        return strategy.arena.control.outcomes.narrowed(outside).product(
            leaving, unread | observer.old_bits | observer.action_bits
        )
