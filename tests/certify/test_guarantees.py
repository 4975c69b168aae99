"""Builds of random tasks, held against the explicit checkers of the guarantees and of good machines."""

import pytest
from hypothesis import assume, given, settings
from oracle import qualities
from oracle.full_view import wins_with_full_view
from oracle.game import Game
from oracle.guarantees import Play, broken_guarantees
from oracle.runs import is_possible
from oracle.twins import Twinned
from support.compiling import build, case, decide
from support.hand_machines import DONE, FAILED, lamp, machine, on
from support.random_tasks import KINDS, mazes, tasks
from teamc.runtime.machine import State


def played(text):
    game, result = Game(text), build(text)
    assert result.verdict == "holds", result.reason
    assert broken_guarantees(game, result.machines) == {}
    return Play(game, (result.machines[name] for name in game.team))


def shortcomings(play):
    return [found for check in qualities.CHECKS for found in check(play)]


@pytest.mark.parametrize("lockstep", [False, True], ids=["async", "lockstep"])
@pytest.mark.parametrize("kind", KINDS)
def test_what_holds_gets_machines_that_keep_the_guarantees(kind, lockstep):
    @given(tasks(kind=kind, lockstep=lockstep, variables=3))
    @settings(max_examples=15)
    def is_built(text):
        assume(decide(text).verdict == "holds" and wins_with_full_view(Twinned(Game(text))))
        played(text)

    is_built()


@given(mazes(memoryless=True))
@settings(max_examples=15)
def test_builds_with_a_hidden_goal_are_honest_or_refused(text):
    result = build(text)
    assume(result.machines)
    assert broken_guarantees(Game(text), result.machines) == {}


@given(tasks(kind="finishing", variables=2, hidden=True))
@settings(max_examples=40)
def test_no_episode_succeeds_before_a_hidden_effect_is_settled(text):
    result = build(text, max_memory=1)
    assume(result.machines)
    assert broken_guarantees(Game(text), result.machines) == {}


def test_success_waits_for_a_delayed_effect():
    played(case("oven"))


def test_a_parcel_that_may_be_cracked_is_no_success():
    assert build(case("cracked")).verdict == "unknown"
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


@pytest.mark.parametrize(
    "name", ["bridge", "buttons", "charge", "errands", "lift_lockstep", "office", "order", "plate", "soup"]
)
def test_the_cases_get_good_machines(name):
    assert shortcomings(played(case(name))) == []


# Each of these once got machines that were correct, but poor in the way that its name says.
ONCE_POOR = {
    "a harmless action fails": """agents a  props radio, q, r  goal: F r & F q
        action x by a { post radio }  action y by a { post r }  action z by a { post q }""",
    "a side effect fails": """agents a  props r, s  goal: F (s & X F !s)
        action x by a { post s }  action y by a { post !s, r }""",
    "the wrong order fails": """agents a  props radio  var q: -1..1 = 0  goal: F (q == -1 & F q == 1)
        action x by a { post q := -1 }  action y by a { post q := 1 }  action z by a { post radio }""",
    "two may spill in order to mop": """agents a, b  props clean  goal: G F clean
        action mop by a { post clean }  action spill by a, b { post !clean }""",
    "two may spill, for a response": """agents a, b  props wet  goal: G (wet -> F !wet)
        action mop by a { post !wet }  action spill by a, b { post wet }""",
    "it toggles after the end": """agents a  props q  goal: F (q & X !q)
        action flip by a { post q := !q }""",
    "it restores what is achieved": """agents a  props q, r  goal: F r & F q
        action x by a { post r := !r }  action y by a { post q, !r }""",
    "it fights the environment after the end": """agents a  var p: 0..3 = unknown  goal: F p == 0
        action turn by environment { post p := (p + 1) % 4 }  action reset by a { post p := 0 }""",
    "it supplies for ever": """agents a, b  props p, q, s  goal: F s  action supply by a { post q }
        action use by b { pre q  post p, !q }  action end by b { pre p  post s }""",
    "it cannot see that it is done": """agents a  var p: 0..2 = 0  props q  goal: F q
        action x by a { post p := 2 }  action y by a { post p := 0 }  rule { when did(a, y)  post q }""",
    "only a bystander fails": """timing lockstep  agents a, b  var q: -1..1 = -1  goal: G (q != 0 | X q != 0)
        action x by a { post q := 0 }  action y by b { post q := 1 }""",
    "the responder never fails": """timing lockstep  agents a, b  props wet  goal: G (wet -> X !wet)
        action mop by a { post !wet }  action spill by b { post wet }""",
    "only the clocked one fails": """timing lockstep  agents a, b  props p  goal: G X X p
        action flip by a, b { post p := !p }""",
}


