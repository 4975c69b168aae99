"""The learning benchmarks, and the ways in which each one's agents are paid."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache, partial
from importlib import import_module
from io import StringIO
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import gymnasium
from attrs import evolve
from teamc.compiler import build
from teamc.compiler.cli.example import ENVIRONMENTS
from teamc.runtime import Rewards, Team

sys.path[:0] = [str(ENVIRONMENTS), str(Path(__file__).resolve().parents[2] / "tests")]

OWN, SHOWN, BY_HAND, MACHINES = "own reward", "own reward, label shown", "hand-made shaping", "machines"
POTENTIALS, ALONE, SCRIPTED = "machines, potential-based", "machines, each trained alone", "scripted"
ARMS = (OWN, SHOWN, BY_HAND, POTENTIALS, MACHINES, ALONE, SCRIPTED)


class Benchmark(NamedTuple):
    title: str
    example: str
    steps: int
    measure: str
    arms: tuple[str, ...] = (OWN, SHOWN, MACHINES, SCRIPTED)
    arguments: tuple[str, ...] = ()  # Of the example's `environment` and `make`.
    defines: tuple[tuple[str, int], ...] = ()
    settings: tuple[tuple[str, float], ...] = ()  # Where they differ from the example's.


_FOUR = (OWN, SHOWN, BY_HAND, MACHINES, SCRIPTED)
BENCHMARKS = {
    "foraging": Benchmark(
        "Level-Based Foraging",
        "foraging",
        131_072,
        "share of food eaten",
        (OWN, SHOWN, POTENTIALS, MACHINES, ALONE, SCRIPTED),
    ),
    "spread": Benchmark("simple_spread", "spread", 81_920, "return"),
    "warehouse": Benchmark("RWARE", "warehouse", 163_840, "deliveries", _FOUR),
    "cramped_room": Benchmark(
        "Overcooked, cramped_room", "overcooked", 256_000, "return", _FOUR, ("cramped_room",)
    ),
    "coord_ring": Benchmark(
        "Overcooked, coord_ring",
        "overcooked",
        384_000,
        "return",
        _FOUR,
        ("coord_ring",),
        (("POTS", 2),),
        (("learning_rate", 2e-3),),
    ),
}


@cache
def team_of(benchmark: Benchmark) -> Team:
    task = ENVIRONMENTS / f"{benchmark.example}.team"
    return Team(build(task, defines=dict(benchmark.defines)).machines)


def maker(benchmark: Benchmark, arm: str, discount: float) -> Callable[[], Any]:
    example, script = import_module(benchmark.example), import_module(f"train_{benchmark.example}")
    bare = partial(example.environment, *benchmark.arguments)
    if arm == OWN:
        return bare
    if arm == BY_HAND:
        return partial(_SHAPED[benchmark.example], bare)
    rewards = Rewards(success=0) if arm == SHOWN else script.REWARDS
    if arm == POTENTIALS:
        rewards = evolve(rewards, progress=False, shaping=True, discount=discount)
    team = team_of(benchmark).copy(rewards)
    return partial(example.make, team, *benchmark.arguments, reward="add" if arm == SHOWN else "replace")


@cache
def _traced(benchmark: Benchmark, arm: str, discount: float) -> Any:
    """One object for all seeds, so that JAX compiles once."""
    return maker(benchmark, arm, discount)()


def curve(benchmark: Benchmark, arm: str, seed: int, changes: dict[str, float]) -> dict[int, float]:
    """One run of the example's own learner and settings."""
    script = import_module(f"train_{benchmark.example}")
    settings = script.SETTINGS | dict(benchmark.settings) | changes
    if arm == SCRIPTED:
        return {0: scripted_score(benchmark, seed)}
    if arm == ALONE:
        alone, team = import_module("train_foraging_alone"), team_of(benchmark).copy(script.REWARDS)
        return {alone.STEPS: alone.finished_together(team, alone.train(team, alone.STEPS, seed, **settings))}
    if script.train.__module__ == "ippo":
        env = _traced(benchmark, arm, settings["gamma"] if arm == POTENTIALS else 1)
    else:
        env = maker(benchmark, arm, settings["gamma"])
    with redirect_stdout(StringIO()):
        return script.train(env, benchmark.steps, seed, **settings)[1]


def scripted_score(benchmark: Benchmark, seed: int) -> float:
    """The tests' players see the whole world. They act at random now and then, to get past each other."""
    players = getattr(import_module("support.scripted"), benchmark.example)
    if benchmark.example == "overcooked":
        env = _traced(benchmark, OWN, 1)
        return max(_served(env, players(parking=0, share=share), seed) for share in (0.02, 0.05, 0.1, 0.2))
    env, policy = maker(benchmark, OWN, 1)(), players()
    episodes = 4 if benchmark.example == "warehouse" else 100
    return mean(_return(env, policy, seed * episodes + episode) for episode in range(episodes))


def _return(env: Any, policy: Any, seed: int) -> float:
    env.reset(seed=seed)
    total, is_over = 0.0, False
    while not is_over:
        _, rewards, *ends, _ = env.step(policy(env, None))
        is_parallel = isinstance(rewards, dict)
        total += sum(rewards.values() if is_parallel else rewards)
        is_over = not env.agents if is_parallel else any(ends)
    return float(total)


def _served(env: Any, policy: Any, seed: int) -> float:
    key = import_module("jax").random.key(seed)
    total, state = 0.0, env.reset(key)[1]
    for _ in range(env.max_steps):
        _, state, rewards, *_ = env.step(key, state, policy(env, state))
        total += float(rewards[env.agents[0]])
    return total


class TwoStage(gymnasium.Wrapper[Any, Any, Any, Any]):
    """RWARE's own shaping pays half for a delivery, and half for putting the shelf back."""

    def __init__(self, bare: Callable[..., Any]) -> None:
        super().__init__(bare(reward_type=import_module("rware.warehouse").RewardType.TWO_STAGE))

    def step(self, action: Any) -> Any:
        observations, rewards, *ends, info = self.env.step(action)
        robots = zip(self.env.unwrapped.agents, rewards, strict=True)
        delivered = [float(paid > 0 and robot.has_delivered) for robot, paid in robots]
        return observations, rewards, *ends, info | {"env_reward": delivered}


class ShapedKitchen:
    """Overcooked's own shaping pays a chef for each onion in a pot, each useful plate and each soup."""

    def __init__(self, bare: Callable[[], Any]) -> None:
        self._env = bare()
        self.agents, self.reset, self.action_space = self._env.agents, self._env.reset, self._env.action_space

    def step(self, key: Any, state: Any, actions: Any) -> Any:
        observations, state, own, dones, info = self._env.step(key, state, actions)
        rewards = {agent: own[agent] + info["shaped_reward"][agent] for agent in self.agents}
        own_rewards = import_module("jax.numpy").stack([own[agent] for agent in self.agents])
        return observations, state, rewards, dones, {"env_reward": own_rewards}


_SHAPED: dict[str, Callable[[Any], Any]] = {"warehouse": TwoStage, "overcooked": ShapedKitchen}
