"""`Space`: the states that formulas range over, and what agents know in them."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from attrs import evolve, frozen

from ...base.context import remembered
from ...game.cycles import Cycles
from ...game.game import Game
from ...game.graph import last
from ...game.relation import Conjunct
from ...game.system import System
from ...logic.bdd import Bdd, and_exists, within
from ...logic.ltl.acceptance import ACCEPT


@frozen(eq=False, repr=False, slots=False)
class Space:
    game: Game

    @cached_property
    def system(self) -> System:
        """The game's, at least from reachable states. Steps backwards are slow among the others."""
        system = self.game.system
        steps = system.steps.in_one_piece(system.reachable) if system.graph.edges.is_split() else None
        if not steps:
            return system
        return evolve(system, conjuncts=(Conjunct(steps, system.step_bits | system.next),))

    @cached_property
    def states(self) -> Bdd:
        """The reachable states. Under ISPL's `Fairness`, only those from which a fair run starts."""
        reachable = self.game.system.reachable
        return reachable if self.game.task.is_always_fair else self.staying(reachable)

    @cached_property
    def initial(self) -> Bdd:
        return self.game.system.initial & self.states

    @cached_property
    def live(self) -> Bdd:
        """The states from which some fair run goes on for ever."""
        game = self.game
        may_end = not game.system.fairness and (game.idle | game.overflows).satisfiable()
        return self.staying(self.states) if may_end else self.states

    def staying(self, inside: Bdd) -> Bdd:
        """The states from which some fair run stays `inside` for ever."""
        system = self.system
        if system.fairness:
            return Cycles(system, inside).starts(ACCEPT, ())
        return last(system.graph.shrinking(inside, backward=True), inside)

    def future(self, states: Bdd) -> Bdd:
        if within(self.initial, states):
            return self.states
        return self.system.graph.closure(states, self.states)

    def alike(self, agents: Iterable[str], states: Bdd) -> Bdd:
        """The states that the agents, pooling their views, cannot tell from one of these."""
        return self.states & states.exists(self.game.system.all_but(self.game.view(agents)))

    def known(self, agents: Iterable[str], states: Bdd) -> Bdd:
        """Where the agents, pooling their views, know that they are in one of these states."""
        return self.states & ~self.alike(agents, self.states & ~states)

    def commonly_known(self, agents: Sequence[str], states: Bdd) -> Bdd:
        """Doubt spreads from the other states. It is kept as a set of views, which is far smaller."""
        hidden = [self.game.system.all_but(self.game.view((agent,))) for agent in agents]
        doubt = self.game.manager.any_of(and_exists(self.states, ~states, cube) for cube in hidden)
        while True:
            before = doubt
            for cube in hidden:
                self.game.manager.checkpoint()
                doubt |= and_exists(self.states, doubt, cube)
            if doubt == before:
                return self.states & ~doubt


# The warnings and the formulas of one file share their work.
space_of = remembered(Space, last=2)
