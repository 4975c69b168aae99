"""Takes a step of a wide task one agent at a time, though all act at once.

`done' = done | a does it | b does it | c does it` reads every agent's action. With thirty such chores no
action can be quantified before the last is conjoined, so a product lists the joint actions. Instead each
such conjunct is cut into a *link* for each agent, and a *carry* hands on what the earlier ones did:

    carry1 = a does it      carry2 = carry1 | b does it      done' = done | carry2 | c does it

This is Tseitin's encoding (1968), with the diagram's own nodes as gates: a carry numbers the nodes at which
a path can leave an agent's band. An agent's *turn* is all its links, and only that reads its action.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache

from attrs import evolve, frozen

from ..base.context import current
from ..logic.bdd import Bdd, Manager, split
from .block import Block, bits_for
from .relation import Conjunct, by_place, clustered, conjunct

_KEPT_RESULTS = 1024


@frozen(eq=False, repr=False, slots=False)
class Turns:
    manager: Manager
    inputs: tuple[frozenset[int], ...]  # The input bits in each agent's band, from first to last.
    ends: tuple[int, ...]  # The first bit after each band.
    carries: frozenset[int]  # All the bits that are kept for them.
    idle: tuple[Conjunct, ...] = ()  # For each agent, the steps in which it gets nothing done.
    milestones: tuple[Bdd, ...] = ()  # Conditions on many agents' variables, which may change one way only.

    @cached_property
    def _turn_at(self) -> dict[int, int]:
        return {bit: turn for turn, bits in enumerate(self.inputs) for bit in bits}

    # The systems that are made from one game share most of their turns, and so these results.

    @cached_property
    def cube(self) -> Callable[[frozenset[int]], Bdd]:
        return cache(self.manager.cube)

    @cached_property
    def without(self) -> Callable[[Bdd, Bdd], Bdd]:
        return lru_cache(_KEPT_RESULTS)(Bdd.exists)

    @cached_property
    def _together(self) -> Callable[[tuple[Conjunct, ...], int], list[Conjunct]]:
        def together(parts: tuple[Conjunct, ...], most_nodes: int) -> list[Conjunct]:
            return clustered(self.manager, list(parts), frozenset(), most_nodes) if parts else []

        return lru_cache(_KEPT_RESULTS)(together)

    def is_shared(self, bit: int) -> bool:
        """Whether it lies below all the bands."""
        return not self.ends or bit >= self.ends[-1]

    def _read_by(self, part: Conjunct) -> list[int]:
        return sorted({self._turn_at[bit] for bit in part.reads if bit in self._turn_at})

    def linked(self, part: Conjunct, room: Sequence[int]) -> Conjunct:
        """The conjunct with its links, if it reads several agents and their carries fit in `room`."""
        turns = self._read_by(part)
        if len(turns) < 2:
            return part
        free = iter(room)
        entries = {part.diagram: self.manager.true}
        links: list[Conjunct] = []
        for turn in turns[:-1]:
            exits = list(_exits(entries, self.ends[turn]))
            bits = tuple(bit for _, bit in zip(range(bits_for(len(exits))), free, strict=False))
            if len(exits) > 1 << len(bits):
                return part
            carry = Block(self.manager, "carry", range(len(exits)), bits)
            codes = {node: carry.at(number) for number, node in enumerate(exits)}
            links.append(self._link(entries, {self.manager.false: self.manager.false, **codes}))
            entries = codes
        links.append(conjunct(self.manager.any_of(code & node for node, code in entries.items())))
        # A link may ignore its agent, and must still come in its turn.
        placed = (
            evolve(link, reads=link.reads | self.inputs[turn])
            for link, turn in zip(links, turns, strict=True)
        )
        return evolve(part, links=tuple(placed), room=room)

    def _link(self, entries: dict[Bdd, Bdd], known: dict[Bdd, Bdd]) -> Conjunct:
        """Each entry under its code, with the exits replaced by theirs, which `known` has."""

        def rebuilt(node: Bdd) -> Bdd:
            if node not in known:
                number = node.node_var()
                assert number is not None
                known[node] = self.manager.variable(number).ite(*map(rebuilt, split(node, number)))
            return known[node]

        return conjunct(self.manager.any_of(code & rebuilt(node) for node, code in entries.items()))

    def in_order(self, conjuncts: Iterable[Conjunct], next_bits: frozenset[int]) -> list[Conjunct]:
        """What reads only the old state, then each turn, then what reads the outcome, as a machine does."""
        links: list[list[Conjunct]] = [[] for _ in self.inputs]
        whole: list[list[Conjunct]] = [[] for _ in self.inputs]
        rest: list[Conjunct] = []
        for part in conjuncts:
            for piece in part.links or (part,):
                turns = self._read_by(piece)
                ((links if part.links else whole)[turns[-1]] if turns else rest).append(piece)
        middle: list[Conjunct] = []
        in_turn, outside = current().effort.turn_nodes, current().effort.nodes_outside_turns
        for some, others in zip(links, whole, strict=True):
            middle += self._together((*self._together(tuple(some), in_turn), *others), in_turn)
        written = next_bits & frozenset[int]().union(*(part.reads for part in middle))
        early = tuple(part for part in by_place(rest) if written.isdisjoint(part.reads))
        late = tuple(part for part in by_place(rest) if not written.isdisjoint(part.reads))
        return [*self._together(early, outside), *middle, *self._together(late, outside)]


def _exits(entries: Iterable[Bdd], end: int) -> Iterator[Bdd]:
    """The first nodes from `end` on that paths from the entries meet, but for false."""
    seen: set[Bdd] = set()
    pending = list(entries)
    while pending:
        node = pending.pop()
        if node not in seen and node.satisfiable():
            seen.add(node)
            number = node.node_var()
            if number is None or number >= end:
                yield node
            else:
                pending += split(node, number)
