"""Trains on simple_spread twice: on its own reward, and on the machines of spread.team."""

from ppo import train
from spread import environment, make
from teamc.runtime import Rewards

STEPS = 40_000
SETTINGS = {"learning_rate": 1.5e-3, "gamma": 0.9, "gae_lambda": 0.8, "ent_coef": 0.0}
REWARDS = Rewards(progress=True)

if __name__ == "__main__":
    from spread_rm import team

    print("On the environment's reward")
    train(environment, STEPS, **SETTINGS)
    print("On the machines")
    train(lambda: make(team.copy(REWARDS)), STEPS, **SETTINGS)
