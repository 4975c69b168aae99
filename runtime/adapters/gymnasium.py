"""Gymnasium environments that are paid by machines: one learner's, or those of a tuple of agents."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import RecordConstructorArgs

from ..machine import Machine
from ..observation import Labelled
from ..team import Team
from .arguments import restored_function, restored_team, stored
from .augmenter import Flat, augmenter_for
from .endings import for_all
from .episode import Episode, Transition, counterfactual_transitions
from .infos import Info, agent_info, status_info
from .matching import match_by_place
from .recorders import Recorders
from .settings import RewardMode, ShowOffers

Label = Callable[[Any, Any, Info], Labelled]
_SEVERAL_AGENTS = (
    "the environment has several agents, which this wrapper would merge into one. "
    "TupleWrapper keeps them apart; for one policy that controls them all, use MachineWrapper(merge=True)"
)


class _PaidWrapper(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    _episode: Episode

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


class MachineWrapper(_PaidWrapper):
    """`label(env, observation, info)` says what holds; it is called once for each reset and step.

    Given a team of several, one policy controls them all: it sees every machine's state, and gets the
    sum of their rewards. An environment that has several agents itself is refused without `merge`.
    """

    _only: str | None = None  # The one agent of the team whose machine runs.

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        team: Team | Machine,
        label: Label,
        *,
        reward: RewardMode = "replace",
        flat: Flat = "auto",
        offers: ShowOffers = "auto",
        merge: bool = False,
    ) -> None:
        if not merge and _by_agent(env.action_space) and getattr(env.unwrapped, "n_agents", 1) > 1:
            raise TypeError(_SEVERAL_AGENTS)
        team, label = restored_team(team), restored_function(label)
        RecordConstructorArgs.__init__(
            self,
            team=team,
            label=label,
            reward=reward,
            flat=flat,
            offers=offers,
            merge=merge,
            _disable_deepcopy=True,
        )
        super().__init__(env)
        self._episode, self._label, self._merges = Episode(team, reward, offers, self._only), label, merge
        self._recorders = Recorders(self)
        self._augmenter = self._episode.augmenter(env.observation_space, flat)
        self.observation_space = self._augmenter.space
        self._last_step: tuple[Any, Any, Any] = (None, None, None)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self._recorders.past("reset", seed=seed, options=options)
        self._episode.reset(self._first_label(observation, info, seed))
        augmented = self._episode.shown(self._augmenter, observation)
        self._last_step = (None, None, augmented)
        result = augmented, info | self._episode.info()
        return self._recorders.through(result, "reset", seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        observation, own, terminated, truncated, info = self._recorders.past("step", action)
        if not isinstance(own, (int, float)) and np.size(own) > 1:
            if not self._merges:
                raise TypeError(_SEVERAL_AGENTS)
            own = np.sum(own)
        episode = self._episode
        paid = episode.step(self._next_label(observation, info), bool(terminated))
        augmented = episode.shown(self._augmenter, observation)
        self._last_step = (self._last_step[2], own, augmented)
        reward = episode.reward(sum(paid.values()), own)
        info = info | episode.info() | {"env_reward": float(own)}
        result = augmented, reward, bool(terminated) or episode.ended, truncated, info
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


class TupleWrapper(_PaidWrapper):
    """For `Tuple` spaces with a place for each agent, and a list of rewards, as EPyMARL expects.

    `label` is as for `MachineWrapper`. The machines take the places in the team's order, unless `agents`
    names the machine in each place. None there leaves that agent the environment's reward.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        team: Team | Machine,
        label: Label,
        *,
        agents: Sequence[str | None] | None = None,
        reward: RewardMode = "replace",
        flat: Flat = "auto",
        offers: ShowOffers = "auto",
    ) -> None:
        team, label = restored_team(team), restored_function(label)
        settings = {"agents": agents, "reward": reward, "flat": flat, "offers": offers}
        RecordConstructorArgs.__init__(self, team=team, label=label, **settings, _disable_deepcopy=True)
        super().__init__(env)
        seen = _by_agent(env.observation_space)
        if not seen or len(seen) != len(_by_agent(env.action_space)):
            raise TypeError(
                "TupleWrapper needs Tuple spaces of observations and actions, with a place for each agent; "
                "MachineWrapper is for a single one"
            )
        self._episode, self._label = Episode(team, reward, offers), label
        self._names = match_by_place(self.team, agents, len(seen))
        widths, offered = [max(self._episode.widths)], self._episode.mask_width
        self._augmenters = [augmenter_for(space, widths, flat, offered) for space in seen]
        self.observation_space = spaces.Tuple(each.space for each in self._augmenters)
        self._before: Sequence[Any] = [None] * len(seen)
        self._own_rewards: Sequence[Any] = self._before
        self._after: Sequence[Any] = self._before

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observations, info = self.env.reset(seed=seed, options=options)
        self._episode.reset(self._label(self.env, observations, info))
        self._before, self._own_rewards = [None] * len(self._names), [0] * len(self._names)
        return self._report(observations, info)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Info]:
        stepped: tuple[Any, Any, Any, Any, Info] = self.env.step(action)
        observations, own, terminated, truncated, info = stepped
        # Some environments give one reward for all, and some a flag for each agent.
        own = list(own) if np.iterable(own) else [own] * len(self._names)
        terminated, truncated = for_all(terminated), for_all(truncated)
        episode = self._episode
        paid = episode.step(self._label(self.env, observations, info), terminated)
        rewards = [
            float(reward) if name is None else episode.reward(paid[name], reward)
            for name, reward in zip(self._names, own, strict=True)
        ]
        self._before, self._own_rewards = self._after, own
        observations, info = self._report(observations, info)
        return observations, rewards, terminated or episode.ended, truncated, info

    def counterfactuals(self, agent: int) -> list[Transition]:
        """The last step of the agent in that place, once for each live state of its machine."""
        if (name := self._names[agent]) is None:
            raise ValueError(f"agent {agent} has no machine")
        step = self._before[agent], self._own_rewards[agent], self._after[agent]
        return counterfactual_transitions(self._episode, name, self._augmenters[agent], *step)

    def _report(self, observations: Sequence[Any], info: Info) -> tuple[Any, Info]:
        episode, team, names = self._episode, self.team, self._names
        states = [None if name is None else team.states[name] for name in names]
        masks = tuple(map(episode.mask, names))
        self._after = tuple(
            augmenter(seen, [state], mask)
            for augmenter, seen, state, mask in zip(
                self._augmenters, observations, states, masks, strict=True
            )
        )
        offered = team.offers
        ours = status_info(team.status) | {
            "machine_state": tuple(-1 if state is None else state for state in states),
            "machine_action": tuple("" if name is None else team.action_of(name) for name in names),
            "machine_offers": tuple(() if name is None else offered[name] for name in names),
            "env_reward": tuple(map(float, self._own_rewards)),
        }
        if episode.shows_offers:
            ours["offer_mask"] = masks
        return self._after, agent_info(ours).over(info)


def _by_agent(space: Any) -> Sequence[spaces.Space[Any]]:
    return cast("Any", space).spaces if isinstance(space, spaces.Tuple) else ()
