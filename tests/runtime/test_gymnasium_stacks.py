"""The Gymnasium wrappers among other wrappers, vectors and specs."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from support.environments import WALK, Track, team_for, track_label
from teamc.runtime import Rewards
from teamc.runtime.adapters.gymnasium import MachineWrapper
from teamc.runtime.adapters.solo import SoloWrapper
from teamc.runtime.adapters.vector import VectorMachineWrapper

WALKER = team_for(WALK)
either_ends = pytest.mark.parametrize("length", [50, 3], ids=["the machine ends it", "both end it"])


@either_ends
def test_stable_baselines_evaluates_and_logs_the_machines_return(length, tmp_path):
    pytest.importorskip("stable_baselines3")
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy

    envs = make_vec_env(
        lambda: Track(length=length),
        monitor_dir=str(tmp_path),
        monitor_kwargs={"allow_early_resets": False},
        wrapper_class=lambda env: MachineWrapper(env, WALKER, track_label),
    )
    moves = iter(range(20))  # It runs out if episodes go uncounted.
    idle = SimpleNamespace(predict=lambda *_, **__: (np.array([next(moves) % 2]), None))
    assert evaluate_policy(idle, envs, n_eval_episodes=2, return_episode_rewards=True) == ([1, 1], [3, 3])
    envs.close()
    rows = (tmp_path / "0.monitor.csv").read_text().splitlines()[2:]
    assert [row.split(",")[:2] for row in rows] == [["1.0", "3"]] * 2


@either_ends
def test_statistics_at_any_depth_are_the_outermost_wrappers(length):
    recorder = wrappers.RecordEpisodeStatistics(Track(length=length))
    between = wrappers.TimeLimit(MachineWrapper(recorder, WALKER, track_label), 9)
    env = MachineWrapper(between, WALKER, track_label, reward="add")
    for _ in range(2):
        env.reset()
        infos = [env.step(0)[4] for _ in range(3)]
        assert ["episode" in info for info in infos] == [False, False, True]
    assert (list(recorder.return_queue), list(recorder.length_queue)) == ([2, 2], [3, 3])
    assert between.env.env is recorder and isinstance(recorder.env, Track)


def reports(envs, mode):
    """The sub-environment, return and length of each episode in ten steps."""
    envs.reset(seed=0)
    found = []
    for _ in range(10):
        *_, terminated, _, infos = envs.step(np.zeros(2, int))
        holder = infos if "episode" in infos else infos.get("final_info", {})
        rows = np.flatnonzero(holder.get("_episode", []))
        found += [(row, holder["episode"]["r"][row], holder["episode"]["l"][row]) for row in rows]
        if mode is AutoresetMode.DISABLED and terminated.any():
            envs.reset(options={"reset_mask": terminated})
    envs.close()
    return found


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("vector", [SyncVectorEnv, AsyncVectorEnv])
@pytest.mark.parametrize("recorded", ["the vector", "each member"])
def test_statistics_inside_a_vector_are_the_machines(recorded, vector, mode):
    each = wrappers.RecordEpisodeStatistics if recorded == "each member" else lambda env: env
    inner = vector([lambda: each(Track(2)), lambda: each(Track(99, length=5))], autoreset_mode=mode)
    inner = wrappers.vector.RecordEpisodeStatistics(inner) if recorded == "the vector" else inner
    found = reports(VectorMachineWrapper(inner, WALKER, track_label), mode)
    assert set(found) == {(0, 1, 2), (1, 0, 5)} and len(found) >= 4


def test_an_info_key_may_be_a_number():
    envs = VectorMachineWrapper(SyncVectorEnv([lambda: Track(extra={7: 0.5})] * 2), WALKER, track_label)
    envs.reset(seed=0)
    infos = envs.step(np.zeros(2, int))[4]
    assert infos[7].tolist() == [0.5, 0.5] and "__7" not in infos


def test_the_autoreset_mode_is_the_one_that_the_environment_uses():
    inner = SyncVectorEnv([lambda: Track(arrives=2, length=2)], autoreset_mode=AutoresetMode.SAME_STEP)
    inner.metadata = SyncVectorEnv([Track]).metadata  # Below Gymnasium 1.4 they are one dictionary anyway.
    envs = VectorMachineWrapper(inner, WALKER, track_label)
    envs.reset(seed=0)
    assert [envs.step(np.zeros(1, int))[1][0] for _ in range(4)] == [0, 1, 0, 1]
    assert envs.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP


def test_the_final_observation_survives_the_reset_without_copies():
    inner = SyncVectorEnv([Track], copy=False, autoreset_mode=AutoresetMode.SAME_STEP)
    envs = VectorMachineWrapper(inner, WALKER, track_label, flat=False)
    envs.reset(seed=0)
    infos = [envs.step(np.zeros(1, int))[4] for _ in range(3)]
    assert infos[-1]["final_obs"][0]["observation"].tolist() == [3]


def at_the_start(env, cell, info):
    return {"there": cell == 0}


@pytest.mark.parametrize("wrapper", [MachineWrapper, SoloWrapper])
def test_a_spec_makes_the_same_environment_after_json(wrapper):
    env = wrapper(gymnasium.make("FrozenLake-v1"), WALKER.copy(Rewards(success=7)), at_the_start, flat=False)
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    assert (type(again), again.observation_space) == (wrapper, env.observation_space)
    again.reset(seed=0)
    assert again.step(0)[1] == 7


def test_a_function_without_a_name_lasts_in_a_spec_but_not_in_json():
    env = MachineWrapper(gymnasium.make("FrozenLake-v1"), WALKER, lambda *_: {"there"})
    assert env.spec.make().reset()[1]["team_succeeded"]
    with pytest.raises(ValueError, match="<lambda>` cannot be imported"):
        gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
