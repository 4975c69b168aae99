"""Independent PPO for a JaxMARL environment with discrete actions, with one network that all agents share.

It follows Schulman et al. (2017), with generalised advantage estimation (Schulman et al., 2016).
"""

from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

COPIES, ROLLOUT, EPOCHS, MINIBATCHES, CLIP = 16, 80, 4, 4, 0.2
UPDATES = 10
REPORT = UPDATES * COPIES * ROLLOUT  # The steps of the environment between two scores.
ADAM = optax.chain(optax.clip_by_global_norm(0.5), optax.scale_by_adam(eps=1e-5))


class Network(nn.Module):
    """Gives the logarithms of the actions' probabilities, and the value."""

    actions: int

    @nn.compact
    def __call__(self, seen: Any) -> tuple[Any, Any]:
        def layer(inputs: Any, size: int = 64, gain: float = 2**0.5) -> Any:
            return nn.Dense(size, kernel_init=nn.initializers.orthogonal(gain))(inputs)

        # Most of a grid never changes. Measured from the first view, those inputs are 0, and add no noise.
        first = self.variable("constants", "first", lambda: seen.mean((0, 1)))
        shared = nn.relu(layer(seen - jax.lax.stop_gradient(first.value)))

        def head(size: int, gain: float) -> Any:
            return layer(nn.relu(layer(shared)), size, gain)

        return nn.log_softmax(head(self.actions, 0.01)), head(1, 1.0)[..., 0]


class Settings(NamedTuple):
    learning_rate: float
    gamma: float
    gae_lambda: float
    ent_coef: float
    reward_scale: float


class Play(NamedTuple):
    """Of each copy of the environment."""

    seen: Any
    state: Any
    score: Any  # The environment's own return so far, as the mean of the agents'.


def train(env: Any, steps: int, seed: int = 0, **settings: float) -> tuple[Any, dict[int, float]]:
    """The weights, and by steps taken the environment's own mean return since the score before."""
    key = jax.random.key(seed)
    run = start(env, key)
    curve: dict[int, float] = {}
    for taken in range(REPORT, steps + REPORT, REPORT):
        run, score = learn(env, Settings(**settings), run, jax.random.fold_in(key, taken))
        curve[taken] = float(score)
        print(f"{taken:9,} steps: {curve[taken]:6.2f}", flush=True)
    return run[0], curve


def network(env: Any) -> Network:
    return Network(env.action_space(env.agents[0]).n)


def by_agent(env: Any, values: dict[str, Any]) -> Any:
    return jnp.stack([values[agent].reshape(COPIES, -1) for agent in env.agents], 1)


@partial(jax.jit, static_argnums=0)
def start(env: Any, key: Any) -> tuple[Any, Any, Play]:
    keys = jax.random.split(key, COPIES + 1)
    seen, state = jax.vmap(env.reset)(keys[1:])
    weights = network(env).init(keys[0], by_agent(env, seen))
    return weights, ADAM.init(weights), Play(by_agent(env, seen), state, jnp.zeros(COPIES))


@partial(jax.jit, static_argnums=0)
def learn(env: Any, settings: Settings, run: Any, key: Any) -> tuple[Any, Any]:
    def update(run: Any, keys: Any) -> tuple[Any, Any]:
        weights, moments, play = run
        play, samples, scores = collect(env, settings, weights, play, keys[0])
        return (*improve(env, settings, weights, moments, samples, keys[1]), play), scores

    run, scores = jax.lax.scan(update, run, jax.random.split(key, (UPDATES, 2)))
    return run, jnp.nanmean(scores)


def collect(env: Any, settings: Settings, weights: Any, play: Play, key: Any) -> tuple[Play, Any, Any]:
    """Plays a rollout. The scores are NaN but where an episode ends."""

    def act(play: Play, keys: Any) -> tuple[Play, Any]:
        logs, values = network(env).apply(weights, play.seen)
        actions = jax.random.categorical(keys[0], logs)
        chosen = dict(zip(env.agents, actions.T, strict=True))
        seen, state, rewards, dones, info = jax.vmap(env.step)(keys[1:], play.state, chosen)
        rewards, ended = by_agent(env, rewards)[..., 0], dones["__all__"]
        score = play.score + info.get("env_reward", rewards).mean(1)
        step = (
            (play.seen, actions, logs),
            (values, settings.reward_scale * rewards, ended),
            jnp.where(ended, score, jnp.nan),
        )
        return Play(by_agent(env, seen), state, score * ~ended), step

    def look_back(later: Any, step: Any) -> tuple[Any, Any]:
        (advantage, next_value), (value, reward, ended) = later, step
        ahead = settings.gamma * ~ended[:, None] * (next_value + settings.gae_lambda * advantage)
        return (reward + ahead - value, value), reward + ahead - value

    play, (choices, outcomes, scores) = jax.lax.scan(act, play, jax.random.split(key, (ROLLOUT, COPIES + 1)))
    last = network(env).apply(weights, play.seen)[1]
    advantages = jax.lax.scan(look_back, (last * 0, last), outcomes, reverse=True)[1]
    samples = [each.reshape(-1, *each.shape[3:]) for each in (*choices, advantages, advantages + outcomes[0])]
    return play, samples, scores


def improve(env: Any, settings: Settings, weights: Any, moments: Any, samples: Any, key: Any) -> Any:
    def loss(weights: Any, seen: Any, actions: Any, old_logs: Any, advantages: Any, returns: Any) -> Any:
        logs, values = network(env).apply(weights, seen)
        ratios = jnp.exp(jnp.take_along_axis(logs - old_logs, actions[:, None], 1)[:, 0])
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        gain = jnp.minimum(ratios * advantages, ratios.clip(1 - CLIP, 1 + CLIP) * advantages)
        entropy = -(jnp.exp(logs) * logs).sum(1)
        return (0.5 * (values - returns) ** 2 - gain - settings.ent_coef * entropy).mean()

    def descend(model: Any, rows: Any) -> tuple[Any, None]:
        weights, moments = model
        changes, moments = ADAM.update(jax.grad(loss)(weights, *(each[rows] for each in samples)), moments)
        return (jax.tree.map(lambda w, c: w - settings.learning_rate * c, weights, changes), moments), None

    rows = jnp.tile(jnp.arange(len(samples[0])), (EPOCHS, 1))
    batches = jax.random.permutation(key, rows, axis=1, independent=True).reshape(EPOCHS * MINIBATCHES, -1)
    return jax.lax.scan(descend, (weights, moments), batches)[0]
