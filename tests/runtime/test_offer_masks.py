"""How wrappers and simulated teammates deal with several offers."""

from itertools import product

import numpy as np
import pytest
from attrs import evolve
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import SyncVectorEnv
from pettingzoo.test import parallel_api_test
from support.environments import Ford, Track
from support.sample_machines import chores_machine, unfolded_chores_machine
from teamc.compiler.loading import loads
from teamc.compiler.machines.annotate import describe
from teamc.runtime import Offer, Rewards, Team
from teamc.runtime.adapters.augmenter import augmenter_for
from teamc.runtime.adapters.gymnasium import MachineWrapper
from teamc.runtime.adapters.pettingzoo import TeamWrapper
from teamc.runtime.adapters.solo import SoloWrapper
from teamc.runtime.adapters.vector import VectorMachineWrapper
from teamc.runtime.solo import Teammates

CHORES = chores_machine(3)
IMAGE = spaces.Box(0, 255, (8, 9, 3), np.uint8)
TASK = loads("""
    agents robot[1..6]  props done[0..2]
    for j in 0..2 { action do[j] by robot { pre !done[j]  post done[j] } }
    action lift by robot[1], robot[2] together { post done[0], done[1] }
    action undo by robot[1] { post !done[2] }
""")


def described(machine):
    return describe(TASK, {machine.name: machine})[machine.name]


def by_time(env, *_):
    """One chore is done at the start, and another in each step."""
    return CHORES.sees[: 1 + env.unwrapped.time]


@pytest.mark.parametrize("flat", ["auto", True, False, "keys", "all"])
@pytest.mark.parametrize(
    "space",
    [
        IMAGE,
        spaces.Box(0, 255, (1, 1, 2), np.uint8),
        spaces.Dict(camera=IMAGE, gear=spaces.Discrete(2)),
        spaces.Dict(observation=spaces.Discrete(2), action_mask=spaces.MultiBinary(2)),
    ],
)
def test_every_layout_tells_all_masks_apart(space, flat):
    augmenter, seen = augmenter_for(space, [2], flat, 3), space.sample()
    every = [([state], np.array(mask, np.int8)) for state, *mask in product((0, 1), repeat=4)]
    found = [augmenter(seen, *each) for each in every]
    assert all(each in augmenter.space for each in found)
    assert len({spaces.flatten(augmenter.space, each).tobytes() for each in found}) == len(every)
    np.testing.assert_equal([augmenter.restate(found[-1], *each) for each in every], found)


@pytest.mark.parametrize(
    ("make", "offers", "is_shown"),
    [
        (chores_machine, "auto", True),
        (chores_machine, False, False),
        (unfolded_chores_machine, "auto", False),
        (unfolded_chores_machine, True, True),
    ],
)
def test_a_mask_is_shown_where_the_state_does_not_say_enough(make, offers, is_shown):
    seen, info = MachineWrapper(Track(), make(3), by_time, flat=False, offers=offers).reset()
    assert (info["machine_action"], info["machine_offers"]) == ("do[1]", ("do[1]", "do[2]"))
    for mask in (seen.get("offers"), info.get("offer_mask")):
        assert mask.tolist() == [0, 0, 1, 1] if is_shown else mask is None


def test_counterfactuals_have_the_mask_of_their_own_state_and_view():
    machine = evolve(CHORES, kind="ongoing")
    env = MachineWrapper(Track(), machine, by_time, flat=False)
    env.reset()
    env.step(0)
    masks = [
        (t.observation["offers"].tolist(), t.next_observation["offers"].tolist())
        for t in env.counterfactuals()
    ]
    assert masks == [([0, 0, 1, 1], [0, 0, 0, 1]), ([1, 0, 0, 0], [0, 0, 0, 1])]


