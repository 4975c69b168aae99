"""CTL, and ATL with a full view, as the fixpoints of one step. They keep MCMAS's meaning at dead ends.

Clarke, Emerson and Sistla (1986); Alur, Henzinger and Kupferman (2002); and for fairness, Busard,
Pecheur, Qu and Raimondi (2013). `E(p U q)` grows `q` by the `p` states with a step into it, and
`<g>(p U q)` by those in which g can force such a step. A fixpoint stops once it has settled the
states that were asked about, so its answer is a pair of bounds.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import count

from attrs import frozen

from ...game.forcing import forced_by_team, forced_on_team
from ...game.graph import is_time_to_leap
from ...game.predecessor import Predecessor
from ...logic.bdd import Bdd, meets, within
from ...logic.expr import Op
from ...logic.ltl.acceptance import REJECT
from .bounds import Bounds, exactly
from .space import Space


def on_some_path(space: Space, op: Op, operands: Sequence[Bdd], asked: Bdd) -> Bounds:
    system, last = space.system, operands[-1]
    match op:
        case Op.NEXT:
            return exactly(space.states & system.graph.before(last))
        case Op.ALWAYS:
            return exactly(space.staying(last))
        case Op.UNTIL:
            return exactly(system.graph.closure(last, operands[0] | last, backward=True))
        case _ if asked == space.initial and last.satisfiable() and system.count(asked) == 1:
            return Bounds(last | asked, space.states)  # Every state can be reached from the only start.
        case _:
            return exactly(system.graph.closure(last, space.states, backward=True))


def on_every_path(space: Space, op: Op, operands: Sequence[Bdd], asked: Bdd) -> Bounds:
    *first, last = (space.states & ~operand for operand in operands)
    if op is Op.UNTIL:
        too_soon = on_some_path(space, op, (last, first[0] & last), asked).lower
        return exactly(space.states & ~too_soon & ~space.staying(last))
    dual = {Op.NEXT: Op.NEXT, Op.ALWAYS: Op.EVENTUALLY, Op.EVENTUALLY: Op.ALWAYS}[op]
    return on_some_path(space, dual, (last,), asked).negated(space.states)


@frozen(eq=False, repr=False, slots=False)
class Coalition:
    """A team that sees everything. It wins by a move that has no next state, or none that counts."""

    space: Space
    agents: tuple[str, ...]

    def can(self, op: Op, operands: Sequence[Bdd], asked: Bdd) -> Bounds:
        space, last = self.space, operands[-1]
        if op is Op.ALWAYS:
            return self._keeping(last, asked)
        is_fair = bool(space.system.fairness)
        target = last | self._unfair if is_fair else last
        if op is Op.NEXT:
            return exactly(self._forcing(target, space.states))
        through = operands[0] if op is Op.UNTIL else space.states
        return exactly(self._fairly(through, target)) if is_fair else self._reaching(through, target, asked)

    @cached_property
    def _control(self) -> Predecessor:
        return Predecessor(self.space.system, [self.space.game.players[agent] for agent in self.agents])

    @cached_property
    def _moves(self) -> Bdd:
        return self._control.enabled & self.space.states & ~self.space.game.idle

    def _forcing(self, target: Bdd, among: Bdd) -> Bdd:
        control = self._control
        return control.states(control.into(target | ~self.space.states, self._moves & among))

    def _keeping(self, states: Bdd, asked: Bdd) -> Bounds:
        rounds = count(1)
        while meets(states, asked):
            fewer = self._forcing(states, states)
            if fewer == states:
                return exactly(states)
            states = fewer
            if is_time_to_leap(next(rounds), len(self.space.system.now)):
                forced, everywhere = forced_on_team(self._control, self._moves & states), self.space.states
                states &= ~forced.closure(everywhere & ~states, everywhere, backward=True)
        return Bounds(self.space.game.manager.false, states)

    def _reaching(self, through: Bdd, won: Bdd, asked: Bdd) -> Bounds:
        rounds = count(1)
        # MCMAS lets an overflow win only if the target holds somewhere.
        while won.satisfiable() and not within(asked, won):
            more = self._forcing(won, through & ~won)
            if not more.satisfiable():
                return exactly(won)
            won |= more
            if is_time_to_leap(next(rounds), len(self.space.system.now)):
                won = forced_by_team(self._control, self._moves & through).closure(won, backward=True)
        return Bounds(won, self.space.states) if won.satisfiable() else exactly(won)

    @cached_property
    def _unfair(self) -> Bdd:
        """Where the team can make every run unfair, and so meets any goal."""
        return self._fairly(self.space.states, self.space.game.manager.false)

    def _fairly(self, through: Bdd, target: Bdd) -> Bdd:
        """Runs are cut at the target, so the team must leave no fair run that misses it."""
        from ..symbolic.fixpoint import winning_region

        system = self.space.system
        control = Predecessor(
            system.restricted([~target, system.primed(self.space.states)]), self._control.team
        )
        return winning_region(control, self._moves & (through | target), REJECT, ())
