"""`Team`: all the machines of a task, stepped together through an episode."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from .machine import SMALL_OBSERVATION, Machine
from .observation import Observation, check_names, settle, suggestion
from .rewards import Rewards

_Move = tuple[int, float]  # A machine's next state, and its own reward.
_Seen = Mapping[str, Any] | frozenset[str]


class Status(StrEnum):
    """Whether an episode goes on, and if not, how it ended."""

    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"


class Outcome(NamedTuple):
    """Each agent's reward for a step, and the episode's status after it."""

    rewards: dict[str, float]
    status: Status


class Experience(NamedTuple):
    """What one step would have been, had the agent's machine been in `state`."""

    state: int
    next_state: int
    reward: float
    done: bool


class Team:
    """Any failure ends an episode. A finishing task also ends when every machine accepts.

    A team holds the state of one episode, so each environment needs its own `copy()`. With `debug`, a
    change of observation that the model rules out raises `ImpossibleChangeError`.
    """

    def __init__(
        self, machines: Mapping[str, Machine], rewards: Rewards | None = None, *, debug: bool = False
    ) -> None:
        self.machines = dict(machines)
        self.rewards = rewards or Rewards()
        self.debug = debug
        self.states = {name: machine.initial for name, machine in self.machines.items()}
        self.status = Status.RUNNING
        self.steps = 0
        self.head_start: dict[str, float] = {}  # The potential that the last reset paid, where it paid any.
        self._terminated = False
        self._advanced = True
        self._observation: _Seen | None = None
        self._previous: _Seen | None = None  # The last observation as it was before the last step.
        self._finishes = all(machine.kind == "finishing" for machine in self.machines.values())
        self._potentials = {name: self.rewards.potentials(each) for name, each in self.machines.items()}
        self._worths = {  # Of the states whose potential depends on the view.
            name: {n: self.rewards.worth(each, n) for n, state in enumerate(each.states) if state.shares}
            if self.rewards.uses_potentials
            else {}
            for name, each in self.machines.items()
        }

    def __repr__(self) -> str:
        return f"<Team {self.status} after {self.steps} steps, in {self.states}>"

    def copy(self, rewards: Rewards | None = None, *, debug: bool | None = None) -> "Team":
        """A team with an episode of its own, not yet begun, and perhaps other settings."""
        return Team(self.machines, rewards or self.rewards, debug=self.debug if debug is None else debug)

    def only(self, agent: str) -> "Team":
        """A team of one, whose episode ends when that agent's part does."""
        return Team({agent: self.machine(agent)}, self.rewards, debug=self.debug)

    def machine(self, agent: str) -> Machine:
        if agent not in self.machines:
            raise ValueError(f"the team has no agent `{agent}`{suggestion(agent, self.machines)}")
        return self.machines[agent]

    @property
    def offers(self) -> dict[str, tuple[str, ...]]:
        """The actions among which each agent should choose now, best first."""
        return {name: self.offers_in(name, state) for name, state in self.states.items()}

    @property
    def actions(self) -> dict[str, str]:
        """Each agent's first offer. It is empty where a machine asks for nothing."""
        return {name: self.action_of(name) for name in self.states}

    @property
    def progress(self) -> dict[str, float]:
        """How much of the way to its next acceptance each machine has come."""
        return {name: self._progress(name, state, self._observation) for name, state in self.states.items()}

    def action_of(self, agent: str) -> str:
        number = self.states[agent]
        state = self.machines[agent].states[number]
        return self.offers_in(agent, number)[0] if state.offers else state.action

    def offers_in(self, agent: str, state: int, *, before: bool = False) -> tuple[str, ...]:
        """What any state of the agent's machine offers now, or did `before` the last step."""
        machine, seen = self.machines[agent], self._previous if before else self._observation
        return machine.fixed_offers[state] or machine.offers(state, _view(machine, seen))

    def reset(self, observation: Observation) -> Outcome:
        """Starts an episode. The machines read the first observation too, so it may already pay."""
        initial = {name: machine.initial for name, machine in self.machines.items()}
        moves = self._read(initial, None, observation)
        self.steps, self._terminated, self._advanced = 0, False, True
        self._previous = self._observation
        self.head_start = {}
        paid: dict[str, float] = {}
        for name, machine in self.machines.items():
            paid[name] = self.rewards.of_edge(machine, machine.initial, *moves[name])
            # Shaping will take back the potential that the episode starts with, so it must first be given.
            is_shaped = self.rewards.shaping and self.status is Status.RUNNING and machine.has_progress
            if is_shaped and (potential := self._potential(name, self.states[name], self._observation)):
                self.head_start[name] = potential
                paid[name] += potential
        return Outcome(paid, self.status)

    def step(self, observation: Observation, *, terminated: bool = False, advance: bool = True) -> Outcome:
        """`terminated` says that the environment itself has ended the episode, for step costs and shaping.

        Without `advance` it is a tick within a step of the task: the machines read nothing and stay, but
        step costs and shaping apply.
        """
        if self._observation is None:
            raise RuntimeError("call reset() with the first observation before step()")
        if self.status is not Status.RUNNING:
            raise RuntimeError(f"the episode has {self.status}; call reset() to start another")
        before, previous = self.states, self._observation
        if advance:
            moves = self._read(before, self._observation, observation)
        else:
            moves = {name: (state, 0) for name, state in before.items()}
        self.steps, self._terminated, self._advanced = self.steps + 1, terminated, advance
        self._previous, seen, status = previous, self._observation, self.status
        paid = {name: self._pay(name, before[name], move, status, seen) for name, move in moves.items()}
        return Outcome(paid, self.status)

    def counterfactuals(self, agent: str, observation: Observation | None = None) -> list[Experience]:
        """The last step again, from each state in which the agent could still be learning.

        The other machines keep their real states. This is the CRM of Toro Icarte et al. (2022).
        """
        machine = self.machine(agent)
        seen = self._observation if observation is None else settle(observation)
        if seen is None:
            raise RuntimeError("call reset() with the first observation before counterfactuals()")
        ends_alone = self._finishes and len(self.machines) == 1
        found: list[Experience] = []
        for source, state in enumerate(machine.states):
            if not (state.failed or (state.accepting and ends_alone)):
                move = machine.step(source, seen) if self._advanced else (source, 0)
                status = self._status({**self.states, agent: move[0]})
                reward = self._pay(agent, source, move, status, seen if self._advanced else self._previous)
                done = self._terminated or status is not Status.RUNNING
                found.append(Experience(source, move[0], reward, done))
        return found

    def explain(self, agent: str | None = None) -> str:
        """Why is this agent stuck? Without an agent, one line for each."""
        if agent is None:
            return "\n".join(map(self.explain, self.machines))
        return self.machine(agent).explain(self.states[agent], self._observation)

    def _read(
        self, states: Mapping[str, int], previous: Observation | None, new: Observation
    ) -> dict[str, _Move]:
        """Changes nothing if the observation is refused."""
        seen = settle(new)
        if not isinstance(seen, frozenset):
            seen = dict(seen)  # An environment may reuse its dictionary.
        if self.debug:
            from .monitor import check_change

            check_change(self.machines.values(), previous, seen)
        if len(seen) <= SMALL_OBSERVATION:
            moves = {name: self.machines[name].step(state, seen) for name, state in states.items()}
        else:
            moves = self._step_on_views(states, seen)
        after = {name: move[0] for name, move in moves.items()}
        self.states, self.status, self._observation = after, self._status(after), seen
        return moves

    def _step_on_views(self, states: Mapping[str, int], seen: _Seen) -> dict[str, _Move]:
        """Checks the names once, since each machine doing so would take quadratic time."""
        after: dict[str, _Move] = {}
        for name, machine in self.machines.items():
            if not after:
                check_names(seen, machine.names)
            after[name] = machine.step(states[name], _view(machine, seen))
        return after

    def _status(self, states: Mapping[str, int]) -> Status:
        finished = self._finishes
        for name, number in states.items():
            state = self.machines[name].states[number]
            if state.failed:
                return Status.FAILED
            finished = finished and state.accepting
        return Status.SUCCEEDED if finished else Status.RUNNING

    def _progress(self, agent: str, state: int, seen: _Seen | None) -> float:
        machine = self.machines[agent]
        return machine.progress(state, _view(machine, seen))

    def _potential(self, agent: str, state: int, seen: _Seen | None) -> float:
        worth = self._worths[agent].get(state)
        return worth * self._progress(agent, state, seen) if worth else self._potentials[agent][state]

    def _pay(self, agent: str, source: int, move: _Move, status: Status, seen: _Seen | None) -> float:
        (target, reward), rewards = move, self.rewards
        is_idle = source == target and not reward
        earned = 0.0 if is_idle else rewards.of_edge(self.machines[agent], source, target, reward)
        if not (rewards.step_cost or rewards.shaping or rewards.progress):
            return float(earned)
        goes_on = status is Status.RUNNING and not self._terminated
        is_lost = not goes_on and status is not Status.SUCCEEDED
        if self._worths[agent]:
            before, after = (
                self._potential(agent, source, self._previous),
                self._potential(agent, target, seen),
            )
        else:
            potentials = self._potentials[agent]
            before, after = potentials[source], potentials[target]
        failed = is_lost and status is Status.FAILED
        return rewards.of_step(
            earned, before, after, goes_on=goes_on, is_lost=is_lost, failed=failed, steps=self.steps
        )


def _view(machine: Machine, seen: _Seen | None) -> _Seen:
    """An observation whose names have been checked, cut down to the machine's if it is large."""
    if seen is None:
        raise RuntimeError("call reset() first: offers and progress depend on the observation")
    if isinstance(seen, frozenset):
        return seen if len(seen) <= SMALL_OBSERVATION else seen.intersection(machine.variables)
    if len(seen) <= max(SMALL_OBSERVATION, len(machine.variables)):
        return seen
    return {variable: seen[variable] for variable in machine.variables if variable in seen}
