"""Puts a goal's automata beside a system, one state variable for each part.

A part's variable holds its state before it reads the current state of the game. So its marks are
sets of states, and its next value is already settled.
"""

from collections.abc import Callable, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from attrs import frozen

from ...runtime.machine import Kind
from ..logic.automaton import Acceptance, Both, Either, Fin, Inf, Monitor, Part
from ..logic.bdd import Bdd, Manager, support
from .block import Block
from .encoder import Encoder
from .relation import Conjunct, conjunct
from .system import System


@frozen(eq=False)
class Memory:
    """A state variable whose next value is a function of the current state."""

    block: Block
    update: Conjunct


def memory(block: Block, becomes: Iterable[tuple[int, Bdd]]) -> Memory:
    """`becomes` pairs each next value with the states that lead to it."""
    update = block.manager.any_of(states & block.at(value, next=True) for value, states in becomes)
    return Memory(block, conjunct(update))


@frozen(eq=False)
class Goal:
    memories: tuple[Memory, ...]
    marks: tuple[Bdd, ...]
    acceptance: Acceptance
    kind: Kind
    won: Bdd  # From these states every run is accepted.
    lost: Bdd  # And from these, none.


def evaluate(manager: Manager, acceptance: Acceptance, leaf: Callable[[Inf | Fin], Bdd]) -> Bdd:
    if isinstance(acceptance, Inf | Fin):
        return leaf(acceptance)
    combine = manager.all_of if isinstance(acceptance, Both) else manager.any_of
    return combine(evaluate(manager, member, leaf) for member in acceptance.members)


def accepts_at_rest(manager: Manager, acceptance: Acceptance, marks: Sequence[Bdd]) -> Bdd:
    """The states whose marks, repeated for ever, are accepted."""
    return evaluate(
        manager, acceptance, lambda leaf: marks[leaf.mark] if isinstance(leaf, Inf) else ~marks[leaf.mark]
    )


def watch(system: System, encoder: Encoder, monitor: Monitor) -> tuple[System, Goal]:
    manager = system.manager
    guards = [
        [[encoder.condition(edge.guard) for edge in edges] for edges in part.edges] for part in monitor.parts
    ]
    places = [
        max((bit for row in rows for guard in row for bit in support(guard)), default=0) for rows in guards
    ]
    wanted = [
        (f"goal {len(system.state) + n}", len(part.edges), places[n]) for n, part in enumerate(monitor.parts)
    ]
    system, blocks = system.with_blocks(wanted)
    memories: list[Memory] = []
    marks: list[Bdd] = []
    entering: list[dict[bool, Bdd]] = []
    for part, block, rows in zip(monitor.parts, blocks, guards, strict=True):
        taken = [
            (edge, block.at(state) & guard)
            for state, edges in enumerate(part.edges)
            for edge, guard in zip(edges, rows[state], strict=True)
        ]
        memories.append(memory(block, ((edge.target, states) for edge, states in taken)))
        marks.append(manager.any_of(states for edge, states in taken if edge.marked))
        sinks = {marked: part.sink(marked) for marked in (False, True)}
        entering.append(
            {m: manager.any_of(s for e, s in taken if e.target == sink) for m, sink in sinks.items()}
        )
    goal = Goal(
        tuple(memories),
        tuple(marks),
        monitor.acceptance,
        kind_of(monitor),
        won=evaluate(manager, monitor.acceptance, lambda leaf: entering[leaf.mark][isinstance(leaf, Inf)]),
        lost=~evaluate(manager, monitor.acceptance, lambda leaf: ~entering[leaf.mark][isinstance(leaf, Fin)]),
    )
    return system.restricted(each.update for each in memories), goal


# What a condition asks of a run: "start" is settled by the first state, and "soon" after a few.
_Demand = Literal["start", "soon", "keep", "achieve", "both", "repeat"]


def kind_of(monitor: Monitor) -> Kind:
    demand = _demand(monitor.acceptance, monitor.parts)
    return "ongoing" if demand == "repeat" else "safety" if demand in ("keep", "start") else "finishing"


def _demand(acceptance: Acceptance, parts: Sequence[Part]) -> _Demand:
    if isinstance(acceptance, Inf | Fin):
        return _demand_of_part(parts[acceptance.mark], isinstance(acceptance, Inf))
    demands = {_demand(member, parts) for member in acceptance.members} - {"start"}
    if "achieve" in demands or (isinstance(acceptance, Either) and len(demands) > 1):
        demands.discard("soon")
    if isinstance(acceptance, Either):
        # One way of doing it may look done, and then be spoilt while another is still open.
        return "repeat" if len(demands) > 1 or "both" in demands else demands.pop() if demands else "start"
    return (
        "repeat"
        if "repeat" in demands
        else "both"
        if len(demands) > 1
        else demands.pop()
        if demands
        else "start"
    )


def _demand_of_part(part: Part, wants_marks: bool) -> _Demand:
    sinks = {part.sink(False), part.sink(True)}
    open_states = [state for state in range(len(part.edges)) if state not in sinks]

    def can_linger(marked: Sequence[bool]) -> bool:
        graph = {
            q: [e.target for e in part.edges[q] if e.marked in marked and e.target not in sinks]
            for q in open_states
        }
        try:
            TopologicalSorter(graph).prepare()
        except CycleError:
            return True
        return False

    if not can_linger([False, True]):
        return "soon" if len(open_states) > 1 else "start"
    if not can_linger([False]):
        return "keep" if wants_marks else "achieve"
    if not any(
        edge.marked and edge.target not in sinks for state in open_states for edge in part.edges[state]
    ):
        return "achieve" if wants_marks else "keep"
    return "repeat"
