"""`MachineWrapper`: a Gymnasium environment that is paid by one machine, or by a whole team."""

from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium.utils import RecordConstructorArgs

from ..machine import Machine
from ..observation import Observation
from ..team import Team
from .augmenter import Augmenter
from .episode import Episode, RewardMode, Transition, counterfactual_transitions

Info = dict[str, Any]
Label = Callable[[Any, Any, Info], Observation]


class MachineWrapper(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """`label(env, observation, info)` says what holds; it is called once for each reset and step.

    Given a team of several, one policy controls them all: it sees every machine's state, and gets the
    sum of their rewards.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        team: Team | Machine,
        label: Label,
        *,
        reward: RewardMode = "replace",
        flat: bool = True,
    ) -> None:
        RecordConstructorArgs.__init__(
            self, team=team, label=label, reward=reward, flat=flat, _disable_deepcopy=True
        )
        super().__init__(env)
        self._episode, self._label = Episode(team, reward), label
        widths = [len(machine.states) for machine in self.team.machines.values()]
        self._augmenter = Augmenter(env.observation_space, widths, flat)
        self.observation_space = self._augmenter.space
        self._last_step: tuple[Any, Any, Any] = (None, None, None)

    @property
    def team(self) -> Team:
        """This environment's own copy, with the current states."""
        return self._episode.team

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._episode.reset(self._first_label(observation, info, seed))
        augmented = self._augmenter(observation, list(self.team.states.values()))
        self._last_step = (None, None, augmented)
        return augmented, info | self._episode.info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        observation, own, terminated, truncated, info = self.env.step(action)
        episode = self._episode
        paid = episode.step(self._next_label(observation, info), bool(terminated))
        augmented = self._augmenter(observation, list(self.team.states.values()))
        self._last_step = (self._last_step[2], own, augmented)
        reward = episode.reward(sum(paid.values()), own)
        return augmented, reward, bool(terminated) or episode.ended, truncated, info | episode.info()

    def counterfactuals(self) -> list[Transition]:
        """The last step, once for each live state of the machine."""
        agent, *others = self.team.machines
        if others:
            raise ValueError("counterfactual experience is for one machine; wrap with team.only(agent)")
        return counterfactual_transitions(self._episode, agent, self._augmenter, *self._last_step)

    def _first_label(self, observation: Any, info: Info, seed: int | None) -> Observation:
        return self._label(self.env, observation, info)

    def _next_label(self, observation: Any, info: Info) -> Observation:
        return self._label(self.env, observation, info)
