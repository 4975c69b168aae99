"""`Prospects`: where a goal is still open, and where it can still be met."""

from functools import cached_property

from attrs import frozen

from ...base.context import current, remembered
from ...game.continuations import winnable
from ...game.system import System
from ...logic.bdd import Bdd
from .arena import Arena


@frozen(eq=False, repr=False, slots=False)
class Prospects:
    arena: Arena  # With no memory but the goal's.
    is_exact: bool = False  # Whether `live` must hold nothing else, whatever that costs.

    @cached_property
    def open(self) -> Bdd:
        """The states that can be reached without losing the goal."""
        system = self.arena.system
        inside = ~self.arena.lost
        if system.turns:  # Knowing the game's own states spares later searches their last joint step.
            inside &= self.arena.game.system.reachable
        return system.graph.closure(system.initial, inside)

    @cached_property
    def seen(self) -> Bdd:
        """Those, and the states in which it has just been lost."""
        system = self.arena.system
        if not self.arena.lost.satisfiable():
            return self.open
        return self.open | system.graph.after(self.open) | system.initial

    @cached_property
    def live(self) -> Bdd:
        """Holds every state of every fair run that meets the goal."""
        goal = self.arena.goal
        if not self.arena.game.task.is_always_fair:
            return self.open
        is_large = self.open.node_count() > current().effort.dead_end_nodes
        if goal.kind != "finishing" and is_large and not (self.is_exact or goal.assumption):
            return self.open
        return winnable(self.arena.system, goal, self.open, is_closed=True)

    @cached_property
    def promising(self) -> Bdd:
        """The live states, less those in which the goal cannot be met with the assumptions kept."""
        goal = self.arena.goal
        return winnable(self.arena.system, goal.winning, self.live) if goal.assumption else self.live

    @cached_property
    def excused(self) -> Bdd:
        """Where an assumption is surely broken, so that nothing is asked of the team."""
        assumption = self.arena.goal.assumption
        if not assumption:
            return self.arena.manager.false
        return self.seen & ~winnable(self.arena.system, assumption, self.seen)

    @property
    def ruined(self) -> Bdd:
        """Where the team has lost. It cannot mend that by breaking an assumption."""
        return ~self.promising & ~self.excused

    def live_in(self, arena: Arena) -> Bdd:
        """The live states, with the values that the arena's further memories have in them."""
        if arena.memories == self.arena.memories:
            return self.live
        return _closure(arena.system, self.live)


@remembered
def _closure(system: System, inside: Bdd) -> Bdd:
    return system.graph.closure(system.initial, inside)


prospects_of = remembered(Prospects)  # A search and the machines that follow it share the work.
