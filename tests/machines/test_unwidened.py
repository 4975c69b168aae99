"""Offers that are too large to widen are certified as they are."""

from itertools import permutations

from attrs import evolve
from oracle.assignments import is_offered_and_paid
from oracle.builds import checked
from support.compiling import WIDE, build, case
from teamc.compiler.solve.search import alone
from teamc.runtime import Team

CRAMPED = alone("ladder_turn", evolve(WIDE, offer_nodes=1))


def test_every_assignment_is_still_offered():
    result = build(case("spread"), effort=CRAMPED)
    checked(case("spread"), result)
    assert result.plans == "compatible"
    assert all(is_offered_and_paid(Team(result.machines), each) for each in permutations((1, 2, 3)))
    view = {"at[0]": 2, "at[1]": 2, "at[2]": 0}
    assert round(result.machines["agent[1]"].progress(0, view), 3) == 0.333


def test_past_that_bound_fewer_plans_are_offered():
    assert build(case("spread"), effort=evolve(CRAMPED, unwidened_nodes=1)).plans == "some"
