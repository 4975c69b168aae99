"""The one array form of a machine's guards, rewards, offers and progress, and pure steps over it.

`Batch` and the training kernels read these tables. The steps use only operators, indexing and a few
functions that numpy, JAX and torch share, in loops of fixed length, so they can be traced.

A *move* is a column of the tables: the number of the edge that is taken, from 1, or 0 for none.
"""

from collections.abc import Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .arrays import library_of, like, row_numbers
from .circuits import FALSE, Circuit, CircuitMaker
from .data import MachineData
from .diagrams import Numbering, comparisons
from .guards import Guard, Value
from .rewards import Rewards, fixed_progress

RUNNING, SUCCEEDED, FAILED = range(3)
MOST_CELLS = 2**18  # Of a table with a column for each view.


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
        library = library_of(values)
        rows = row_numbers(values)
        for root, depth in self.derived:
            column = self._walk(rows * 0 + root, rows, values, depth)
            values = library.concatenate([values, column[..., None]], axis=-1)
        return self._walk(like(values, self.roots)[lists] + rows * 0, rows, values, self.depth)

    def _walk(self, nodes: Any, rows: Any, values: Any, depth: int) -> Any:
        columns, bounds, children = (
            like(values, each) for each in (self.columns, self.bounds, self.children)
        )
        flat, firsts = values.reshape(-1), rows * values.shape[-1]
        can_stop = library_of(values) is np  # A traced loop cannot depend on the values.
        for _ in range(depth):
            if can_stop and nodes.max(initial=0) < self.leaves:
                break
            nodes = children[2 * nodes + (flat[firsts + columns[nodes]] >= bounds[nodes])]
        return nodes


class OfferTables(NamedTuple):
    circuit: Circuit
    wires: Any  # By state and position in `machine.mask_actions`.

    def __call__(self, states: Any, values: Any) -> Any:
        """The mask of offers, as a further axis, for states that have read these rows."""
        return self.circuit.wires(values)[like(values, self.wires)[states], row_numbers(values)[..., None]]


class ProgressTables(NamedTuple):
    fixed: Any  # By state.
    circuit: Circuit
    wires: Any  # By share.
    amounts: Any  # By state and share.

    def __call__(self, states: Any, values: Any) -> Any:
        """For states that have read these rows."""
        return like(values, self.fixed)[states] + self.of_shares(states, values)

    def of_shares(self, states: Any, values: Any) -> Any:
        amounts, held = like(values, self.amounts), self.circuit.wires(values)[like(values, self.wires)]
        sums = amounts @ library_of(values).asarray(held, dtype=amounts.dtype)
        return sums[states, row_numbers(values)].clip(0, 1)


class MachineTables(NamedTuple):
    guards: GuardTables  # It gives a state's move.
    targets: Any  # By state and move.
    rewards: Any  # The same, before step costs and shaping.
    accepting: Any  # By state, as are those below.
    failed: Any
    potentials: Any  # Without shares.
    worths: Any  # The potential of shares that add up to 1. None if no potential depends on the view.
    finishing: bool
    pays_head_start: bool
    offers: OfferTables
    progress: ProgressTables

    def potential(self, states: Any, values: Any) -> Any:
        """For shaping, of states that have read these rows."""
        fixed = like(states, self.potentials)[states]
        return fixed if self.worths is None else fixed + self.potential_of_shares(states, values)

    def head_start(self, states: Any, values: Any) -> Any:
        """What a reset pays of the potential, if the episode goes on."""
        return self.potential(states, values) * self.pays_head_start

    def potential_of_shares(self, states: Any, values: Any) -> Any:
        if values is None:
            raise ValueError("shaping needs `previous`, the rows last read, since progress depends on them")
        return like(states, self.worths)[states] * self.progress.of_shares(states, values)


class ViewNumbers(NamedTuple):
    """A machine's views, numbered in mixed radix."""

    ranges: list[range]
    strides: list[int]
    are_few: bool  # Enough so for a table by state and view.

    @staticmethod
    def of(machine: MachineData) -> "ViewNumbers":
        ranges = [positions(domain) for domain in machine.variables.values()]
        sizes = [len(each) for each in ranges]
        strides = [prod(sizes[index + 1 :]) for index in range(len(sizes))]
        return ViewNumbers(ranges, strides, len(machine.states) * prod(sizes) <= MOST_CELLS)

    def rows(self) -> Any:
        """All of them, in order."""
        sizes, starts = [len(each) for each in self.ranges], [each.start for each in self.ranges]
        return np.indices(sizes).reshape(len(sizes), prod(sizes)).T + starts

    def number(self, zeros: Any, values: Any) -> Any:
        """Of each row. `zeros` gives the result its type, as rows may be Boolean."""
        found = zeros
        for index, (numbers, stride) in enumerate(zip(self.ranges, self.strides, strict=True)):
            found = found + (zeros + values[..., index] - numbers.start) * stride
        return found