@pytest.mark.filterwarnings("ignore")
def test_gymnasium_takes_masks_and_the_shaped_return_is_the_plain_one():
    team = Team({"r": CHORES}, Rewards(shaping=True, discount=0.5))
    check_env(MachineWrapper(Track(), team, by_time), skip_render_check=True)
    env = VectorMachineWrapper(
        SyncVectorEnv([Track] * 2), team, lambda _, info: CHORES.sees[: 1 + info["time"]]
    )
    env.reset()
    (seen, first, *_, info), (_, second, *_) = env.step([0, 0]), env.step([0, 0])
    assert seen[:, -4:].tolist() == info["offer_mask"].tolist() == [[0, 0, 0, 1]] * 2
    assert info["machine_offers"].tolist() == [("do[2]",)] * 2
    assert first + 0.5 * second == pytest.approx([0.5, 0.5])


def pair(names=("scout", "porter")):
    machines = {"scout": CHORES, "porter": evolve(chores_machine(2), ignored=CHORES.sees)}
    return TeamWrapper(Ford(), Team({name: machines[name] for name in names}), by_time)


def test_agents_share_one_width_and_a_critic_sees_every_mask():
    env = pair()
    parallel_api_test(env)
    seen, infos = env.reset()
    assert env.observation_space("scout") == env.observation_space("porter")
    assert [seen[agent][-4:].tolist() for agent in env.agents] == [[0, 0, 1, 1], [0, 0, 1, 0]]
    assert env.state()[-8:].tolist() == [0, 0, 1, 1, 0, 0, 1, 0]
    assert infos["scout"]["machine_offers"] == ("do[1]", "do[2]")
    assert env.step({})[4]["scout"]["machine_offers"] == ("do[2]",)


@pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL")
@pytest.mark.parametrize("names", [("scout", "porter"), ("scout",)])
def test_torchrl_takes_the_masks(names):
    envs = pytest.importorskip("torchrl.envs")
    played = envs.PettingZooWrapper(pair(names), group_map={"all": ["scout", "porter"]}).rollout(2)
    assert played["next", "all", "info", "offer_mask"][:, 0].tolist() == [[0, 0, 0, 1], [1, 0, 0, 0]]


@pytest.mark.parametrize("make", [chores_machine, unfolded_chores_machine])
def test_teammates_take_any_job_but_leave_the_agent_its_last(make):
    machine = described(make(3))
    teammates, view = Teammates(machine), dict.fromkeys(machine.sees, False)
    assert teammates.options(0, view, False) == [{name: True} for name in machine.sees]
    view |= {"done[0]": True, "done[1]": True}
    assert teammates.options(machine.step(0, view)[0], view, False) == []


def test_a_joint_offer_needs_its_own_position():
    work = evolve(CHORES.states[0], offers=[*CHORES.states[0].offers, Offer("lift", [{"done[0]": False}])])
    machine = described(evolve(CHORES, states=[work, CHORES.states[1]]))
    with pytest.raises(ValueError, match="lift is a joint action"):
        SoloWrapper(Track(), machine, lambda *_: ())

    def first_changes(in_position):
        env = SoloWrapper(Track(), machine, lambda *_: (), in_position=in_position, probability=1)
        return {(env.reset(seed=seed), env.step(0)[4]["machine_offers"])[1] for seed in range(30)}

    assert ("do[2]",) in first_changes(lambda _, action: action == "lift")
    assert ("do[2]",) not in first_changes(lambda _, action: action != "lift")


def test_describing_fills_in_offers_and_sees_through_counts():
    machine = described(CHORES)
    work, paid = machine.states
    assert machine.mask_actions == ("wait", "do[0]", "do[1]", "do[2]", "lift", "undo")
    assert [offer.changes for offer in work.offers] == [(name,) for name in machine.sees]
    assert (work.expects, work.keep) == (dict.fromkeys(machine.sees, True), {})
    assert (paid.expects, paid.keep) == ({}, {"done[2]": True})
    assert [edge.cause for state in machine.states for edge in state.edges] == ["own", "own"]
    assert [len(event.by) for event in machine.events if "done[0]" in event.sets] == [1, 5, 2]
