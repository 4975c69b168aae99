"""`Team`: all the machines of a task, stepped together through an episode."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from .machine import SMALL_OBSERVATION, Machine
from .observation import Observation, check_names, settle, suggestion
from .rewards import Rewards

_Move = tuple[int, float]  # A machine's next state, and its own reward.


class Status(StrEnum):
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"


class Outcome(NamedTuple):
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
        self._terminated = False
        self._advanced = True
        self._observation: Mapping[str, Any] | frozenset[str] | None = None
        self._finishes = all(machine.kind == "finishing" for machine in self.machines.values())
        self._potentials = {name: self.rewards.potentials(each) for name, each in self.machines.items()}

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
    def actions(self) -> dict[str, str]:
        """What each machine asks for now."""
        return {name: self.machines[name].states[state].action for name, state in self.states.items()}

    def reset(self, observation: Observation) -> Outcome:
        """Starts an episode. The machines read the first observation too, so it may already pay."""
        initial = {name: machine.initial for name, machine in self.machines.items()}
        moves = self._read(initial, None, observation)
        self.steps, self._terminated, self._advanced = 0, False, True
        paid = {
            name: self.rewards.of_edge(machine, machine.initial, *moves[name])
            for name, machine in self.machines.items()
        }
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
        before = self.states
        if advance:
            moves = self._read(before, self._observation, observation)
        else:
            moves = {name: (state, 0) for name, state in before.items()}
        self.steps, self._terminated, self._advanced = self.steps + 1, terminated, advance
        paid = {name: self._pay(name, before[name], move, self.status) for name, move in moves.items()}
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
                reward = self._pay(agent, source, move, status)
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

    def _step_on_views(
        self, states: Mapping[str, int], seen: Mapping[str, Any] | frozenset[str]
    ) -> dict[str, _Move]:
        """Checks the names once, since each machine doing so would take quadratic time."""
        after: dict[str, _Move] = {}
        for name, machine in self.machines.items():
            if not after:
                check_names(seen, machine.names)
            if isinstance(seen, frozenset):
                view = seen.intersection(machine.variables)
            else:
                view = {variable: seen[variable] for variable in machine.variables if variable in seen}
            after[name] = machine.step(states[name], view)
        return after

    def _status(self, states: Mapping[str, int]) -> Status:
        finished = self._finishes
        for name, number in states.items():
            state = self.machines[name].states[number]
            if state.failed:
                return Status.FAILED
            finished = finished and state.accepting
        return Status.SUCCEEDED if finished else Status.RUNNING

    def _pay(self, agent: str, source: int, move: _Move, status: Status) -> float:
        (target, reward), rewards, potentials = move, self.rewards, self._potentials[agent]
        is_idle = source == target and not reward
        earned = 0.0 if is_idle else rewards.of_edge(self.machines[agent], source, target, reward)
        if not (rewards.step_cost or rewards.shaping):
            return float(earned)
        goes_on = status is Status.RUNNING and not self._terminated
        is_lost = not goes_on and status is not Status.SUCCEEDED
        return rewards.of_step(
            earned, potentials[source], potentials[target], goes_on=goes_on, is_lost=is_lost, steps=self.steps
        )
