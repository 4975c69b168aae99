"""Edges with rewards of their own, and ticks in which the machines read nothing."""

import numpy as np
import pytest
from teamc.runtime import BOOLEAN, Edge, Event, Machine, Rewards, State, Team
from teamc.runtime.batch import Batch
from teamc.runtime.pictures import picture_of
from teamc.runtime.solo import Teammates

HOLD = Machine(
    "hold",
    "finishing",
    {"held": BOOLEAN, "burnt": BOOLEAN},
    [
        State(edges=[Edge([{"burnt": True}], 2, reward=-4), Edge([{"held": True}], 1)]),
        State(
            accepting=True,
            edges=[Edge([{"held": False}], 0, reward=-1), Edge([{"burnt": True}], 1, reward=0.5)],
        ),
        State(failed=True),
    ],
    events=[
        Event("knock", ("other",), sets={"held": False}),
        Event("burn", ("other",), sets={"burnt": True}),
    ],
)
NEVER = Machine("never", "finishing", {}, [State()], ignored=HOLD.sees)


def paid(rewards, *observations):
    team = Team({"hold": HOLD, "never": NEVER}, rewards)
    team.reset(set())
    return [team.step(each).rewards["hold"] for each in observations]


def test_success_scales_what_edges_pay():
    assert paid(Rewards(success=10), {"held"}, set(), {"held"}, {"held", "burnt"}) == [10, -10, 10, 5]


def test_failure_is_added_to_an_edges_own_reward():
    assert paid(Rewards(success=2, failure=-1), {"burnt"}) == [-9]


def test_counterfactuals_pay_what_edges_do():
    team = Team({"hold": HOLD, "never": NEVER})
    team.reset(set())
    team.step(set())
    assert team.counterfactuals("hold") == [(0, 0, 0, False), (1, 0, -1, False)]


def test_text_and_pictures_show_the_rewards():
    assert "to 0 when !held, reward -1\n    to 1 when burnt, reward 0.5" in str(HOLD)
    assert "reward +0.5" in picture_of([HOLD]).dot()


def test_simulated_teammates_take_no_pay_back_if_they_can_help_it():
    assert Teammates(HOLD).options(1, {"held": True, "burnt": False}, False) == [{"burnt": True}]


def test_a_tick_reads_nothing_but_costs_a_step():
    team = Team({"hold": HOLD, "never": NEVER}, Rewards(step_cost=0.25, horizon=5))
    team.reset({"held"})
    assert team.step({"held", "burnt"}).rewards["hold"] == 0.25
    assert team.step(None, advance=False) == ({"hold": -0.25, "never": -0.25}, "running")
    assert team.counterfactuals("hold") == [(0, 0, -0.25, False), (1, 1, -0.25, False)]
    assert team.step(None, advance=False, terminated=True).rewards["hold"] == -0.75
    assert team.counterfactuals("hold") == [(0, 0, -0.75, True), (1, 1, -0.75, True)]


@pytest.mark.parametrize("advance", [False, [True, False, False], np.array([False, True, True])])
def test_rows_of_a_batch_advance_or_stay(advance):
    batch = Batch(HOLD, Rewards(step_cost=0.25, horizon=5))
    states, rows = np.array([0, 1, 1]), batch.encode([{"held"}, set(), {"held", "burnt"}])
    targets, rewards = batch.step(states, rows, advance=advance)
    assert targets.tolist() == np.where(advance, [1, 0, 1], states).tolist()
    assert rewards.tolist() == np.where(advance, [0.75, -1.25, 0.25], -0.25).tolist()
    assert batch.counterfactuals(rows, advance=advance)[1][range(3), states].tolist() == rewards.tolist()
