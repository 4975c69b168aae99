"""`MachineWrapper`: a Gymnasium environment that is paid by one machine, or by a whole team."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import RecordConstructorArgs

from ..machine import Machine
from ..observation import Labelled
from ..team import Team
from .arguments import restored_function, restored_team, stored
from .augmenter import Flat
from .episode import Episode, RewardMode, ShowOffers, Transition, counterfactual_transitions
from .infos import Info
from .recorders import Recorders

Label = Callable[[Any, Any, Info], Labelled]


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
        flat: Flat = "auto",
        offers: ShowOffers = "auto",
    ) -> None:
        team, label = restored_team(team), restored_function(label)
        RecordConstructorArgs.__init__(
            self, team=team, label=label, reward=reward, flat=flat, offers=offers, _disable_deepcopy=True
        )
        super().__init__(env)
        self._episode, self._label = Episode(team, reward, offers), label
        self._recorders = Recorders(self)
        self._augmenter = self._episode.augmenter(env.observation_space, flat)
        self.observation_space = self._augmenter.space
        self._last_step: tuple[Any, Any, Any] = (None, None, None)

    @property
    def team(self) -> Team:
        """This environment's own copy, with the current states."""
        return self._episode.team

    @property
    def spec(self) -> EnvSpec | None:  # pyright: ignore[reportIncompatibleVariableOverride]
        """It has this wrapper's arguments in a form that `to_json` takes."""
        if self._cached_spec is None and (inner := self.env.spec):
            ours = self.wrapper_spec(**{key: stored(value) for key, value in self._saved_kwargs.items()})
            self._cached_spec = replace(inner, additional_wrappers=(*inner.additional_wrappers, ours))
        return self._cached_spec

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self._recorders.past("reset", seed=seed, options=options)
        self._episode.reset(self._first_label(observation, info, seed))
        augmented = self._episode.shown(self._augmenter, observation)
        self._last_step = (None, None, augmented)
        result = augmented, info | self._episode.info()
        return self._recorders.through(result, "reset", seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        observation, own, terminated, truncated, info = self._recorders.past("step", action)
        episode = self._episode
        paid = episode.step(self._next_label(observation, info), bool(terminated))
        augmented = episode.shown(self._augmenter, observation)
        self._last_step = (self._last_step[2], own, augmented)
        reward = episode.reward(sum(paid.values()), own)
        result = augmented, reward, bool(terminated) or episode.ended, truncated, info | episode.info()
        return self._recorders.through(result, "step", action)

    def counterfactuals(self) -> list[Transition]:
        """The last step, once for each live state of the machine."""
        agent, *others = self.team.machines
        if others:
            raise ValueError("counterfactual experience is for one machine; wrap with team.only(agent)")
        return counterfactual_transitions(self._episode, agent, self._augmenter, *self._last_step)

    def _first_label(self, observation: Any, info: Info, seed: int | None) -> Labelled:
        return self._label(self.env, observation, info)

    def _next_label(self, observation: Any, info: Info) -> Labelled:
        return self._label(self.env, observation, info)
