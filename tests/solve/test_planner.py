"""The planner alone, with the other solvers switched off."""

from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from attrs import evolve
from oracle import chance
from oracle.game import Game
from oracle.guarantees import COMPLETE, faults_of_build
from oracle.play import Play
from oracle.verdicts import allowed_verdicts
from support.compiling import build, case, decide, verify
from support.planning import PLANNER, VANS, WAREHOUSE, follow, sized
from support.random_chance import with_chance
from support.random_tasks import random_task
from teamc.compiler.base.budget import time_limit
from teamc.compiler.base.effort import Effort
from teamc.compiler.loading import loads
from teamc.compiler.logic.ltl.buchi_type import translate_goal
from teamc.compiler.model.interpret import evaluate
from teamc.compiler.pipeline import slices
from teamc.compiler.solve.planner import best_first, suits
from teamc.compiler.solve.planner.model import PlanningModel
from teamc.compiler.solve.planner.relaxation import Relaxation
from teamc.compiler.solve.planner.shortening import states_of
from teamc.runtime import Team

# Only both carts together can take a crate from one end to the other.
CARTS = """
    agents cart[1..2]  var crate[1..2]: 0..2 = 2  props out[1..2]  cart sees everything
    for c in 1..2 {
      action turn[c] by cart[c] { post out[c] := !out[c] }
      for p in 1..2 {
        action push[c, p] by cart[c] { pre out[c] & crate[p] == c  post crate[p] -= 1, !out[c] }
      }
    }
"""


def checked(text, effort=PLANNER, **settings):
    result, game = build(text, effort=effort, **settings), Game(text)
    assert result.verdict == "holds", result.reason
    assert faults_of_build(Play.of(game, result.machines), result) == {}, text
    assert COMPLETE in result.certified
    return result


def test_builds_and_verdicts_agree_with_brute_force():
    found = Counter()
    for seed in range(50):
        text = random_task(Random(seed), kind="finishing", full_view=seed % 2 == 0 or None)
        verdict = decide(text, effort=PLANNER).verdict
        assert verdict == "unknown" or verdict in allowed_verdicts(Game(text)), text
        if verdict == "holds":
            checked(text)
        found[verdict] += 1
    assert found["holds"] >= 15 and found["fails"] >= 2


def test_it_finds_each_plan_that_one_agent_has():
    """With nothing but its own actions to change the state, and a goal that it can rest in."""
    found = Counter()
    for seed in range(60):
        lines = random_task(Random(seed), kind="finishing", agents=1, full_view=True, memoryless=False)
        others = ("rule ", "exclusive ", "a must act")
        text = "\n".join(x for x in lines.split("\n") if not x.startswith(others) and "environment" not in x)
        if "X" not in text and "unknown" not in text and Game(text).kind == "finishing":
            (verdict,) = allowed_verdicts(Game(text))
            assert decide(text, effort=PLANNER).verdict in (verdict, verdict.replace("fails", "unknown")), (
                text
            )
            found[verdict] += 1
    assert min(found.values()) >= 5


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ("action p by a { pre y == 2  post x := 1 }  action q by b { pre x == 1  post y := 2 }", "fails"),
        ("action p by a { pre y == 0  post x := 1 }  action q by a { pre x == 0  post y := 1 }", "fails"),
        # In each of these, two at once do what neither can alone.
        ("action p by a { pre y == 0  post x := 1 }  action q by b { pre x == 0  post y := 1 }", "unknown"),
        ("init x := 1  action p by a { post y += 3 }  action q by b { post y -= 2 }", "unknown"),
        ("action p by a, b {}  rule { when !(!did(a, p) | !did(b, p))  post x := 1, y := 1 }", "unknown"),
    ],
)
def test_it_refutes_only_what_moves_at_once_cannot_do_either(lines, verdict):
    text = f"""
        timing lockstep  agents a, b  var x, y: 0..2 = 0  a, b sees everything
        {lines}
        goal: F (x == 1 & y == 1)
    """
    assert decide(text, effort=PLANNER).verdict == verdict
    assert set(allowed_verdicts(Game(text))) == {verdict.replace("unknown", "holds")}


