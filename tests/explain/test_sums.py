"""What is said of a sum of `+=`, whose update also holds the shares of other agents."""

from support.compiling import build
from teamc.compiler import check
from teamc.compiler.loading import loads

WOOD = "timing lockstep agents a, b var wood: 0..4 action chop by a, b { post wood += 1 }"


def test_a_sum_is_no_race():
    assert not check(loads(f"{WOOD} goal: X[2] wood == 4")).diagnostics


def test_a_simulated_teammate_adds_its_own_share():
    machine = build(f"{WOOD} goal: F wood == 4").machines["a"]
    planned = [event for event in machine.events if event.planned and event.by == ("b",)]
    assert sorted(event.sets["wood"] for event in planned) == [1, 2, 3, 4]
