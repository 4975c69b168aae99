"""Tables that a tracing compiler gets through quickly. They answer for one state and one row.

Each layer of a circuit is compiled on its own, which takes a quarter of a minute for 30 chores. So here a
small view's answers are all looked up, and a large view's are found by decision diagrams, side by side.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .arrays import library_of, like
from .data import MachineData
from .guards import Guard
from .rewards import Rewards
from .tables import MachineTables, ViewNumbers, guard_tables, machine_tables

Answer = Callable[[Any, Any], Any]


class _MoveLookup(NamedTuple):
    first_true: Answer


class _ProgressLookup(NamedTuple):
    fixed: Any
    of_shares: Answer

    def __call__(self, state: Any, row: Any) -> Any:
        return like(row, self.fixed)[state] + self.of_shares(state, row)


def lookup_tables(machine: MachineData, rewards: Rewards) -> MachineTables:
    tables, views = machine_tables(machine, rewards), ViewNumbers.of(machine)
    if not views.are_few:
        return tables._replace(
            offers=_offers(machine), progress=_ProgressLookup(tables.progress.fixed, _shares(machine))
        )
    every = np.arange(len(machine.states))[:, None], views.rows()

    def looked_up(answer: Answer) -> Answer:
        table = answer(*every)
        return lambda state, row: like(row, table)[state, views.number(state * 0, row)]

    return tables._replace(
        guards=_MoveLookup(looked_up(tables.guards.first_true)),
        offers=looked_up(tables.offers),
        progress=_ProgressLookup(tables.progress.fixed, looked_up(tables.progress.of_shares)),
    )


def _any_holds(machine: MachineData, lists: Sequence[Sequence[Sequence[Guard]]]) -> Answer:
    """For each of a state's lists, of which all states have as many."""
    guards = guard_tables(machine, [each for of_state in lists for each in of_state])
    width = len(lists[0])
    return lambda state, row: guards.first_true(state * width + like(row, np.arange(width)), row) > 0


def _offers(machine: MachineData) -> Answer:
    actions = machine.mask_actions
    lists = [
        [[o.guard for o in s.candidates if o.action == action] for action in actions] for s in machine.states
    ]
    offered = _any_holds(machine, lists)

    def mask(state: Any, row: Any) -> Any:
        found = offered(state, row)
        return library_of(row).concatenate([found[:1] | ~found.any(), found[1:]])  # With no other, "wait".

    return mask


def _shares(machine: MachineData) -> Answer:
    width = max(len(state.shares) or 1 for state in machine.states)
    amounts = np.zeros((len(machine.states), width))
    for row, state in zip(amounts, machine.states, strict=True):
        row[: len(state.shares)] = [share.amount for share in state.shares]
    lists = [[[share.guard for share in s.shares[n : n + 1]] for n in range(width)] for s in machine.states]
    held = _any_holds(machine, lists)
    return lambda state, row: (like(row, amounts)[state] * held(state, row)).sum().clip(0, 1)
