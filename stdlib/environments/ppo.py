"""Stable-Baselines3's PPO, with one policy that all agents share."""

from collections.abc import Callable
from statistics import mean
from typing import Any

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from teamc.runtime.adapters.sb3 import AgentsVecEnv

COPIES, ROLLOUT = 16, 64
REPORT = 8 * COPIES * ROLLOUT  # The steps of the environment between two scores.


def learner(env: VecEnv, seed: int, **settings: Any) -> PPO:
    torch.set_num_threads(1)  # More threads slow a network this small.
    return PPO(
        "MlpPolicy",
        VecNormalize(env, gamma=settings["gamma"]),
        n_steps=ROLLOUT,
        batch_size=ROLLOUT * env.num_envs // 4,
        n_epochs=8,
        policy_kwargs={"activation_fn": torch.nn.ReLU},
        seed=seed * env.num_envs,  # The copies take the seeds that follow it.
        device="cpu",
        **settings,
    )


def train(
    make: Callable[[], Any], steps: int, seed: int = 0, **settings: Any
) -> tuple[PPO, dict[int, float]]:
    """The model, and by steps taken the environment's own mean return since the score before."""
    agents = AgentsVecEnv(make, COPIES)
    model = learner(agents, seed, **settings)
    curve: dict[int, float] = {}
    for taken in range(REPORT, steps + REPORT, REPORT):
        model.learn(REPORT * agents.agents_in_each, reset_num_timesteps=False)
        curve[taken] = mean(agents.scores)
        agents.scores.clear()
        print(f"{taken:9,} steps: {curve[taken]:6.2f}", flush=True)
    return model, curve
