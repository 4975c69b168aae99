"""Makes a `Machine` of a file's edges. Each edge keeps its reward, whatever the states are marked as.

The files do not say which states accept or fail, and a `Team` needs that to end an episode. So a state
becomes up to two: one for having been paid, and one for not. An episode that can earn and lose nothing
more, and has not been paid, has failed. `0 --a, 1--> 1` and `0 --b, 0--> 2`, with no way out of 2, give a
start, an accepting state and a failed one.
"""

from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from attrs import evolve, frozen

from ..algebra import Domains, TooManyTermsError, conjoin, negated
from ..digraphs import cycles, reaching
from ..guards import Guard, Term, entries
from ..machine import Edge, FormatError, Kind, Machine, State


class WrittenEdge(NamedTuple):
    """An edge as written. Of those from one state whose guards hold, the first is taken."""

    guard: Guard
    target: int
    reward: float


class Marks(NamedTuple):
    """What an export says of its states, where its rewards alone would not tell."""

    kind: Kind
    accepting: Collection[int]
    failed: Collection[int]


@frozen
class Imported:
    machine: Machine
    notes: tuple[str, ...]  # Where the machine may not do what its author expects.


Rows = Mapping[int, Sequence[WrittenEdge]]
_Node = tuple[int, bool] | None  # A state of the file and whether it has been paid, or failure.


@contextmanager
def bounded_guards() -> Generator[None]:
    try:
        yield
    except TooManyTermsError as error:
        raise FormatError(f"the guards overlap too much to be told apart: {error}") from None


def disjoint(rows: Sequence[WrittenEdge], domains: Domains) -> list[WrittenEdge]:
    """The same edges, each without the views that an earlier one takes."""
    found: list[WrittenEdge] = []
    for index, row in enumerate(rows):
        rivals = [term for earlier in rows[:index] for term in earlier.guard if conjoin([[term], row.guard])]
        if guard := conjoin([row.guard, *(negated([term], domains) for term in rivals)]):
            found.append(row._replace(guard=guard))
    return found


def machine_from_rows(
    name: str, initial: int, rows: Rows, ends: Iterable[int], domains: Domains, marks: Marks | None
) -> Machine:
    """`ends` are the states at which the other library ends the episode."""
    rows = {source: disjoint(each, domains) for source, each in rows.items()}
    marking = _Marking(initial, rows, frozenset(ends), marks)
    nodes: list[_Node] = [marking.start]
    numbers = {marking.start: 0}
    states: list[State] = []
    for node in nodes:  # The list grows as states are found.
        guards: dict[tuple[int, float], list[Term]] = {}
        for row in rows.get(node[0], ()) if node else ():
            assert node
            after = marking.after(*node, row)
            if after not in numbers:
                numbers[after] = len(nodes)
                nodes.append(after)
            if after != node or row.reward:
                guards.setdefault((numbers[after], row.reward), []).extend(row.guard)
        edges = [Edge(guard, target, reward=reward) for (target, reward), guard in guards.items()]
        states.append(State("", accepting=marking.accepts(node), failed=node is None, edges=edges))
    read = {variable for state in states for edge in state.edges for variable, _ in entries(edge.guard)}
    variables = {variable: domain for variable, domain in domains.items() if variable in read}
    is_clocked = _can_move_twice(states)
    return _plain(Machine(name, marking.kind, variables, states, clocked=is_clocked, ignored=tuple(domains)))


class _Marking:
    """Which states accept and which have failed."""

    def __init__(self, initial: int, rows: Rows, ends: frozenset[int], marks: Marks | None) -> None:
        self._ends, self._marks = ends, marks
        reachable = reaching(((row.target, source) for source in rows for row in rows[source]), [initial])
        arcs = [(source, row.target, row.reward) for source in reachable for row in rows.get(source, ())]
        self._can_gain = reaching(arcs, (source for source, _, reward in arcs if reward > 0))
        self._unsettled = reaching(arcs, (source for source, _, reward in arcs if reward))
        # To accept in these would end an episode that has more ahead of it than a last penalty.
        goes_on = (source for source, target, reward in arcs if reward and target in self._unsettled)
        self._busy = (self._can_gain | reaching(arcs, goes_on)) - ends
        sinks = ends - {source for source, target, _ in arcs if target != source}
        can_be_won = any(reward > 0 and target in sinks for _, target, reward in arcs)
        repeats = not can_be_won and any(reward > 0 for cycle in cycles(arcs) for _, _, reward in cycle)
        kind: Kind = "ongoing" if repeats else "finishing" if self._can_gain else "safety"
        self.kind: Kind = marks.kind if marks else kind
        self.start: _Node = initial, initial in marks.accepting if marks else kind == "safety"

    def accepts(self, node: _Node) -> bool:
        if node is None or not node[1]:
            return False
        return bool(self._marks) or self.kind != "finishing" or node[0] not in self._busy

    def after(self, source: int, was_paid: bool, row: WrittenEdge) -> _Node:
        _, target, reward = row
        if self._marks:
            is_paid, is_lost = target in self._marks.accepting, target in self._marks.failed
        elif self.kind == "safety":
            is_paid, is_lost = True, reward < 0 or target in self._ends
        else:
            if self.kind == "ongoing":
                is_paid = reward > 0 or (was_paid and target == source and not reward)
            elif target in self._can_gain and target not in self._ends:
                is_paid = False
            else:
                is_penalised = reward < 0 and target not in self._unsettled
                is_done = source not in self._can_gain or source in self._ends
                is_paid = reward > 0 or (was_paid and is_done and not is_penalised)
            is_lost = not is_paid
        return None if is_lost and target not in self._unsettled else (target, is_paid)


def _plain(machine: Machine) -> Machine:
    """Without the rewards that follow from the states."""

    def edge_of(source: int, edge: Edge) -> Edge:
        return evolve(edge, reward=None) if edge.reward == machine.reward(source, edge.target) else edge

    states = [evolve(s, edges=[edge_of(n, edge) for edge in s.edges]) for n, s in enumerate(machine.states)]
    return evolve(machine, states=states)


def _can_move_twice(states: Sequence[State]) -> bool:
    """Whether one observation, read again, can take a second edge."""
    return any(
        conjoin([first.guard, second.guard])
        for state in states
        for first in state.edges
        for second in states[first.target].edges
    )
