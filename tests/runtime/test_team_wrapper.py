"""`TeamWrapper` around agents that come and go, and inside other libraries."""

import pickle
import warnings
from copy import deepcopy

import numpy as np
import pytest
from gymnasium import spaces
from pettingzoo.test import parallel_api_test
from support.environments import FORD, Ford, ford_label, team_for
from teamc.runtime import Rewards
from teamc.runtime.adapters.pettingzoo import TeamWrapper

PAIR = team_for(FORD)
DISCOUNT = 0.9
ABSENCES = {"leaves": range(3, 99), "joins": range(4), "returns": range(1, 5), "never comes": range(99)}
absences = pytest.mark.parametrize("away", ABSENCES.values(), ids=ABSENCES)


def episode(env):
    """Each step's rewards, terminations and truncations."""
    observations, _ = env.reset(seed=0)
    steps = []
    while env.agents:
        assert all(observations[agent] in env.observation_space(agent) for agent in env.agents)
        observations, *results, _ = env.step(dict.fromkeys(env.agents, 0))
        steps.append(results)
    return steps


def scouts_return(env, discount=1.0):
    return sum(discount**time * rewards["scout"] for time, (rewards, *_) in enumerate(episode(env)))


@absences
@pytest.mark.parametrize("task", [FORD, FORD.replace("scout sees crossed", "")], ids=["late", "early"])
def test_an_agent_that_is_away_is_paid(task, away):
    assert scouts_return(TeamWrapper(Ford(away), team_for(task), ford_label)) == 1


@absences
@pytest.mark.parametrize("ending", [{}, {"ends": 5}, {"ends": 5, "cut": ("scout", "porter")}])
def test_being_away_changes_no_reward_and_no_ending(away, ending):
    team = PAIR.copy(Rewards(step_cost=0.1, discount=DISCOUNT, shaping=True))
    stays, goes = (episode(TeamWrapper(Ford(times, **ending), team, ford_label)) for times in ((), away))
    assert goes == stays


@absences
def test_shaping_changes_no_return(away):
    shaped = TeamWrapper(Ford(away), PAIR.copy(Rewards(discount=DISCOUNT, shaping=True)), ford_label)
    assert scouts_return(shaped, DISCOUNT) == pytest.approx(DISCOUNT**5)


def test_an_agent_that_ends_as_time_runs_out_still_has_a_future():
    last = episode(TeamWrapper(Ford(ends=4, cut=["porter"]), PAIR, ford_label))[-1]
    assert (last[1]["scout"], last[2]["scout"]) == (False, True)


def test_an_agent_without_a_machine_leaves_as_it_did():
    env = TeamWrapper(Ford(range(3, 99)), PAIR.only("porter"), ford_label)
    assert [ends.get("scout") for _, ends, _ in episode(env)] == [False, False, True, None, None, None]


@absences
def test_pettingzoos_own_check_passes(away):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        parallel_api_test(TeamWrapper(Ford(away), PAIR, ford_label))


def test_an_agent_that_is_away_sees_its_machine_alone_and_may_choose_anything():
    space = spaces.Dict(observation=spaces.Box(-1, 1, (2,)), action_mask=spaces.MultiBinary(2))
    env = TeamWrapper(Ford(range(4), space=space), PAIR, ford_label)
    env.reset()
    for _ in range(2):
        observations, *_, infos = env.step(dict.fromkeys(env.agents, 0))
    assert observations["scout"]["observation"].tolist() == [0, 0, 0, 1, 0]
    assert observations["scout"]["action_mask"].tolist() == [1, 1]
    assert [infos[agent]["agent_away"] for agent in env.agents] == [True, False]
    assert env.counterfactuals("scout")[0].next_observation["observation"].tolist() == [0, 0, 0, 1, 0]


def test_an_environment_need_not_list_its_possible_agents():
    inner = Ford(range(4))
    del inner.possible_agents
    assert scouts_return(TeamWrapper(inner, PAIR, ford_label, agents={"scout": "scout"})) == 1
    with pytest.raises(ValueError, match="Pass agents="):
        TeamWrapper(inner, PAIR, ford_label)


@pytest.mark.parametrize("flat", ["auto", False])
def test_the_global_state_has_every_machines_state(flat):
    env = TeamWrapper(Ford(), PAIR, ford_label, flat=flat)
    env.reset()
    for _ in range(2):
        env.step(dict.fromkeys(env.agents, 0))
    assert env.state() in env.state_space
    states = env.state()[1:].reshape(2, -1).argmax(1) if flat else env.state()["machine"]
    assert states.tolist() == [1, 1]


def test_a_global_state_needs_no_space():
    inner = Ford()
    inner.state_space = None
    env = TeamWrapper(inner, PAIR, ford_label)
    env.reset()
    assert env.state().tolist() == [0, 1, 0, 0, 1, 0, 0]


def test_infos_list_the_same_numbers_for_everyone_and_give_words_on_request():
    _, infos = TeamWrapper(Ford(), PAIR.only("scout"), ford_label).reset()
    assert list(infos["scout"]) == list(infos["porter"])
    assert all(np.asarray(value).dtype.kind in "bif" for value in infos["scout"].values())
    info = infos["scout"]
    for each in (info, info.copy(), deepcopy(info), pickle.loads(pickle.dumps(info))):
        assert (each["machine_action"], each.get("team_status")) == ("wave", "running")
        assert "team_status" in each and "other" not in each


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")
@pytest.mark.parametrize(
    ("team", "away"), [(PAIR, ()), (PAIR, range(3, 99)), (PAIR, range(4)), (PAIR.only("porter"), ())]
)
def test_torchrl_plays_it(team, away):
    envs = pytest.importorskip("torchrl.envs")
    env = TeamWrapper(Ford(away), team, ford_label)
    played = envs.PettingZooWrapper(env, group_map={"all": ["scout", "porter"]}, return_state=True).rollout(8)
    assert played["next", "all", "reward"].sum().item() == len(team.machines)
    assert played["next", "all", "info", "team_succeeded"][:, 0].tolist() == [0, 0, 0, 0, 0, 1]
