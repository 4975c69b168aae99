"""What every wrapper does with a team: episodes that report only from `step`, and replays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..clocks import TaskClock
from ..machine import Machine
from ..observation import Labelled
from ..team import Status, Team
from .augmenter import Augmenter, Flat, augmenter_for
from .infos import Info, status_info
from .settings import RewardMode, ShowOffers, adds_rewards, is_guarded, shows_offers


class Transition(NamedTuple):
    """The last step as it would have been in another machine state, ready for a replay buffer."""

    observation: Any
    reward: float
    next_observation: Any
    terminated: bool


class Episode:
    """An environment's `reset` can neither pay nor end an episode, so the first step does so for it.

    The potential of the first observation is paid in instalments instead. As a lump it would reward
    whichever action came first, and a learner would keep to that action.
    """

    def __init__(
        self, team: Team | Machine, reward: RewardMode, offers: ShowOffers = "auto", only: str | None = None
    ) -> None:
        """With `only`, that agent's machine runs alone, and is shown as it would be in the whole team."""
        whole = Team({team.name: team}) if isinstance(team, Machine) else team
        self.team = whole.copy() if only is None else whole.only(only)
        sizes = [len(machine.states) for machine in whole.machines.values()]
        self.widths = sizes if only is None else [max(sizes)]
        self.clock = TaskClock(self.team.machines.values())
        self._adds = adds_rewards(reward)
        self._owed: dict[str, float] | None = None
        self.is_guarded, self.shows_offers = is_guarded(whole), shows_offers(offers, whole)
        self._places = {
            name: {action: place for place, action in enumerate(machine.mask_actions)}
            for name, machine in (whole.machines.items() if self.shows_offers else ())
        }
        self.mask_width = max(map(len, self._places.values()), default=0)  # One for all, to share a policy.

    @property
    def ended(self) -> bool:
        return self.team.status is not Status.RUNNING

    @property
    def states(self) -> list[int]:
        return list(self.team.states.values())

    def mask(
        self, agent: str | None, state: int | None = None, *, before: bool = False
    ) -> NDArray[np.int8] | None:
        """The offers of the agent's machine, by default in its real state. None if they are not shown."""
        if not self.shows_offers:
            return None
        mask = np.zeros(self.mask_width, np.int8)
        if agent is not None:
            number = self.team.states[agent] if state is None else state
            mask[
                [self._places[agent][each] for each in self.team.offers_in(agent, number, before=before)]
            ] = 1
        return mask

    def augmenter(self, space: Any, flat: Flat) -> Augmenter:
        """The layout that shows the whole team."""
        return augmenter_for(space, self.widths, flat, self.mask_width * len(self.team.machines))

    def shown(self, augmenter: Augmenter, observation: Any) -> Any:
        """An observation in that layout."""
        masks: list[Any] = [self.mask(agent) for agent in self.team.machines if self.shows_offers]
        return augmenter(observation, self.states, np.concatenate(masks) if masks else None)

    def reset(self, label: Labelled) -> None:
        paid = self.team.reset(self.clock.read(label)[0]).rewards
        self._owed = {name: amount - self.team.head_start.get(name, 0) for name, amount in paid.items()}

    def step(self, label: Labelled, terminated: bool) -> dict[str, float]:
        observation, advance = self.clock.read(label)
        owed, self._owed = self._owed, None
        if owed is not None and self.ended:
            return owed
        paid = self.team.step(observation, terminated=terminated, advance=advance).rewards
        for name in self.team.head_start:
            paid[name] += self.instalment(name, terminated or self.ended)
        return paid if owed is None else {name: paid[name] + owed[name] for name in paid}

    def instalment(self, agent: str, is_last: bool) -> float:
        return self.team.rewards.instalment(self.team.head_start.get(agent, 0), not is_last)

    def reward(self, of_machine: float, of_environment: Any) -> float:
        return of_machine + float(of_environment) if self._adds else of_machine

    def info(self, agent: str | None = None) -> Info:
        """About the agent's machine; without one, about the only machine, or the team's status alone."""
        team, info = self.team, status_info(self.team.status)
        if agent is None and len(team.machines) > 1:
            return info
        agent = agent or next(iter(team.machines))
        info["machine_state"] = number = team.states[agent]
        info["machine_action"] = team.action_of(agent)
        info["machine_offers"] = team.offers_in(agent, number)
        if self.shows_offers:
            info["offer_mask"] = self.mask(agent)
        return info


def counterfactual_transitions(
    episode: Episode, agent: str, augmenter: Augmenter, before: Any, own_reward: Any, after: Any
) -> list[Transition]:
    if before is None or after is None:
        raise RuntimeError(f"{agent} has not just taken a step")
    return [
        Transition(
            augmenter.restate(before, [state], episode.mask(agent, state, before=True)),
            episode.reward(reward + episode.instalment(agent, done), own_reward),
            augmenter.restate(after, [next_state], episode.mask(agent, next_state)),
            done,
        )
        for state, next_state, reward, done in episode.team.counterfactuals(agent)
    ]
