"""The certifier rejects exactly the machines that the explicit checker does, and shows a true run."""

from random import Random

import pytest
from attrs import evolve
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracle.game import Game
from oracle.guarantees import (
    COMPLETE,
    FOLLOWING,
    GUARANTEES,
    HONEST,
    LOCAL,
    PAID_ONCE,
    PATIENT,
    broken_in,
    is_complete,
)
from oracle.mutations import changed, mutated
from oracle.play import Play
from oracle.runs import goes_unpaid, refutes
from support.compiling import EFFORTS, build, case, verify
from support.hand_machines import DONE, FAILED, lamp, machine, offering, on
from support.random_tasks import mazes, tasks
from teamc.runtime.guards import AtLeast
from teamc.runtime.machine import Edge, Offer, Share, State


def check(text, machines, game):
    """The guarantees that the machines break. The certifier must name one of them.

    Machines that are merely not complete pass, with a good run that goes unpaid.
    """
    play = Play.of(game, machines)
    broken = set(broken_in(play))
    lacking = set() if broken or is_complete(play) else {COMPLETE}
    for result in (verify(text, machines, effort=effort) for effort in EFFORTS):
        assert result.verdict == ("fails" if broken else "holds"), broken
        if broken:
            (named,) = (name for name in GUARANTEES if f"({name})" in result.reason)
            assert named in broken
            has_run = named in (FOLLOWING, HONEST) and "never ends" not in result.reason
            assert not has_run or refutes(game, machines, result.run)
        else:
            assert (COMPLETE not in result.certified) == bool(result.certificate.unpaid) == bool(lacking)
            assert not lacking or goes_unpaid(game, machines, result.certificate.unpaid)
    return broken | lacking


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
    assert verify(case("order"), {"plasterer": PLASTERER, "painter": PAINTER}).certified == (
        *GUARANTEES,
        COMPLETE,
    )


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


def test_pay_that_is_soon_given_back_may_not_end_an_episode_early():
    early, light = (
        State(accepting=True, edges=[evolve(on(2), reward=-1)]),
        State("light", edges=[on(3, lit=True)]),
    )
    hasty = evolve(machine("a", "lit", State(edges=[on(1)]), early, light, DONE), clocked=True)
    assert broken_by(lamp("F lit"), hasty) == {HONEST}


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
    assert broken_by(lamp("G !lit"), careful) == {HONEST}
    assert "never ends" in verify(lamp("G !lit"), {"a": careful}).reason


def test_only_fair_runs_can_cheat():
    trusting = machine("a", "lit", DONE, kind="ongoing")
    text = "agents a, b  props lit  action light by b { post lit }  a sees lit  goal: <<a>> G F lit  "
    assert broken_by(text + "b must act", trusting) == set()
    assert broken_by(text, trusting) == {FOLLOWING, HONEST}


TWO_WAYS = """agents a  props lit, broken, radio  goal: F lit & G !broken
    action light by a { pre !lit  post lit }  action kick by a { post lit, broken }
    action strike by a { pre !lit  post lit }  action douse by a { pre lit  post !lit }
    action tune by a { post radio := !radio }  """
LIT, BROKEN = on(1, lit=True, broken=False), on(2, broken=True)


def lighter(*offers):
    lit = State(accepting=True, edges=[BROKEN])
    return machine("a", "lit broken radio", offering(*offers, edges=[LIT, BROKEN]), lit, FAILED)


@pytest.mark.parametrize(
    ("offers", "broken"),
    [
        pytest.param(("light", "strike"), set(), id="both win"),
        pytest.param(("light", "kick"), {FOLLOWING}, id="the second loses"),
        pytest.param(("light", "douse"), {FOLLOWING}, id="the second is not enabled"),
        pytest.param(("light", "wait"), {FOLLOWING}, id="the second idles for ever"),
        pytest.param(("light", "tune"), {FOLLOWING}, id="the second goes round"),
        pytest.param(("light", Offer("tune", [{"radio": False}])), set(), id="its guard ends the round"),
        pytest.param(("light", Offer("kick", [{"radio": True}])), set(), id="only strays get the bad one"),
        pytest.param((Offer("light", [{"radio": True}]),), {FOLLOWING}, id="no guard holds, so it waits"),
    ],
)
def test_every_offer_must_win(offers, broken):
    assert broken_by(TWO_WAYS, lighter(*offers)) == broken


@pytest.mark.parametrize("place", ["offer", "progress"])
def test_offers_and_progress_may_not_read_a_hidden_variable(place):
    hidden = [{"secret": False}]
    changes = {"offers": [Offer("light", hidden)]} if place == "offer" else {"progress": [Share(0.5, hidden)]}
    assert broken_by(TWO_WAYS + "props secret", changed(lighter("light"), 0, **changes)) == {LOCAL}


@pytest.mark.parametrize(("count", "broken"), [(1, {HONEST, FOLLOWING}), (2, set()), (3, {FOLLOWING})])
def test_a_guard_may_count(count, broken):
    text = """agents a  props p, q, r  goal: F ((p & q) | (p & r) | (q & r))
        action x by a { post p }  action y by a { post q }  action z by a { post r }"""
    offers = (Offer("x", [{"p": False}]), Offer("y", [{"q": False, "#enough": False}]))
    counting = machine("a", "p q r", offering(*offers, edges=[Edge([{"#done": True}], 1)]), DONE)
    enough = AtLeast(count, [{name: True} for name in "pqr"])
    conditions = {"#enough": enough, "#done": [{"#enough": True}]}
    assert broken_by(text, evolve(counting, conditions=conditions)) == broken


