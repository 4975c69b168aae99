"""The one array form of a machine's guards and rewards, and pure steps over it.

`Batch` and the training kernels read these tables. The steps use only operators, indexing and a few
functions that numpy, JAX and torch share, in loops of fixed length, so they can be traced.

A *move* is a column of the tables: the number of the edge that is taken, from 1, or 0 for none.
"""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .data import MachineData
from .diagrams import Numbering, comparisons
from .guards import Guard, Value
from .rewards import Rewards

RUNNING, SUCCEEDED, FAILED = range(3)


class GuardTables(NamedTuple):
    """Lists of guards as decision diagrams. Node `n` below `leaves` is the answer `n`."""

    roots: Any  # For each list.
    columns: Any  # By node: the column that it reads,
    bounds: Any  # the bound that it compares with,
    children: Any  # and, at twice its number, the next node below the bound and that from it on.
    leaves: int
    depth: int
    derived: tuple[tuple[int, int], ...]  # The root and the depth of each column that follows the view's.

    def first_true(self, lists: Any, values: Any) -> Any:
        """For each row of values, the position of the first true guard in its list, from 1, or 0 for none."""
        library = _library(values)
        rows = _like(values, np.arange(prod(values.shape[:-1])).reshape(tuple(values.shape[:-1])))
        for root, depth in self.derived:
            column = self._walk(rows * 0 + root, rows, values, depth)
            values = library.concatenate([values, column[..., None]], axis=-1)
        return self._walk(_like(values, self.roots)[lists] + rows * 0, rows, values, self.depth)

    def _walk(self, nodes: Any, rows: Any, values: Any, depth: int) -> Any:
        columns, bounds, children = (
            _like(values, each) for each in (self.columns, self.bounds, self.children)
        )
        flat, firsts = values.reshape(-1), rows * values.shape[-1]
        can_stop = _library(values) is np  # A traced loop cannot depend on the values.
        for _ in range(depth):
            if can_stop and nodes.max(initial=0) < self.leaves:
                break
            nodes = children[2 * nodes + (flat[firsts + columns[nodes]] >= bounds[nodes])]
        return nodes


class MachineTables(NamedTuple):
    guards: GuardTables  # It gives a state's move.
    targets: Any  # By state and move.
    rewards: Any  # The same, before step costs and shaping.
    accepting: Any  # By state, as are those below.
    failed: Any
    potentials: Any
    finishing: bool


class TeamStep(NamedTuple):
    states: Any  # The last axis is the machine's, as it is of the rewards.
    rewards: Any
    status: Any  # `RUNNING`, `SUCCEEDED` or `FAILED`.


def position(machine: MachineData, name: str, value: Value) -> int:
    """A proposition is 0 or 1, an integer is itself, and an enumeration's value is its position."""
    return machine.variables[name].index(value) if isinstance(value, str) else int(value)


def guard_tables(
    machine: MachineData, lists: Sequence[Sequence[Guard]], number: Numbering | None = None
) -> GuardTables:
    """A row has a column for each name in `machine.sees`. By default it holds the value's `position`."""
    found = comparisons(machine.sees, machine.conditions, lists, number or partial(position, machine))
    nodes = np.array(found.nodes, dtype=np.int64)
    return GuardTables(
        np.array(found.roots, dtype=np.int64),
        nodes[:, 0].copy(),
        nodes[:, 1].copy(),
        nodes[:, 2:].flatten(),
        found.leaves,
        max((found.depths[root] for root in found.roots), default=0),
        tuple((root, found.depths[root]) for root in found.derived),
    )


def machine_tables(
    machine: MachineData, rewards: Rewards | None = None, number: Numbering | None = None
) -> MachineTables:
    rewards, states = rewards or Rewards(), machine.states
    width = 1 + max(len(state.edges) for state in states)
    targets = np.repeat(np.arange(len(states), dtype=np.int64)[:, None], width, axis=1)
    paid = np.zeros(targets.shape)
    for source, state in enumerate(states):
        for move, edge in enumerate(state.edges, 1):
            targets[source, move] = edge.target
            paid[source, move] = rewards.of_edge(machine, source, edge.target, edge.reward)
    return MachineTables(
        guard_tables(machine, [[edge.guard for edge in state.edges] for state in states], number),
        targets,
        paid,
        np.array([state.accepting for state in states]),
        np.array([state.failed for state in states]),
        np.array(rewards.potentials(machine)),
        machine.kind == "finishing",
    )


def step_team(
    team: Sequence[MachineTables],
    rewards: Rewards,
    states: Any,
    views: Sequence[Any],
    steps: Any,
    *,
    terminated: Any = False,
    advance: Any = True,
) -> TeamStep:
    """`Team.step` for any number of running episodes, with tables that were made for the same `rewards`.

    `views` has each machine's rows, and `steps` counts each episode's steps, this one included. Step 0 reads
    the first observation from the initial states, as `Team.reset` does.
    """
    library = _library(states)
    sources = [states[..., index] for index in range(len(team))]
    moves = [t.guards.first_true(s, view) * advance for t, s, view in zip(team, sources, views, strict=True)]

    def looked_up(tables: Sequence[Any], *indices: Sequence[Any]) -> Any:
        found = [_like(states, table)[tuple(at)] for table, *at in zip(tables, *indices, strict=True)]
        return library.stack(found, axis=-1)

    def of_each_episode(value: Any) -> Any:
        return _like(states, value)[..., None]

    targets = looked_up([tables.targets for tables in team], sources, moves)
    reached = [targets[..., index] for index in range(len(team))]
    failed = looked_up([tables.failed for tables in team], reached).any(-1)
    accepting = looked_up([tables.accepting for tables in team], reached).all(-1)
    succeeded = accepting & ~failed & all(tables.finishing for tables in team)
    ends = failed | succeeded | terminated
    earned = looked_up([tables.rewards for tables in team], sources, moves)
    before, after = (looked_up([tables.potentials for tables in team], at) for at in (sources, reached))
    goes_on, is_lost, count = map(of_each_episode, (~ends, ends & ~succeeded, steps))
    paid = rewards.of_step(earned, before, after, goes_on=goes_on, is_lost=is_lost, steps=count)
    return TeamStep(targets, library.where(count == 0, earned, paid), succeeded * SUCCEEDED + failed * FAILED)


def _library(array: Any) -> Any:
    if type(array).__module__ == "torch":
        return import_module("torch")
    return array.__array_namespace__() if hasattr(array, "__array_namespace__") else np


def _like(array: Any, table: Any) -> Any:
    """The table in the array's library, and on its device."""
    library = _library(array)
    return (
        library.asarray(table, device=array.device) if library.__name__ == "torch" else library.asarray(table)
    )
