"""`Predecessor`: what a team can force in one step."""

from collections.abc import Sequence
from functools import cached_property

from attrs import frozen

from ..logic.bdd import Bdd
from .block import now_bits
from .game import Player
from .relation import Relation
from .system import System


@frozen(eq=False, repr=False, slots=False)
class Predecessor:
    """A *move* is a state and an action for each team member. All other inputs are against the team."""

    system: System
    team: Sequence[Player]

    @cached_property
    def action_bits(self) -> frozenset[int]:
        return now_bits(player.action for player in self.team)

    @cached_property
    def enabled(self) -> Bdd:
        return self.system.manager.all_of(player.enabled.diagram for player in self.team)

    @cached_property
    def outcomes(self) -> Relation:
        """Over the move and the next state."""
        return Relation(self.system.manager, self.system.conjuncts, self.system.input_bits - self.action_bits)

    @cached_property
    def _action_cube(self) -> Bdd:
        return self.system.manager.cube(self.action_bits)

    @cached_property
    def _move_bits(self) -> frozenset[int]:
        return self.system.now | self.action_bits

    @cached_property
    def _reply_bits(self) -> frozenset[int]:
        return self.system.outcome_bits - self.action_bits

    @cached_property
    def _reply_cube(self) -> Bdd:
        return self.system.manager.cube(self._reply_bits)

    def states(self, moves: Bdd) -> Bdd:
        return moves.exists(self._action_cube)

    def after(self, moves: Bdd) -> Bdd:
        return self.system.unprimed(self.outcomes.product(moves, self._move_bits))

    def into(self, target: Bdd, moves: Bdd) -> Bdd:
        """Those of `moves` whose every next state is in `target`."""
        return moves & ~self.outcomes.product(self.system.primed(~target), self.system.next)

    def towards(self, target: Bdd, moves: Bdd) -> Bdd:
        """Those of `moves` that lead into `target` with a probability above 0, whatever the others do."""
        if not self.system.draws:
            return self.into(target, moves)
        return moves & ~self.system.unlucky(target).exists(self._reply_cube)

    def ensuring(self, transitions: Bdd, moves: Bdd) -> Bdd:
        """Those of `moves` whose every transition (state, inputs and next state) is among these."""
        return moves & ~self.system.steps.product(~transitions, self._reply_bits)
