"""`AllowedRuns`: the runs that machines put up with, and what each observer can tell of them."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache, cached_property
from itertools import islice

from ..base.context import current
from ..game.block import now_bits
from ..game.cycles import Cycles
from ..game.goal_product import Memory
from ..game.graph import Graph
from ..game.relation import Conjunct, Relation
from ..game.system import System
from ..logic.bdd import Bdd, and_exists
from ..logic.ltl.acceptance import ACCEPT
from .observers import Observer, Projector
from .offers.offering import Offering


class Tolerance(IntEnum):
    COMPLETE = 0  # Any step after which the goal can still be met.
    LENIENT = 1  # Any step after which the offers still win.
    STRICT = 2  # Only the steps that take offers.


class AllowedRuns:
    """An observer's *changes* relate its local states to its next view."""

    def __init__(
        self,
        offering: Offering,
        observers: Sequence[Observer],
        inside: Bdd | None,
        *,
        guides_strays: bool = True,
        states: Bdd | None = None,
    ) -> None:
        """The runs stay `inside`, or without that they take offers. Offers may be for just those runs.

        `states` are those of the runs, if they are known.
        """
        self.offering, self.observers = offering, observers
        self._inside, self._guides_strays = inside, guides_strays
        self._system = system = offering.arena.system
        self.graph: Graph = system.graph if inside else offering.system.graph
        self.states = states or (
            self.graph.closure(system.initial, inside) if inside else offering.system.reachable
        )
        self.guided = self.states if guides_strays else offering.system.reachable
        self._projected = cache(self._project)
        self._staying = cache(self._stay)
        self._changes = cache(self._project_changes)

    def remembering(self, system: System, memories: Sequence[Memory], observer: Observer) -> "AllowedRuns":
        offering = self.offering.remembering(system, memories)
        return AllowedRuns(offering, [observer], self._inside, guides_strays=self._guides_strays)

    def first(self, observer: Observer) -> Bdd:
        """The starting views, with the memories' values before them."""
        return self._projected(self._system.initial)[observer.name]

    def may(self, observer: Observer, states: Bdd) -> Bdd:
        """The local states in which it may be in one of these."""
        return observer.reading(self._projected(states)[observer.name])

    def allowed(self, observer: Observer) -> Bdd:
        if not self._inside:
            return self.followed(observer)
        return self._changes(self._staying(self.graph.edges), self.states)(observer).exists(observer.old)

    def followed(self, observer: Observer) -> Bdd:
        """The changes while the whole team takes offers."""
        return self._changes(self.offering.system.graph.edges, self.guided)(observer).exists(observer.old)

    def one_at_a_time(self, observer: Observer) -> Bdd:
        """Those of the followed changes in which at most one action completes."""
        if self.offering.arena.game.is_wide:
            return self.followed(observer)
        return self._changes(self._single.edges, self.guided)(observer).exists(observer.old)

    @cached_property
    def _single(self) -> Graph:
        game = self.offering.arena.game
        task, none, one = game.task, game.manager.true, game.manager.false
        works = {
            action.completes: None  # Partners share theirs.
            for agent in task.agents
            for action in agent.actions
            if action.name not in task.idle_actions[agent.name]
        }
        for done in map(game.encoder.condition, works):
            none, one = none & ~done, (one & ~done) | (none & done)
        return self.offering.system.restricted([none | one]).graph

    def drift(self, observer: Observer) -> Bdd:
        """The changes while the whole team waits, and those in which it slips."""
        graphs = filter(None, (self._waiting, self._slipping))
        changes = (self._changes(graph.edges, self.guided)(observer) for graph in graphs)
        return observer.manager.any_of(changes).exists(observer.old)

    @cached_property
    def _slipping(self) -> Graph | None:
        """Where offers are taken, a draw is made, and the team comes no further from the start."""
        game, system = self.offering.arena.game, self.offering.system
        if not system.draws or system.turns:
            return None
        reached = back = game.manager.false
        for layer in islice(system.graph.layers(system.initial), current().effort.distances_compared):
            reached |= layer
            back |= layer & system.primed(reached)
        drawn = game.manager.any_of(game.encoder.condition(chance.drawn) for chance in game.task.chances)
        return system.restricted([drawn, back]).graph

    @cached_property
    def _waiting(self) -> Graph | None:
        """None if nothing but the team's own actions has effects."""
        arena, task = self.offering.arena, self.offering.arena.game.task
        own = {action.completes for player in arena.team for action in task.agent[player.name].actions}
        if all(update.guard in own for update in task.all_updates):
            return None
        return self._system.restricted(map(arena.idle, arena.team)).graph

    def excused(self, observer: Observer) -> Bdd:
        """What may happen through no fault of the observer's."""
        arena = self.offering.arena
        if not self._inside or arena.game.is_wide:
            return self.followed(observer)
        moves = self._changes(self._staying(arena.control.outcomes), self.states)(observer)
        taken = arena.manager.all_of(self.offering.rules[player.name].action for player in observer.members)
        return and_exists(moves, taken, arena.manager.cube(observer.action_bits | observer.old_bits))

    def possible(self, observer: Observer) -> Bdd:
        """Whatever anyone does."""
        game = self.offering.arena.game.system
        return self._changes(game.graph.edges, game.reachable)(observer)

    def possible_views(self, observer: Observer) -> Bdd:
        return self._projected(self.offering.arena.game.system.reachable)[observer.name]

    def _stay(self, relation: Relation) -> Relation:
        return relation.narrowed(
            Conjunct(self._system.primed(self._inside or self.states), self._system.next)
        )

    @cached_property
    def achieving(self) -> Bdd:
        """The allowed states in which the goal may just have been achieved."""
        achieved = self.offering.arena.goal.achieved
        return self.states & achieved & (self._system.initial | self.graph.after(self.states & ~achieved))

    @cached_property
    def ends(self) -> Bdd:
        """Where runs that take offers may end up."""
        following = self.offering.system
        hulls = Cycles(following, following.reachable & self.offering.arena.goal.achieved).hulls(ACCEPT, ())
        return following.manager.any_of(hull.states for hull in hulls)

    @cached_property
    def _projector(self) -> Projector:
        system = self._system
        return Projector(self.observers, system.now | system.next | self.offering.arena.control.action_bits)

    def _project(self, states: Bdd) -> dict[str, Bdd]:
        return self._projector(states)

    def _project_changes(self, relation: Relation, among: Bdd) -> Callable[[Observer], Bdd]:
        if not self.offering.arena.game.is_wide:
            changes = self._projector(relation.product(among, self._projector.unread))
            return lambda observer: changes[observer.name]
        # Between them the observers see so much that their changes do not fit in one diagram.
        bits = self._system.now | self._system.next

        @cache
        def product(kept: frozenset[int]) -> Bdd:
            return relation.product(among, bits - kept)

        return lambda observer: product(observer.bits - now_bits(each.action for each in observer.members))
