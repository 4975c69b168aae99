"""`SituationIndex`: which states of the task are one situation to an agent that trains alone."""

import numpy as np

from .grid_arrays import GridArrays
from .kernel.jit import Ints
from .kernel.rules import FAILED, FIRST_DOOR, STATUS
from .kernel.solo import LOST

_MOST_TRIES = 2**15  # Of an action in a situation, for the team. Further situations count as earlier ones,
_LEAST_SITUATIONS = 128  # but an agent has room for so many.
_MOST_VIEWS = 16  # With one machine state, and the same actions and doors.


def view_registers(grid: GridArrays, agent: int) -> list[int]:
    """The registers of the machine's state, and of what it reads."""
    return [grid.rules.machine_at + agent, *(grid.program.variables[n] for n in grid.machines[agent].sees)]


class SituationIndex:
    """Numbers one agent's situations. It tells views apart while there are few, and then merges them."""

    def __init__(self, grid: GridArrays, agent: int) -> None:
        rules = grid.rules
        doors = [gate for gate in np.unique(grid.terrain.gates[agent]) if gate >= FIRST_DOOR]
        senses, view = (
            [rules.machine_at + agent, STATUS, *doors, *grid.outlook(agent)],
            view_registers(grid, agent),
        )
        self._most = max(_LEAST_SITUATIONS, _MOST_TRIES // int(rules.waits[rules.walkers] - rules.waits[0]))
        self._senses, self._all = np.array(senses, np.int64), np.array(senses + view, np.int64)
        self._by_view: dict[bytes, int] = {}
        self._by_senses: dict[bytes, list[int]] = {}
        self._by_state: dict[bytes, int] = {}

    def watched(self, sample: Ints) -> Ints:
        """The registers in which a change makes another situation."""
        is_crowded = len(self._by_senses.get(sample[self._senses].tobytes(), ())) >= _MOST_VIEWS
        return self._senses if is_crowded or len(self._by_view) >= self._most else self._all

    def find(self, sample: Ints) -> int | None:
        if sample[STATUS] == FAILED:
            return LOST
        if number := self._by_view.get(sample[self._all].tobytes()):
            return number
        alike = self._by_senses.get(sample[self._senses].tobytes())
        is_full = len(self._by_view) >= self._most
        if alike and (is_full or len(alike) >= _MOST_VIEWS):
            return alike[-1]
        return self._by_state.get(sample[self._senses[:2]].tobytes()) if is_full else None

    def enter(self, sample: Ints, samples: Ints, number: int) -> Ints:
        """Gives the samples that are in the new situation."""
        self._by_view[sample[self._all].tobytes()] = number
        self._by_senses.setdefault(sample[self._senses].tobytes(), []).append(number)
        self._by_state.setdefault(sample[self._senses[:2]].tobytes(), number)
        return samples[(samples[:, self._all] == sample[self._all]).all(axis=1)]
