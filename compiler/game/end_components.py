"""The steps in which a run can stay among some states with probability 1.

With probability 1, the steps that a run takes for ever are an *end component*: they are strongly connected,
and with each step they hold every outcome of its draws (de Alfaro, 1997). A climber who may slip back can
go round for ever only by bad luck. The step in which it tries has an outcome that leaves the cycle, so that
step goes, and no fair cycle is left. `Cycles` takes turns between its own fixpoint and this one.

Draws come after all other inputs. A clash is settled later, so each draw needs only one next state inside.
"""

from collections.abc import Iterator

from attrs import evolve, frozen

from ..logic.bdd import Bdd, and_exists, within
from .graph import Graph
from .relation import Conjunct
from .system import System


@frozen(eq=False, repr=False)
class Course:
    """Holds every transition of the cycles that are sought."""

    system: System
    edges: Bdd  # Over the state and the next state.
    steps: Bdd
    graph: Graph  # The transitions that change the state.

    @property
    def confined(self) -> System:
        """With no other steps."""
        return self.system.restricted([Conjunct(self.steps, self.system.step_bits)])

    def closed(self, states: Bdd) -> "Course":
        """Without steps in which some draw must leave the states. It is itself once there are none."""
        system = self.system
        inside = states & self.edges & system.primed(states)
        if conditions := list(self._closed_by_turns(inside)):
            system = system.restricted(conditions)
            return evolve(self, system=system, graph=system.graph.narrowed(self.edges & ~system.unchanged))
        staying = system.steps.product(inside & self.steps, system.next)
        steps = system.for_all_draws(staying)
        if within(staying, steps):
            return self
        graph = Graph(
            system.manager,
            system.steps,
            system.step_bits,
            system.outcome_bits,
            system.primed,
            system.unprimed,
        )
        return Course(system, self.edges, steps, graph.narrowed(steps & self.edges & ~system.unchanged))

    def _closed_by_turns(self, inside: Bdd) -> Iterator[Conjunct]:
        """What one agent's draws rule out whatever the others do. That does not list joint actions."""
        system = self.system
        if not system.turns or not self.steps.valid():
            return
        for bits in (*system.turns.inputs, system.draw_bits.difference(*system.turns.inputs)):
            if drawn := bits & system.draw_bits:
                staying = system.steps.product(inside, system.outcome_bits - bits)
                steps = system.for_all_draws(staying, drawn)
                if not within(staying, steps):
                    yield Conjunct(steps, system.now | (bits - drawn))


def at_rest(system: System) -> System:
    """Its loops are the steps in which no draw need change the state.

    The next state is then known, so each conjunct can be asked about the draws on its own.
    """
    manager = system.manager

    def calm(part: Conjunct) -> Conjunct:
        if not (drawn := part.reads & system.draw_bits):
            return part
        written = [block for block in system.state if not part.reads.isdisjoint(block.next)]
        kept = manager.all_of(block.unchanged for block in written)
        loops = and_exists(part.diagram, kept, manager.cube(bit for block in written for bit in block.next))
        reads = part.reads.union(*(block.now + block.next for block in written))
        whole = Conjunct(part.diagram & kept & system.for_all_draws(loops, drawn), reads)
        return system.turns.linked(whole, part.room) if system.turns and part.links else whole

    return evolve(system, conjuncts=tuple(map(calm, system.conjuncts)))
