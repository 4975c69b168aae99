"""Machines leave the team free: each sensible way of doing a task is offered, and each success is paid."""

from itertools import permutations

import pytest
from oracle.assignments import is_offered_and_paid
from oracle.builds import played
from oracle.game import Game
from oracle.graphs import explore
from oracle.guarantees import COMPLETE, is_complete
from oracle.plans import Plans, after_job, is_offered, offers_by_use
from oracle.play import Play
from support.compiling import build, case
from teamc.runtime import Rewards, Team


@pytest.mark.parametrize("name", ["chores", "couriers", "forage", "recipes"])
def test_every_plan_with_no_needless_step_is_offered_and_paid(name):
    """What is left of such a plan is one too, so it is enough to look at first jobs."""
    game = Game(case(name))
    play, plans = Play.of(game, build(case(name)).machines), Plans(game)

    def jobs(node):
        return () if game.may_end(node[0]) else plans.useful(node[0])

    graph = explore(play.starts, lambda node: ((after_job(play, plans, node, job), 0) for job in jobs(node)))
    for node in graph:
        assert all(is_offered(play, node, job) for job in jobs(node))
        assert not play.has_failed(node)
        assert play.has_ended(node) == game.may_end(node[0]) == (not jobs(node))
    uses = list(offers_by_use(play, plans).values())
    assert uses.count(False) < len(uses) / 10


def test_the_useful_jobs_of_the_recipes():
    plans = Plans(Game(case("recipes")))
    (position,) = plans.game.starts
    assert plans.useful(position) == {("get_wood",), ("get_iron",), ("get_grass",)}
    for job in ("get_wood", "get_iron"):
        position = plans.jobs(position)[job,]
    assert plans.useful(position) == {("use_factory",), ("get_grass",)}
    assert plans.useful(plans.jobs(position)["use_factory",]) == {("get_gold",)}


def test_spread_offers_and_pays_every_assignment():
    team = Team(build(case("spread").replace("N = 3", "N = 6")).machines)
    for number, landmarks in enumerate(permutations(range(1, 7))):
        assert is_offered_and_paid(team, landmarks, at_once=number % 120 > 0)


@pytest.mark.parametrize("name", ["idle", "warehouse", "overcooked"])
def test_everyone_is_offered_work_and_no_run_is_failed(name):
    play = played(case(name))
    assert is_complete(play)
    assert not any(map(play.has_failed, play.free))
    assert all(offers != ("wait",) for node in play.starts for offers in play.offers(node))


def test_shaping_pays_for_each_food():
    result = build(case("foraging"))
    assert COMPLETE in result.certified
    team = Team(result.machines, Rewards(shaping=True, discount=0.95))
    for foods in permutations(["eaten[1]", "eaten[2]", "eaten[3]"]):
        team.reset(set())
        for count in (1, 2, 3):
            assert all(reward <= 0 for reward in team.step(set(foods[: count - 1])).rewards.values())
            assert all(reward > 0.25 for reward in team.step(set(foods[:count])).rewards.values())
        assert team.status == "succeeded"
