"""A machine as the other libraries hold one: plain guards, and one reward for each pair of states.

A state that is entered from one source with several rewards is written once for each. Staying pays
nothing, so a paid loop leads to another copy of its state.
"""

from typing import NamedTuple

from ..algebra import TooManyTermsError, expanded
from ..guards import BOOLEAN, Guard
from ..machine import FormatError, Machine, State
from .importing import Marks, WrittenEdge, bounded_guards, disjoint


class WrittenState(NamedTuple):
    state: State
    edges: list[WrittenEdge]  # None is a loop. Those with one target may be merged at the first of them.


def written_states(machine: Machine) -> list[WrittenState]:
    """The machine's states under their own numbers, and then the copies."""
    rows = [_edges(machine, source) for source in range(len(machine.states))]
    rewards: dict[tuple[int, int], list[float]] = {(n, n): [0] for n in range(len(rows))}
    for source, edges in enumerate(rows):
        for _, target, reward in edges:
            if reward not in rewards.setdefault((source, target), []):
                rewards[source, target].append(reward)
    origins = list(range(len(rows)))
    copies = [[number] for number in origins]
    for (_, target), amounts in rewards.items():
        while len(copies[target]) < len(amounts):
            copies[target].append(len(origins))
            origins.append(target)

    def redirected(number: int, edge: WrittenEdge) -> WrittenEdge:
        source, choices = origins[number], copies[edge.target]
        here = choices.index(number) if edge.target == source else 0
        place = here + rewards[source, edge.target].index(edge.reward)
        return edge._replace(target=choices[place % len(choices)])

    return [
        WrittenState(machine.states[origin], [redirected(number, edge) for edge in rows[origin]])
        for number, origin in enumerate(origins)
    ]


def marks_of(machine: Machine, states: list[WrittenState]) -> Marks | None:
    if all(edge.reward is None for state in machine.states for edge in state.edges):
        return None
    accepting = [number for number, (state, _) in enumerate(states) if state.accepting]
    return Marks(machine.kind, accepting, [n for n, (state, _) in enumerate(states) if state.failed])


def _edges(machine: Machine, source: int) -> list[WrittenEdge]:
    edges = [
        WrittenEdge(guard, edge.target, machine.edge_reward(source, edge))
        for edge in machine.states[source].edges
        if (guard := _flat_guard(machine, edge.guard))
    ]
    # Edges that are merged or left out lose their place in the order, so they must not overlap others.
    if len({source, *(edge.target for edge in edges)}) <= len(edges):
        with bounded_guards():
            edges = disjoint(edges, machine.variables)
    return [edge for edge in edges if edge.target != source or edge.reward]


def _flat_guard(machine: Machine, guard: Guard) -> Guard:
    try:
        return expanded(
            guard, machine.conditions, {**machine.variables, **dict.fromkeys(machine.conditions, BOOLEAN)}
        )
    except TooManyTermsError as error:
        raise FormatError(f"{machine.name} cannot be written without named conditions: {error}") from None
