"""Searches in explicit Markov decision processes.

A *process* maps each node to its choices. A choice has some edges for each draw, of which one is picked.
"""

from .graphs import bits_of, components, explore, marks_in


def graph_of(process):
    return {
        node: [e for choice in choices for draw in choice for e in draw] for node, choices in process.items()
    }


def unfold(starts, choices_from):
    process = {}

    def edges_from(node):
        process[node] = list(choices_from(node))
        return graph_of({node: process[node]})[node]

    explore(starts, edges_from)
    return process


def _inside(process, nodes, avoided=0):
    """The choices that can stay among the nodes, whatever is drawn."""

    def narrowed(choice):
        return [[edge for edge in draw if edge[0] in nodes and not edge[1] & avoided] for draw in choice]

    return {node: list(filter(all, map(narrowed, process[node]))) for node in nodes}


def end_components(process, accepts, avoidable=0):
    """Sets of nodes in which a run can stay with probability 1, repeating marks that `accepts` takes."""
    for nodes in components(graph_of(process)):
        inner = _inside(process, nodes)
        if not any(inner.values()):
            continue
        if len(list(components(graph := graph_of(inner)))) > 1:
            yield from end_components(inner, accepts, avoidable)
        elif accepts(repeated := marks_in(graph)):
            yield nodes
        else:
            for mark in bits_of(repeated & avoidable):
                yield from end_components(_inside(inner, nodes, mark), accepts, avoidable & (mark - 1))


def has_end_component(process, accepts, avoidable=0):
    return any(end_components(process, accepts, avoidable))
