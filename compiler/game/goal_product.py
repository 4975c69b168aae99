"""Puts a goal's automata beside a system, one state variable for each part.

A part's variable holds its state before it reads the current state of the game. So its marks are
sets of states, and its next value is already settled.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from attrs import evolve, frozen

from ...runtime.machine import Kind
from ..base.context import current
from ..base.recursion import deeply_recursive
from ..logic.bdd import Bdd, Manager, and_exists, support
from ..logic.ltl.acceptance import ACCEPT, both, clauses_of, complement, leaves_of
from ..logic.ltl.assuming import AssumingMonitor
from ..logic.ltl.automaton import Acceptance, Both, Fin, Inf, Monitor
from ..logic.ltl.kinds import Demand, demand_of, kind_of
from .block import Block
from .encoder import Encoder
from .relation import Conjunct, conjunct
from .system import System


@frozen(eq=False, repr=False)
class Memory:
    """A state variable whose next value is a function of the current state."""

    block: Block
    update: Conjunct
    owner: str | None = None  # Set when it is one agent's controller, which no other need copy.

    def leading_to(self, values: Bdd) -> Bdd:
        """The states after reading which it has one of these next values."""
        return and_exists(self.update.diagram, values, self.block.manager.cube(self.block.next))


def memory(block: Block, becomes: Iterable[tuple[int, Bdd]], owner: str | None = None) -> Memory:
    """`becomes` pairs each next value with the states that lead to it."""
    update = block.manager.any_of(states & block.at(value, next=True) for value, states in becomes)
    phase = -1 if len(block.values) >= current().effort.values_kept_apart else 0
    return Memory(block, conjunct(update, phase=phase), owner)


@frozen(eq=False, repr=False, slots=False)
class Goal:
    manager: Manager
    monitor: Monitor
    memories: tuple[Memory, ...]
    marks: tuple[Bdd, ...]
    sinking: tuple[Mapping[bool, Bdd], ...]  # Where each part enters its marked and its unmarked sink.

    @property
    def acceptance(self) -> Acceptance:
        return self.monitor.acceptance

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.monitor)

    @cached_property
    def won(self) -> Bdd:
        """From these states every run is accepted."""
        return evaluate(self.manager, self.acceptance, self._in_good_sink)

    @cached_property
    def lost(self) -> Bdd:
        """And from these, none."""
        return ~evaluate(self.manager, self.acceptance, self._outside_bad_sink)

    @cached_property
    def recurring(self) -> tuple[Inf | Fin, ...]:
        """The conditions on parts that may never be settled."""
        return tuple(leaf for leaf, demand in self._demands.items() if demand == "repeat")

    @cached_property
    def met(self) -> Mapping[Inf | Fin, Bdd]:
        """Where each condition is achieved, still kept, or met for now."""

        def met(leaf: Inf | Fin, demand: Demand) -> Bdd:
            if demand == "repeat":
                return accepts_at_rest(self.manager, leaf, self.marks)
            return self._outside_bad_sink(leaf) if demand == "keep" else self._in_good_sink(leaf)

        return {leaf: met(leaf, demand) for leaf, demand in self._demands.items()}

    @cached_property
    def reads(self) -> tuple[frozenset[int], ...]:
        """The bits on which each part's states or marks depend."""
        return tuple(
            each.update.reads | support(mark) for each, mark in zip(self.memories, self.marks, strict=False)
        )

    def judging(self, acceptance: Acceptance) -> "Goal":
        """Another condition on the same automata."""
        return evolve(self, monitor=Monitor(self.monitor.parts, acceptance))

    @cached_property
    def assumption(self) -> "Goal | None":
        return self.judging(self.monitor.assumed) if isinstance(self.monitor, AssumingMonitor) else None

    @cached_property
    def winning(self) -> "Goal":
        """The goal, with the assumptions kept."""
        return self.judging(both([self.assumption.acceptance, self.acceptance])) if self.assumption else self

    @property
    def losing(self) -> Acceptance:
        """The runs that keep the assumptions and miss the goal."""
        return both([self.assumption.acceptance if self.assumption else ACCEPT, complement(self.acceptance)])

    @cached_property
    def _demands(self) -> Mapping[Inf | Fin, Demand]:
        return {leaf: demand_of(leaf, self.monitor.parts) for leaf in leaves_of(self.acceptance)}

    def _in_good_sink(self, leaf: Inf | Fin) -> Bdd:
        return self.sinking[leaf.mark][isinstance(leaf, Inf)]

    def _outside_bad_sink(self, leaf: Inf | Fin) -> Bdd:
        return ~self.sinking[leaf.mark][isinstance(leaf, Fin)]

    @cached_property
    def achieved(self) -> Bdd:
        """Where nothing is left to do but to keep it so."""
        return evaluate(self.manager, self.acceptance, self.met.__getitem__)

    @cached_property
    def endless(self) -> tuple[Acceptance, ...]:
        """The conjuncts that may never be settled."""
        recurring = set(self.recurring)
        return tuple(each for each in clauses_of(self.acceptance) if recurring.intersection(leaves_of(each)))

    @cached_property
    def settled(self) -> Bdd:
        """Where the other conjuncts are met."""
        others = both(each for each in clauses_of(self.acceptance) if each not in self.endless)
        return evaluate(self.manager, others, self.met.__getitem__)


@deeply_recursive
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
    goal = Goal(manager, monitor, tuple(memories), tuple(marks), tuple(entering))
    return system.restricted(each.update for each in memories), goal
