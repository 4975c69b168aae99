"""What an agent can tell from its view and its memories."""

from collections.abc import Sequence
from functools import cached_property

from attrs import frozen

from ..base.context import current
from ..logic.bdd import Bdd, and_exists, meets
from ..logic.ltl.acceptance import marks_of
from .block import Block, next_bits, now_bits
from .goal_product import Goal, Memory
from .system import System


@frozen(eq=False, repr=False, slots=False)
class Knower:
    """A *local state* is a view, with the next values of `memories`: those after reading it."""

    system: System
    view: Sequence[Block]
    memories: Sequence[Memory]

    @cached_property
    def _update(self) -> Bdd:
        return self.system.manager.all_of(each.update.diagram for each in self.memories)

    @cached_property
    def _hidden(self) -> Bdd:
        return self.system.all_but(self.view)

    def may(self, states: Bdd) -> Bdd:
        """The local states in which it may be in one of these."""
        return and_exists(states, self._update, self._hidden)

    def states(self, local: Bdd) -> Bdd:
        """The states in which it is in one of these local states."""
        after = self.system.manager.cube(next_bits(each.block for each in self.memories))
        return and_exists(local, self._update, after) if self.memories else local


def readable_parts(goal: Goal, view: Sequence[Block]) -> tuple[Memory, ...]:
    """The goal's automata that have states, and that read nothing but the view."""
    seen = now_bits(view)
    assumed = marks_of(goal.assumption.acceptance) if goal.assumption else ()
    return tuple(
        each
        for mark, each in enumerate(goal.memories)
        if mark not in assumed
        and each.block.now
        and each.update.reads.difference(each.block.now, each.block.next) <= seen
    )


def followable_parts(
    system: System, goal: Goal, view: Sequence[Block], states: Bdd
) -> tuple[Memory, ...] | None:
    """Those that are worth following among `states`. None if they have too many values between them.

    `F done` needs no memory if `done` is never undone, so thirty chores take none. `states` must include
    those in which the goal has just been lost.
    """
    parts = readable_parts(goal, view)
    if not parts:
        return ()
    seen = states.exists(system.all_but((*view, *(each.block for each in parts))))
    old = system.manager.cube(now_bits(each.block for each in parts))

    endless = {goal.memories[mark] for clause in goal.endless for mark in marks_of(clause)}

    def says_more(part: Memory) -> bool:
        if part in endless:
            return True
        values = and_exists(seen, part.update.diagram, old)
        own = system.manager.cube(part.block.next)
        bits = map(system.manager.variable, part.block.next)
        return any(meets(and_exists(values, bit, own), and_exists(values, ~bit, own)) for bit in bits)

    needed = tuple(filter(says_more, parts))
    blocks = [each.block for each in needed]
    values = system.manager.count(seen.exists(system.all_but(blocks)), len(now_bits(blocks)))
    return needed if len(needed) == 1 or values <= current().effort.goal_states_followed else None