@pytest.mark.parametrize("name", ONCE_POOR)
def test_machines_are_no_longer_poor(name):
    assert shortcomings(played(ONCE_POOR[name])) == []


LIGHT = State("light", edges=[on(1, lit=True)])
RADIO = "props radio  action tune by a { post radio }"


@pytest.mark.parametrize(
    ("check", "text", "poor"),
    [
        (qualities.unpunished_violations, lamp("G !lit"), machine("a", "lit", DONE)),
        (
            qualities.unasked_laps,
            lamp("G F lit"),
            machine("a", "lit", LIGHT, State(accepting=True, edges=[on(0, lit=False)])),
        ),
        (
            qualities.punished_detours,
            lamp("F lit", RADIO),
            machine(
                "a", "lit radio", State("light", edges=[on(1, lit=True), on(2, radio=True)]), DONE, FAILED
            ),
        ),
        (qualities.work_after_the_end, lamp("F lit"), machine("a", "lit", LIGHT, State("douse", True))),
        (
            qualities.long_plans,
            lamp("F lit", RADIO),
            machine("a", "lit radio", State("tune", edges=[on(2, radio=True)]), DONE, LIGHT),
        ),
        (
            qualities.needless_actions,
            lamp("F lit", RADIO),
            machine("a", "lit radio", LIGHT, State("tune", True)),
        ),
    ],
    ids=[check.__name__ for check in qualities.CHECKS],
)
def test_each_check_finds_a_poor_machine(check, text, poor):
    assert any(check(Play(Game(text), [poor])))


@pytest.mark.parametrize("posts", [2, 3, 6])
def test_a_lone_patrol_is_paid_once_for_each_round_at_any_tick_rate(posts):
    text = f"""agents guard  var at: 0..{posts - 1} = 0
        action walk by guard {{ post at := (at + 1) % {posts} }}
        goal: all(i in 0..{posts - 1}: G F at == i)"""
    machine = build(text).machines["guard"]
    for ticks in (1, 3):
        state, total = machine.initial, 0
        for tick in range(5 * posts * ticks):
            state, reward = machine.step(state, {"at": tick // ticks % posts})
            total += reward
        assert total == 5


def test_two_events_in_one_observation_are_not_lost():
    machine = build(case("buttons")).machines["a2"]
    state, _ = machine.step(machine.initial, {"yellow", "green"})
    assert machine.states[state].action == "press_red"


def test_an_agent_with_time_to_spare_starts_at_once():
    text = """agents a, b  props p, q, r  a, b sees everything  goal: F (q & r)
        action first by a { post p }  action second by a { pre p  post q }  action other by b { post r }"""
    machine = build(text).machines["b"]
    assert machine.states[machine.step(machine.initial, set())[0]].action == "other"


def test_a_scout_searches_before_it_signals():
    played("""agents drone, medic  props spotted, saved  goal: F saved
        var victim: 1..2 = unknown  var over: 0..2 = 0  var radio: 0..2 = 0  var at: 0..2 = 0
        for i in 1..2 {
          action fly[i] by drone { post over := i }
          action call[i] by drone { pre radio == 0  post radio := i }
          action walk[i] by medic { pre at == 0  post at := i }
        }
        rule { when true  post spotted := over == victim }  rule { when at == victim  post saved }
        drone sees spotted  medic sees radio, saved""")


def test_many_responses_take_a_state_each():
    text = """agents server  props asked[1..8]  goal: all(i in 1..8: G (asked[i] -> F !asked[i]))
        for i in 1..8 {
          action ask[i] by environment { pre !asked[i]  post asked[i] }
          action serve[i] by server { pre asked[i]  post !asked[i] }
        }"""
    assert len(build(text).machines["server"].states) <= 10


def test_a_team_of_nobody_gets_no_machines():
    report = build("agents a  props p  goal: <<>> G !p", joint=(("all",),))
    assert report.verdict == "holds" and not report.machines
