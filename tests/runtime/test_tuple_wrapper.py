"""Gymnasium environments with a tuple of agents."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec
from support.compiling import build
from support.hand_machines import chores
from teamc.compiler.testing import Spec
from teamc.runtime import Rewards, Team
from teamc.runtime.adapters.gymnasium import MachineWrapper, TupleWrapper

RELAY = """
agents b, a  props done[1..2]
action first  by b { pre !done[1]            post done[1] }
action second by a { pre done[1] & !done[2]  post done[2] }
goal: F done[2]
"""
TEAM = Team(build(RELAY).machines)


class Workshop(gymnasium.Env):
    """Action `n` does chore `n`, once those before it are done. Agent `i` earns `10 * i` in each step."""

    def __init__(self, agents=2, jobs=2):
        self.n_agents, self.done = agents, 0
        self.action_space = spaces.Tuple([spaces.Discrete(jobs + 1)] * agents)
        self.observation_space = spaces.Tuple([spaces.Box(0, 9, (1,))] * agents)

    def seen(self):
        return tuple(np.array([place], np.float32) for place in range(len(self.action_space)))

    def reset(self, *, seed=None, options=None):
        self.done = 0
        return self.seen(), {}

    def step(self, actions):
        self.done += self.done + 1 in actions
        return self.seen(), [10.0 * place for place in range(len(actions))], False, False, {"done": self.done}


def label(env, observations, info):
    return {f"done[{n + 1}]" for n in range(env.unwrapped.done)}


def test_each_agent_has_its_own_observation_and_the_reward_of_its_machine():
    team = TEAM.copy(Rewards(shaping=True, discount=0.5))
    env, plain = TupleWrapper(Workshop(), team, label), team.copy()
    env.reset()
    plain.reset(set())
    for actions in [(0, 0), (1, 0), (0, 0), (0, 2)]:
        observations, rewards, terminated, _, info = env.step(actions)
        paid, status = plain.step(label(env, None, None))
        assert observations in env.observation_space
        assert rewards == [paid["b"], paid["a"]]
        assert info["machine_state"] == (plain.states["b"], plain.states["a"])
        assert info["machine_offers"] == (plain.offers["b"], plain.offers["a"])
        assert [(each[0], each[1:].argmax()) for each in observations] == [*enumerate(info["machine_state"])]
        assert terminated == (status == "succeeded") == (actions == (0, 2))
    assert dict(info) == {"done": 2, "team_succeeded": True, "team_failed": False}


@pytest.mark.parametrize("waits", [0, 1, 5])
def test_a_head_start_favours_no_step_and_leaves_the_return_as_it_is(waits):
    team = Team(build(chores(2)).machines, Rewards(shaping=True, discount=0.9))
    env = TupleWrapper(Workshop(), team, lambda env, *_: {"done[2]"} | label(env, None, None))
    env.reset()
    assert env.team.head_start == {"robot[1]": 0.5, "robot[2]": 0.5}
    for chore in [0] * waits + [1]:
        rewards = env.step((chore, 0))[1]
        assert rewards == pytest.approx([chore, chore])
        assert any(each.reward == pytest.approx(chore) for each in env.counterfactuals(0))


def test_machines_take_the_places_that_are_named():
    env = TupleWrapper(Workshop(3), TEAM, label, agents=["a", None, "b"], reward="add")
    assert env.reset()[1]["machine_action"] == ("wait", "", "first")
    observations, rewards, *_ = env.step((0, 0, 1))
    assert rewards == [0, 10, 21]
    assert not observations[1][1:].any()
    real = env.counterfactuals(2)[0]
    assert (real.reward, real.next_observation.tolist()) == (21, observations[2].tolist())
    with pytest.raises(ValueError, match="no machine"):
        env.counterfactuals(1)


@pytest.mark.parametrize("agents", [None, ["a", "b"], ["a", "a", "b"], ["a", None, None], ["a", "b", "c"]])
def test_each_machine_needs_one_place(agents):
    with pytest.raises(ValueError, match=r"has 3 agents|no agent `c`"):
        TupleWrapper(Workshop(3), TEAM, label, agents=agents)


def test_guarded_machines_show_their_offers():
    env = TupleWrapper(Workshop(jobs=7), Team(build(chores(7)).machines), label)
    env.reset()
    observations, *_, info = env.step((1, 0))
    assert observations[0][-8:].tolist() == info["offer_mask"][0].tolist() == [0, 0, 1, 1, 1, 1, 1, 1]


def test_one_reward_for_all_and_a_flag_for_each_are_understood():
    inner = Workshop()
    env = TupleWrapper(inner, TEAM, label, reward="add")
    env.reset()
    for flags, ends in [([True, False], False), ([True, True], True)]:
        inner.step = lambda _, flags=flags: (inner.seen(), 5, flags, [False, False], {})
        assert env.step((0, 0))[1:4] == ([5, 5], ends, False)


def test_it_is_pickled_and_made_again_from_its_spec():
    inner = gymnasium.make(EnvSpec("Workshop-v0", Workshop, disable_env_checker=True))
    env = TupleWrapper(inner, TEAM, label, agents=["a", "b"])
    for copy in (gymnasium.make(env.spec), pickle.loads(pickle.dumps(env))):
        copy.reset()
        assert copy.step((1, 0))[1] == [0, 1]


def test_agents_are_merged_only_when_asked():
    with pytest.raises(TypeError, match="TupleWrapper keeps them apart"):
        MachineWrapper(Workshop(), TEAM, label)
    uncounted = Workshop()
    del uncounted.n_agents
    env = MachineWrapper(uncounted, TEAM, label)
    env.reset()
    with pytest.raises(TypeError, match="TupleWrapper keeps them apart"):
        env.step((0, 0))
    env = MachineWrapper(Workshop(), TEAM, label, merge=True, reward="add")
    env.reset()
    assert env.step((1, 0))[1] == 11


def test_a_single_agent_is_refused():
    with pytest.raises(TypeError, match="MachineWrapper is for a single one"):
        TupleWrapper(gymnasium.make("FrozenLake-v1"), TEAM, label)


def test_check_env_plays_every_agent():
    spec = Spec.loads(RELAY, TEAM.machines)
    assert spec.check_env(Workshop(), label, episodes=2, steps=30).never_changed == ()
    with pytest.raises(AssertionError, match="second by a needs"):
        spec.check_env(Workshop(), lambda env, *_: {"done[2]"} if env.done else set())
