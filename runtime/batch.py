"""`Batch`: one machine as plain arrays, to step thousands of environments at once.

A step is `next_state[states, columns]`. For a small view, a column is a whole view, numbered in mixed
radix. For a large one it is the number of the edge that is taken, so the table stays small.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .guards import Guard, Value, Values, allowed
from .machine import Machine
from .observation import Observation, ObservationError, domain_text
from .rewards import Rewards

MOST_CELLS = 2**18  # Of a table with a column for each view.


class Batch:
    """Observations are rows of integers, one for each name in `machine.sees`.

    A proposition is 0 or 1, an integer is itself, and an enumeration's value is its position. Rewards
    are those of the agent alone; with a `horizon`, a failure is charged as if in the first step.
    """

    def __init__(self, machine: Machine, rewards: Rewards | None = None) -> None:
        self.machine = machine
        self._domains = list(machine.variables.values())
        self._ranges = [_numbers(domain) for domain in self._domains]
        sizes = [len(numbers) for numbers in self._ranges]
        self._strides = [prod(sizes[index + 1 :]) for index in range(len(sizes))]
        self._starts = [numbers.start for numbers in self._ranges]
        numbers = np.arange(len(machine.states))
        widest = max(len(state.edges) for state in machine.states)
        targets = np.repeat(numbers[:, None], widest + 1, axis=1)  # Column 0 is for no edge.
        for number, state in enumerate(machine.states):
            targets[number, 1 : len(state.edges) + 1] = [edge.target for edge in state.edges]
        rewards = rewards or Rewards()
        paid = _reward_table(machine, rewards, widest + 1)
        self._idle = paid[:, 0].copy()
        self.by_view = len(numbers) * prod(sizes) <= MOST_CELLS
        if self.by_view:
            self._weights = np.array(self._strides, dtype=np.float32)
            views = np.indices(sizes).reshape(len(sizes), prod(sizes)).T + self._starts
            edges = self._edges(numbers[:, None], views)
            targets, paid = (np.take_along_axis(table, edges, axis=1) for table in (targets, paid))

        self.next_state: NDArray[np.intp] = np.ascontiguousarray(targets, dtype=np.intp)
        self.reward = np.ascontiguousarray(paid)
        self.accepting = np.array([state.accepting for state in machine.states])
        self.failed = np.array([state.failed for state in machine.states])
        self.potential = np.array(rewards.potentials(machine), dtype=np.float32)

    def initial(self, size: int) -> NDArray[np.intp]:
        return np.full(size, self.machine.initial, dtype=np.intp)

    def encode(self, observations: Iterable[Observation]) -> NDArray[np.int64]:
        """The rows for some sets or mappings."""
        rows = [
            [_number(value, domain) for value, domain in zip(view.values(), self._domains, strict=True)]
            for view in map(self.machine.view, observations)
        ]
        return np.array(rows, dtype=np.int64).reshape(len(rows), len(self._domains))

    def columns(self, states: Any, values: Any) -> Any:
        """The table column for each row. It only uses operators, so JAX and torch can run and trace it."""
        if not self.by_view:
            return self._edges(states, values)
        columns = states * 0
        for index, (numbers, stride) in enumerate(zip(self._ranges, self._strides, strict=True)):
            columns = columns + (states * 0 + values[..., index] - numbers.start) * stride
        return columns

    def step(
        self, states: ArrayLike, values: ArrayLike, *, advance: ArrayLike = True
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """The next states and the rewards. `values` has a last axis more than `states`.

        `advance` is one Boolean, or one for each row. Where it is false the machine stays, as in `Team.step`.
        """
        numbers, rows = self._checked(np.asarray(states), np.asarray(values))
        columns = self._view_numbers(rows) if self.by_view else self._edges(numbers, rows)
        cells: NDArray[np.intp] = numbers * self.next_state.shape[1] + columns
        targets, paid = self.next_state.take(cells), self.reward.take(cells)
        if advance is True:
            return targets, paid
        return np.where(advance, targets, numbers), np.where(advance, paid, self._idle.take(numbers))

    def counterfactuals(
        self, values: ArrayLike, *, advance: ArrayLike = True
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Each row's step from every state: both results are indexed by row, then by state."""
        return self.step(
            np.arange(len(self.machine.states)),
            np.asarray(values)[..., None, :],
            advance=np.asarray(advance)[..., None],
        )

    def _view_numbers(self, rows: NDArray[Any]) -> NDArray[np.intp]:
        """As `columns`, but as one product of floats, which is faster and is exact below 2**24."""
        positions = rows - self._starts if any(self._starts) else rows
        return (positions.astype(np.float32) @ self._weights).astype(np.intp)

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

    def _edges(self, states: Any, values: Any) -> Any:
        """The number of the edge that each row takes, from 1, or 0 for none."""
        machine = self.machine
        place = {name: index for index, name in enumerate(machine.variables)}
        never = values.sum(-1) * 0 != 0
        truths: dict[str, Any] = {}

        def some(flags: Iterable[Any]) -> Any:
            return reduce(lambda first, second: first | second, flags, never)

        def entry(name: str, wanted: Values) -> Any:
            if name in truths:
                return some(truths[name] if value else ~truths[name] for value in allowed(wanted))
            column = values[..., place[name]]
            if isinstance(wanted, range):
                return (column >= wanted.start) & (column < wanted.stop)
            return some(column == _number(value, machine.variables[name]) for value in allowed(wanted))

        def truth(guard: Guard) -> Any:
            return some(~some(~entry(*item) for item in term.items()) for term in guard)

        for name, guard in machine.conditions.items():
            truths[name] = truth(guard)
        edges = states * 0 + never
        for number, state in enumerate(machine.states):
            for position, edge in enumerate(state.edges, 1):
                edges = edges + ((states == number) & truth(edge.guard) & (edges == 0)) * position
        return edges


def _numbers(domain: Sequence[Value]) -> range:
    if isinstance(domain[0], str):
        return range(len(domain))
    return domain if isinstance(domain, range) else range(int(min(domain)), int(max(domain)) + 1)


def _number(value: Value, domain: Sequence[Value]) -> int:
    return domain.index(value) if isinstance(value, str) else int(value)


def _reward_table(machine: Machine, rewards: Rewards, width: int) -> NDArray[np.float32]:
    table = np.zeros((len(machine.states), width), dtype=np.float32)
    potentials = rewards.potentials(machine)
    for source, state in enumerate(machine.states):
        moves = [(source, 0), *((edge.target, machine.edge_reward(source, edge)) for edge in state.edges)]
        for column, (target, reward) in enumerate(() if state.failed else moves):
            lost = machine.states[target].failed
            table[source, column] = rewards.of_step(
                machine, potentials, source, target, reward, ends=lost, lost_at=1 if lost else None
            )
    return table
