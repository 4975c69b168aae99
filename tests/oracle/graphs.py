"""Searches in explicit graphs. A graph maps each node to its edges, each a target and a bit set of marks."""

from collections import deque
from functools import reduce
from operator import or_


class TooLargeError(Exception):
    """Brute force gave up, so it has no opinion."""


def explore(starts, edges_from, limit=200_000):
    """The part of a graph that can be reached."""
    graph = {}
    pending = deque(starts)
    while pending:
        node = pending.popleft()
        if node not in graph:
            if len(graph) == limit:
                raise TooLargeError
            graph[node] = list(dict.fromkeys(edges_from(node)))
            pending.extend(target for target, _ in graph[node])
    return graph


def reversed_edges(graph):
    sources = {node: [] for node in graph}
    for node, edges in graph.items():
        for target, marks in edges:
            sources[target].append((node, marks))
    return sources


def components(graph):
    """The strongly connected components, by Kosaraju's two searches."""
    finished, seen = [], set()
    path = [(None, iter([(node, 0) for node in graph]))]
    while path:
        for target, _ in path[-1][1]:
            if target not in seen:
                seen.add(target)
                path.append((target, iter(graph[target])))
                break
        else:
            finished.append(path.pop()[0])
    sources = reversed_edges(graph)
    for root in reversed(finished[:-1]):
        if root in seen:
            component = explore([root], lambda node: (edge for edge in sources[node] if edge[0] in seen))
            seen.difference_update(component)
            yield component.keys()


def bits_of(marks):
    return [1 << index for index in range(marks.bit_length()) if marks >> index & 1]


def within(graph, nodes):
    return {node: [edge for edge in graph[node] if edge[0] in nodes] for node in nodes}


def marks_in(graph):
    return reduce(or_, (marks for edges in graph.values() for _, marks in edges), 0)


def cycles(graph, accepts, avoidable=0):
    """Sets of nodes on which some run can stay for ever, repeating a set of marks that `accepts` takes.

    Repeating fewer marks may help only if the missing ones are `avoidable`. Every such run can reach
    one of the sets.
    """
    for nodes in components(graph):
        inner = within(graph, nodes)
        if not any(inner.values()):
            continue
        repeated = marks_in(inner)
        if accepts(repeated):
            yield nodes
            continue
        for mark in bits_of(repeated & avoidable):
            without = {node: [edge for edge in edges if not edge[1] & mark] for node, edges in inner.items()}
            yield from cycles(without, accepts, avoidable & (mark - 1))


def has_cycle(graph, accepts, avoidable=0):
    return any(cycles(graph, accepts, avoidable))


def can_reach_cycle(graph, accepts, avoidable=0):
    """The nodes from which some run is accepted."""
    ends = [node for nodes in cycles(graph, accepts, avoidable) for node in nodes]
    return set(explore(ends, reversed_edges(graph).__getitem__))


def has_gainful_cycle(graph):
    """Edges have rewards in place of marks. Whether some cycle's sum is positive, by Bellman and Ford."""
    for nodes in components(graph):
        edges = [(node, *edge) for node, own in within(graph, nodes).items() for edge in own]
        best = dict.fromkeys(nodes, 0)
        for _ in range(len(best) + 1):
            before = dict(best)
            for source, target, reward in edges:
                if best[source] + reward > best[target] + 1e-9:
                    best[target] = best[source] + reward
            if best == before:
                break
        else:
            return True
    return False
