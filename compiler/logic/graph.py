"""Deterministic parity automata over symbolic letters, as plain lists."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ..budget import LimitError
from . import bdd
from .bdd import Bdd

MOST_STATES = 20_000
MOST_MOVES = 500_000

State = TypeVar("State", bound=Hashable)
Key = TypeVar("Key", bound=Hashable)


class Move(NamedTuple):
    guard: Bdd
    target: int
    priority: int


# The moves of each state, whose guards partition the letters. A run starts in state 0, and is accepted
# when the least priority that it meets infinitely often is even.
Graph = Sequence[Sequence[Move]]

GOOD, BAD = 0, 1


def gather(guarded: Iterable[tuple[Key, Bdd]]) -> dict[Key, Bdd]:
    """Joins the guards of equal keys."""
    guards: dict[Key, Bdd] = {}
    for key, guard in guarded:
        guards[key] = guards[key] | guard if key in guards else guard
    return guards


def explore(start: State, moves: Callable[[State], Iterable[tuple[Bdd, State, int]]]) -> Graph:
    """Numbers the reachable states in the order found, and joins parallel moves.

    `moves` is called once for each, in that order.
    """
    manager = bdd.manager()
    numbers = {start: 0}
    states = [start]
    graph: list[list[Move]] = []
    size = 0
    for state in states:
        manager.checkpoint()
        guards = gather(((target, priority), guard) for guard, target, priority in moves(state))
        for target, _ in guards:
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
        graph.append([Move(guard, numbers[target], priority) for (target, priority), guard in guards.items()])
        size += len(guards)
        check_size(len(states), size)
    return graph


def check_size(states: int, moves: int = 0) -> None:
    if states > MOST_STATES or moves > MOST_MOVES:
        limit = f"{MOST_STATES:,} states" if states > MOST_STATES else f"{MOST_MOVES:,} edges"
        raise LimitError(f"translating the formula takes more than {limit}")


def components(successors: Mapping[int, Iterable[int]]) -> dict[int, int]:
    """Numbers each node's strongly connected component, so that no edge leads to a higher number.

    This is Gabow's path-based search (2000). A node without an entry has no successors.
    """
    component: dict[int, int] = {}
    position: dict[int, int] = {}
    path: list[int] = []
    roots: list[int] = []
    searches: list[tuple[int | None, Iterator[int]]] = [(None, iter(successors))]
    while searches:
        node, targets = searches[-1]
        for target in targets:
            if target not in position:
                position[target] = len(path)
                roots.append(len(path))
                path.append(target)
                searches.append((target, iter(successors.get(target, ()))))
                break
            while target not in component and roots[-1] > position[target]:
                roots.pop()
        else:
            searches.pop()
            if node is not None and roots[-1] == position[node]:
                component.update(dict.fromkeys(path[roots[-1] :], len(component)))
                del path[roots.pop() :]
    return component


# A source, a target, and whatever else the caller wants to know about the edge.
Arc = TypeVar("Arc", bound=tuple[int, int, *tuple[object, ...]])


def cycles(arcs: Sequence[Arc]) -> list[list[Arc]]:
    """The arcs inside each strongly connected component that has any."""
    successors: dict[int, list[int]] = {}
    for arc in arcs:
        successors.setdefault(arc[0], []).append(arc[1])
    component = components(successors)
    inside: dict[int, list[Arc]] = {}
    for arc in arcs:
        if component[arc[0]] == component[arc[1]]:
            inside.setdefault(component[arc[0]], []).append(arc)
    return list(inside.values())


def reaching(arcs: Iterable[Arc], goals: Iterable[int]) -> set[int]:
    """The nodes with a path, perhaps empty, to one of the goals."""
    sources: dict[int, list[int]] = {}
    for arc in arcs:
        sources.setdefault(arc[1], []).append(arc[0])
    found = set(goals)
    pending = list(found)
    while pending:
        for source in sources.get(pending.pop(), ()):
            if source not in found:
                found.add(source)
                pending.append(source)
    return found
