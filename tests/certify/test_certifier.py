"""The certifier rejects exactly the machines that the explicit checker does, and shows a true run."""

from random import Random

import pytest
from attrs import evolve
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracle.game import Game
from oracle.guarantees import FOLLOWING, GUARANTEES, HONEST, LOCAL, PAID_ONCE, PATIENT, broken_guarantees
from oracle.mutations import changed, mutated
from oracle.runs import refutes
from support.compiling import build, case, verify
from support.hand_machines import DONE, FAILED, lamp, machine, on
from support.random_tasks import tasks
from teamc.runtime.machine import State


def check(text, machines, game):
    """The guarantees that the machines break. The certifier must name one of them."""
    broken, result = broken_guarantees(game, machines), verify(text, machines)
    assert result.verdict == ("fails" if broken else "holds"), broken
    if broken:
        (named,) = (name for name in GUARANTEES if f"({name})" in result.reason)
        assert named in broken
        assert named not in (FOLLOWING, HONEST) or refutes(game, machines, result.run)
    return set(broken)


def broken_by(text, *machines):
    return check(text, {each.name: each for each in machines}, Game(text))


PLASTERER = machine("plasterer", "plastered", State("plaster", edges=[on(1, plastered=True)]), DONE)
PAINTER = machine(
    "painter",
    "plastered painted",
    State(edges=[on(1, plastered=True, painted=False), on(3, painted=True)]),
    State("paint", edges=[on(2, painted=True)]),
    DONE,
    FAILED,
)
READY = PAINTER.states[0].edges[0]


def test_good_machines_are_certified():
    assert broken_by(case("order"), PLASTERER, PAINTER) == set()
    assert verify(case("order"), {"plasterer": PLASTERER, "painter": PAINTER}).certified == GUARANTEES


@pytest.mark.parametrize(
    ("painter", "guarantee"),
    [
        pytest.param(changed(PAINTER, 1, edges=[on(2, painted=True)] * 2), LOCAL, id="guards overlap"),
        pytest.param(changed(PAINTER, 3, edges=[on(2, painted=False)]), LOCAL, id="a failure is undone"),
        pytest.param(changed(PAINTER, 1, action="wait"), FOLLOWING, id="nobody paints"),
        pytest.param(changed(PAINTER, 0, action="paint"), FOLLOWING, id="it paints at once"),
        pytest.param(changed(PAINTER, 2, action="paint"), FOLLOWING, id="the action is not enabled"),
        pytest.param(changed(PAINTER, 2, accepting=False), FOLLOWING, id="it is never paid"),
        pytest.param(changed(PAINTER, 1, edges=[on(3, painted=True)]), FOLLOWING, id="obedience fails"),
        pytest.param(changed(PAINTER, 0, edges=[READY, on(2, painted=True)]), HONEST, id="too early is paid"),
        pytest.param(changed(PAINTER, 1, accepting=True), HONEST, id="paid before the work"),
        pytest.param(changed(PAINTER, 2, edges=[on(1, painted=False)]), PAID_ONCE, id="paid twice"),
        pytest.param(changed(PAINTER, 2, edges=[on(3, plastered=False)]), PATIENT, id="it moves twice"),
    ],
)
def test_a_broken_painter_is_rejected(painter, guarantee):
    assert broken_by(case("order"), PLASTERER, painter) == {guarantee}


@pytest.mark.parametrize(("given_back", "broken"), [(-1, set()), (-0.5, {PAID_ONCE}), (None, {PAID_ONCE})])
def test_leaving_acceptance_gives_all_the_pay_back(given_back, broken):
    lit = State(accepting=True, edges=[evolve(on(0, lit=False), reward=given_back)])
    assert (
        broken_by(lamp("F lit"), machine("a", "lit", State("light", edges=[on(1, lit=True)]), lit)) == broken
    )


def test_a_loop_that_pays_without_accepting_is_refused():
    light = State("light", edges=[on(1, lit=True), evolve(on(0, lit=False), reward=0.1)])
    idling = machine("a", "lit", light, State(accepting=True, edges=[on(0, lit=False)]), kind="ongoing")
    assert broken_by(lamp("G F lit"), idling) == {PAID_ONCE}


def test_a_clocked_machine_may_move_twice():
    painter = evolve(changed(PAINTER, 2, edges=[on(3, plastered=False)]), clocked=True)
    assert broken_by(case("order"), PLASTERER, painter) == set()
    assert PATIENT not in verify(case("order"), {"plasterer": PLASTERER, "painter": painter}).certified