LOGS = """agents a, b  props lifted, radio  a, b sees everything  goal: F lifted
    action left by a, b together { pre !lifted  post lifted }
    action right by a, b together { pre !lifted  post lifted }  """


@pytest.mark.parametrize("timing", ["async", "lockstep"])
@pytest.mark.parametrize(
    ("of_a", "of_b", "broken"),
    [
        pytest.param("left right", "left right", set(), id="they do not miss each other for ever"),
        pytest.param("left right", "right left", {FOLLOWING}, id="first offers must meet"),
        pytest.param("left right", "left", set(), id="who is not joined counts as delayed"),
        pytest.param("left wait", "left", set(), id="also by a partner who waits"),
        pytest.param("left wait", "left wait", {FOLLOWING}, id="if both wait, nobody is missed"),
        pytest.param("left right", "left wait", {FOLLOWING}, id="the partner is not offered it"),
    ],
)
def test_partners_are_assumed_to_meet(of_a, of_b, broken, timing):
    machines = (
        machine(name, "lifted", offering(*offers.split(), edges=[on(1, lifted=True)]), DONE)
        for name, offers in (("a", of_a), ("b", of_b))
    )
    assert broken_by(f"{LOGS} timing {timing}", *machines) == broken


def test_partners_who_meet_in_vain_do_not_win():
    text = LOGS + "action tune by a, b together { post radio := !radio }"
    machines = (
        machine(name, "lifted", offering("left", "tune", edges=[on(1, lifted=True)]), DONE) for name in "ab"
    )
    assert broken_by(text, *machines) == {FOLLOWING}


def test_a_partner_outside_the_team_is_not_assumed_to_come():
    text = LOGS.replace("goal:", "goal: <<a>>") + "action heave by a { pre !lifted  post lifted }"
    hopeful = machine("a", "lifted", offering("heave", "left", edges=[on(1, lifted=True)]), DONE)
    assert broken_by(text, hopeful) == {FOLLOWING}


@pytest.mark.parametrize(
    ("later", "broken"),
    [(("light", "strike"), set()), (("strike", "light"), {LOCAL}), (("light",), {LOCAL})],
    ids=["the same", "another first", "fewer"],
)
def test_without_memory_one_view_has_one_choice(later, broken):
    first = offering("light", "strike", edges=[LIT, BROKEN, on(3, lit=False, broken=False)])
    states = [first, *lighter().states[1:], lighter(*later).states[0], State(edges=[on(0)])]
    ticking = evolve(lighter(), states=states, initial=4, clocked=True)
    assert broken_by(TWO_WAYS + "memory none", ticking) == broken


def test_finishing_machines_count_only_when_they_accept_at_once():
    text = "agents a, b  props lit  action flip by a { post lit := !lit }  b sees lit  goal: F lit"

    def paid_while(name, action, lit):
        paid = State(action, True, edges=[evolve(on(1, lit=not lit), reward=-1)])
        unpaid, start = State(action, edges=[on(2, lit=lit)]), State(action, edges=[on(1, lit=True)])
        return evolve(machine(name, "lit", start, unpaid, paid), clocked=True)

    assert broken_by(text, paid_while("a", "flip", True), paid_while("b", "wait", True)) == {COMPLETE}
    assert broken_by(text, paid_while("a", "flip", True), paid_while("b", "wait", False)) == {FOLLOWING}


def test_machines_that_fail_a_good_run_are_not_complete():
    edges = [on(1, lit=True, broken=False, radio=False), BROKEN, on(2, broken=False, radio=True)]
    assert broken_by(TWO_WAYS, changed(lighter("light"), 0, edges=edges)) == {COMPLETE}
    assert broken_by(TWO_WAYS, changed(lighter("light"), 0, edges=edges[:2])) == {COMPLETE}


def test_what_follows_the_end_of_an_episode_does_not_count_against_completeness():
    edges = [BROKEN, on(2, lit=False, broken=False)]
    assert broken_by(TWO_WAYS, changed(lighter("light"), 1, edges=edges)) == set()


def test_a_shield_that_fails_a_safe_run_is_not_complete():
    strict = machine("a", "lit", State(accepting=True, edges=[on(1, lit=True)]), FAILED, kind="safety")
    text = lamp("G !(lit & wet)", "props wet  action spill by a { post wet }")
    assert broken_by(text, strict) == {COMPLETE}


def test_an_ongoing_machine_that_ignores_a_good_run_is_not_complete():
    text = lamp("G F lit", "props radio  action tune by a { post radio }")
    light = State("light", edges=[on(1, lit=True, radio=False)])
    fussy = machine("a", "lit radio", light, State(accepting=True, edges=[on(0, lit=False)]), kind="ongoing")
    assert broken_by(text, fussy) == {COMPLETE}


@pytest.mark.parametrize(
    "name", ["buttons", "charge", "foraging", "idle", "lift_lockstep", "office", "plate", "recall", "soup"]
)
def test_mutants_of_the_cases(name):
    text, random = case(name), Random(name)
    game, machines = Game(text), build(text).machines
    found = [check(text, mutated(machines, game.task, random), game) for _ in range(15)]
    assert any(broken <= {COMPLETE} for broken in found)
    assert any(FOLLOWING in broken for broken in found)


@given(
    tasks(variables=3) | tasks(kind="finishing", variables=2, hidden=True) | mazes(full_view=True),
    st.integers(0, 2**32),
)
@settings(max_examples=30)
def test_mutants_of_random_builds(text, seed):
    machines = build(text, max_memory=1).machines
    assume(machines)
    game, random = Game(text), Random(seed)
    for _ in range(6):
        check(text, mutated(machines, game.task, random), game)