class TeamStep(NamedTuple):
    states: Any  # The last axis is the machine's, as it is of the rewards.
    rewards: Any
    status: Any  # `RUNNING`, `SUCCEEDED` or `FAILED`.


def position(machine: MachineData, name: str, value: Value) -> int:
    """A proposition is 0 or 1, an integer is itself, and an enumeration's value is its position."""
    return machine.variables[name].index(value) if isinstance(value, str) else int(value)


def positions(domain: Sequence[Value]) -> range:
    if isinstance(domain[0], str):
        return range(len(domain))
    return domain if isinstance(domain, range) else range(int(min(domain)), int(max(domain)) + 1)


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
    """A machine as arrays, for `step_team`. Their `offers` and `progress` can be traced as well."""
    rewards, states = rewards or Rewards(), machine.states
    number = number or partial(position, machine)
    worths = np.array(
        [rewards.worth(machine, n) * bool(state.shares) for n, state in enumerate(states)], float
    )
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
        worths if worths.any() else None,
        machine.kind == "finishing",
        rewards.shaping and machine.has_progress,
        _offer_tables(machine, number),
        _progress_tables(machine, number),
    )


def _offer_tables(machine: MachineData, number: Numbering) -> OfferTables:
    places = {action: place for place, action in enumerate(machine.mask_actions)}
    maker = CircuitMaker(machine, number)
    wires = np.full((len(machine.states), len(places)), FALSE, dtype=np.int64)
    for state, row in zip(machine.states, wires, strict=True):
        for offer in state.candidates:
            place = places[offer.action]
            row[place] = maker.at_least(1, [int(row[place]), maker.guard(offer.guard)])
        # With no other offer, "wait".
        row[0] = maker.at_least(1, [int(row[0]), ~maker.at_least(1, row[1:].tolist())])
    return OfferTables(*maker.finished(wires))


def _progress_tables(machine: MachineData, number: Numbering) -> ProgressTables:
    shares = [(source, share) for source, state in enumerate(machine.states) for share in state.shares]
    maker = CircuitMaker(machine, number)
    circuit, found = maker.finished(np.array([maker.guard(share.guard) for _, share in shares], np.int64))
    wires, places = np.unique(found, return_inverse=True)
    amounts = np.zeros((len(machine.states), len(wires)))
    for (source, share), place in zip(shares, places, strict=True):
        amounts[source, place] += share.amount
    return ProgressTables(np.array(fixed_progress(machine)), circuit, wires, amounts)


def step_team(
    team: Sequence[MachineTables],
    rewards: Rewards,
    states: Any,
    views: Sequence[Any],
    steps: Any,
    *,
    terminated: Any = False,
    advance: Any = True,
    previous: Sequence[Any] | None = None,
) -> TeamStep:
    """`Team.step` for any number of running episodes, with tables that were made for the same `rewards`.

    `views` has each machine's rows, and `steps` counts each episode's steps, this one included. Step 0 reads
    the first observation from the initial states, as `Team.reset` does. `previous` has the rows that
    were last read, which shaping needs where progress depends on the view. At step 0 any rows will do.
    """
    library = library_of(states)
    sources = [states[..., index] for index in range(len(team))]
    moves = [t.guards.first_true(s, view) * advance for t, s, view in zip(team, sources, views, strict=True)]

    def looked_up(tables: Sequence[Any], *indices: Sequence[Any]) -> Any:
        found = [like(states, table)[tuple(at)] for table, *at in zip(tables, *indices, strict=True)]
        return library.stack(found, axis=-1)

    def of_each_episode(value: Any) -> Any:
        return like(states, value)[..., None]

    targets = looked_up([tables.targets for tables in team], sources, moves)
    reached = [targets[..., index] for index in range(len(team))]
    failed = looked_up([tables.failed for tables in team], reached).any(-1)
    accepting = looked_up([tables.accepting for tables in team], reached).all(-1)
    succeeded = accepting & ~failed & all(tables.finishing for tables in team)
    ends = failed | succeeded | terminated
    earned = looked_up([tables.rewards for tables in team], sources, moves)
    lasts = previous or [None] * len(team)
    before, after = (
        library.stack([t.potential(s, rows) for t, s, rows in zip(team, at, seen, strict=True)], axis=-1)
        for at, seen in ((sources, lasts), (reached, views))
    )
    after = library.where(of_each_episode(advance), after, before)
    goes_on, is_lost, fails, count = map(of_each_episode, (~ends, ends & ~succeeded, failed, steps))
    paid = rewards.of_step(earned, before, after, goes_on=goes_on, is_lost=is_lost, failed=fails, steps=count)
    first = earned + after * goes_on * like(states, np.array([tables.pays_head_start for tables in team]))
    return TeamStep(targets, library.where(count == 0, first, paid), succeeded * SUCCEEDED + failed * FAILED)
