"""Plays a Gymnasium, PettingZoo parallel or JaxMARL environment, and collects its labels."""

from collections.abc import Callable, Iterator, Sized
from typing import Any, NamedTuple, cast

import numpy as np

from ...runtime.observation import Labelled

Label = Callable[[Any, Any, Any], Labelled]
Policy = Callable[[Any, Any], Any]


class Sighting(NamedTuple):
    place: str  # In words, for a message.
    starts_episode: bool
    label: Labelled
    by_position: bool = False  # It may give an enumeration's value as a number, as traced code must.


def play(
    env: Any, label: Label, policy: Policy | None, episodes: int, steps: int, seed: int
) -> Iterator[Sighting]:
    if hasattr(env, "step_env"):
        yield from _play_jaxmarl(env, label, policy, range(seed, seed + episodes), steps)
        return
    is_parallel = callable(env.action_space)
    seeded: dict[Any, Any] = {}

    def space_of(agent: Any = None) -> Any:
        """Agents may appear at any time, and need not be listed beforehand."""
        if agent not in seeded:
            space = env.action_space(agent) if is_parallel else env.action_space
            space.seed(seed + len(seeded))
            seeded[agent] = space
        return seeded[agent]

    for episode_seed in range(seed, seed + episodes):
        observation, info = env.reset(seed=episode_seed)
        yield Sighting(f"at the reset with seed {episode_seed}", True, label(env, observation, info))
        for step in range(1, steps + 1):
            spaces = {agent: space_of(agent) for agent in (env.agents if is_parallel else [None])}
            if policy:
                action = policy(env, observation)
            elif is_parallel:
                action = {a: _sample(space, observation[a], info.get(a)) for a, space in spaces.items()}
            else:
                action = _sample(spaces[None], observation, info)
            observation, _, terminated, truncated, info = env.step(action)
            yield Sighting(f"in step {step} with seed {episode_seed}", False, label(env, observation, info))
            is_over = not env.agents if is_parallel else (np.all(terminated) or np.all(truncated))
            if is_over:
                break


def _play_jaxmarl(
    env: Any, label: Label, policy: Policy | None, seeds: range, steps: int
) -> Iterator[Sighting]:
    """Here the policy is given the environment's state, as the label is."""
    from ...runtime.jax import jax

    @jax.jit
    def sample(key: Any) -> dict[str, Any]:
        keys = jax.random.split(key, len(env.agents))
        return {agent: env.action_space(agent).sample(keys[n]) for n, agent in enumerate(env.agents)}

    reset, step_env = jax.jit(env.reset), jax.jit(env.step_env)
    for seed in seeds:
        keys = np.asarray(jax.random.split(jax.random.PRNGKey(seed), (steps + 1, 2)))
        state = reset(keys[0, 0])[1]
        yield Sighting(f"at the reset with seed {seed}", True, label(env, state, state), by_position=True)
        for step in range(1, steps + 1):
            previous, actions = state, policy(env, state) if policy else sample(keys[step, 0])
            _, state, _, dones, _ = step_env(keys[step, 1], state, actions)
            yield Sighting(
                f"in step {step} with seed {seed}", False, label(env, state, previous), by_position=True
            )
            if dones["__all__"]:
                break


def _sample(space: Any, *holders: Any) -> Any:
    """A random action, within the `action_mask` of the first holder that has one."""
    if isinstance(getattr(space, "spaces", None), tuple) and _is_by_agent(space, holders[0]):
        return tuple(map(_sample, space.spaces, holders[0]))
    for holder in holders:
        if hasattr(holder, "keys") and "action_mask" in holder:
            return space.sample(mask=np.asarray(holder["action_mask"], dtype=np.int8))
    return space.sample()


def _is_by_agent(space: Any, observation: Any) -> bool:
    return isinstance(observation, (tuple, list)) and len(cast("Sized", observation)) == len(space.spaces)
