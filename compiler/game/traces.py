"""Concrete runs through sets of states."""

from collections.abc import Iterable
from itertools import pairwise

from attrs import evolve, frozen

from ..logic.bdd import Bdd, meets, within
from ..model.ir import Run, Step
from .cycles import FairHull
from .game import Game
from .graph import Graph
from .system import System


@frozen(eq=False, repr=False)
class Trace:
    """Each member fixes a state, all inputs and the next state. With no cycle, it stops at `end`."""

    prefix: tuple[Bdd, ...]
    cycle: tuple[Bdd, ...]
    end: Bdd

    def then(self, rest: "Trace") -> "Trace":
        """Goes on from its end."""
        return evolve(rest, prefix=(*self.prefix, *rest.prefix))

    def run(self, game: Game) -> Run:
        prefix, cycle = (tuple(map(game.step, steps)) for steps in (self.prefix, self.cycle))
        return Run(prefix, cycle) if cycle else Run((*prefix, Step(game.step(self.end).state, {}, {})))


def path_to(system: System, target: Bdd, start: Bdd | None = None) -> Trace:
    """A path from a starting state: a shortest one, unless the task is wide. The target must be reachable."""
    steps, end = _path(system, system.graph, start or system.initial, target, None)
    return Trace(tuple(steps), (), end)


def lasso(system: System, hull: FairHull, start: Bdd | None = None) -> Trace:
    """A fair run into the hull and round it. The hull must be reachable."""
    prefix = path_to(system, hull.states, start)
    component = bottom_component(system, hull, prefix.end)
    if not within(prefix.end, component):
        prefix = path_to(system, component, start)
    cycle: list[Bdd] = []
    here = prefix.end
    if hull.confined:
        system = evolve(hull.confined, fairness=system.fairness)

    def go(target: Bdd) -> None:
        nonlocal here
        steps, here = _path(system, hull.graph, here, target, component)
        cycle.extend(steps)

    for visit in hull.visits:
        if meets(visit, component) and not any(meets(visit, step) for step in cycle):
            go(visit)
    for fair in (*system.fairness, system.manager.true):
        if not any(meets(fair, step) for step in cycle):
            go(system.staying_by(fair, component))
            cycle.append(_step(system, here & fair, component))
            here = system.unprimed(cycle[-1].exists(system.manager.cube(system.step_bits)))
    go(prefix.end)
    return Trace(prefix.prefix, tuple(cycle), prefix.end)


def bottom_component(system: System, hull: FairHull, state: Bdd) -> Bdd:
    """A strongly connected set of the hull's states after `state`, which no edge of the hull leaves."""
    while True:
        later = hull.graph.closure(state, hull.states)
        returning = hull.graph.closure(state, later, backward=True)
        if within(later, returning):
            return later
        *_, farthest = (layer for layer in hull.graph.layers(state, later) if not within(layer, returning))
        state = system.one_of(farthest & ~returning)


def _path(system: System, graph: Graph, start: Bdd, target: Bdd, inside: Bdd | None) -> tuple[list[Bdd], Bdd]:
    if not (states := way_to(system, graph, start, target, inside)):
        raise ValueError("the target cannot be reached")
    return steps_along(system, states), states[-1]


def steps_along(system: System, states: Iterable[Bdd]) -> list[Bdd]:
    return [_step(system, *pair) for pair in pairwise(states)]


def way_to(system: System, graph: Graph, start: Bdd, target: Bdd, inside: Bdd | None) -> list[Bdd]:
    """The states of one path that stays `inside`, if there is one."""
    rings: list[Bdd] = []
    for ring in graph.rings(start, inside):
        rings.append(ring)
        if meets(ring, target):
            break
    else:
        return []
    states = [system.one_of(rings.pop() & target)]
    while rings:
        sources = graph.before(states[-1])
        first = (
            next(n for n, ring in enumerate(rings) if meets(ring, sources)) if graph.solos else len(rings) - 1
        )
        states.append(system.one_of(sources & rings[first]))
        del rings[first:]
    return states[::-1]


def _step(system: System, steps: Bdd, targets: Bdd) -> Bdd:
    """One of the steps into `targets`, with as few delays as may be."""
    if not system.turns:
        options = system.steps.product(steps & system.primed(targets), frozenset())
        return _promptest(system, options, system.step_bits | system.next)
    # One agent at a time, since the ways to share out the work between two states are too many.
    steps &= system.primed(system.one_of(system.after_steps(steps) & targets))
    every = system.step_bits | system.next
    for bits in system.turns.inputs:
        steps &= _promptest(system, system.steps.product(steps, every - bits), bits)
    return _promptest(system, system.steps.product(steps, frozenset()), every)


def _promptest(system: System, options: Bdd, bits: frozenset[int]) -> Bdd:
    for fair in system.fairness:
        if meets(options, fair):
            options &= fair
    return system.one_of_bits(options, bits)
