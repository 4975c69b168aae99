"""Divides the machines into stages, and says what each kind of site would mean in each.

This is to an explorer what counterfactual labels are to DQPRM: having stood on a cell once, it knows what
would have happened there in every other state of its machine. Nothing here says where any site is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.context import remembered
from .grid_arrays import padded
from .kernel.explorer import FATAL
from .kernel.grid import ARRIVAL, HAZARD, NOTHING, PIT, STAY, TOGETHER
from .kernel.jit import Floats, Ints
from .kernel.knowledge import Briefing
from .kernel.policy import signature
from .kernel.rules import ASKS
from .kernel.solo import LOST
from .solo_model import SoloModel

_MOST_PARTS = 8  # Of one waiting state.
_DETOUR, _NUISANCE = 100.0, 10.0  # The tolls of an unasked action that moves the machine, and of any other.


class _MachineStage(NamedTuple):
    state: int
    signature: int
    situations: Sequence[int]


class Stages:
    """`by_state` and `signatures` are as a `Policy` has them."""

    def __init__(self, survey: SoloModel) -> None:
        self._survey, rules = survey, survey.arena.rules
        self._asked = rules.states[: len(survey.owners), ASKS]
        self._asks = ~np.isin(self._asked, rules.waits)
        groups: list[dict[int, list[int]]] = [{} for _ in self._asked]
        for number, situation in enumerate(survey.situations[1:], 1):
            key = signature(situation.examples[0], rules.waits, survey.owners[situation.state])
            groups[situation.state].setdefault(key, []).append(number)

        self._stages: list[_MachineStage] = []
        self._stage_of: dict[int, int] = {}  # By situation.
        self.by_state = np.zeros((len(groups), 2), np.int64)
        for state, parts in enumerate(groups):
            is_divided = not self._asks[state] and 1 < len(parts) <= _MOST_PARTS
            self.by_state[state] = len(self._stages), len(parts) * is_divided
            self._add(_MachineStage(state, 0, [number for part in parts.values() for number in part]))
            for key, part in parts.items() if is_divided else ():
                self._add(_MachineStage(state, key, part))
        self.signatures = np.array([stage.signature for stage in self._stages], np.int64)
        self.briefing = self._briefing()

    def enabled(self, stage: int) -> list[str]:
        """The actions by which the agent tells this part of a state."""
        arena, (state, _, situations) = self._survey.arena, self._stages[stage]
        agent, senses = (
            arena.walkers[int(self._survey.owners[state])],
            self._survey.solo.senses[situations[0]],
        )
        actions = arena.world.task.agent[agent].actions
        return [action.name for action in actions if senses[arena.program.actions[agent, action.name]]]

    def _add(self, stage: _MachineStage) -> None:
        self._stage_of |= dict.fromkeys(stage.situations, len(self._stages))
        self._stages.append(stage)

    def _briefing(self) -> Briefing:
        arena = self._survey.arena
        offers, lockstep = arena.controls.offers, arena.rules.lockstep
        triggers = np.where(offers != NOTHING, arena.controls.triggers[offers], 0)
        on_staying = triggers & (HAZARD | ARRIVAL | TOGETHER) != 0
        on_entering = triggers == HAZARD if lockstep else on_staying
        shape = len(self._stages), len(offers)
        deeds, tolls, rents = np.full(shape, NOTHING, np.int64), np.zeros(shape), np.zeros(shape)
        for number, stage in enumerate(self._stages):
            asked, harms = self._asked[stage.state], self._harms(stage)[offers]
            move = max(int(arena.controls.triggers[asked]).bit_length() - 1, STAY)
            deeds[number, (offers == asked).any(axis=1)] = move
            # An action that the site offers after the asked one never gets its turn.
            comes_first = np.cumsum((offers == asked) & on_entering, axis=1) == 0
            tolls[number] = (harms * (on_entering & comes_first)).max(axis=1)
            rents[number] = (harms * on_staying).max(axis=1)
        tolls[:, PIT] = rents[:, PIT] = FATAL
        asks: Ints = self._asks[[stage.state for stage in self._stages]].astype(np.int64)
        firsts = np.append(self.by_state[:, 0], len(self._stages))[
            self._survey.solo.first_states[: len(arena.walkers) + 1]
        ]
        return Briefing(deeds, tolls, rents, asks, padded(map(self._ahead, self._stages)), firsts)

    def _harms(self, stage: _MachineStage) -> Floats:
        """For each action that is not asked for, the worst that was seen to come of it."""
        situations, triggers = self._survey.situations, self._survey.arena.controls.triggers
        harms = np.zeros(len(triggers)) if stage.situations else np.where(triggers == HAZARD, FATAL, _DETOUR)
        for number in stage.situations:
            for action, (_, outcomes) in situations[number].changes.items():
                moves_on = any(situations[outcome].state != stage.state for outcome in outcomes)
                harms[action] = max(
                    harms[action], FATAL if LOST in outcomes else _DETOUR if moves_on else _NUISANCE
                )
        harms[self._asked[stage.state]] = 0
        return harms

    def _ahead(self, stage: _MachineStage) -> list[int]:
        if self._survey.arena.rules.lockstep and not self._asks[stage.state]:
            return []  # Walking on while the machine waits would only hold up the clock.
        changes = (self._survey.situations[number].changes for number in stage.situations)
        outcomes = (number for each in changes for number in each.get(self._asked[stage.state], (0, []))[1])
        inside = {LOST, *stage.situations}
        return sorted({self._stage_of[number] for number in outcomes if number not in inside})


@remembered
def stages_of(survey: SoloModel) -> Stages:
    return Stages(survey)
