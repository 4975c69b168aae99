"""Plays a Gymnasium or a PettingZoo parallel environment, and collects its labels."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ...runtime.observation import Observation

Label = Callable[[Any, Any, Any], Observation]
Policy = Callable[[Any, Any], Any]


class Sighting(NamedTuple):
    place: str  # In words, for a message.
    starts_episode: bool
    observation: Observation


def play(
    env: Any, label: Label, policy: Policy | None, episodes: int, steps: int, seed: int
) -> Iterator[Sighting]:
    is_parallel = hasattr(env, "possible_agents")
    spaces = [env.action_space(agent) for agent in env.possible_agents] if is_parallel else [env.action_space]
    for index, space in enumerate(spaces):
        space.seed(seed + index)
    for episode_seed in range(seed, seed + episodes):
        observation, info = env.reset(seed=episode_seed)
        yield Sighting(f"at the reset with seed {episode_seed}", True, label(env, observation, info))
        for step in range(1, steps + 1):
            if policy:
                action = policy(env, observation)
            elif is_parallel:
                action = {a: _sample(env.action_space(a), observation[a], info.get(a)) for a in env.agents}
            else:
                action = _sample(env.action_space, observation, info)
            observation, _, terminated, truncated, info = env.step(action)
            yield Sighting(f"in step {step} with seed {episode_seed}", False, label(env, observation, info))
            is_over = not env.agents if is_parallel else (terminated or truncated)
            if is_over:
                break


def _sample(space: Any, *holders: Any) -> Any:
    """A random action, within the `action_mask` of the first holder that has one."""
    for holder in holders:
        if hasattr(holder, "keys") and "action_mask" in holder:
            import numpy as np

            return space.sample(mask=np.asarray(holder["action_mask"], dtype=np.int8))
    return space.sample()