@pytest.mark.parametrize("declared", ["plastered painted", "plastered"])
def test_a_guard_may_not_read_a_hidden_variable(declared):
    edges = [on(1, plastered=True, painted=False)]
    plasterer = machine("plasterer", declared, State("plaster", edges=edges), DONE)
    assert broken_by(case("order"), plasterer, PAINTER) == {LOCAL}


def test_a_machine_with_work_may_not_start_accepting():
    assert broken_by(case("order"), changed(PLASTERER, 0, accepting=True), PAINTER) == {PAID_ONCE}


def test_under_a_safety_goal_every_live_state_accepts():
    careful = machine("a", "lit", State(accepting=True, edges=[on(1, lit=True)]), FAILED, kind="safety")
    assert broken_by(lamp("G !lit"), careful) == set()
    assert broken_by(lamp("G !lit"), changed(careful, 1, failed=False)) == {PAID_ONCE}
    assert broken_by(lamp("G !lit"), changed(careful, 0, edges=[])) == {HONEST}


def test_a_lap_is_not_paid_for_standing_still():
    light = State("light", edges=[on(1, lit=True)])
    flashing = machine("a", "lit", light, State("douse", True, edges=[on(0, lit=False)]), kind="ongoing")
    assert broken_by(lamp("G F lit"), flashing) == set()
    assert broken_by(lamp("G F lit & G F !lit"), flashing) == {HONEST}


def test_without_memory_one_view_has_one_action():
    once = machine(
        "a", "lit", State("light", edges=[on(1, lit=True)]), State("douse", edges=[on(2, lit=False)]), DONE
    )
    assert broken_by(lamp("F (lit & F !lit)"), once) == set()
    assert broken_by(lamp("F (lit & F !lit)", "memory none"), once) == {LOCAL}


def test_an_episode_may_not_end_before_the_goal_is_achieved():
    switched_on = State("switch_on", edges=[on(1, oven_on=True)])
    hasty = machine(
        "cook", "oven_on", switched_on, State(accepting=True, edges=[on(2, oven_on=False)]), FAILED
    )
    assert broken_by(case("oven"), hasty) == {HONEST}


def test_an_episode_may_not_end_where_the_goal_cannot_be_kept():
    text = """agents a  props lit, fuse, burnt  a sees burnt  goal: F lit & G !burnt
        action light by a { pre !lit  post lit }  action torch by a { pre !lit  post lit }
        rule { when did(a, torch)  post fuse }  rule { when fuse  post burnt }"""
    lit = State(accepting=True, edges=[on(2, burnt=True)])
    hasty = machine("a", "lit burnt", State("light", edges=[on(1, lit=True, burnt=False)]), lit, FAILED)
    assert broken_by(text, hasty) == {HONEST}
    assert "can no longer be kept" in verify(text, {"a": hasty}).reason


def test_finishing_machines_would_end_an_endless_goal():
    careful = machine("a", "lit", State(accepting=True, edges=[on(1, lit=True)]), FAILED)
    assert set(broken_guarantees(Game(lamp("G !lit")), {"a": careful})) == {HONEST}
    assert "never ends" in verify(lamp("G !lit"), {"a": careful}).reason


def test_only_fair_runs_can_cheat():
    trusting = machine("a", "lit", DONE, kind="ongoing")
    text = "agents a, b  props lit  action light by b { post lit }  a sees lit  goal: <<a>> G F lit  "
    assert broken_by(text + "b must act", trusting) == set()
    assert broken_by(text, trusting) == {FOLLOWING, HONEST}


@pytest.mark.parametrize("name", ["buttons", "charge", "lift_lockstep", "office", "plate", "recall", "soup"])
def test_mutants_of_the_cases(name):
    text, random = case(name), Random(name)
    game, machines = Game(text), build(text).machines
    found = [check(text, mutated(machines, game.task, random), game) for _ in range(20)]
    assert set() in found
    assert any(FOLLOWING in broken for broken in found)


@given(tasks(variables=3) | tasks(kind="finishing", variables=2, hidden=True), st.integers(0, 2**32))
@settings(max_examples=60)
def test_mutants_of_random_builds(text, seed):
    machines = build(text, max_memory=1).machines
    assume(machines)
    game, random = Game(text), Random(seed)
    for _ in range(6):
        check(text, mutated(machines, game.task, random), game)
