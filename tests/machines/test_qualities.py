"""The aims that machines have beyond their guarantees."""

import pytest
from oracle import qualities
from oracle.builds import played
from oracle.game import Game
from oracle.play import Play
from support.compiling import build, case
from support.hand_machines import DONE, FAILED, lamp, machine, offering, on
from teamc.runtime.machine import State


def shortcomings(play):
    return [found for check in qualities.CHECKS for found in check(play)]


@pytest.mark.parametrize(
    "name",
    [
        "bridge",
        "buttons",
        "charge",
        "errands",
        "lift_lockstep",
        "office",
        "order",
        "plate",
        "recipes",
        "soup",
    ],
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
BOTH = lamp("F (lit & radio)", RADIO)
ALL_DONE = on(1, lit=True, radio=True)
POOR = {
    qualities.unpunished_violations: (lamp("G !lit"), [DONE]),
    qualities.unpaid_successes: (
        lamp("F lit", RADIO),
        [State("light", edges=[on(1, lit=True), on(2, radio=True)]), DONE, FAILED],
    ),
    qualities.unasked_laps: (lamp("G F lit"), [LIGHT, State(accepting=True, edges=[on(0, lit=False)])]),
    qualities.abandoned_strays: (
        lamp("F lit", RADIO),
        [State("light", edges=[on(1, lit=True), on(2, radio=True)]), DONE, State(edges=[on(1, lit=True)])],
    ),
    qualities.narrow_shields: (lamp("G !lit", RADIO), [DONE]),
    qualities.work_after_the_end: (lamp("F lit"), [LIGHT, offering("wait", "douse", accepting=True)]),
    qualities.long_plans: (lamp("F lit", RADIO), [State("tune", edges=[on(2, radio=True)]), DONE, LIGHT]),
    qualities.needless_offers: (lamp("F lit", RADIO), [offering("light", "tune", edges=LIGHT.edges), DONE]),
    qualities.missing_offers: (
        BOTH,
        [State("light", edges=[on(2, lit=True)]), DONE, State("tune", edges=[ALL_DONE])],
    ),
    qualities.flat_progress: (BOTH, [State("light", edges=[ALL_DONE], progress=0.0), DONE]),
    qualities.kept_progress: (
        BOTH,
        [State("light", edges=[on(2, lit=True)]), DONE, State("tune", edges=[ALL_DONE], progress=0.5)],
    ),
}


@pytest.mark.parametrize("check", qualities.CHECKS)
def test_each_check_finds_a_poor_machine_and_passes_a_built_one(check):
    text, states = POOR[check]
    game = Game(text)
    assert any(check(Play(game, [machine("a", " ".join(game.task.variable), *states)])))
    assert not any(check(played(text)))


def test_spilling_in_order_to_mop_earns_nothing():
    mopper = build(ONCE_POOR["two may spill in order to mop"].replace("a, b", "a")).machines["a"]
    state, total = mopper.initial, 0
    for view in [set(), {"clean"}] * 5:
        state, reward = mopper.step(state, view)
        total += reward
    assert total == 1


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
    assert machine.offers(state, {"yellow", "green"}) == ("press_red",)


def test_an_agent_with_time_to_spare_starts_at_once():
    text = """agents a, b  props p, q, r  a, b sees everything  goal: F (q & r)
        action first by a { post p }  action second by a { pre p  post q }  action other by b { post r }"""
    machine = build(text).machines["b"]
    assert machine.offers(machine.step(machine.initial, set())[0], set()) == ("other",)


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


def test_many_responses_take_a_few_states_each():
    text = """agents server  props asked[1..8]  goal: all(i in 1..8: G (asked[i] -> F !asked[i]))
        for i in 1..8 {
          action ask[i] by environment { pre !asked[i]  post asked[i] }
          action serve[i] by server { pre asked[i]  post !asked[i] }
        }"""
    assert len(build(text).machines["server"].states) <= 2 * 8


def test_a_team_of_nobody_gets_no_machines():
    report = build("agents a  props p  goal: <<>> G !p", joint=(("all",),))
    assert report.verdict == "holds" and not report.machines
