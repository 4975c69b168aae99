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
from .feasibility import plain_ranks
from .grid_arrays import GridArrays, padded
from .kernel.grid import NOTHING, TOGETHER
from .kernel.jit import Floats, Ints
from .kernel.policy import stage_key
from .kernel.rng import new_dice
from .kernel.rules import FAILED, FIRST_DOOR, RUNNING, STATUS
from .kernel.solo import LOST, Solo, probe

_TEAMMATE_CHANCE = 0.3
_IMPATIENCE = 0.003  # The chance that others move on while the agent still has an action to do.
# An agent alone cannot see what an unasked action costs its team, so it gets this share of what follows one.
_UNASKED = 0.1

_SAMPLES, _CHANCY_SAMPLES = 16, 64  # Tries of each action in each situation, without `chance` and with it.
_MOST_TRIES = 2**15  # Of an action in a situation, for the team. Further situations count as earlier ones,
_LEAST_SITUATIONS = 128  # but an agent has room for so many.
_MOST_VIEWS = 16  # With one machine state, and the same actions and doors.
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
    """`by_state`, `signs` and `named` are as a `Policy` has them."""

    def __init__(self, arena: GridArrays) -> None:
        self.arena = arena
        self._rules, agents = arena.rules, range(len(arena.walkers))
        self._registers, self._dice = arena.rules.blank.copy(), new_dice(0)
        has_chances = bool(arena.world.task.chances)
        self._samples = _CHANCY_SAMPLES if has_chances else _SAMPLES
        self._ranks = plain_ranks(arena.rules, arena.controls)
        self.resting = [_resting(machine) for machine in arena.machines]
        self.situations = [
            Situation(0, 0, True, self._registers[None, : arena.rules.state_size], {})
        ]  # `LOST`
        self.stages: list[Stage] = []
        self._named: dict[int, int] = {}
        signs = padded(each for agent in agents for each in (_view(arena, agent), arena.outlook(agent)))
        self.signs = signs.reshape(len(agents), 2, -1)
        self._first_stages, starts = [0], list[list[int]]()
        for agent, machine in enumerate(arena.machines):
            self.stages += [Stage(agent, state, []) for state in range(len(machine.states))]
            starts.append(self._survey(agent))
            self._first_stages.append(len(self.stages))
        self.named = np.array(sorted(self._named.items()), np.int64).reshape(-1, 2)
        self.by_state = np.concatenate(
            [
                first + np.arange(len(m.states))
                for first, m in zip(self._first_stages, arena.machines, strict=False)
            ]
        )

        waits = arena.rules.waits
        widest = int(np.diff(waits)[: len(agents)].max())
        chances, credits = np.zeros((len(self.situations), widest)), np.ones((len(self.situations), widest))
        outcomes = np.zeros((len(self.situations), widest, self._samples), np.int64)
        for number, situation in enumerate(self.situations):
            for action, change in situation.changes.items():
                own = action - waits[self.stages[situation.stage].agent]
                chances[number, own], outcomes[number, own] = change
                is_offered = situation.examples[0, arena.rules.offers_at + action]
                credits[number, own] = 1 if is_offered else _UNASKED
        self.solo = Solo(
            np.array([(self._column(each), each.stage, each.is_over) for each in self.situations], np.int64),
            np.array([situation.examples[0, : arena.program.senses] for situation in self.situations]),
            np.array(list(map(self._potential, self.situations))),
            chances,
            np.sort(outcomes) if has_chances else outcomes,
            credits,
            np.array(starts, np.int64),
            padded([len(stage.typical), *stage.typical] for stage in self.stages),
            waits,
            np.array(self._first_stages, np.int64),
            arena.rules.lockstep,
            has_chances,
        )

    def rewards(self) -> Floats:
        """What is paid on reaching each situation from each state, with those of all machines in a row."""
        program, machines = self.arena.program, self.arena.machines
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
        return self.arena.program.first_states[self.stages[situation.stage].agent] + situation.state

    def _potential(self, situation: Situation) -> float:
        agent = self.stages[situation.stage].agent
        worth = _SHAPED.worth(self.arena.machines[agent], situation.state)
        return worth * self.arena.progress(situation.examples[0], agent)

    def _survey(self, agent: int) -> list[int]:
        """Adds the agent's situations, those on obedient runs first, and gives the starting ones."""
        rules, index = self._rules, _Index(self.arena, agent)
        wait, end = rules.waits[agent : agent + 2]
        obedient, astray = deque[int](), deque[int]()

        def try_out(examples: Ints, action: int, queue: deque[int]) -> tuple[list[int], Ints]:
            samples = examples[np.arange(self._samples) % len(examples)]
            steps = np.zeros(self._samples, np.int64)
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
            example, triggers = situation.examples[0], self.arena.controls.triggers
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
        arena = self.arena
        if action == NOTHING or arena.controls.triggers[action] != TOGETHER:
            return self._ranks
        name, ranks = arena.names[action], self._ranks.copy()
        for partner in arena.world.task.agent[arena.walkers[agent]].action[name].partners:
            ranks[arena.program.actions[partner, name]] *= 2
        return ranks

    def _add(self, agent: int, examples: Ints, *, is_obedient: bool) -> int:
        """A new view gets a stage of its own on obedient runs. Off them, only new offers do."""
        state = self.arena.machine_states(examples[0])[agent]
        view, outlook = (int(stage_key(examples[0], self.signs, agent, level)) for level in range(2))
        whole, has_news = self._first_stages[agent] + state, outlook not in self._named
        stage = self._named.get(view, self._named.get(outlook, whole))
        is_typical = is_obedient or (has_news and self.arena.machines[agent].is_guarded)
        if is_typical and view not in self._named and self.stages[whole].typical:
            stage = len(self.stages)
            self.stages.append(Stage(agent, state, []))
        self._named |= {view: stage, outlook: self._named.get(outlook, stage)}
        is_over = bool(self.resting[agent][state] or examples[0, STATUS] != RUNNING)
        if not is_over and (is_typical or not self.stages[stage].typical):
            self.stages[stage].typical.append(len(self.situations))
        self.situations.append(Situation(state, stage, is_over, examples, {}))
        return len(self.situations) - 1

    def _chance(self, action: int, steps: Ints, *, is_late: bool) -> float:
        if not steps.any():
            return 0.0
        if self._rules.lockstep:
            return _TEAMMATE_CHANCE
        if self.arena.controls.triggers[action] in (0, TOGETHER):
            return _IMPATIENCE if is_late else _TEAMMATE_CHANCE
        return 1 / steps[steps > 0].mean()


class _Index:
    """Numbers one agent's situations. It tells views apart while there are few, and then merges them."""

    def __init__(self, arena: GridArrays, agent: int) -> None:
        rules = arena.rules
        doors = [gate for gate in np.unique(arena.terrain.gates[agent]) if gate >= FIRST_DOOR]
        senses, view = [rules.machine_at + agent, STATUS, *doors, *arena.outlook(agent)], _view(arena, agent)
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


@remembered
def survey_of(arena: GridArrays) -> SoloModel:
    """One survey serves all seeds."""
    return SoloModel(arena)


def _view(arena: GridArrays, agent: int) -> list[int]:
    """The registers of the machine's state, and of what it reads."""
    return [arena.rules.machine_at + agent, *(arena.program.variables[n] for n in arena.machines[agent].sees)]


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
