"""What every wrapper does with a team: episodes that report only from `step`, and replays."""

from typing import Any, Literal, NamedTuple

from ..clocks import TaskClock
from ..machine import Machine
from ..observation import Labelled
from ..team import Status, Team
from .augmenter import Augmenter
from .infos import Info, status_info

RewardMode = Literal["replace", "add"]


class Transition(NamedTuple):
    """The last step as it would have been in another machine state, ready for a replay buffer."""

    observation: Any
    reward: float
    next_observation: Any
    terminated: bool


class Episode:
    """An environment's `reset` can neither pay nor end an episode, so the first step does so for it."""

    def __init__(self, team: Team | Machine, reward: RewardMode) -> None:
        if reward not in ("replace", "add"):
            raise ValueError(f"`reward` is 'replace' or 'add', not {reward!r}")
        self.team = Team({team.name: team}) if isinstance(team, Machine) else team.copy()
        self.clock = TaskClock(self.team.machines.values())
        self._adds = reward == "add"
        self._owed: dict[str, float] | None = None

    @property
    def ended(self) -> bool:
        return self.team.status is not Status.RUNNING

    @property
    def widths(self) -> list[int]:
        return [len(machine.states) for machine in self.team.machines.values()]

    @property
    def states(self) -> list[int]:
        return list(self.team.states.values())

    def reset(self, label: Labelled) -> None:
        self._owed = self.team.reset(self.clock.read(label)[0]).rewards

    def step(self, label: Labelled, terminated: bool) -> dict[str, float]:
        observation, advance = self.clock.read(label)
        owed, self._owed = self._owed, None
        if owed is not None and self.ended:
            return owed
        paid = self.team.step(observation, terminated=terminated, advance=advance).rewards
        return paid if owed is None else {name: paid[name] + owed[name] for name in paid}

    def reward(self, of_machine: float, of_environment: Any) -> float:
        return of_machine + float(of_environment) if self._adds else of_machine

    def info(self, agent: str | None = None) -> Info:
        """About the agent's machine; without one, about the only machine, or the team's status alone."""
        team, info = self.team, status_info(self.team.status)
        if agent is None and len(team.machines) > 1:
            return info
        agent = agent or next(iter(team.machines))
        info["machine_state"] = number = team.states[agent]
        info["machine_action"] = team.machines[agent].states[number].action
        return info


def counterfactual_transitions(
    episode: Episode, agent: str, augmenter: Augmenter, before: Any, own_reward: Any, after: Any
) -> list[Transition]:
    if before is None or after is None:
        raise RuntimeError(f"{agent} has not just taken a step")
    return [
        Transition(
            augmenter.restate(before, [state]),
            episode.reward(reward, own_reward),
            augmenter.restate(after, [next_state]),
            done,
        )
        for state, next_state, reward, done in episode.team.counterfactuals(agent)
    ]