def test_with_chance_it_agrees_with_brute_force():
    built = 0
    for seed in range(24):
        random = Random(seed)
        text = with_chance(random, random_task(random, kind="finishing", full_view=True, memoryless=False))
        if machines := build(text, effort=PLANNER).machines:
            play = chance.ChancePlay.of(chance.ChanceGame(text), machines)
            assert not chance.broken_by_chance(play) and chance.is_complete(play), text
            built += 1
    assert built >= 8


def test_a_move_that_may_end_in_a_dead_end_is_avoided():
    text = """
        agents a  var at: 0..5 = 0  props key  a sees everything
        action leap by a { pre at == 0  post chance { 0.9: at := 3  0.1: at := 4 } }
        action walk by a { pre at < 3  post at := at + 1 }
        action take by a { pre at == 4  post at := 5, key }
        action open by a { pre at == 4 & key  post at := 3 }
        goal: F at == 3
    """
    (machine,) = build(text, effort=PLANNER).machines.values()
    assert machine.offers(0, {"at": 0, "key": False}) == ("walk",)


@pytest.mark.parametrize(
    "goal",
    [
        "F (crate[1] == 0 & crate[2] == 0)",
        "F crate[1] == 0 & F out[2]",
        "F (crate[2] == 1 & F (crate[1] == 0 & F out[1]))",
        "crate[1] != 1 U crate[2] == 0",
        "F crate[1] + crate[2] == 1 & G !(out[1] & out[2])",
    ],
)
def test_goals_of_each_form(goal):
    checked(CARTS + f"goal: {goal}")


@pytest.mark.parametrize("timing", ["timing lockstep", ""], ids=["lockstep", "async"])
def test_robots_keep_apart_in_every_order(timing):
    checked(f"""
        {timing}
        agents a, b  var x, y: 0..3 = 0  a, b sees everything
        action east by a {{ post x += 1 }}
        action north by b {{ post y += 1 }}
        goal: G !(x == y & x > 0 & x < 3) & F (x == 3 & y == 3)
    """)


@pytest.mark.parametrize("name", ["recipes", "foraging"])
def test_the_usual_cases(name):
    checked(case(name))


def test_an_agent_that_sees_part_of_the_goal_is_paid_for_that_part():
    text = """
        agents a, b  props gate, left, right
        action lift by a { pre !gate  post gate }
        action go_left by a { pre gate  post left }
        action go_right by b { pre gate & !right  post right }
        action return by b { pre right  post !right }
        goal: F (left & right)
    """
    machine = checked(text).machines["b"]
    assert [machine.step(0, {"gate", "right"}), machine.step(1, {"gate"})] == [(1, 1), (0, -1)]


@pytest.mark.parametrize("mishap", ["", "0.1: at[v] := (l + 1) % L + 1"], ids=["slips", "skids"])
def test_independent_work_runs_side_by_side(mishap):
    text = f"""
        const L = 9  agents van[1..5]  var at[1..5]: 1..L = 1
        for v in 1..5 {{ for l in 1..L - 1 {{
          action drive[v, l] by van[v] {{ pre at[v] == l  post chance {{ 0.8: at[v] := l + 1  {mishap} }} }}
        }} action turn[v] by van[v] {{ pre at[v] == L  post at[v] := 1 }} }}
        goal: F all(v in 1..5: at[v] == 6)
    """
    team = Team(build(text, effort=PLANNER).machines)
    places = [3, 1, 6, 5, 2]
    team.reset({f"at[{van}]": place for van, place in enumerate(places, 1)})
    assert list(team.actions.values()) == ["drive[1,3]", "drive[2,1]", "wait", "drive[4,5]", "drive[5,2]"]


@pytest.fixture(scope="module")
def vans():
    """Far too many states to list, and the usual solvers."""
    text = sized(VANS, V=4, P=9, L=8)
    return text, build(text)


