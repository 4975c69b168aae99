"""`Batch`: one machine as plain arrays, to step thousands of environments at once.

A step is `next_state[states, columns]`. For a small view, a column is a whole view, numbered in mixed
radix. For a large one it is the number of the edge that is taken, which a decision diagram
finds in time that grows with the view.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .machine import Machine
from .observation import Observation, ObservationError, domain_text
from .rewards import Rewards
from .tables import MachineTables, ViewNumbers, machine_tables, position, step_team


class Batch:
    """One machine, for many episodes at once. An observation is a row with a column for each of
    `machine.sees`.

    A proposition is 0 or 1, an integer is itself, and an enumeration's value is its position. Rewards are
    those of the agent alone; with a `horizon`, a failure is charged as if in the first step.

    `next_state`, `reward`, `accepting`, `failed` and `potential` are plain arrays to copy to a device, and
    a step is `next_state[states, columns(states, rows)]`. `reward` and `potential` leave out the part of
    the shaping that depends on the view. A small view has a column for each of its values. A large one has
    a column for each edge, found by a decision diagram, so a step's cost grows with the view and not with
    the machine.
    """

    def __init__(self, machine: Machine, rewards: Rewards | None = None) -> None:
        self.machine = machine
        self._domains = list(machine.variables.values())
        self._views = ViewNumbers.of(machine)
        self._ranges = self._views.ranges
        self._starts = [numbers.start for numbers in self._ranges]
        rewards = rewards or Rewards()
        tables = machine_tables(machine, rewards)
        self._tables, self._rewards = tables, rewards
        self._guards, targets = tables.guards, tables.targets
        paid = _whole_rewards(tables, rewards)
        self._idle = paid[:, 0].copy()
        self.by_view = self._views.are_few
        if self.by_view:
            self._weights = np.array(self._views.strides, dtype=np.float32)
            moves = self._guards.first_true(np.arange(len(targets))[:, None], self._views.rows())
            targets, paid = (np.take_along_axis(table, moves, axis=1) for table in (targets, paid))

        self.next_state: NDArray[np.intp] = np.ascontiguousarray(targets, dtype=np.intp)
        self.reward: NDArray[np.float32] = np.ascontiguousarray(paid)
        self.accepting: NDArray[np.bool_] = tables.accepting
        self.failed: NDArray[np.bool_] = tables.failed
        self.potential: NDArray[np.float32] = tables.potentials.astype(np.float32)

    def initial(self, size: int) -> NDArray[np.intp]:
        return np.full(size, self.machine.initial, dtype=np.intp)

    def encode(self, observations: Iterable[Observation]) -> NDArray[np.int64]:
        """The rows for some sets or mappings."""
        rows = [
            [position(self.machine, name, value) for name, value in view.items()]
            for view in map(self.machine.view, observations)
        ]
        return np.array(rows, dtype=np.int64).reshape(len(rows), len(self._domains))

    def columns(self, states: Any, values: Any) -> Any:
        """The table column for each row. JAX and torch can run and trace it."""
        if not self.by_view:
            return self._guards.first_true(states, values)
        return self._views.number(states * 0, values)

    def reset(self, values: ArrayLike) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The states and the rewards on reading each episode's first row, as in `Team.reset`."""
        rows = np.asarray(values)
        states, rows = self._checked(np.full((*rows.shape[:-1], 1), self.machine.initial), rows)
        targets, paid, _ = step_team([self._tables], self._rewards, states, [rows], 0, previous=[rows])
        return targets[..., 0], paid[..., 0].astype(np.float32)

    def step(
        self,
        states: ArrayLike,
        values: ArrayLike,
        *,
        advance: ArrayLike = True,
        previous: ArrayLike | None = None,
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The next states and the rewards. `values` has a last axis more than `states`.

        `advance` is one Boolean, or one for each row. Where it is false the machine stays, as in `Team.step`.
        `previous` has the rows that were last read, which shaping needs if progress depends on the view.
        """
        numbers, rows = self._checked(np.asarray(states), np.asarray(values))
        columns = self._view_numbers(rows) if self.by_view else self._guards.first_true(numbers, rows)
        cells: NDArray[np.intp] = numbers * self.next_state.shape[1] + columns
        targets, paid = self.next_state.take(cells), self.reward.take(cells)
        if advance is not True:
            targets, paid = (
                np.where(advance, targets, numbers),
                np.where(advance, paid, self._idle.take(numbers)),
            )
        if self._tables.worths is not None:
            last = None if previous is None else self._checked(numbers, np.asarray(previous))[1]
            before = self._tables.potential_of_shares(numbers, last)
            after = self._tables.potential_of_shares(targets, rows)
            after = before + np.asarray(advance) * (after - before)
            paid = np.asarray(paid + self._rewards.of_potentials(before, after), dtype=np.float32)
        return targets, paid

    def counterfactuals(
        self, values: ArrayLike, *, advance: ArrayLike = True, previous: ArrayLike | None = None
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Each row's step from every state: both results are indexed by row, then by state."""
        return self.step(
            np.arange(len(self.machine.states)),
            np.asarray(values)[..., None, :],
            advance=np.asarray(advance)[..., None],
            previous=None if previous is None else np.asarray(previous)[..., None, :],
        )

    def offers(self, states: ArrayLike, values: ArrayLike) -> NDArray[np.bool_]:
        """For states that have read these rows, a mask over `machine.mask_actions` as the last axis."""
        return self._tables.offers(*self._checked(np.asarray(states), np.asarray(values)))

    def progress(self, states: ArrayLike, values: ArrayLike) -> NDArray[np.float32]:
        """For states that have read these rows."""
        found = self._tables.progress(*self._checked(np.asarray(states), np.asarray(values)))
        return found.astype(np.float32)

    def _view_numbers(self, rows: NDArray[Any]) -> NDArray[np.intp]:
        """As `columns`, but as one product of floats, which is faster and is exact below 2**24."""
        offsets = rows - self._starts if any(self._starts) else rows
        return (offsets.astype(np.float32) @ self._weights).astype(np.intp)

    def _checked(self, states: NDArray[Any], rows: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[Any]]:
        machine = self.machine
        numbers = states.astype(np.intp, copy=False)
        # Read without a sign, a negative number is too large, so one pass finds both mistakes.
        if states.dtype.kind not in "iu" or numbers.view(np.uintp).max(initial=0) >= len(machine.states):
            raise ValueError(f"{machine.name} has the states 0 to {len(machine.states) - 1}")
        if rows.shape[-1:] != (len(self._domains),):
            raise ObservationError(
                f"each row needs a value for each of {machine.sees}, not shape {rows.shape}"
            )
        if rows.dtype.kind not in "bi":
            if rows.dtype.kind not in "uf" or not np.array_equal(rows, np.rint(rows)):
                raise ObservationError("the rows must hold whole numbers; `encode` makes them from names")
            rows = rows.astype(np.int64)
        if rows.size and self._ranges:
            low, high = (0, 1) if rows.dtype.kind == "b" else (int(rows.min()), int(rows.max()))
            for index, domain in enumerate(self._ranges):
                if low not in domain or high not in domain:
                    self._check_column(index, rows[..., index])
        return numbers, rows

    def _check_column(self, index: int, column: NDArray[Any]) -> None:
        for value in (int(column.min()), int(column.max())):
            if value not in self._ranges[index]:
                name, domain = self.machine.sees[index], domain_text(self._ranges[index])
                raise ObservationError(f"`{name}` is {value} in some row, which is not in {domain}")


def _whole_rewards(tables: MachineTables, rewards: Rewards) -> NDArray[np.float32]:
    """By state and move. A machine that has failed pays nothing more."""
    lost, before, after = (
        tables.failed[tables.targets],
        tables.potentials[:, None],
        tables.potentials[tables.targets],
    )
    paid = rewards.of_step(tables.rewards, before, after, goes_on=~lost, is_lost=lost, failed=lost, steps=1)
    return np.where(tables.failed[:, None], 0, paid).astype(np.float32)
