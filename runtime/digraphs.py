"""Components and paths in graphs whose nodes are numbers. The LTL translation uses these too."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar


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
