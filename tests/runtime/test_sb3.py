"""`AgentsVecEnv`. It skips without Stable-Baselines3."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo import ParallelEnv

sb3 = pytest.importorskip("stable_baselines3")

from teamc.runtime.adapters.sb3 import AgentsVecEnv  # noqa: E402

BOX = spaces.Box(0, 99, (2,))


class Counting(gymnasium.Env):
    """Each agent sees the time and the seed, and is paid its action. The second step is the last."""

    observation_space, action_space = spaces.Tuple([BOX] * 2), spaces.Tuple([spaces.Discrete(9)] * 2)

    def __init__(self, terminates=False):
        self.terminates, self.seen = terminates, np.zeros(2, np.float32)

    def reset(self, *, seed=None, options=None):
        self.seen[:] = 0, seed or 0
        return (self.seen, self.seen), {}

    def step(self, actions):
        self.seen[0] += 1
        ends = self.seen[0] == 2
        return (self.seen, self.seen), list(actions), ends and self.terminates, ends, {}


class ParallelCounting(ParallelEnv):
    possible_agents = ("a", "b")

    def __init__(self, terminates=False, leaves=False):
        self.inner, self.leaves = Counting(terminates), leaves

    def observation_space(self, agent):
        return BOX

    def action_space(self, agent):
        return spaces.Discrete(9)

    def reset(self, seed=None, options=None):
        self.agents = ["a", "b"]
        return dict(zip("ab", self.inner.reset(seed=seed)[0], strict=True)), {"a": {}, "b": {}}

    def step(self, actions):
        seen, rewards, terminated, truncated, _ = self.inner.step([actions["a"], actions["b"]])
        self.agents = [] if truncated else self.agents
        parts = seen, rewards, [terminated] * 2, [truncated] * 2, [{}, {}]
        return tuple(dict(zip("a" if self.leaves else "ab", part, strict=False)) for part in parts)


@pytest.mark.parametrize("terminates", [False, True])
@pytest.mark.parametrize("kind", [Counting, ParallelCounting])
def test_each_agent_of_each_copy_is_an_environment(kind, terminates):
    env = AgentsVecEnv(lambda: kind(terminates), 2)
    env.seed(10)
    assert env.reset().tolist() == [[0, 10], [0, 10], [0, 12], [0, 12]]
    _, rewards, dones, _ = env.step(np.array([1, 2, 3, 4]))
    assert (rewards.tolist(), dones.any(), env.scores) == ([1, 2, 3, 4], False, [])
    seen, _, dones, infos = env.step(np.array([0, 0, 1, 1]))
    assert (seen[:, 0].tolist(), dones.all(), env.scores) == ([0] * 4, True, [3, 9])
    assert [info["terminal_observation"][0] for info in infos] == [2] * 4
    assert [info["TimeLimit.truncated"] for info in infos] == [not terminates] * 4


@pytest.mark.parametrize("learner", ["PPO", "DQN"])
def test_learners_take_it(learner):
    env = AgentsVecEnv(Counting, 2)
    settings = {"n_steps": 16, "n_epochs": 1} if learner == "PPO" else {"learning_starts": 8}
    getattr(sb3, learner)("MlpPolicy", env, **settings).learn(64)
    assert len(env.scores) == 16


def test_what_it_cannot_take_is_refused():
    with pytest.raises(TypeError, match="Tuple spaces"):
        AgentsVecEnv(lambda: gymnasium.make("CartPole-v1"))
    uneven = Counting()
    uneven.action_space = spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3)])
    with pytest.raises(ValueError, match="same spaces"):
        AgentsVecEnv(lambda: uneven)
    env = AgentsVecEnv(lambda: ParallelCounting(leaves=True))
    env.reset()
    with pytest.raises(ValueError, match="without 'b'"):
        env.step(np.zeros(2, int))
