"""Makes deterministic parity automata smaller.

Priorities are lowered as by Carton and Maceiras (1999). A state gives way to one with the same
language in a later component (Schewe, FSTTCS 2010). Then states that move alike are merged (Hopcroft).
For weak automata, which include safety and co-safety, the result is minimal (Löding, 2001). In
general that problem is NP-hard.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations, count, islice, product

from ....runtime.digraphs import components, cycles, reaching
from ...base import budget
from .. import bdd
from ..bdd import Bdd
from .graph import BAD, GOOD, Graph, Move, explore, gather

_MOST_COMPARISONS = 100_000  # Not a matter of effort, as a goal's kind depends on it.

_Arc = tuple[int, int, int, int]  # Source, target, priority, and the index among the source's moves.


def minimise(graph: Graph) -> Graph:
    """Changes no priority in a component that has both accepting and rejecting cycles."""
    graph = _merge(_settle(graph))
    if successor := _later_equivalents(graph):
        moves = [
            [move._replace(target=successor.get(move.target, move.target)) for move in row] for row in graph
        ]
        graph = _merge(_settle(explore(successor.get(0, 0), moves.__getitem__)))
    return graph


def lower_priorities(graph: Graph) -> Graph:
    """Gives each move on a cycle the least priority that keeps the outcome of every cycle."""
    moves = [list(row) for row in graph]
    pending = [(cycle, GOOD) for cycle in cycles(_arcs(graph))]
    while pending:
        budget.checkpoint()
        cycle, floor = pending.pop()
        least = min(priority for _, _, priority, _ in cycle)
        floor += (least - floor) % 2
        for source, target, _, index in cycle:
            moves[source][index] = Move(graph[source][index].guard, target, floor)
        pending.extend((inner, floor) for inner in cycles([arc for arc in cycle if arc[2] > least]))
    return moves


def is_weak(graph: Graph) -> bool:
    """Whether all cycles in a component have the same outcome. The graph must be minimised."""
    return all(len({priority for _, _, priority, _ in cycle}) == 1 for cycle in cycles(_arcs(graph)))


def _arcs(graph: Graph) -> list[_Arc]:
    return [
        (source, move.target, move.priority, index)
        for source, row in enumerate(graph)
        for index, move in enumerate(row)
    ]


def _outcomes(cycle: list[_Arc]) -> set[int]:
    """Whether a component has accepting cycles, `GOOD`, and rejecting ones, `BAD`."""
    parities = {priority % 2 for _, _, priority, _ in cycle}
    if len(parities) == 1:
        return parities
    least = min(priority for _, _, priority, _ in cycle)
    return {least % 2}.union(*map(_outcomes, cycles([arc for arc in cycle if arc[2] > least])))


def _settle(graph: Graph) -> Graph:
    """Turns decided states into sinks, and gives one value to each priority that no outcome depends on."""
    arcs = _arcs(graph)
    home: dict[int, int] = {}
    outcomes: dict[int, set[int]] = {}
    for number, cycle in enumerate(cycles(arcs)):
        states = [source for source, _, _, _ in cycle]
        home.update(dict.fromkeys(states, number))
        outcomes.update(dict.fromkeys(states, _outcomes(cycle)))
    can_win, can_lose = (
        reaching(arcs, (state for state in outcomes if outcome in outcomes[state])) for outcome in (GOOD, BAD)
    )
    undecided = can_win & can_lose
    # Passing states count as the lasting ones do, so that safety and co-safety stay plain to see.
    lasting = {outcome for state in undecided for outcome in outcomes.get(state, ())}
    passing = GOOD if lasting == {GOOD} else BAD

    def moves(state: int) -> Iterator[tuple[Bdd, int, int]]:
        if state < 0:
            yield bdd.manager().true, state, ~state
            return
        for guard, target, priority in graph[state]:
            if target not in undecided:
                yield guard, sink(target), ~sink(target)
            elif target not in outcomes:
                yield guard, target, passing
            elif len(outcomes[target]) == 2 and home[target] == home.get(state):
                yield guard, target, priority
            else:
                yield guard, target, max(outcomes[target])

    def sink(state: int) -> int:
        return ~GOOD if state in can_win else ~BAD

    return explore(0 if 0 in undecided else sink(0), moves)


def _merge(graph: Graph) -> Graph:
    blocks = _stable_blocks(graph, [0] * len(graph))
    member = {block: state for state, block in reversed(list(enumerate(blocks)))}
    if len(member) == len(graph):
        return graph
    return explore(
        blocks[0],
        lambda block: ((guard, blocks[target], priority) for guard, target, priority in graph[member[block]]),
    )


def _stable_blocks(graph: Graph, start: Sequence[int]) -> Sequence[int]:
    """Splits blocks until, on each letter, the states of one block agree on priority and next block.

    As in Hopcroft's method, the largest piece keeps its number, and only the states that lead into the
    others are looked at again. So a counter of n states takes about n steps, and not n^2.
    """
    blocks, fresh = list(start), count(max(start) + 1)
    members: dict[int, set[int]] = {}
    sources: list[set[int]] = [set() for _ in graph]
    for state, row in enumerate(graph):
        members.setdefault(blocks[state], set()).add(state)
        for move in row:
            sources[move.target].add(state)

    def signature(state: int) -> Hashable:
        guards = gather(((blocks[target], priority), guard) for guard, target, priority in graph[state])
        return frozenset(guards.items())

    unsettled = {block: set(states) for block, states in members.items()}
    while unsettled:
        budget.checkpoint()
        block, changed = unsettled.popitem()
        if len(members[block]) == 1:
            continue
        # Each of the changed states leads into a new block, so it differs from the rest.
        members[block] -= changed
        pieces: dict[Hashable, set[int]] = {None: members[block]} if members[block] else {}
        for state in changed:
            pieces.setdefault(signature(state), set()).add(state)
        *smaller, members[block] = sorted(pieces.values(), key=len)
        for piece, number in zip(smaller, fresh, strict=False):
            members[number] = piece
            for state in piece:
                blocks[state] = number
        for source in (source for piece in smaller for state in piece for source in sources[state]):
            unsettled.setdefault(blocks[source], set()).add(source)
    return blocks


def _later_equivalents(graph: Graph) -> dict[int, int]:
    """For each state that has any, one with the same language in the last component that holds such."""
    component = components({state: [move.target for move in row] for state, row in enumerate(graph)})
    if len(set(component.values())) < 2:
        return {}
    best: dict[int, int] = {}
    for pair in _same_language(graph, _candidates(graph, component)):
        later, earlier = sorted(pair, key=component.__getitem__)
        if component[later] < component[best.get(earlier, earlier)]:
            best[earlier] = later
    return best


def _candidates(graph: Graph, component: dict[int, int]) -> Iterator[tuple[int, int]]:
    """Pairs in different components that the same words lead into the sinks."""
    sinks = [
        row[0].priority + 1 if len(row) == 1 and row[0].target == state else 0
        for state, row in enumerate(graph)
    ]
    plain = [[Move(guard, target, GOOD) for guard, target, _ in row] for row in graph]
    members: dict[int, dict[int, list[int]]] = {}
    for state, block in enumerate(_stable_blocks(plain, sinks)):
        members.setdefault(block, {}).setdefault(component[state], []).append(state)
    for groups in members.values():
        pairs = (pair for two in combinations(groups.values(), 2) for pair in product(*two))
        yield from sorted((min(pair), max(pair)) for pair in islice(pairs, _MOST_COMPARISONS + 1))


def _same_language(graph: Graph, candidates: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
    """The pairs from which no word is accepted by one state alone, or none if that is too costly to tell."""
    numbers: dict[tuple[int, int], int] = {}
    pairs: list[tuple[int, int]] = []
    comparisons = 0

    def number(pair: tuple[int, int]) -> int:
        nonlocal comparisons
        if pair not in numbers:
            numbers[pair] = len(pairs)
            pairs.append(pair)
            comparisons += len(graph[pair[0]]) * len(graph[pair[1]])
        return numbers[pair]

    for pair in candidates:
        number(pair)
        if comparisons > _MOST_COMPARISONS:
            return []
    arcs: list[_Arc] = []
    for source, (left, right) in enumerate(pairs):
        budget.checkpoint()
        if comparisons > _MOST_COMPARISONS:
            return []
        arcs.extend(
            (source, number((one.target, other.target)), one.priority, other.priority)
            for one in graph[left]
            for other in graph[right]
            if one.target != other.target and bdd.meets(one.guard, other.guard)
        )
    different = reaching(arcs, (*_disagreeing(arcs, GOOD), *_disagreeing(arcs, BAD)))
    return [pair for source, pair in enumerate(pairs) if source not in different]


def _disagreeing(arcs: list[_Arc], outcome: int) -> Iterator[int]:
    """Nodes on cycles whose first priorities give `outcome`, and whose second ones give the opposite."""
    for cycle in cycles(arcs):
        first, second = min(arc[2] for arc in cycle), min(arc[3] for arc in cycle)
        if first % 2 != outcome:
            yield from _disagreeing([arc for arc in cycle if arc[2] > first], outcome)
        elif second % 2 == outcome:
            yield from _disagreeing([arc for arc in cycle if arc[3] > second], outcome)
        else:
            yield cycle[0][0]
