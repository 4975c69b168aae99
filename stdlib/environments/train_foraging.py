"""Trains on Level-Based Foraging twice: on its own reward, and on the machines of foraging.team."""

from foraging import environment, make
from ppo import train
from teamc.runtime import Rewards

STEPS = 60_000
SETTINGS = {"learning_rate": 1.5e-3, "gamma": 0.9, "gae_lambda": 0.8, "ent_coef": 0.01}
REWARDS = Rewards(progress=True)

if __name__ == "__main__":
    from foraging_rm import team

    print("On the environment's reward")
    train(environment, STEPS, **SETTINGS)
    print("On the machines")
    train(lambda: make(team.copy(REWARDS)), STEPS, **SETTINGS)
