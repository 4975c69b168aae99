"""Trains a3 alone with Stable-Baselines3's DQN. Run `teamc example buttons` and build it first."""

from buttons_rm import team
from corridors import Corridor, label, on_red, open_doors
from stable_baselines3 import DQN
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from teamc.runtime.adapters.solo import SoloWrapper


def make_env():
    return Monitor(SoloWrapper(Corridor("a3"), team.only("a3"), label, in_position=on_red, notify=open_doors))


def mean_return(model):
    env = make_env()
    env.reset(seed=1)
    return evaluate_policy(model, env, n_eval_episodes=100)[0]


model = DQN(
    "MlpPolicy",
    make_env(),
    learning_rate=1e-3,
    gamma=0.9,
    exploration_fraction=0.6,
    target_update_interval=250,
    seed=0,
)
print(f"before: {mean_return(model):.2f}")
model.learn(15_000)
print(f"after: {mean_return(model):.2f}")