def test_a_large_task_is_built_checked_and_verified(vans):
    text, result = vans
    assert (result.verdict, result.plans, COMPLETE in result.certified) == ("holds", "some", True)
    assert verify(text, result.machines).certified == result.certified
    assert decide(text).verdict == "holds"


def test_a_plan_is_enough_for_the_verdict_where_agents_have_many_actions(vans, monkeypatch):
    monkeypatch.setattr(slices, "encode", lambda _: pytest.fail("the whole task was put in diagrams"))
    assert decide(vans[0]).verdict == "holds"


def test_any_offers_win_and_progress_rises(vans):
    text, result = vans
    for seed in range(3):
        team, states = follow(loads(text), result.machines, Random(seed))
        assert team.status == "succeeded"
        for machine in result.machines.values():
            progress = [machine.progress(0, {name: s[name] for name in machine.sees}) for s in states[:-1]]
            assert progress[0] == 0
            assert all(old <= new for old, new in pairwise(progress))
            assert progress[-1] > 0.5


def test_an_agent_that_has_left_the_plan_is_led_back():
    text = sized(WAREHOUSE, N=6, R=1)
    task, machines = loads(text), build(text, effort=evolve(PLANNER, widened_states=1)).machines
    for x, y in ((5, 0), (0, 5), (2, 3)):
        start = {"x[1]": x, "y[1]": y, "loaded[1]": False, "delivered[1]": False}
        assert follow(task, machines, Random(0), start)[0].status == "succeeded"


def test_more_effort_offers_more_plans():
    text = """
        agents a  var at: 0..5 = 0
        action left by a { post at := (at + 5) % 6 }
        action right by a { post at := (at + 1) % 6 }
        goal: F at == 3
    """
    narrow, wide = (checked(text, effort) for effort in (evolve(PLANNER, widened_states=1), PLANNER))
    assert len(narrow.machines["a"].offers(0, {"at": 0})) == 1
    assert set(wide.machines["a"].offers(0, {"at": 0})) == {"left", "right"}


@pytest.mark.parametrize("listed", [1, 200], ids=["in-order", "in-a-table"])
def test_a_job_is_offered_to_all_who_can_do_the_same(listed):
    text = """
        agents a, b, c  var pot: 0..2 = 0  props lit, tall  a, b, c sees everything
        action light by a, b { pre !lit  post lit }
        action reach by c { pre tall  post lit }
        action grow by c { pre pot == 2  post tall }
        action stir by a, b { pre lit & pot < 2  post pot += 1 }
        goal: F pot == 1
    """
    machines = checked(text, evolve(PLANNER, widened_states=listed)).machines
    cold, hot = ({"pot": 0, "lit": lit, "tall": False} for lit in (False, True))
    assert [machines[name].offers(0, cold) for name in "abc"] == [("light",), ("light",), ("wait",)]
    assert sum("stir" in machines[name].offers(0, hot) for name in "ab") == 1  # Both would overdo it.


def test_dives_start_again_until_one_gets_past_the_dead_ends(monkeypatch):
    """Nobody may step on paint, so the floor must be painted from the far end."""
    text = """
        timing lockstep  const N = 2  agents a  a sees everything
        var x, y: 0..N = 0  props wet[0..N, 0..N]
        for i in 0..N, j in 0..N { for d in -1..1 where d != 0 {
          for k in j + d..j + d where k >= 0 & k <= N {
            action walk[i, j, k] by a { pre x == i & y == j & !wet[i, k]  post y := k }
            action paint[i, j, k] by a { pre x == i & y == j  post wet[i, k] }
          }
          for k in i + d..i + d where k >= 0 & k <= N {
            action cross[i, j, k] by a { pre x == i & y == j & !wet[k, j]  post x := k }
          }
        } }
        goal: F all(i in 0..N, j in 1..N: wet[i, j])
    """
    task = loads(text)
    (goal,) = task.queries
    model = PlanningModel(task, goal.team, goal.formula, translate_goal(goal.formula))
    (start,), relaxation = model.starts(), Relaxation(model)
    monkeypatch.setattr(best_first, "_SHORTEST_DIVE", 2)  # Too short for any plan, until they have grown.
    dives, plan = best_first.Dives(model, relaxation, start), None
    while not plan and dives.expanded < 3000:
        plan = dives.plan(3000)
    assert plan and model.is_achieved(plan[-1].state)
    assert all(step.move.is_enabled(state) for state, step in zip(states_of(start, plan), plan, strict=False))


