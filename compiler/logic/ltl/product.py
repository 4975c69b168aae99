"""The product of a formula's parts. Only `parity` needs it: games keep the parts separate."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from .. import bdd
from ..bdd import Bdd
from .acceptance import assume, marks_of
from .automaton import Acceptance
from .graph import BAD, GOOD, Graph, check_size, explore, gather

_IRRELEVANT = -1


class ProductState(NamedTuple):
    """What is still to be decided, and the states of the parts that it depends on."""

    acceptance: Acceptance
    positions: tuple[int, ...]


class AutomataProduct:
    """`graph` moves between `states`. Its priorities mean nothing; `marked` gives the marks."""

    def __init__(self, parts: Sequence[Graph], acceptance: Acceptance) -> None:
        self._parts = parts
        self._manager = bdd.manager()
        self._decide = cache(self._after_sink)
        self._marked = [
            [self._manager.any_of(move.guard for move in row if move.priority == GOOD) for row in part]
            for part in parts
        ]
        self._steps = [[gather((move.target, move.guard) for move in row) for row in part] for part in parts]
        self.states: list[ProductState] = []
        self.graph = explore(ProductState(acceptance, (0,) * len(parts)), self._moves)

    def marked(self, state: int, part: int) -> Bdd:
        """The letters on which the part takes a marked edge."""
        return self._marked[part][self.states[state].positions[part]]

    def _moves(self, state: ProductState) -> Iterator[tuple[Bdd, ProductState, int]]:
        self.states.append(state)
        reached = {state: self._manager.true}
        for part, position in enumerate(state.positions):
            if position != _IRRELEVANT and len(self._parts[part]) > 1:
                self._manager.checkpoint()
                reached = gather(
                    step for partial, guard in reached.items() for step in self._advance(partial, guard, part)
                )
                check_size(len(reached))
        return ((guard, target, BAD) for target, guard in reached.items())

    def _advance(self, state: ProductState, guard: Bdd, part: int) -> Iterator[tuple[ProductState, Bdd]]:
        """Moves one part. Forgetting decided parts at once keeps a conjunction of invariants linear."""
        acceptance, positions = state
        if positions[part] == _IRRELEVANT:
            yield state, guard
            return
        for target, letters in self._steps[part][positions[part]].items():
            if not (shared := guard & letters).satisfiable():
                continue
            row = self._parts[part][target]
            if len(row) == 1 and row[0].target == target:
                rest, relevant = self._decide(acceptance, part, row[0].priority == GOOD)
                kept = (at if index in relevant else _IRRELEVANT for index, at in enumerate(positions))
                yield ProductState(rest, tuple(kept)), shared
            else:
                yield ProductState(acceptance, (*positions[:part], target, *positions[part + 1 :])), shared

    @staticmethod
    def _after_sink(acceptance: Acceptance, part: int, marked: bool) -> tuple[Acceptance, frozenset[int]]:
        rest = assume(acceptance, {part: marked})
        return rest, marks_of(rest)
