"""What sort of language a deterministic automaton has. Its graph has an edge for each letter."""

from itertools import product

from teamc.compiler.logic.ltl.automaton import Both, Fin, Inf

from .graphs import can_reach_cycle, components, explore, has_cycle, marks_in, within


def is_accepted(acceptance, marks):
    if isinstance(acceptance, Inf | Fin):
        return bool(marks >> acceptance.mark & 1) == isinstance(acceptance, Inf)
    combine = all if isinstance(acceptance, Both) else any
    return combine(is_accepted(member, marks) for member in acceptance.members)


def _parts_of(acceptance):
    if isinstance(acceptance, Inf | Fin):
        return {acceptance.mark}
    return {part for member in acceptance.members for part in _parts_of(member)}


def _conjuncts(acceptance):
    if isinstance(acceptance, Both):
        return [each for member in acceptance.members for each in _conjuncts(member)]
    return [acceptance]


def _kind_of_conjunct(monitor, acceptance):
    """By what becomes of the runs that stay undecided for ever."""
    numbers = sorted(_parts_of(acceptance))
    every_mark = sum(1 << number for number in numbers)

    def edges_from(states):
        rows = (monitor.parts[number].edges[state] for number, state in zip(numbers, states, strict=True))
        for edges in product(*rows):
            marks = sum(edge.marked << number for number, edge in zip(numbers, edges, strict=True))
            yield tuple(edge.target for edge in edges), marks

    def accepts(marks):
        return is_accepted(acceptance, marks)

    def rejects(marks):
        return not accepts(marks)

    graph = explore([(0,) * len(numbers)], edges_from)
    undecided = within(
        graph, can_reach_cycle(graph, accepts, every_mark) & can_reach_cycle(graph, rejects, every_mark)
    )
    if has_cycle(undecided, accepts, every_mark):
        return "ongoing" if has_cycle(undecided, rejects, every_mark) else "safety"
    # What the first state settles is nothing to achieve.
    return "finishing" if any(undecided.values()) else "safety"


def kind_of(monitor):
    kinds = {_kind_of_conjunct(monitor, each) for each in _conjuncts(monitor.acceptance)}
    return next((kind for kind in ("ongoing", "finishing") if kind in kinds), "safety")


def is_buchi_type(graph, accepts):
    """Whether some deterministic Büchi automaton has the same language.

    Landweber, "Decision problems for ω-automata" (1969): no rejecting loop may hold an accepting one.
    """
    every_mark = marks_in(graph)
    for banned in range(every_mark + 1):
        rest = {node: [edge for edge in edges if not edge[1] & banned] for node, edges in graph.items()}
        for nodes in components(rest):
            loop = within(rest, nodes)
            if not accepts(marks_in(loop)) and has_cycle(loop, accepts, every_mark):
                return False
    return True
