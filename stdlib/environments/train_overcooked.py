"""Trains on Overcooked twice: on its own reward, and on the machines of overcooked.team."""

from ippo import train
from overcooked import environment, make
from teamc.runtime import Rewards

STEPS = 150_000
SETTINGS = {"learning_rate": 4e-3, "gamma": 0.99, "gae_lambda": 0.8, "ent_coef": 0.01, "reward_scale": 0.1}
REWARDS = Rewards(success=20, progress=True)

if __name__ == "__main__":
    from overcooked_rm import team

    print("On the environment's reward")
    train(environment(), STEPS, **SETTINGS)
    print("On the machines")
    train(make(team.copy(REWARDS)), STEPS, **SETTINGS)
