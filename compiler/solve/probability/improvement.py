"""Finds the policy with the best chance of success, by strategy improvement.

Chatterjee and Henzinger, "Strategy improvement for stochastic Rabin and Streett games" (2006). A state
switches only to a move that is strictly better, which never closes a cycle: waiting on the bank is worth as
much as crossing, and would lose. Where no move is better, one may still be if the other side cannot stall
for ever, as with a delay. So the game in which no value changes is solved with probability 1, and the team
takes what it wins there. When that is nothing, the policy is optimal.
"""

import numpy as np

from ...base.budget import checkpoint
from ...game.predecessor import Predecessor
from ...logic.bdd import Bdd
from ..symbolic.arena import Arena
from ..symbolic.fixpoint import Counters, winning_moves
from .evaluation import NO_MOVE, TIE, evaluated
from .explicit import ExplicitGame, Values, least


class Improvement:
    def __init__(self, arena: Arena, counters: Counters, game: ExplicitGame) -> None:
        self._arena, self._counters, self._game = arena, counters, game
        self.values: Values = np.zeros(len(game.states))
        self._policy = np.full(len(game.states), NO_MOVE, np.intp)
        while True:
            before = self.values.copy()
            if not self._switched() and not self._outwaited():
                return
            self.values = evaluated(game, self._policy, self.values)
            if not (self.values > before + TIE).any() and not self.values[before == 0].any():
                return

    @property
    def chosen(self) -> Bdd:
        """One move for each state that has a chance."""
        mask = np.zeros(len(self._game.moves), np.bool_)
        mask[self._policy[self._policy != NO_MOVE]] = True
        return self._game.moves.diagram(mask)

    @property
    def harmless(self) -> Bdd:
        """The moves that keep all of a state's chance, if only by putting things off."""
        values = self.values[self._game.state_of_move]
        return self._game.moves.diagram(
            (values > 0) & (self._game.worths(self.values)[2] >= values * (1 - TIE))
        )

    def _switched(self) -> bool:
        """Values rise one step at a time while moves change, which spares most of the equations."""
        game, has_switched = self._game, False
        while True:
            checkpoint()
            worths = game.worths(self.values)[2]
            best = least(-worths, game.state_of_move, len(game.states))
            worth, is_new = worths[best], self._policy == NO_MOVE
            kept = np.where(is_new, 0, worths[self._policy])
            switches = worth > np.maximum(kept, self.values) + np.where(is_new, 0, TIE)
            if not switches.any():
                return has_switched
            has_switched = True
            self._policy[switches] = best[switches]
            self.values = np.where(switches, worth, np.maximum(kept, self.values))

    def _outwaited(self) -> bool:
        """Switches to moves that win unless the other side takes a reply that raises the value."""
        game, arena, system = self._game, self._arena, self._arena.system
        draws, replies, moves = game.worths(self.values)
        level = self.values[game.state_of_move]
        move_of_draw = game.move_of_reply[game.reply_of_draw]
        is_tight = (replies <= level[game.move_of_reply] + TIE)[game.reply_of_draw]
        is_kept = (moves >= level - TIE) & (level < 1 - TIE)
        leaves = game.is_fatal | (np.abs(draws - level[move_of_draw]) > TIE)
        is_kept[move_of_draw[is_tight & leaves]] = False
        move_of_edge = move_of_draw[game.draw_of_edge]
        is_level = is_tight[game.draw_of_edge] & is_kept[move_of_edge]
        is_level &= self.values[game.target_of_edge] <= level[move_of_edge] + TIE
        kept = game.moves.diagram(is_kept)
        others = arena.manager.cube(system.input_bits - arena.control.action_bits)
        flat = system.restricted([game.edges.diagram(is_level).exists(others) | system.unchanged])
        flat = flat.restricted([flat.for_all_draws(flat.steps.product(kept, flat.next))])
        region, best = winning_moves(Predecessor(flat, arena.team), kept, arena.goal, self._counters)
        if not region.satisfiable():
            return False
        found = least(game.moves.mask(~best).astype(np.float64), game.state_of_move, len(game.states))
        self._policy = np.where(game.states.mask(region), found, self._policy)
        return True
