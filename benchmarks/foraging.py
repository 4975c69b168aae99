"""Independent Q-learners on Level-Based Foraging, paid by the environment or by machines.

    python benchmarks/foraging.py

It needs the `foraging` extra. Each setting may be given several values, and all combinations are run.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from harness.tables import markdown
from teamc.compiler import build
from teamc.runtime import Rewards, Team
from teamc.runtime.adapters.gymnasium import TupleWrapper

ENVIRONMENT = "lbforaging:Foraging-5x5-2p-2f-coop-v3"
FOODS, ACTIONS, DISCOUNT = 2, 6, 0.95
ARMS = ("own reward", "own reward, label shown", "machines")
TEST_EXPLORATION = 0.05  # Two greedy players that make for the same cell would block each other for ever.

Table = dict[tuple[float, ...], list[float]]


def label(env: Any, observations: Any, info: Any) -> set[str]:
    """Foods are alike, so they are numbered by how many are left."""
    left = np.count_nonzero(env.unwrapped.field)
    return {f"eaten[{food}]" for food in range(left + 1, FOODS + 1)}


class Truncating(gymnasium.Wrapper[Any, Any, Any, Any]):
    """The environment reports its time limit as a termination."""

    def step(self, action: Any) -> Any:
        observations, rewards, ended, _, info = self.env.step(action)
        is_cut_short = bool(ended and self.env.unwrapped.field.any())
        return observations, rewards, bool(ended) and not is_cut_short, is_cut_short, info


class LabelShown(gymnasium.ObservationWrapper[Any, Any, Any]):
    def __init__(self, env: Any) -> None:
        super().__init__(env)
        boxes = (spaces.Box(-1, np.inf, (each.shape[0] + FOODS,)) for each in env.observation_space)
        self.observation_space = spaces.Tuple(boxes)

    def observation(self, observation: Any) -> Any:
        true = label(self.env, observation, {})
        bits = np.array([f"eaten[{food + 1}]" in true for food in range(FOODS)])
        return tuple(np.concatenate([each, bits]) for each in observation)


def environment(arm: str, team: Team, time_limit: str) -> Any:
    env = gymnasium.make(ENVIRONMENT, disable_env_checker=True)
    env = Truncating(env) if time_limit == "truncates" else env
    if arm == "machines":
        return TupleWrapper(env, team, label)
    return LabelShown(env) if arm == "own reward, label shown" else env


def rows(tables: Sequence[Table], observations: Any) -> list[list[float]]:
    """A player goes by where the foods and it itself are, and by all that a wrapper has added."""
    views = (each.tolist() for each in observations)
    return [table[*v[0:2], *v[3:5], *v[6:8], *v[12:]] for table, v in zip(tables, views, strict=True)]


def choose(values: list[float], exploration: float, random: Random) -> int:
    if random.random() < exploration:
        return random.randrange(ACTIONS)
    best = max(values)
    return random.choice([action for action, value in enumerate(values) if value == best])


def learn(
    env: Any, tables: Sequence[Table], steps: int, rate: float, exploration: float, seed: int
) -> Iterator[int]:
    """Yields the number of each step. The learning rate falls linearly to 0."""
    random = Random(seed)
    now = rows(tables, env.reset(seed=seed)[0])
    for step in range(steps):
        actions = [choose(values, exploration, random) for values in now]
        observations, rewards, terminated, truncated, _ = env.step(actions)
        then = rows(tables, observations)
        for values, action, reward, later in zip(now, actions, rewards, then, strict=True):
            target = reward + (0 if terminated else DISCOUNT * max(later))
            values[action] += rate * (1 - step / steps) * (target - values[action])
        now = rows(tables, env.reset()[0]) if terminated or truncated else then
        yield step + 1


def score(env: Any, tables: Sequence[Table], episodes: int) -> float:
    """The environment's own return for the team, which is the share of the food that is eaten."""
    random, total = Random(0), 0.0
    for episode in range(episodes):
        observations, ends = env.reset(seed=10**6 + episode)[0], [False]
        while not any(ends):
            actions = [choose(values, TEST_EXPLORATION, random) for values in rows(tables, observations)]
            observations, _, *ends, _ = env.step(actions)
        total += sum(player.score for player in env.unwrapped.players)
    return total / episodes


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS)
    parser.add_argument("--rate", nargs="+", type=float, default=[0.4])
    parser.add_argument("--exploration", nargs="+", type=float, default=[0.1])
    parser.add_argument("--time-limit", nargs="+", choices=["truncates", "terminates"], default=["truncates"])
    parser.add_argument("--steps", type=int, default=120_000)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=200, help="for each score")
    given = parser.parse_args(words)

    machines = build(Path(__file__).with_name("tasks") / "foraging.team", defines={"FOODS": FOODS}).machines
    team = Team(machines, Rewards(shaping=True, discount=DISCOUNT))
    marks, found = (given.steps // 4, given.steps), []
    for limit, rate, exploration, arm in product(given.time_limit, given.rate, given.exploration, given.arms):
        scores: dict[int, list[float]] = {mark: [] for mark in marks}
        for seed in range(given.seeds):
            env, test = environment(arm, team, limit), environment(arm, team, limit)
            tables: list[Table] = [defaultdict(lambda: [0.0] * ACTIONS) for _ in machines]
            for step in learn(env, tables, given.steps, rate, exploration, seed):
                if step in scores:
                    scores[step].append(score(test, tables, given.episodes))
            print(f"{arm}, seed {seed}: {scores[given.steps][-1]:.3f}", file=sys.stderr, flush=True)
        cells = {f"{at:,} steps": f"{mean(s):.3f} ({min(s):.2f} to {max(s):.2f})" for at, s in scores.items()}
        found.append({"Time limit": limit, "Rate": f"{rate}", "ε": f"{exploration}", "Paid by": arm, **cells})
    print(markdown(found))


if __name__ == "__main__":
    main()
