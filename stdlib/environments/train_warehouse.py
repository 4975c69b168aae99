"""Trains on RWARE twice: on its own reward, and on the machines of warehouse.team."""

from ppo import train
from teamc.runtime import Rewards
from warehouse import environment, make

STEPS = 200_000
SETTINGS = {"learning_rate": 1.5e-3, "gamma": 0.98, "gae_lambda": 0.9, "ent_coef": 0.02}
REWARDS = Rewards(progress=True)

if __name__ == "__main__":
    from warehouse_rm import team

    print("On the environment's reward")
    train(environment, STEPS, **SETTINGS)
    print("On the machines")
    train(lambda: make(team.copy(REWARDS)), STEPS, **SETTINGS)