def test_one_plan_and_joint_machines():
    text = CARTS + "goal: F (crate[1] == 1 & crate[2] == 0)"
    result, game = checked(text, one_plan=True, joint=(("all",),)), Game(text)
    play = Play.of(game, result.machines)
    assert {len(offers) for node in play.free for offers in play.offers(node)} == {1}
    assert result.joint["all"].members == ("cart[1]", "cart[2]")


def test_one_plan_of_a_large_task_has_one_offer_on_and_off_the_plan(vans):
    result, task, random = build(vans[0], one_plan=True), loads(vans[0]), Random(0)
    team, states = follow(task, result.machines, random)
    assert (team.status, verify(vans[0], result.machines).verdict) == ("succeeded", "holds")
    states += ({each.name: random.choice(each.domain) for each in task.variables} for _ in range(30))
    for machine in result.machines.values():
        assert {len(machine.offers(machine.initial, state)) for state in states} == {1}


def test_six_robots_cross_a_floor_side_by_side():
    task = loads(text := sized(WAREHOUSE, N=7, R=6))
    team, states = follow(task, build(text, effort=PLANNER).machines, Random(0))
    assert team.status == "succeeded"
    assert evaluate(task.queries[0].formula.args[1].args[0], states[-1])
    assert len(states) < 60  # One after another they take 120.


def test_the_few_ways_in_which_four_robots_can_crash_are_not_put_in_a_diagram():
    assert build(sized(WAREHOUSE, N=8, R=4), effort=PLANNER).verdict == "holds"


def test_diagrams_get_the_larger_share_of_a_task_with_few_states_and_actions():
    floors = (loads(sized(WAREHOUSE, N=32, R=robots)) for robots in (2, 3))
    assert [suits.weights(task, for_machines=True) for task in floors] == [(1, 32), (1, 1)]
    assert suits.weights(loads(sized(VANS, V=6, P=12, L=10)), for_machines=True)[0] > 1


@pytest.mark.parametrize(("side", "robots"), [(7, 3), (32, 2)])
def test_neither_share_holds_up_a_verdict(side, robots):
    with time_limit(None, work=12_000_000):
        assert decide(sized(WAREHOUSE, N=side, R=robots)).verdict == "holds"


def test_diagrams_still_make_the_machines_of_a_task_that_suits_them():
    text = case("chores").replace("N = 6", "N = 20")
    assert build(text, effort=Effort()).plans == "all"


def test_a_tower_is_built_from_the_bottom():
    """Block 1 belongs on 2, 2 on 3, and so on. They start the other way up, but for the top two."""
    text = """
        timing lockstep  const N = 9  agents hand  var on[1..N]: 0..N = 0  hand sees everything
        def is_clear(b) = all(c in 1..N: on[c] != b)
        for b in 1..N {
          init on[b] := if b > 7 then (9 - b) * 9 else b - 1
          action lower[b] by hand { pre is_clear(b)  post on[b] := 0 }
          for c in 1..N where c != b {
            action stack[b, c] by hand { pre is_clear(b) & is_clear(c)  post on[b] := c }
          }
        }
        goal: F all(b in 1..N - 1: on[b] == b + 1)
    """
    team, states = follow(loads(text), build(text, effort=PLANNER).machines, Random(0))
    assert (team.status, len(states) - 1) == ("succeeded", 7)
