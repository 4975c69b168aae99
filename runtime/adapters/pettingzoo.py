"""`TeamWrapper`: a PettingZoo parallel environment whose agents are paid by their machines."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, cast

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from pettingzoo.utils.wrappers import BaseParallelWrapper

from ..observation import Labelled
from ..team import Team
from .absence import blank, unmasked
from .augmenter import Augmenter, Flat, augmenter_for
from .episode import Episode, Transition, counterfactual_transitions
from .infos import AgentInfo, agent_info, status_info
from .matching import NAME_THEM, match_by_name
from .settings import RewardMode, ShowOffers

ByAgent = dict[Any, Any]


class TeamWrapper(BaseParallelWrapper[Any, Any, Any]):
    """`label(env, observations, infos)` says what holds; it is called once for each reset and step.

    `agents` maps the environment's agents to the names of machines, where those differ. An agent
    without a machine keeps the environment's reward. Each agent sees its own machine's state, in as much
    room as the largest machine needs, so that agents can share a policy.

    An agent with a machine is in `agents` for the whole episode, even while the environment is without it.
    Only so does each reward reach it in the step that earns it, whatever the learner's discount.
    """

    def __init__(
        self,
        env: ParallelEnv[Any, Any, Any],
        team: Team,
        label: Callable[[Any, ByAgent, ByAgent], Labelled],
        *,
        agents: Mapping[Any, str] | None = None,
        reward: RewardMode = "replace",
        flat: Flat = "auto",
        offers: ShowOffers = "auto",
    ) -> None:
        if not isinstance(env, ParallelEnv):  # pyright: ignore[reportUnnecessaryIsInstance]
            raise TypeError("TeamWrapper needs a ParallelEnv; pettingzoo.utils.aec_to_parallel makes one")
        super().__init__(env)
        self._episode, self._label = Episode(team, reward, offers), label
        self._flat: Flat = flat
        possible = getattr(env, "possible_agents", None)
        if possible is None and agents is None:
            raise ValueError(f"the environment does not list its `possible_agents`. {NAME_THEM}")
        self._machine_of = match_by_name(
            list(agents or ()) if possible is None else possible, self.team, agents
        )
        self._places = {agent: place for place, agent in enumerate(possible or ())}
        self._augmenters: dict[Any, Augmenter] = {}
        self.observation_spaces = {}
        for agent in self._places:
            self._augmenter(agent)
        self.agents = list(getattr(env, "agents", ()))
        self._away: set[Any] = set()
        self._infos: dict[tuple[Any, ...], AgentInfo] = {}  # By all that they depend on but the view.
        self._before: ByAgent = {}
        self._after: ByAgent = {}
        self._own_rewards: ByAgent = {}

    @property
    def team(self) -> Team:
        """This environment's own copy, with the current states."""
        return self._episode.team

    @property
    def state_space(self) -> spaces.Space[Any]:
        if getattr(self.env, "state_space", None) is None:
            raise AttributeError("state_space")
        return self._state_augmenter.space

    def state(self) -> Any:
        """The environment's, with the state of every machine, and its offers if those are shown."""
        return self._episode.shown(self._state_augmenter, self.env.state())

    def observation_space(self, agent: Any) -> spaces.Space[Any]:
        return self._augmenter(agent).space

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        observations, infos = self.env.reset(seed=seed, options=options)
        self._episode.reset(self._label(self.env, observations, infos))
        self._take_roll(list(self.env.agents))
        self._before, self._own_rewards = {}, {}
        return self._report(observations, infos)

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if self._away:
            actions = {agent: action for agent, action in actions.items() if agent not in self._away}
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        episode = self._episode
        present = [a for a in self.env.agents if not (terminations.get(a) or truncations.get(a))]
        terminated = not present and bool(terminations) and all(terminations.values())
        truncated = not present and (not terminated or any(truncations.values()))
        paid = episode.step(self._label(self.env, observations, infos), terminated)
        self._before, self._own_rewards = self._after, rewards
        rewards, terminations, truncations = dict(rewards), dict(terminations), dict(truncations)
        for agent, name in self._machine_of.items():
            rewards[agent] = episode.reward(paid[name], rewards.get(agent, 0))
            # Members end together: one that stopped alone would have no future, and so escape its costs.
            terminations[agent], truncations[agent] = terminated, truncated
        if episode.ended:
            terminations = dict.fromkeys(terminations, True)
        # Those whom the episode's end stops have not left.
        self._take_roll(present or [agent for agent in observations if agent in terminations])
        observations, infos = self._report(observations, infos)
        if episode.ended or not present:
            self.agents = []
        return observations, rewards, terminations, truncations, infos

    def counterfactuals(self, agent: Any) -> list[Transition]:
        """The agent's last step, once for each live state of its machine."""
        step = self._before.get(agent), self._own_rewards.get(agent, 0), self._after.get(agent)
        return counterfactual_transitions(
            self._episode, self._machine_of[agent], self._augmenter(agent), *step
        )

    @cached_property
    def _state_augmenter(self) -> Augmenter:
        space = getattr(self.env, "state_space", None)
        if space is None:
            space = _space_like(self.env.state())
        return self._episode.augmenter(space, self._flat)

    def _augmenter(self, agent: Any) -> Augmenter:
        if agent not in self._augmenters:
            space, width = self.env.observation_space(agent), max(self._episode.widths)
            self._augmenters[agent] = augmenter_for(space, [width], self._flat, self._episode.mask_width)
            self.observation_spaces[agent] = self._augmenters[agent].space
        return self._augmenters[agent]

    def _take_roll(self, present: list[Any]) -> None:
        self.agents, self._away = present, self._machine_of.keys() - present
        if self._away:
            everyone = dict.fromkeys((*self._machine_of, *present))
            self.agents = sorted(everyone, key=lambda agent: self._places.get(agent, len(self._places)))

    def _report(self, observations: ByAgent, infos: ByAgent) -> tuple[ByAgent, ByAgent]:
        """Keys that are no agent's, such as "common", stay as they are."""
        observations, infos, team, episode = dict(observations), dict(infos), self.team, self._episode
        for agent in self.agents if self._away else ():
            if agent in self._away:
                space = self.env.observation_space(agent)
                observations[agent] = unmasked(observations[agent] if agent in observations else blank(space))
                infos[agent] = unmasked(infos.get(agent, {}))
        for agent, seen in observations.items():
            if agent in self._augmenters or agent in self.agents:
                name = self._machine_of.get(agent)
                state = None if name is None else team.states[name]
                observations[agent] = self._augmenter(agent)(seen, [state], episode.mask(name))
                key = name, state, team.status, agent in self._away
                if key not in self._infos or episode.is_guarded or episode.shows_offers:
                    self._infos[key] = self._info(name, agent in self._away)
                infos[agent] = self._infos[key].over(infos.get(agent, {}))
                infos[agent]["env_reward"] = float(self._own_rewards.get(agent, 0))
        self._after = dict(observations)
        return observations, infos

    def _info(self, name: str | None, is_away: bool) -> AgentInfo:
        """Every agent gets the same keys, so that a learner can stack them."""
        ours = self._episode.info(name) if name else status_info(self.team.status) | {"machine_state": -1}
        if not name and self._episode.shows_offers:
            ours["offer_mask"] = self._episode.mask(None)
        return agent_info(ours | {"agent_away": is_away})


def _space_like(example: Any) -> spaces.Space[Any]:
    if isinstance(example, Mapping):
        return spaces.Dict({key: _space_like(part) for key, part in cast("ByAgent", example).items()})
    array = np.asarray(example)
    if array.dtype == np.uint8:
        return spaces.Box(0, 255, array.shape, np.uint8)
    return spaces.Box(-np.inf, np.inf, array.shape, np.float64 if array.dtype == np.float64 else np.float32)
