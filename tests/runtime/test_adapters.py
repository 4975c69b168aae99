import pickle
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from pettingzoo.test import parallel_api_test, parallel_seed_test
from support.commands import BUTTONS
from support.hand_machines import plate
from support.places import ROOT
from teamc.compiler import build
from teamc.runtime import BOOLEAN, Edge, Machine, Rewards, State, Team
from teamc.runtime.adapters.gymnasium import MachineWrapper
from teamc.runtime.adapters.pettingzoo import TeamWrapper
from teamc.runtime.adapters.solo import SoloWrapper
from teamc.runtime.adapters.vector import VectorMachineWrapper
from teamc.runtime.solo import Teammates

sys.path.append(str(ROOT / "docs" / "examples"))
from corridors import HORIZON, LEFT, RIGHT, STAY, Corridor, Corridors, label, on_red, open_doors

TEAM = Team(build(BUTTONS, explain=False).machines, debug=True)
TARGETS = {"a1": {"press_yellow": 0}, "a2": {"press_green": 4, "press_red": 8}, "a3": {"press_red": 5}}


def reach(name="agent"):
    states = [State("go", edges=[Edge([{"there": True}], 1)]), State(accepting=True)]
    return Machine(name, "finishing", {"there": BOOLEAN}, states)


def toward(agent, cell, asked):
    target = (TARGETS[agent] | {"to_goal": 8, "wait": cell})[asked]
    return STAY + np.sign(target - cell)


def obey(env, infos):
    return {a: toward(a, env.unwrapped.cells[a], infos[a]["machine_action"]) for a in env.agents}


@pytest.mark.parametrize("flat", [True, False])
def test_pettingzoos_own_checks_pass(flat):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        parallel_api_test(TeamWrapper(Corridors(), TEAM, label, flat=flat), num_cycles=100)
        parallel_seed_test(lambda: TeamWrapper(Corridors(), TEAM, label, flat=flat), num_cycles=100)


def test_pettingzoos_own_checks_pass_on_someone_elses_environment():
    spread = pytest.importorskip("mpe2.simple_spread_v4")
    text = "agents agent[0..2]  props there\n action meet by agent together { post there }  goal: F there"
    team = Team(build(text).machines)

    def make():
        return TeamWrapper(
            spread.parallel_env(), team, lambda env, seen, _: {"there": seen["agent_0"][0] > 0.5}
        )

    parallel_api_test(make(), num_cycles=100)
    parallel_seed_test(make)
    env = make()
    env.reset(seed=0)
    assert env.state_space.contains(env.state())


def test_a_team_that_obeys_is_paid_and_terminated_and_survives_pickling():
    calls = []
    counted = TeamWrapper(Corridors(), TEAM, lambda *given: calls.append(1) or label(*given))
    counted.reset(), counted.step(dict.fromkeys(TEAM.machines, STAY))
    assert len(calls) == 2

    env = TeamWrapper(Corridors(), TEAM, label)
    observations, infos = env.reset()
    assert {observation.shape for observation in observations.values()} == {(9 + 4,)}
    returns = np.zeros(3)
    while env.agents:
        env = pickle.loads(pickle.dumps(env))
        observations, rewards, terminations, truncations, infos = env.step(obey(env, infos))
        returns += list(rewards.values())
        assert len(observations) == 3
    assert returns.tolist() == [1, 1, 1]
    assert all(terminations.values()) and not any(truncations.values())
    assert observations["a3"][9:].tolist() == [0, 0, 1, 0]
    assert TEAM.states == {"a1": 0, "a2": 0, "a3": 0}


def test_running_out_of_time_is_truncation():
    env = TeamWrapper(Corridors(), TEAM, label)
    env.reset()
    for _ in range(HORIZON):
        _, _, terminations, truncations, infos = env.step(dict.fromkeys(env.agents, STAY))
    assert all(truncations.values()) and not any(terminations.values())
    assert infos["a1"]["team_status"] == "running"


class Paying(Corridors):
    def step(self, actions):
        observations, rewards, *rest = super().step(actions)
        return observations, dict.fromkeys(rewards, 5.0), *rest


@pytest.mark.parametrize(("mode", "paid"), [("replace", 1), ("add", 6)])
def test_a_task_done_at_reset_is_paid_and_other_agents_keep_their_rewards(mode, paid):
    env = TeamWrapper(
        Paying(), Team({"m": reach("m")}), lambda *_: {"there"}, agents={"a2": "m"}, reward=mode
    )
    env.reset()
    _, rewards, terminations, _, _ = env.step(dict.fromkeys(env.agents, STAY))
    assert rewards == {"a1": 5, "a2": paid, "a3": 5}
    assert all(terminations.values())


def test_machines_without_agents_are_refused():
    with pytest.raises(ValueError, match="no agent for the machine `m`"):
        TeamWrapper(Corridors(), Team({"m": reach("m")}), label)


def test_counterfactual_transitions_differ_only_in_the_machine():
    env = TeamWrapper(Corridors(), TEAM, lambda *_: set())
    before, _ = env.reset()
    after, *_ = env.step(dict.fromkeys(env.agents, RIGHT))
    transitions = env.counterfactuals("a1")
    assert [each.observation[9:].argmax() for each in transitions] == [0, 1, 2, 3]
    assert all((each.observation[:9] == before["a1"][:9]).all() for each in transitions)
    assert (transitions[0].next_observation == after["a1"]).all()


def leaning(env, observation, info):
    return {"there": observation[2] > 0.1}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("flat", [True, False])
