"""Turns rewards on edges into accepting and failed states.

An imported state becomes up to two: one for having been paid, and one for not. An episode that ends, or
can never pay again, without having paid has failed. So `0 --a, 1--> 1` and `0 --b, 0--> 2`, with no way
out of 2, give a start, an accepting state and a failed one.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from attrs import frozen

from ..algebra import Domains, TooManyTermsError, conjoin, negated
from ..digraphs import cycles, reaching
from ..guards import Guard, Term, entries
from ..machine import Edge, FormatError, Kind, Machine, State


class WrittenEdge(NamedTuple):
    """An edge as written. Of those from one state whose guards hold, the first is taken."""

    guard: Guard
    target: int
    reward: float


@frozen
class Imported:
    machine: Machine
    notes: tuple[str, ...]  # Where the machine may not do what its author expects.


def machine_from_rows(
    name: str, initial: int, rows: Mapping[int, Sequence[WrittenEdge]], ends: Iterable[int], domains: Domains
) -> Imported:
    """`ends` are the states at which the other library ends the episode."""
    try:
        disjoint = {source: _disjoint(each, domains) for source, each in rows.items()}
        return _Conversion(initial, disjoint, ends).run(name, domains)
    except TooManyTermsError as error:
        raise FormatError(f"the guards overlap too much to be told apart: {error}") from None


def _disjoint(rows: Sequence[WrittenEdge], domains: Domains) -> list[WrittenEdge]:
    found: list[WrittenEdge] = []
    for index, row in enumerate(rows):
        rivals = [term for earlier in rows[:index] for term in earlier.guard if conjoin([[term], row.guard])]
        if guard := conjoin([row.guard, *(negated([term], domains) for term in rivals)]):
            found.append(row._replace(guard=guard))
    return found


class _Conversion:
    def __init__(self, initial: int, rows: Mapping[int, Sequence[WrittenEdge]], ends: Iterable[int]) -> None:
        self._initial, self._ends = initial, frozenset(ends)
        reachable = reaching(((row.target, source) for source in rows for row in rows[source]), [initial])
        self._rows = {state: rows.get(state, ()) for state in reachable}
        arcs = [(source, row.target, row.reward > 0) for source in reachable for row in self._rows[source]]
        self._can_pay = reaching(arcs, (source for source, _, is_paid in arcs if is_paid))
        self._can_move = {source for source, target, _ in arcs if target != source}
        repeats = any(is_paid for cycle in cycles(arcs) for _, _, is_paid in cycle)
        self._kind: Kind = "ongoing" if repeats else "finishing" if self._can_pay else "safety"
        self._notes: dict[str, None] = {}

    def run(self, name: str, domains: Domains) -> Imported:
        nodes: list[tuple[int, bool] | None] = [(self._initial, self._kind == "safety")]  # None has failed.
        numbers = {nodes[0]: 0}
        states: list[State] = []
        for node in nodes:  # The list grows as states are found.
            guards: dict[int, list[Term]] = {}
            for row in self._rows[node[0]] if node else ():
                assert node
                after = self._after(*node, row)
                if after not in numbers:
                    numbers[after] = len(nodes)
                    nodes.append(after)
                if after != node:
                    guards.setdefault(numbers[after], []).extend(row.guard)
            edges = [Edge(guard, target) for target, guard in guards.items()]
            states.append(State("", accepting=bool(node and node[1]), failed=node is None, edges=edges))
        read = {variable for state in states for edge in state.edges for variable, _ in entries(edge.guard)}
        variables = {variable: domain for variable, domain in domains.items() if variable in read}
        is_clocked = _can_move_twice(states)
        machine = Machine(name, self._kind, variables, states, clocked=is_clocked, ignored=tuple(domains))
        return Imported(machine, tuple(self._notes))

    def _after(self, source: int, accepting: bool, row: WrittenEdge) -> tuple[int, bool] | None:
        if row.reward not in (-1, 0, 1):
            self._notes["only the sign of each reward is kept"] = None
        if row.reward > 0:
            if accepting and self._kind == "finishing":
                self._notes["it pays more than once; it counts as done from the first payment"] = None
            return row.target, True
        if row.reward < 0:
            if row.target in self._can_pay or row.target in self._can_move or row.target == source:
                raise FormatError(
                    f"the edge from {source} to {row.target} has a penalty but does not end the task; a "
                    "machine can only lose reward by failing, and step costs are set in the runtime"
                )
            return None
        if self._kind == "safety":
            return None if row.target in self._ends else (row.target, True)
        if self._kind == "ongoing":
            paid_to_stay = any(other.target == source and other.reward > 0 for other in self._rows[source])
            accepting = accepting and row.target == source and not paid_to_stay
        return (row.target, accepting) if accepting or row.target in self._can_pay else None


def _can_move_twice(states: Sequence[State]) -> bool:
    """Whether one observation, read again, can take a second edge."""
    return any(
        conjoin([first.guard, second.guard])
        for state in states
        for first in state.edges
        for second in states[first.target].edges
    )
