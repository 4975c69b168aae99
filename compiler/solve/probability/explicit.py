"""`ExplicitGame`: the states whose chance of success is still open, in arrays.

The team picks a *move*, opponents and delays pick a *reply*, chance picks a *draw*, and a clash picks an
*edge* to the next state. Each of these knows the number of the one before it.
"""

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from ...base.context import current
from ...base.memory import usable_memory
from ...logic.bdd import Bdd, and_exists
from ..symbolic.arena import Arena
from .numbering import Mask, Numbering, Numbers

Values = NDArray[np.float64]
_BYTES_PER_TRANSITION = 120  # At the peak, with room for the diagrams.


@frozen(eq=False, repr=False)
class ExplicitGame:
    states: Numbering
    moves: Numbering
    edges: Numbering  # Those that lead to another of the states, from a draw that is not fatal.
    state_of_move: Numbers
    move_of_reply: Numbers
    reply_of_draw: Numbers
    draw_of_edge: Numbers
    target_of_edge: Numbers
    weights: Values  # Of each draw.
    is_fatal: Mask  # Of each draw: whether it may lead to a lost state.

    def worths(self, values: Values) -> tuple[Values, Values, Values]:
        """Of each draw, reply and move, when the states have these values and all is against the team."""
        draws = (~self.is_fatal).astype(np.float64)
        np.minimum.at(draws, self.draw_of_edge, values[self.target_of_edge])
        replies = np.bincount(self.reply_of_draw, self.weights * draws).astype(np.float64)
        moves = np.ones(len(self.moves))
        np.minimum.at(moves, self.move_of_reply, replies)
        return draws, replies, moves


def least(values: Values, groups: Numbers, count: int) -> Numbers:
    """For each group, its first member with the least value, or `len(values)` if it has none."""
    lowest = np.full(count, np.inf)
    np.minimum.at(lowest, groups, values)
    members = np.flatnonzero(values == lowest[groups])
    first = np.full(count, len(values), np.intp)
    np.minimum.at(first, groups[members], members)
    return first


def explicit_game(arena: Arena, moves: Bdd, won: Bdd) -> ExplicitGame | None:
    """A state with none of the moves is lost, unless it is `won`. None if there are too many transitions."""
    manager, system, control = arena.manager, arena.system, arena.control
    transitions = _distinct(arena, _without_stalling(arena, system.steps.product(moves, frozenset())))
    every = system.step_bits | system.next
    room = usable_memory(current().memory) // _BYTES_PER_TRANSITION
    if manager.count(transitions, len(every)) > min(current().effort.explicit_transitions, room):
        return None

    def numbered(members: Bdd, bits: frozenset[int]) -> Numbering:
        return Numbering(manager, members.exists(manager.cube(every - bits)), bits)

    states, choices = numbered(moves, system.now), numbered(moves, system.now | control.action_bits)
    replies = numbered(transitions, system.step_bits - system.draw_bits)
    draws = numbered(transitions, system.step_bits)
    fatal = and_exists(transitions, system.primed(~states.members & ~won), manager.cube(system.next))
    targets = numbered(system.primed(states.members), system.next)
    edges = numbered(transitions & ~fatal & targets.members, every)
    weights = np.ones(len(draws))
    for chance in arena.game.task.chances:
        block, drawn = arena.game.blocks[chance.name], arena.game.encoder.condition(chance.drawn)
        for position, weight in enumerate(chance.weights):
            weights[draws.mask(drawn & block.at(position))] *= float(weight)
    return ExplicitGame(
        states,
        choices,
        edges,
        choices.numbers_in(states),
        replies.numbers_in(choices),
        draws.numbers_in(replies),
        edges.numbers_in(draws),
        edges.numbers_in(targets),
        weights,
        draws.mask(fatal),
    )


def _without_stalling(arena: Arena, transitions: Bdd) -> Bdd:
    """Drops the replies that change nothing, where it would be unfair to give only those."""
    manager, system = arena.manager, arena.system
    moving = and_exists(transitions, ~system.unchanged, manager.cube(system.next | system.draw_bits))
    replies = manager.cube(system.outcome_bits - arena.control.action_bits)
    stalling = manager.all_of(and_exists(transitions & ~moving, fair, replies) for fair in system.fairness)
    return transitions & (moving | stalling)


def _distinct(arena: Arena, transitions: Bdd) -> Bdd:
    """Fixes each draw where it is not made, and each bit of a reply where it makes no difference."""
    manager, system, game = arena.manager, arena.system, arena.game
    for chance in game.task.chances:
        transitions &= game.encoder.condition(chance.drawn) | game.blocks[chance.name].at(0)
    outcomes = manager.cube(system.next | system.draw_bits)
    for bit in map(
        manager.variable, sorted(system.input_bits - system.draw_bits - arena.control.action_bits)
    ):
        manager.checkpoint()
        transitions &= bit | and_exists(transitions.exists(bit), ~transitions.forall(bit), outcomes)
    return transitions
