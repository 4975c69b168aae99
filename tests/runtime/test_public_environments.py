"""The examples for other libraries' environments, against those. Each skips without its extra."""

from argparse import Namespace
from functools import cache
from runpy import run_path

import numpy as np
import pytest
from support import scripted
from teamc.compiler import build
from teamc.compiler.cli import example
from teamc.compiler.testing import Spec
from teamc.runtime import Team

LIBRARIES = {"foraging": "lbforaging", "overcooked": "jaxmarl", "spread": "mpe2", "warehouse": "rware"}
pytestmark = pytest.mark.filterwarnings("ignore:OvercookedV2")


@cache
def built(name, **defines):
    report = build(example.ENVIRONMENTS / f"{name}.team", defines=defines)
    assert not report.diagnostics
    return Spec(report.task, report.machines)


def module(name):
    pytest.importorskip(LIBRARIES[name])
    return Namespace(**run_path(str(example.ENVIRONMENTS / f"{name}.py")))


@pytest.mark.parametrize("name", LIBRARIES)
def test_each_example_is_copied_with_its_label_and_builds(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert example.run(Namespace(name=name)) == 0
    learner = "ippo.py" if name == "overcooked" else "ppo.py"
    assert {path.name for path in tmp_path.iterdir()} - {"train_foraging_alone.py"} == {
        f"{name}.py",
        f"{name}.team",
        f"train_{name}.py",
        learner,
    }
    assert len(built(name).machines) > 1


@pytest.mark.parametrize(
    ("name", "defines", "settings", "episodes"),
    [
        ("foraging", {}, {}, 20),
        ("foraging", {"N": 3, "FOODS": 3}, {"name": "Foraging-8x8-3p-3f-coop-v3"}, 5),
        ("warehouse", {}, {}, 2),
        ("warehouse", {"N": 4}, {"name": "rware-tiny-4ag-v2"}, 1),
        ("spread", {}, {}, 10),
        ("spread", {"N": 4}, {"agents": 4}, 10),
        ("overcooked", {}, {}, 1),
        ("overcooked", {"POTS": 2}, {"layout": "asymm_advantages"}, 1),
    ],
)
def test_the_environment_does_only_what_the_task_allows(name, defines, settings, episodes):
    given, spec = module(name), built(name, **defines)
    env = given.environment(**settings)
    label = given.label if hasattr(given, "label") else getattr(given, f"{name.title()}Label")()
    assert spec.check_env(env, label, episodes=episodes, steps=400).steps > 200
    competent = spec.check_env(env, label, episodes=episodes, steps=400, policy=getattr(scripted, name)())
    assert [each for each in competent.never_changed if not each.startswith("target")] == []


def returns(name, seed):
    """Each agent's under its machine, and under the environment's reward, in one scripted episode."""
    given, policy = module(name), getattr(scripted, name)()
    env, bare = given.make(Team(built(name).machines)), given.environment()
    for each in (env, bare):
        each.reset(seed=seed)
    totals, ends = np.zeros((2, 2)), [False]
    while not any(ends):
        actions = policy(env, None)
        _, rewards, *ends, _ = env.step(actions)
        totals += rewards, bare.step(actions)[1]
    return totals


def test_foragers_are_paid_when_all_the_food_is_eaten():
    for seed in range(5):
        ours, own = returns("foraging", seed)
        assert (ours.tolist(), own.sum()) == ([1, 1], pytest.approx(1))


def test_each_robot_is_paid_for_each_of_its_deliveries():
    ours, own = returns("warehouse", 0)
    assert ours.tolist() == own.tolist() and own.min() >= 5


def test_agents_that_cover_the_landmarks_are_paid():
    env, policy = module("spread").make(Team(built("spread").machines)), scripted.spread()
    env.reset(seed=0)
    paid = []
    while env.agents:
        paid.append(list(env.step(policy(env, None))[1].values()))
    assert (len(paid), np.sum(paid, axis=0).tolist()) == (25, [1, 1, 1])


def test_chefs_are_paid_for_each_soup():
    env, policy = module("overcooked").make(Team(built("overcooked").machines)), scripted.overcooked()
    key = pytest.importorskip("jax").random.key(0)
    state, paid, own = env.reset(key)[1], [], []
    for _ in range(400):
        observations, state, rewards, _, info = env.step(key, state, policy(env, state.env_state))
        paid.append([20 * float(rewards[agent]) for agent in env.agents])
        own.append(info["env_reward"].tolist())
    assert paid == own and np.sum(own) >= 2 * 20 * 3
    assert observations["agent_0"].shape == env.observation_space("agent_0").shape > (4 * 5 * 26,)


def test_a_wrong_position_in_an_enumeration_is_found():
    given = module("overcooked")

    def label(env, state, previous):
        return given.label(env, state, previous) | {"hand[0]": np.int32(4)}

    with pytest.raises(AssertionError, match=r"`hand\[0\]` is .*4.*, which is not in 0..3"):
        built("overcooked").check_env(given.environment(), label, steps=0)
