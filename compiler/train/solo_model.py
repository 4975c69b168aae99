"""Finds what each agent meets when it trains alone, by running the task without the grid.

From the start, each enabled action is tried in each situation that turns up (see `kernel/solo.py`), with
teammates following their machines and opponents acting at random. So hidden variables, rules and doors need
no special care, and the table stays small however many variables the task has.

As in DQPRM, an agent's own action takes effect at once, and what others do comes with a fixed chance in
each step: anywhere for a teammate's action, and for a joint one only while the agent holds its place.
Partners that train apart must agree, so of several joint offers they join only the first in the task's order.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from ...runtime.machine import Machine
from ...runtime.rewards import Rewards, distances
from ..base.budget import checkpoint
from ..base.context import remembered
from ..model.ir import WAIT
from .arrays import padded, zeros
from .feasibility import plain_ranks
from .grid_arrays import GridArrays
from .kernel.grid import NOTHING, TOGETHER
from .kernel.jit import Floats, Ints
from .kernel.policy import stage_key
from .kernel.rng import new_dice
from .kernel.rules import RUNNING, STATUS
from .kernel.solo import LOST, Solo, probe
from .situations import SituationIndex, view_registers

_TEAMMATE_CHANCE = 0.3
_IMPATIENCE = 0.003  # The chance that others move on while the agent still has an action to do.
# An agent alone cannot see what an unasked action costs its team, so it gets this share of what follows one.
_UNASKED = 0.1

_SAMPLES = 16  # Tries of each action in each situation.
_SAMPLES_WITH_CHANCE = 64
_LONGEST_PROBE = 2000
_SHAPED = Rewards(shaping=True, discount=0.5)  # Potentials do not depend on the discount.


class Situation(NamedTuple):
    state: int  # As the agent's own machine numbers it.
    stage: int
    is_over: bool
    examples: Ints  # Whole states of the task that look like this.
    changes: dict[int, tuple[float, list[int]]]  # By action: the chance of a change, and the outcomes.


class Stage(NamedTuple):
    agent: int
    state: int
    typical: list[int]  # The situations that stand for it in counterfactual updates.


class SoloModel:
    """`by_state`, `key_registers` and `by_key` are as a `Policy` has them."""

    def __init__(self, grid: GridArrays) -> None:
        self.grid = grid
        self._rules, agents = grid.rules, range(len(grid.walkers))
        self._registers, self._dice = grid.rules.blank.copy(), new_dice(0)
        self._samples = _SAMPLES_WITH_CHANCE if grid.world.task.chances else _SAMPLES
        self._ranks = plain_ranks(grid.rules, grid.controls)
        self.resting = [_resting(machine) for machine in grid.machines]
        lost = Situation(0, 0, True, self._registers[None, : grid.rules.state_size], {})
        self.situations = [lost]
        self.stages: list[Stage] = []
        self._by_key: dict[int, int] = {}
        key_registers = padded(
            each for agent in agents for each in (view_registers(grid, agent), grid.outlook(agent))
        )
        self.key_registers = key_registers.reshape(len(agents), 2, -1)
        self._first_stages, starts = [0], list[list[int]]()
        for agent, machine in enumerate(grid.machines):
            self.stages += [Stage(agent, state, []) for state in range(len(machine.states))]
            starts.append(self._survey(agent))
            self._first_stages.append(len(self.stages))
        self.by_key = np.array(sorted(self._by_key.items()), np.int64).reshape(-1, 2)
        self.by_state = np.concatenate(
            [
                first + np.arange(len(m.states))
                for first, m in zip(self._first_stages, grid.machines, strict=False)
            ]
        )
        self.solo = self._as_arrays(starts)

    def _as_arrays(self, starts: list[list[int]]) -> Solo:
        grid, has_chances = self.grid, bool(self.grid.world.task.chances)
        waits = grid.rules.waits
        widest = int(np.diff(waits)[: len(grid.walkers)].max())
        chances, credits = np.zeros((len(self.situations), widest)), np.ones((len(self.situations), widest))
        outcomes = zeros(len(self.situations), widest, self._samples)
        for number, situation in enumerate(self.situations):
            for action, change in situation.changes.items():
                own = action - waits[self.stages[situation.stage].agent]
                chances[number, own], outcomes[number, own] = change
                is_offered = situation.examples[0, grid.rules.offers_at + action]
                credits[number, own] = 1 if is_offered else _UNASKED
        rows = [(self._column(each), each.stage, each.is_over) for each in self.situations]
        return Solo(
            situations=np.array(rows, np.int64),
            senses=np.array([situation.examples[0, : grid.program.senses] for situation in self.situations]),
            potentials=np.array(list(map(self._potential, self.situations))),
            chances=chances,
            outcomes=np.sort(outcomes) if has_chances else outcomes,
            credits=credits,
            starts=np.array(starts, np.int64),
            typical=padded([len(stage.typical), *stage.typical] for stage in self.stages),
            waits=waits,
            first_stages=np.array(self._first_stages, np.int64),
            lockstep=grid.rules.lockstep,
            has_chances=has_chances,
        )

    def rewards(self) -> Floats:
        """What is paid on reaching each situation from each state, with those of all machines in a row."""
        program, machines = self.grid.program, self.grid.machines
        rewards = np.zeros((len(self.situations), program.first_states[len(machines)]))
        for agent, (machine, tables) in enumerate(zip(machines, program.tables, strict=False)):
            own = [
                n
                for n, each in enumerate(self.situations)
                if n != LOST and self.stages[each.stage].agent == agent
            ]
            first = program.first_states[agent]
            reached = np.array([self.situations[number].state for number in own], np.int64)
            examples = np.array([self.situations[number].examples[0] for number in own], np.int64)
            views = examples.reshape(len(own), self._rules.state_size)[
                :, [program.variables[name] for name in machine.sees]
            ]
            for source, (targets, paid) in enumerate(zip(tables.targets, tables.rewards, strict=True)):
                # A situation may stand for several views. If its example leads elsewhere, any edge serves.
                fits: NDArray[np.bool_] = targets == reached[:, None]
                taken: Ints = tables.guards.first_true(source, views)
                moves: Ints = np.where(fits[np.arange(len(own)), taken], taken, fits.argmax(axis=1))
                usual = [machine.reward(source, state) for state in reached]
                rewards[own, first + source] = np.where(fits.any(axis=1), paid[moves], usual)
                rewards[LOST, first + source] = max(
                    paid[tables.failed[targets]], default=-int(tables.accepting[source])
                )
        return rewards

    def _column(self, situation: Situation) -> int:
        return self.grid.program.first_states[self.stages[situation.stage].agent] + situation.state

    def _potential(self, situation: Situation) -> float:
        agent = self.stages[situation.stage].agent
        worth = _SHAPED.worth(self.grid.machines[agent], situation.state)
        return worth * self.grid.progress(situation.examples[0], agent)

    def _survey(self, agent: int) -> list[int]:
        """Adds the agent's situations, those on obedient runs first, and gives the starting ones."""
        rules, index = self._rules, SituationIndex(self.grid, agent)
        wait, end = rules.waits[agent : agent + 2]
        obedient, astray = deque[int](), deque[int]()

        def try_out(examples: Ints, action: int, queue: deque[int]) -> tuple[list[int], Ints]:
            samples = examples[np.arange(self._samples) % len(examples)]
            steps = zeros(self._samples)
            watched = index.watched(examples[0])
            ranks = self._joining(agent, action)
            probe(
                rules,
                self._registers,
                ranks,
                samples,
                agent,
                action,
                watched,
                _LONGEST_PROBE,
                steps,
                self._dice,
            )
            outcomes: list[int] = []
            for sample in samples:
                number = index.find(sample)
                if number is None:
                    alike = index.enter(sample, samples, len(self.situations))
                    number = self._add(agent, alike, is_obedient=queue is obedient)
                    queue.append(number)
                outcomes.append(number)
            return outcomes, steps

        starts, _ = try_out(self._registers[None, : rules.state_size], NOTHING, obedient)
        while obedient or astray:
            checkpoint()
            queue = obedient or astray
            situation = self.situations[queue.popleft()]
            example, triggers = situation.examples[0], self.grid.controls.triggers
            offered = [action for action in range(wait, end) if example[rules.offers_at + action]]
            unjoined = [action for action in offered if triggers[action] == TOGETHER][1:]
            for action in range(wait, end) if example[STATUS] == RUNNING else ():
                if action in unjoined:
                    situation.changes[action] = situation.changes[wait]
                elif action == wait or (example[action] and triggers[action]):
                    is_obedient = action == wait or action in offered
                    outcomes, steps = try_out(situation.examples, action, queue if is_obedient else astray)
                    is_late = action == wait and any(triggers[offered]) and wait not in offered
                    situation.changes[action] = self._chance(action, steps, is_late=is_late), outcomes
        return starts

    def _joining(self, agent: int, action: int) -> Floats:
        """The ranks by which the agent's partners in an action prefer it."""
        grid = self.grid
        if action == NOTHING or grid.controls.triggers[action] != TOGETHER:
            return self._ranks
        name, ranks = grid.names[action], self._ranks.copy()
        for partner in grid.world.task.agent[grid.walkers[agent]].action[name].partners:
            ranks[grid.program.actions[partner, name]] *= 2
        return ranks

    def _add(self, agent: int, examples: Ints, *, is_obedient: bool) -> int:
        """A new view gets a stage of its own on obedient runs. Off them, only new offers do."""
        state = self.grid.machine_states(examples[0])[agent]
        view, outlook = (int(stage_key(examples[0], self.key_registers, agent, level)) for level in range(2))
        whole, has_news = self._first_stages[agent] + state, outlook not in self._by_key
        stage = self._by_key.get(view, self._by_key.get(outlook, whole))
        is_typical = is_obedient or (has_news and self.grid.machines[agent].is_guarded)
        if is_typical and view not in self._by_key and self.stages[whole].typical:
            stage = len(self.stages)
            self.stages.append(Stage(agent, state, []))
        self._by_key |= {view: stage, outlook: self._by_key.get(outlook, stage)}
        is_over = bool(self.resting[agent][state] or examples[0, STATUS] != RUNNING)
        if not is_over and (is_typical or not self.stages[stage].typical):
            self.stages[stage].typical.append(len(self.situations))
        self.situations.append(Situation(state, stage, is_over, examples, {}))
        return len(self.situations) - 1

    def _chance(self, action: int, steps: Ints, *, is_late: bool) -> float:
        """Of a change in one step. `steps` has those that each probe took to find one, or 0."""
        if not steps.any():
            return 0.0
        if self._rules.lockstep:
            return _TEAMMATE_CHANCE
        if self.grid.controls.triggers[action] in (0, TOGETHER):
            return _IMPATIENCE if is_late else _TEAMMATE_CHANCE
        return 1 / steps[steps > 0].mean()


@remembered
def solo_model_of(grid: GridArrays) -> SoloModel:
    """One model serves all seeds."""
    return SoloModel(grid)


def _resting(machine: Machine) -> list[bool]:
    """For each state, whether the agent's part of a finishing task is over for good."""
    has_work = (not s.failed and any(offer.action != WAIT for offer in s.candidates) for s in machine.states)
    states = [
        evolve(state, accepting=is_busy) for state, is_busy in zip(machine.states, has_work, strict=True)
    ]
    work_ahead = distances(evolve(machine, states=states))
    return [
        machine.kind == "finishing" and s.accepting and n not in work_ahead
        for n, s in enumerate(machine.states)
    ]
