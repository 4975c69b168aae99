"""`MachineArrays`: the tables of a team's machines in a row, with guards that read registers."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

import numpy as np

from ...runtime.diagrams import Numbering
from ...runtime.guards import Guard
from ...runtime.machine import Machine, State
from ...runtime.rewards import fixed_progress
from ...runtime.tables import GuardTables, MachineTables, guard_tables, machine_tables
from ..base.budget import checkpoint
from .arrays import zeros
from .kernel.rules import END_OF_DERIVED, FROM_BOUND, WHOLE

_Guarded = list[tuple[int, Guard]]


class MachineArrays:
    """Its arrays are those of `Rules`. Only the first `walkers` machines get offers and progress.

    `variables` and `actions` give registers, and `new_register` one more for a guard's derived column.
    """

    def __init__(
        self,
        machines: Sequence[Machine],
        walkers: int,
        variables: Mapping[str, int],
        actions: Mapping[tuple[str, str], int],
        number: Numbering,
        new_register: Callable[[], int],
    ) -> None:
        self._variables, self._actions = variables, actions
        self._number, self._new_register = number, new_register
        self._states: list[tuple[int, ...]] = []
        self._nodes = [zeros(0, FROM_BOUND + 1)]
        self._derived: list[tuple[int, int]] = []
        self._guarded: list[tuple[int, int]] = []
        self._targets, self._rewards = [zeros(0)], [np.zeros(0)]
        self.tables: list[MachineTables] = []
        for index, machine in enumerate(machines):
            checkpoint()
            self.tables.append(machine_tables(machine, number=number))
            self._add(machine, self.tables[-1], has_offers=index < walkers)
        self.states = np.array(self._states, np.int64).reshape(-1, END_OF_DERIVED + 1)
        self.nodes = np.concatenate(self._nodes)
        self.derived = np.array(self._derived, np.int64).reshape(-1, 2)
        self.guarded = np.array(self._guarded, np.int64).reshape(-1, 2)
        self.targets, self.rewards = np.concatenate(self._targets), np.concatenate(self._rewards)

    def _add(self, machine: Machine, tables: MachineTables, *, has_offers: bool) -> None:
        nothing = _Guarded(), _Guarded()
        parts = [self._offers_and_shares(machine, s) if has_offers else nothing for s in machine.states]
        lists = [[guard] for offers, shares in parts for _, guard in (*offers, *shares)]
        derived = [len(self._derived)]
        roots = self._diagrams(machine, tables.guards)
        derived.append(len(self._derived))
        others = iter(self._diagrams(machine, guard_tables(machine, lists, self._number)))
        derived.append(len(self._derived))
        edge = sum(map(len, self._targets))
        self._targets.append(len(self._states) + tables.targets.ravel())
        self._rewards.append(tables.rewards.ravel())
        for state, root, progress, (offers, shares) in zip(
            machine.states, roots, fixed_progress(machine), parts, strict=True
        ):
            rows = accumulate((len(self._guarded), len(offers), len(shares)))
            self._guarded += [(number, next(others)) for number, _ in (*offers, *shares)]
            own = state.accepting, state.failed, root, edge, round(progress * WHOLE)
            self._states.append((*own, *rows, *derived))
            edge += tables.targets.shape[1]

    def _offers_and_shares(self, machine: Machine, state: State) -> tuple[_Guarded, _Guarded]:
        offers = [((machine.name, offer.action), offer.guard) for offer in state.candidates]
        return (
            [(self._actions[action], guard) for action, guard in offers if action in self._actions],
            [(round(share.amount * WHOLE), share.guard) for share in state.shares],
        )

    def _diagrams(self, machine: Machine, guards: GuardTables) -> list[int]:
        """Adds their nodes, which then read registers, and gives their roots."""
        leaves, further = guards.leaves, [self._new_register() for _ in guards.derived]
        registers = np.array([*map(self._variables.__getitem__, machine.sees), *further], np.int64)
        numbers = np.arange(len(guards.columns))
        numbers = np.where(numbers < leaves, ~numbers, numbers - leaves + sum(map(len, self._nodes)))
        children = numbers[guards.children].reshape(-1, 2)[leaves:]
        self._nodes.append(
            np.column_stack([registers[guards.columns[leaves:]], guards.bounds[leaves:], children])
        )
        self._derived += [(to, numbers[root]) for to, (root, _) in zip(further, guards.derived, strict=True)]
        return numbers[guards.roots].tolist()