def test_gymnasiums_own_check_passes(flat):
    check_env(
        MachineWrapper(gymnasium.make("CartPole-v1"), reach(), leaning, flat=flat), skip_render_check=True
    )
    check_env(solo("a2", flat=flat))


@pytest.mark.parametrize("flat", [True, False])
def test_an_action_mask_stays_where_it_was(flat):
    mask = np.array([1, 0], dtype=np.int8)
    inner = gymnasium.make("CartPole-v1")
    space = spaces.Dict(observation=inner.observation_space, action_mask=spaces.MultiBinary(2))
    masked = gymnasium.wrappers.TransformObservation(
        inner, lambda o: {"observation": o, "action_mask": mask}, space
    )
    env = MachineWrapper(masked, reach(), lambda *_: set(), flat=flat)
    observation, _ = env.reset(seed=0)
    assert observation in env.observation_space
    assert observation["action_mask"] is mask
    assert observation["observation"].shape == ((6,) if flat else (4,))


class Counter(gymnasium.Env):
    """Counts its actions, and ends by itself at -2 or after six steps."""

    observation_space, action_space = spaces.Discrete(20, start=-10), spaces.Discrete(3, start=-1)

    def reset(self, *, seed=None, options=None):
        self.count = self.steps = 0
        return 0, {"fresh": True}

    def step(self, action):
        self.count, self.steps = self.count + int(action), self.steps + 1
        return self.count, 0.5, self.count == -2, self.steps == 6, {"steps": self.steps}


def at_two(*arguments):
    return {"there": arguments[-2] == 2}


@pytest.mark.parametrize("vector", [SyncVectorEnv, AsyncVectorEnv])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_wrapper_equals_a_vector_of_wrappers(vector, mode):
    team = Team({"agent": reach()}, Rewards(step_cost=0.1, horizon=6))
    ours = VectorMachineWrapper(vector([Counter] * 3, autoreset_mode=mode), team, at_two, reward="add")
    theirs = SyncVectorEnv(
        [lambda: MachineWrapper(Counter(), team, at_two, reward="add")] * 3, autoreset_mode=mode
    )
    np.testing.assert_equal(ours.reset(seed=0), theirs.reset(seed=0))
    ours.action_space.seed(0)
    successes = 0
    for _ in range(100):
        actions = ours.action_space.sample()
        found, expected = ours.step(actions), theirs.step(actions)
        finals = [list(result[4].pop("final_obs", ())) for result in (found, expected)]
        np.testing.assert_equal(*finals)
        np.testing.assert_equal(found, expected)
        successes += (found[1] > 1).sum()
        if mode is AutoresetMode.DISABLED and (ended := found[2] | found[3]).any():
            first, second = (env.reset(options={"reset_mask": ended})[0] for env in (ours, theirs))
            np.testing.assert_equal(first, second)
    ours.close()
    assert successes > 5


def test_each_sub_environment_has_a_team_of_its_own():
    env = VectorMachineWrapper(SyncVectorEnv([Counter] * 2), reach(), at_two)
    env.reset(seed=0)
    env.step(env.action_space.sample())
    env.reset(options={"reset_mask": np.array([True, False])})
    assert [team.steps for team in env.teams] == [0, 1]


@pytest.mark.parametrize("flat", [True, False])
def test_a_gymnasium_step_is_among_its_own_counterfactuals(flat):
    env = MachineWrapper(Counter(), reach(), lambda env, *_: {"there": env.steps == 1}, flat=flat)
    before, _ = env.reset(seed=0)
    with pytest.raises(RuntimeError, match="has not just taken a step"):
        env.counterfactuals()
    after, reward, terminated, *_ = env.step(env.action_space.sample())
    assert (reward, terminated) == (1, True)
    np.testing.assert_equal(env.counterfactuals(), [(before, reward, after, terminated)])


def test_a_vector_environment_that_cannot_reset_one_member_is_refused():
    with pytest.raises(TypeError, match="vectorization_mode"):
        VectorMachineWrapper(gymnasium.make_vec("CartPole-v1", 2), reach(), at_two)


def solo(agent, **options):
    return SoloWrapper(
        Corridor(agent), TEAM.only(agent), label, in_position=on_red, notify=open_doors, **options
    )


@pytest.mark.parametrize("agent", TEAM.machines)
def test_an_obedient_agent_finishes_alone(agent):
    env = solo(agent)
    _, info = env.reset(seed=0)
    terminated = truncated = False
    while not (terminated or truncated):
        _, reward, terminated, truncated, info = env.step(
            toward(agent, env.unwrapped.cell, info["machine_action"])
        )
    assert (reward, terminated) == (1, True)


def test_a_joint_action_needs_the_position_before_and_after_the_move():
    env = solo("a3", probability=1)
    env.reset(seed=0)
    passing = [env.step(action)[1] for action in [STAY, *[RIGHT] * 6, LEFT, LEFT, RIGHT]]
    assert (any(passing), env.unwrapped.cell) == (False, 5)
    assert env.step(STAY)[1] == 1
    with pytest.raises(ValueError, match="press_red is a joint action"):
        SoloWrapper(Corridor("a3"), TEAM.only("a3"), label)


def test_teammates_act_at_the_given_rate_and_only_when_they_can():
    teammates = Teammates(plate()[1]["holder"], seed=0)
    fired = 0
    for _ in range(1000):
        teammates.reset({"held": False})
        assert not teammates.step(0, {"held": False}) and not teammates.step(0, {"held": True})
        fired += teammates.step(1, {"held": True}) == {"at": "doorway"}
    assert 260 < fired < 340
