"""`AgentsVecEnv`: copies of a multi-agent environment, for one Stable-Baselines3 policy that all share.

It needs that library.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import utils

from .endings import for_all
from .infos import Info

# By name, so that types can be checked without the library.
_VecEnv: Any = import_module("stable_baselines3.common.vec_env").VecEnv
_utils: Any = utils
_Step = tuple[Sequence[Any], Sequence[float], bool, bool, list[Info]]


class _Tuples:
    """A Gymnasium environment with `Tuple` spaces, seen as lists by agent."""

    def __init__(self, env: Any) -> None:
        if not all(isinstance(each, spaces.Tuple) for each in (env.observation_space, env.action_space)):
            raise TypeError(
                "AgentsVecEnv needs a PettingZoo ParallelEnv, or Tuple spaces with a place for each agent"
            )
        self.env = env
        self.spaces = list(zip(env.observation_space, env.action_space, strict=True))

    def reset(self, seed: int | None, options: Info | None) -> Sequence[Any]:
        return self.env.reset(seed=seed, options=options)[0]

    def step(self, actions: Sequence[Any]) -> _Step:
        observations, rewards, terminated, truncated, info = self.env.step(tuple(actions))
        rewards = list(rewards) if np.iterable(rewards) else [rewards] * len(self.spaces)
        infos = [{**info, "env_reward": own} for own in info.get("env_reward", rewards)]
        return observations, rewards, for_all(terminated), for_all(truncated), infos


class _Parallel:
    """A PettingZoo parallel environment, seen as lists by agent."""

    def __init__(self, env: Any) -> None:
        self.env, self._agents = env, list(env.possible_agents)
        self.spaces = [(env.observation_space(agent), env.action_space(agent)) for agent in self._agents]

    def reset(self, seed: int | None, options: Info | None) -> Sequence[Any]:
        return self._listed(self.env.reset(seed=seed, options=options)[0])

    def step(self, actions: Sequence[Any]) -> _Step:
        stepped = self.env.step(dict(zip(self._agents, actions, strict=True)))
        observations, rewards, terminations, truncations, infos = map(self._listed, stepped)
        infos = [{"env_reward": reward, **info} for reward, info in zip(rewards, infos, strict=True)]
        return observations, rewards, all(terminations), any(truncations) and not self.env.agents, infos

    def _listed(self, by_agent: dict[Any, Any]) -> list[Any]:
        try:
            return [by_agent[agent] for agent in self._agents]
        except KeyError as error:
            raise ValueError(
                f"the environment is without {error}, but AgentsVecEnv needs every agent in every step. "
                "TeamWrapper keeps those that have a machine"
            ) from None


class AgentsVecEnv(_VecEnv):
    """Each agent of each copy is one of the vector's environments, so all need the same spaces.

    `make()` returns a PettingZoo parallel environment, or a Gymnasium one with a tuple of agents.
    `scores` has the return of each finished episode in the environment's own rewards, summed over the agents.
    Indices, as of `get_attr`, count agents, and each stands for its copy.
    """

    def __init__(self, make: Callable[[], Any], copies: int = 1) -> None:
        if copies < 1:
            raise ValueError(f"`copies` must be at least 1, not {copies}")
        self.envs = [make() for _ in range(copies)]
        self._copies = [_Tuples(e) if isinstance(e, gymnasium.Env) else _Parallel(e) for e in self.envs]
        first, *others = self._copies[0].spaces
        if odd := [each for each in others if each != first]:
            raise ValueError(f"agents that share a policy need the same spaces, not {first} and {odd[0]}")
        self.agents_in_each = 1 + len(others)
        self.scores: list[float] = []
        self._returns = [0.0] * copies
        self._actions: Any = None
        super().__init__(copies * self.agents_in_each, *first)  # pyright: ignore[reportUnknownMemberType]

    def reset(self) -> Any:
        """Starts every copy afresh."""
        starts = zip(
            self._copies,
            self._seeds[:: self.agents_in_each],
            self._options[:: self.agents_in_each],
            strict=True,
        )
        observations = [seen for copy, seed, options in starts for seen in copy.reset(seed, options or None)]
        self._reset_seeds()
        self._reset_options()
        self._returns = [0.0] * len(self._copies)
        return self._stacked(observations)

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[Info]]:
        observations: list[Any] = []
        rewards: list[float] = []
        dones: list[bool] = []
        infos: list[Info] = []
        for number, copy in enumerate(self._copies):
            actions = self._actions[len(rewards) : len(rewards) + self.agents_in_each]
            seen, paid, terminated, truncated, told = copy.step(actions)
            self._returns[number] += sum(info["env_reward"] for info in told)
            if terminated or truncated:
                for info, last in zip(told, deepcopy(seen), strict=True):
                    info |= {"terminal_observation": last, "TimeLimit.truncated": not terminated}
                self.scores.append(float(self._returns[number]))
                seen, self._returns[number] = copy.reset(None, None), 0.0
            observations += seen
            rewards += list(paid)
            dones += [terminated or truncated] * self.agents_in_each
            infos += told
        return self._stacked(observations), np.array(rewards, np.float32), np.array(dones), infos

    def close(self) -> None:
        for env in self.envs:
            env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if attr_name == "render_mode":  # A parallel environment need not have one.
            return [getattr(env, attr_name, None) for env in self._envs_at(indices)]
        return [getattr(env, attr_name) for env in self._envs_at(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        for env in self._envs_at(indices):
            setattr(env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        """Calls the method once for each copy among the indices."""
        envs = self._envs_at(indices)
        results = {
            key: getattr(env, method_name)(*args, **kwargs) for key, env in {id(e): e for e in envs}.items()
        }
        return [results[id(env)] for env in envs]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        # Its callers ask for `Monitor`, which is for one agent.
        return [False for _ in self._envs_at(indices)]

    def _envs_at(self, indices: Any) -> list[Any]:
        return [self.envs[index // self.agents_in_each] for index in self._get_indices(indices)]

    def _stacked(self, observations: list[Any]) -> Any:
        space = self.observation_space
        return _utils.concatenate(space, observations, _utils.create_empty_array(space, self.num_envs))
