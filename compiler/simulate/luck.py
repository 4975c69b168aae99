"""Tells the runs that stand for what happens with probability 1 from those that need endless luck.

With probability 1, the steps that a run repeats are an end component: they hold every outcome of their own
draws (de Alfaro, 1997). So a rope that slips for ever is no typical run, and a coin that shows heads and
tails in turn is one, unless something that watches can tell it from two heads in a row.
"""

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice

from ...runtime.machine import Machine
from ..logic.ltl.automaton import Monitor
from ..model.interpret import chance_outcomes, evaluate, successors
from ..model.ir import Run, State, Step, Task

_MOST_OUTCOMES = 256  # Of one step. With more, its run is not taken for typical.


def is_typical(task: Task, run: Run, machines: Iterable[Machine], monitor: Monitor) -> bool:
    """As the machines and the monitor see the run."""
    if not task.chances:
        return True
    cycle = _recurring(run, list(machines), monitor)
    targets: dict[Hashable, list[State]] = {}
    for (place, _), (_, later) in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
        if later.state not in targets.setdefault(place, []):
            targets[place].append(later.state)
    for place, step in cycle:
        outcomes = list(islice(chance_outcomes(task, step), _MOST_OUTCOMES + 1))
        if len(outcomes) > _MOST_OUTCOMES or not all(
            any(after in targets[place] for after in successors(task, drawn)) for drawn, _ in outcomes
        ):
            return False
    return True


def _recurring(run: Run, machines: Sequence[Machine], monitor: Monitor) -> list[tuple[Hashable, Step]]:
    """The steps that repeat, each with its state and those of all that watch."""
    own, automata = tuple(machine.initial for machine in machines), (0,) * len(monitor.parts)
    seen: list[tuple[Hashable, Step]] = []
    entered: dict[Hashable, int] = {}
    steps = run.prefix
    while True:
        for step in steps:
            own = tuple(machine.target(at, step.state) for machine, at in zip(machines, own, strict=True))
            automata = tuple(
                next(edge.target for edge in part.edges[at] if evaluate(edge.guard, step.state))
                for part, at in zip(monitor.parts, automata, strict=True)
            )
            seen.append(((tuple(step.state.values()), own, automata), step))
        if (own, automata) in entered:
            return seen[entered[own, automata] :]
        entered[own, automata], steps = len(seen), run.cycle
