"""`TablePolicy`: a table's offers and ranks as short guards.

A guard need only be right in the states that following leads to. It is learnt by sequential covering: take a
state that is not yet covered, and add its most telling values to a cube until no wrong state has them all. A
set of states is an integer.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import pairwise

from ...base.budget import checkpoint
from ...logic.bitsets import members
from ...logic.expr import Value
from .circuit import YES, Cube, UnsuitedError
from .goals import Phase
from .model import PlanMove
from .policy import Prompt
from .state_table import StateTable


class TablePolicy:
    def __init__(self, table: StateTable) -> None:
        """Raises `UnsuitedError` if an agent cannot tell apart two states in which its offers differ."""
        self._table, self._model = table, table.model
        reached = table.reached()
        self._states = [state for state in reached if state in table.offers]
        self._having: list[dict[Value, int]] = [{} for _ in range(self._model.size)]
        self._in_phase: dict[Phase, int] = {}
        self._by_rank: dict[int, int] = {}
        for number, state in enumerate(self._states):
            for having, value in zip(self._having, state, strict=False):
                having[value] = having.get(value, 0) | 1 << number
            phase, rank = self._model.phase(state), table.ranks[state]
            self._in_phase[phase] = self._in_phase.get(phase, 0) | 1 << number
            self._by_rank[rank] = self._by_rank.get(rank, 0) | 1 << number
        self.visited: Mapping[int, frozenset[Value]] = {
            at: frozenset(state[at] for state in reached) for at in range(self._model.size)
        }
        self.prompts: Mapping[Phase, Sequence[Prompt]] = {
            phase: self._prompts(states) for phase, states in self._in_phase.items()
        }

    def progress(self, phase: Phase, view: frozenset[int]) -> Sequence[tuple[float, Cube]]:
        """A share for each rank that the state is within. Of states that look alike, the furthest counts."""
        circuit, states = self._model.circuit, self._in_phase[phase]
        ranks = sorted(rank for rank, some in self._by_rank.items() if some & states)
        shares: list[tuple[float, Cube]] = []
        near, within, furthest = list[Cube](), 0, max(self._by_rank)
        for rank, further in pairwise(ranks):
            within |= self._by_rank[rank] & states
            # With what the goal reads in each cube, progress falls when that is undone.
            cubes = self._cover(self._by_rank[rank] & states, states & ~within, view, self._model.goal_reads)
            near = [{circuit.named([*near, *filter(None, cubes)]): YES}]
            shares.append(((further - rank) / furthest, near[0]))
        return [*shares, (1 - ranks[-1] / furthest, {})]

    def _prompts(self, states: int) -> list[Prompt]:
        """The moves that are first for their agents, and then the others."""
        first: dict[PlanMove, int] = {}
        later: dict[PlanMove, int] = {}
        for number in members(states):
            busy: set[str] = set()
            for move in self._table.offers[self._states[number]]:
                if move.agents <= self._model.team:
                    some = first if busy.isdisjoint(move.agents) else later
                    some[move] = some.get(move, 0) | 1 << number
                    busy |= move.agents
        wanted = [(move, some, some) for move, some in first.items()]
        wanted += [(move, some, some | first.get(move, 0)) for move, some in later.items()]
        prompts: list[Prompt] = []
        for move, needed, allowed in wanted:
            cubes = self._cover(needed, states & ~allowed, self._model.seen_by(move.agents), move.reads)
            if None in cubes:
                raise UnsuitedError
            prompts.append(Prompt(move, [cube for cube in cubes if cube is not None]))
        return prompts

    def _cover(
        self, wanted: int, wrong: int, view: frozenset[int], first: Iterable[int]
    ) -> list[Cube | None]:
        """Each cube has the `first` variables. None stands for a state that looks like a wrong one."""
        cubes: list[Cube | None] = []
        while wanted:
            checkpoint(4 * len(view))
            state = self._states[next(members(wanted))]
            alike = {variable: self._having[variable][state[variable]] for variable in sorted(view)}
            chosen = [variable for variable in first if variable in view]
            unlike = reduce(int.__or__, (~alike[variable] for variable in chosen), 0)
            while (left := wrong & ~unlike) and len(chosen) < len(view):
                right = wanted & ~unlike
                gains = {
                    v: (left & ~some).bit_count() * (right & some).bit_count() for v, some in alike.items()
                }
                if not gains[best := max(gains, key=gains.__getitem__)]:
                    break
                chosen.append(best)
                unlike |= ~alike[best]
            cubes.append(
                None if left else {self._model.names[v]: frozenset([state[v]]) for v in sorted(chosen)}
            )
            wanted &= reduce(int.__or__, (~some for some in alike.values()), 0) if left else unlike
        return cubes
