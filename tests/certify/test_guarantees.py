"""Builds of random tasks, held against the explicit checkers of the guarantees."""

from random import Random
from unittest.mock import patch

import pytest
from hypothesis import assume, given, settings
from oracle.builds import checked, played
from oracle.full_view import wins_with_full_view
from oracle.game import Game
from oracle.graphs import explore
from oracle.guarantees import is_complete
from oracle.runs import is_possible
from oracle.twins import Twinned
from support.compiling import LEAST, NARROW, WIDE, build, case, decide
from support.random_tasks import KINDS, mazes, random_task, tasks
from teamc.compiler.machines import finish


@pytest.mark.parametrize("lockstep", [False, True], ids=["async", "lockstep"])
@pytest.mark.parametrize("kind", KINDS)
def test_what_holds_gets_machines_that_keep_the_guarantees(kind, lockstep):
    @given(tasks(kind=kind, lockstep=lockstep, variables=3))
    @settings(max_examples=15)
    def is_built(text):
        assume(decide(text).verdict == "holds" and wins_with_full_view(Twinned(Game(text))))
        played(text)

    is_built()


@pytest.mark.parametrize(
    ("effort", "fewest"), [(LEAST, 3), (NARROW, 12), (WIDE, 12)], ids=["least", "narrow", "wide"]
)
def test_what_is_built_with_the_gates_at_their_minimum_keeps_the_guarantees(effort, fewest):
    texts = [random_task(Random(seed), variables=3) for seed in range(40)]
    built = [checked(text, result) for text in texts if (result := build(text, effort=effort)).machines]
    assert len(built) >= fewest


@given(mazes(memoryless=True))
@settings(max_examples=10)
def test_builds_with_a_hidden_goal_are_honest_or_refused(text):
    result = build(text)
    assume(result.machines)
    checked(text, result)


@given(tasks(kind="finishing", variables=2, hidden=True))
@settings(max_examples=25)
def test_no_episode_succeeds_before_a_hidden_effect_is_settled(text):
    result = build(text, max_memory=1)
    assume(result.machines)
    checked(text, result)


def test_success_waits_for_a_delayed_effect():
    played(case("oven"))


def test_a_parcel_that_may_be_cracked_is_no_success():
    assert played(case("cracked")).machines[0].clocked  # It waits a step for the leak.
    assert build(case("cracked").replace("courier sees leaking", "")).verdict == "unknown"
    played(case("cracked") + "courier sees cracked")


def test_winning_that_looks_like_losing_gets_no_machines():
    text = """agents a  props done, won
        action right by a { pre !done  post done }
        action wrong by a { pre !done  post done }
        rule { when did(a, right)  post won }
        goal: F won  """
    result = build(text)
    assert not wins_with_full_view(Twinned(Game(text)))
    assert (decide(text).verdict, result.verdict, result.machines) == ("holds", "unknown", {})
    assert is_possible(Game(text).task, result.run)
    assert not any(step.state["won"] for step in result.run.steps)
    assert wins_with_full_view(Twinned(Game(text + "a sees won")))
    played(text + "a sees won")


def test_an_agent_that_can_never_know_that_it_is_done_gets_no_machines():
    text = random_task(Random(70340))
    assert (decide(text).verdict, build(text).verdict) == ("holds", "unknown")
    assert not wins_with_full_view(Twinned(Game(text)))


@given(tasks(full_view=True, variables=3) | mazes(full_view=True))
@settings(max_examples=30)
def test_with_full_views_a_goal_with_a_deterministic_buchi_automaton_is_complete(text):
    assume(Game(text).has_buchi_goal and decide(text).verdict == "holds")
    assert is_complete(played(text))


def test_a_goal_that_only_seems_to_need_persistence_is_complete():
    play = played("""agents a, b  var at: 0..2 = 0  a, b sees everything
        action back by a { pre at == 1  post at := 0 }  action on by b { pre at < 2  post at := at + 1 }
        goal: (G F (at == 2 | at == 1) & F G !(at == 1 | at == 2)) | G F at == 2""")
    assert play.game.has_buchi_goal and is_complete(play)


@given(tasks(variables=3))
@settings(max_examples=15)
def test_with_one_plan_each_state_has_one_offer(text):
    assume(build(text).machines)
    play = played(text, one_plan=True)
    assert all(len(offers) == 1 for node in play.free for offers in play.offers(node))


def outputs(play, node):
    """All that a learner is told. A failed machine says no more."""
    return [
        state.failed or (state.accepting, play.offers(node)[index], round(play.progress(index, node), 4))
        for index, state in enumerate(play.states(node))
    ]


def assert_forms_alike(text):
    usual = played(text)
    with patch.object(finish, "MOST_UNFOLDED", -1):
        guarded = played(text)
    assert not any(state.action for each in guarded.machines for state in each.states if not state.failed)

    def edges_from(pair):
        for position, _ in () if usual.has_failed(pair[0]) else usual.game.graph[pair[0][0]]:
            plays = list(zip((usual, guarded), pair, strict=True))
            one, other = (
                [p.move(n, at, position[0])[1] for n, at in enumerate(node[1])] for p, node in plays
            )
            assert one == other
            yield tuple((position, play.read(node[1], position[0])) for play, node in plays), 0

    for one, other in explore(zip(usual.starts, guarded.starts, strict=True), edges_from):
        assert outputs(usual, one) == outputs(guarded, other)


@pytest.mark.parametrize("name", ["buttons", "charge", "foraging", "idle", "office", "plate", "recipes"])
def test_both_forms_of_the_cases_behave_alike(name):
    assert_forms_alike(case(name))


@given(tasks(variables=3))
@settings(max_examples=20)
def test_both_forms_of_random_machines_behave_alike(text):
    assume(build(text).machines)
    assert_forms_alike(text)
