"""Trains the whole team with RLlib's PPO on two workers. Run `teamc example buttons` and build it first."""

from loopback import ONE_MACHINE

# isort: split
import ray
import torch
from buttons_rm import team
from corridors import Corridors, label
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune.registry import register_env
from teamc.runtime import Rewards
from teamc.runtime.adapters.pettingzoo import TeamWrapper

DISCOUNT = 0.9
shaped = team.copy(Rewards(discount=DISCOUNT, shaping=True))


def mean_return(algorithm, episodes=50):
    """Of one agent, in the machines' own rewards: 1 means that everyone always finishes."""
    env, total = TeamWrapper(Corridors(), team, label), 0.0
    for _ in range(episodes):
        observations, _ = env.reset()
        while env.agents:
            actions = {agent: act(algorithm.get_module(agent), observations[agent]) for agent in env.agents}
            observations, rewards, *_ = env.step(actions)
            total += sum(rewards.values())
    return total / episodes / len(env.possible_agents)


def act(module, observation):
    logits = module.forward_inference({"obs": torch.from_numpy(observation)[None]})["action_dist_inputs"]
    return torch.distributions.Categorical(logits=logits).sample().item()


ray.init(num_cpus=3, **ONE_MACHINE)
register_env("corridors", lambda _: ParallelPettingZooEnv(TeamWrapper(Corridors(), shaped, label)))
algorithm = (
    PPOConfig()
    .environment("corridors")
    .env_runners(num_env_runners=2)
    .multi_agent(policies=set(team.machines), policy_mapping_fn=lambda agent, *_, **__: agent)
    .rl_module(model_config={"fcnet_hiddens": [32]})
    .training(
        gamma=DISCOUNT,
        lambda_=0.8,
        lr=3e-3,
        entropy_coeff=0.02,
        train_batch_size_per_learner=2000,
        minibatch_size=250,
        num_epochs=4,
    )
    .debugging(seed=0)
    .build_algo()
)
print(f"before: {mean_return(algorithm):.2f}")
for _ in range(12):
    algorithm.train()
print(f"after: {mean_return(algorithm):.2f}")
ray.shutdown()
