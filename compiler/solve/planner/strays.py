"""Offers for an agent that has left the plan. They are a hope, and following never leads to them.

A variable may have a value that the plan never gives it. Then each move is offered that takes it nearer to
one that the plan does. If no step of the plan can be next either, and no run can fail the goal, so is
whatever is enabled.
"""

from collections.abc import Iterator

from ...logic.expr import Value
from .circuit import Cover, meet
from .model import PlanMove, PlanningModel
from .policy import PlanPolicy, Prompt


def off_the_plan(model: PlanningModel, policy: PlanPolicy, view: frozenset[int]) -> Cover:
    unvisited = ((model.names[at], values) for at, values in policy.visited.items() if at in view)
    return [
        {name: others} for name, values in unvisited if (others := model.circuit.complement(name, values))
    ]


def ways_back(model: PlanningModel, policy: PlanPolicy) -> list[Prompt]:
    circuit = model.circuit
    # For each variable and value, the moves that give it, and the values that they start from.
    changes: dict[tuple[int, Value], list[tuple[PlanMove, Value]]] = {}
    for move in model.usable:
        cube = circuit.cube(circuit.cover(move.enabled))
        for variable in sorted(move.writes & policy.visited.keys() & model.places(cube)):
            for old, new in _changes(
                model, move, variable, cube[model.names[variable]] - policy.visited[variable]
            ):
                changes.setdefault((variable, new), []).append((move, old))
    nearer: dict[tuple[PlanMove, int], set[Value]] = {}
    for variable, visited in policy.visited.items():
        layer, seen = set(visited), set(visited)
        while found := [
            each for new in layer for each in changes.get((variable, new), ()) if each[1] not in seen
        ]:
            for move, old in found:
                nearer.setdefault((move, variable), set()).add(old)
            seen |= (layer := {old for _, old in found})
    prompts: dict[PlanMove, Cover] = {}
    for move, variable in sorted(nearer, key=lambda each: (each[0].number, each[1])):
        cube = meet(
            [
                circuit.cube(circuit.cover(move.enabled)),
                {model.names[variable]: frozenset(nearer[move, variable])},
            ]
        )
        prompts[move] = [*prompts.get(move, ()), *filter(None, [cube])]
    return [Prompt(*each) for each in prompts.items()]


def _changes(
    model: PlanningModel, move: PlanMove, variable: int, values: frozenset[Value]
) -> Iterator[tuple[Value, Value]]:
    """Those that depend on no other variable."""
    name = model.names[variable]
    for update in (update for group in move.effects.updates if values for update in group):
        for new, cover in (
            each
            for n, value in update.assignments
            if n == name
            for each in model.circuit.cases(value).items()
        ):
            for cube in (each for each in cover if each.keys() <= {name}):
                yield from ((old, new) for old in cube.get(name, values) & values)
