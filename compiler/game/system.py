"""`System`: a fair transition system in diagrams, which knows nothing of agents or timing.

A game, the game with a goal's automata, with a strategy, or with machines: each is a `System`, made
from the one before by `with_blocks` and `restricted`.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import count, islice
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from ..base.context import current
from ..logic.bdd import Bdd, Manager, and_exists, first_solution, meets, within
from ..logic.expr import Value
from .block import Block, bits_for, next_bits, now_bits
from .graph import Graph
from .relation import Conjunct, Relation, conjunct, last_reads

if TYPE_CHECKING:
    from .turns import Turns


@frozen(eq=False, repr=False, slots=False)
class System:
    """A *step* is a state and a value for each input. `conjuncts` relate steps to next states."""

    manager: Manager
    state: tuple[Block, ...]
    inputs: tuple[Block, ...]
    initial: Bdd
    conjuncts: tuple[Conjunct, ...]
    fairness: tuple[Bdd, ...] = ()  # Sets of steps.
    turns: "Turns | None" = None  # Set for a wide task, and for one that is nearly so.
    draws: tuple[Block, ...] = ()  # The inputs that fall by chance, after the other inputs.
    origin: "System | None" = None  # The game's own system, if this is made from that of a wide task.

    def with_blocks(self, wanted: Iterable[tuple[str, int, int]]) -> tuple["System", list[Block]]:
        """Adds state variables, each given as (name, number of values, the bit to lie just after).

        They start at 0, and are free until `restricted` says how they change.
        """
        used = {*self.now, *self.next, *self.input_bits, *(self.turns.carries if self.turns else ())}
        blocks: list[Block] = []
        for name, size, after in wanted:
            free = list(
                islice((number for number in count(after + 1) if number not in used), 2 * bits_for(size))
            )
            used.update(free)
            blocks.append(Block(self.manager, name, range(size), tuple(free[::2]), tuple(free[1::2])))
        initial = self.initial & self.manager.all_of(block.at(0) for block in blocks)
        return evolve(self, state=(*self.state, *blocks), initial=initial, origin=self._first), blocks

    def with_constants(self, wanted: Iterable[tuple[str, int, int]]) -> tuple["System", list[Block]]:
        """Like `with_blocks`, but each variable starts at any value and keeps it."""
        wider, blocks = self.with_blocks(wanted)
        wider = evolve(wider, initial=self.initial & self.manager.all_of(block.valid for block in blocks))
        return wider.restricted(block.unchanged for block in blocks), blocks

    def restricted(self, conditions: Iterable[Bdd | Conjunct]) -> "System":
        """Keeps the transitions that meet all the conditions."""
        more = (each if isinstance(each, Conjunct) else conjunct(each) for each in conditions)
        return evolve(self, conjuncts=(*self.conjuncts, *more), origin=self._first)

    @property
    def _first(self) -> "System | None":
        return self.origin or (self if self.turns else None)

    @cached_property
    def now(self) -> frozenset[int]:
        return now_bits(self.state)

    @cached_property
    def next(self) -> frozenset[int]:
        return next_bits(self.state)

    @cached_property
    def input_bits(self) -> frozenset[int]:
        return now_bits(self.inputs)

    @cached_property
    def draw_bits(self) -> frozenset[int]:
        return now_bits(self.draws)

    def for_all_draws(self, steps: Bdd, bits: frozenset[int] | None = None) -> Bdd:
        """Where `steps` holds however the draws fall, or just those with these bits."""
        if not self.draws:
            return steps
        valid, cube = self._draws_with(self.draw_bits if bits is None else bits)
        return ~and_exists(~steps, valid, cube)

    def unlucky(self, states: Bdd) -> Bdd:
        """The steps, less their draws, in which no draw is sure to lead into the states."""
        return self.for_all_draws(self.steps.product(self.primed(~states), self.next))

    @cached_property
    def _draws_with(self) -> Callable[[frozenset[int]], tuple[Bdd, Bdd]]:
        manager, draws = self.manager, self.draws

        def valid_and_cube(bits: frozenset[int]) -> tuple[Bdd, Bdd]:
            blocks = [block for block in draws if not bits.isdisjoint(block.now)]
            return manager.all_of(block.valid for block in blocks), manager.cube(now_bits(blocks))

        return cache(valid_and_cube)

    @cached_property
    def step_bits(self) -> frozenset[int]:
        return self.now | self.input_bits

    @cached_property
    def outcome_bits(self) -> frozenset[int]:
        return self.next | self.input_bits

    @cached_property
    def steps(self) -> Relation:
        """Over the state, the inputs and the next state."""
        return self._relation(frozenset())

    def _relation(self, hidden: frozenset[int], more: Sequence[Conjunct] = (), merged: int = 0) -> Relation:
        conjuncts = (*self.conjuncts, *more)
        if not self.turns:
            return Relation(self.manager, conjuncts, hidden)
        from .turn_relation import TurnRelation

        return TurnRelation(self.turns, conjuncts, hidden, (self.now, self.next), merged)

    @cached_property
    def pairs(self) -> tuple[tuple[int, int], ...]:
        """Each bit of the state, with its bit in the next state."""
        return tuple(pair for block in self.state for pair in zip(block.now, block.next, strict=True))

    @cached_property
    def primed(self) -> Callable[[Bdd], Bdd]:
        return self.manager.renaming(self.pairs)

    @cached_property
    def unprimed(self) -> Callable[[Bdd], Bdd]:
        return self.manager.renaming((new, old) for old, new in self.pairs)

    @cached_property
    def unchanged(self) -> Bdd:
        return self.manager.all_of(block.unchanged for block in self.state)

    @cached_property
    def graph(self) -> Graph:
        transitions = self._relation(self.input_bits)
        graph = Graph(self.manager, transitions, self.now, self.next, self.primed, self.unprimed)
        if not self.turns:
            return graph
        solos = tuple(cache(partial(self._solo, self.turns, turn)) for turn in range(len(self.turns.idle)))
        return evolve(graph, solos=solos, aim=self._aim)

    def _solo(self, turns: "Turns", turn: int) -> Relation:
        others = (*turns.idle[:turn], *turns.idle[turn + 1 :])
        return self._relation(self.input_bits, others, current().effort.solo_nodes)

    def _aim(self, states: Bdd, targets: Bdd) -> Bdd:
        """What the added variables can be in those targets that follow the states. Often there are none.

        No step leaves the game's reachable states, which is of use once they are known.
        """
        origin = self.origin
        if not origin or not origin.known_reachable or not within(states, origin.reachable):
            return self.manager.true
        if not set(origin.conjuncts) <= set(self.conjuncts):
            return self.manager.true
        # Of the game's own updates, this keeps only that some bits change one way.
        added = self.next - origin.next
        parts = [part for part in self.conjuncts if part.reads & added and not part.reads & self.input_bits]
        parts.sort(key=lambda part: len(part.reads & origin.next))
        parts.insert(sum(part.reads.isdisjoint(origin.next) for part in parts), origin._trends)
        for part, bits in zip(parts, last_reads(parts, self.now), strict=True):
            states = and_exists(states, part.diagram, self.manager.cube(bits))
        return and_exists(self.unprimed(states) & targets, origin.reachable, origin._state_cube)

    @cached_property
    def _trends(self) -> Conjunct:
        return conjunct(self.manager.all_of(low.imp(high) for low, high in self.one_way_bits(self.conjuncts)))

    def one_way_bits(self, conditions: Iterable[Conjunct]) -> Iterator[tuple[Bdd, Bdd]]:
        """For each bit that a condition lets change one way only, its lower and higher value in a step."""
        variable = self.manager.variable
        old_bit = {new: old for old, new in self.pairs}
        for part in conditions:
            compared = (bit for bit in part.reads if old_bit.get(bit) in part.reads)
            for old, new in ((variable(old_bit[bit]), variable(bit)) for bit in compared):
                if not meets(part.diagram, old & ~new):
                    yield old, new
                elif not meets(part.diagram, new & ~old):
                    yield new, old

    def after_steps(self, steps: Bdd) -> Bdd:
        return self.unprimed(self.steps.product(steps, self.step_bits))

    def before_by(self, steps: Bdd, states: Bdd) -> Bdd:
        """The states from which one of `steps` leads into `states`."""
        return self.steps.product(steps & self.primed(states), self.outcome_bits)

    def staying_by(self, steps: Bdd, states: Bdd) -> Bdd:
        """Those of the states from which one of `steps` leads to another of them."""
        return states & self.before_by(steps, states)  # All pairs of the states would make a large operand.

    @cached_property
    def reachable(self) -> Bdd:
        return self.graph.closure(vars(self).get("_explored", self.initial))

    @property
    def known_reachable(self) -> Bdd | None:
        """The reachable states, if they have been found."""
        return vars(self).get("reachable")

    def explore(self, work: int) -> bool:
        """Seeks the reachable states, but only once and for about so much work. Says if they are known."""
        known, meter = vars(self), current().meter
        if "reachable" not in known and "_explored" not in known:
            most, states = meter.work + work, self.initial
            for states in self.graph.growing(self.initial):
                if meter.work > most:
                    known["_explored"] = states
                    return False
            known["reachable"] = states
        return "reachable" in known

    @cached_property
    def _state_cube(self) -> Bdd:
        return self.manager.cube(self.now)

    def all_but(self, blocks: Iterable[Block]) -> Bdd:
        """The cube that projects a set of states onto these blocks."""
        return self._state_cube.exists(self.manager.cube(now_bits(blocks)))

    def count(self, states: Bdd) -> int:
        return self.manager.count(states, len(self.now))

    def one_of(self, states: Bdd) -> Bdd:
        return self.one_of_bits(states, self.now)

    def one_of_bits(self, diagram: Bdd, numbers: Iterable[int]) -> Bdd:
        true = first_solution(diagram)
        return self.manager.assignment({number: number in true for number in numbers})

    def each_of(self, diagram: Bdd, numbers: Collection[int]) -> Iterator[tuple[Bdd, Bdd]]:
        """Each value of these bits that occurs, with the part of the diagram that has it."""
        while diagram.satisfiable():
            self.manager.checkpoint()
            value = self.one_of_bits(diagram, numbers)
            yield value, diagram & value
            diagram &= ~value


def read(diagram: Bdd, blocks: Iterable[Block]) -> dict[str, Value]:
    """The blocks' values in the least solution."""
    true = first_solution(diagram)
    return {block.name: block.values[block.position(true)] for block in blocks}
