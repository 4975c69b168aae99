"""Goals with chance are decided, and their machines certified, with probability 1."""

from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from attrs import evolve
from oracle.chance import ChanceGame, ChancePlay, allowed_verdicts, broken_by_chance, is_complete
from oracle.guarantees import COMPLETE, FOLLOWING, GUARANTEES, HONEST
from oracle.mutations import mutated
from support.compiling import EFFORTS, LEAST, WIDE, build, case, decide, verify
from support.hand_machines import DONE, chores, machine, on
from support.random_chance import chance_task
from teamc.compiler.loading import loads
from teamc.compiler.model.interpret import successors
from teamc.compiler.model.slicing import sliced
from teamc.runtime import State

SETTINGS = {
    "full view": {"full_view": True, "memoryless": False},
    "no memory": {"memoryless": True},
    "partial views": {"memoryless": False},
}


def check_verdict(text):
    allowed = allowed_verdicts(ChanceGame(text))
    verdict = decide(text, max_memory=2).verdict
    assert verdict in allowed, text
    for effort in (LEAST, WIDE) if len(allowed) == 1 else (LEAST,):
        assert decide(text, effort=effort, max_memory=2).verdict in {*allowed, "unknown"}, text
    return verdict


@pytest.mark.parametrize("name", SETTINGS)
def test_verdicts_agree_with_brute_force(name):
    verdicts = Counter(check_verdict(chance_task(Random(seed), **SETTINGS[name])) for seed in range(20))
    assert min(verdicts["holds"], verdicts["fails"]) >= 5


def check_certifier(text, game, machines):
    play = ChancePlay.of(game, machines)
    broken = broken_by_chance(play)
    for effort in (*EFFORTS, WIDE):
        result = verify(text, machines, effort=effort)
        assert result.verdict == ("fails" if broken else "holds"), (text, broken, result.reason)
        if broken:
            assert next(name for name in GUARANTEES if f"({name})" in result.reason) in broken
        else:
            assert (COMPLETE in result.certified) == is_complete(play), text
    return set(broken)


def check_build(text, random, mutants=2):
    result, game = build(text, max_memory=2), ChanceGame(text)
    if result.verdict != "holds":
        is_owed = game.is_open_book and game.has_buchi_goal
        assert result.verdict == decide(text, max_memory=2).verdict or not is_owed, (text, result.reason)
        return []
    assert check_certifier(text, game, result.machines) == set()
    return [check_certifier(text, game, mutated(result.machines, game.task, random)) for _ in range(mutants)]


@pytest.mark.parametrize("name", SETTINGS)
def test_certificates_agree_with_brute_force(name):
    texts = (chance_task(Random(seed), **SETTINGS[name]) for seed in range(100, 110))
    found = [broken for text in texts for broken in check_build(text, Random(text))]
    assert set() in found
    assert {FOLLOWING} in found


@pytest.mark.parametrize(
    ("name", "goal", "verdict"),
    [("rescue", "goal", "holds"), ("orders", "goal", "holds"), ("gamble", "sure", "fails")],
)
def test_the_cases(name, goal, verdict):
    assert build(case(name), goal).verdict == verdict


def test_the_ledge_is_never_offered():
    play = ChancePlay.of(ChanceGame(case("rescue")), build(case("rescue")).machines)
    assert {action for node in play.free for action in play.offers(node)[0]} == {
        "descend",
        "finish",
        "rescue",
        "wait",
    }


COIN = "agents a  props heads  rule { post chance { 0.5: heads  0.5: !heads } }  a sees heads\n"


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        # Heads and tails in turn is fair to both sides of the coin, and has probability 0.
        ("goal: <<>> F (heads & X heads)", "holds"),
        ("goal: <<>> F G heads", "fails"),
        ("check: <<>> G (<<>> G F heads)", "holds"),
        ("check: !(<<>> G !heads) & !(<<a>> X heads)", "holds"),
        ("a wants G F heads  check: equilibrium F heads", "holds"),
        ("a wants G heads  check: equilibrium true", "unknown"),
    ],
)
def test_a_coin(query, verdict):
    text = COIN + query.replace("check:", "check goal:")
    assert decide(text).verdict == verdict


@pytest.mark.parametrize(
    ("effects", "verdict"),
    [
        pytest.param("chance { 0.5: won }", "holds", id="chance alone"),
        pytest.param("chance { 0.5: won }, chance { 0.5: !won }", "holds", id="a clash is not always there"),
        pytest.param("chance { 0.5: won }, !won", "fails", id="a clash is settled after the draw"),
    ],
)
def test_clashes(effects, verdict):
    task = f"agents a  props won  action go by a {{ post {effects} }}  "
    for query in ("goal: F won", "a must act  check goal: <<>> F won"):
        assert decide(task + query).verdict == verdict


def test_an_opponent_cannot_foresee_a_draw():
    text = """timing lockstep  agents a, b  props won  action guess by b { }  goal: <<a>> F won
        rule { when did(b, guess)  post chance { 0.5: won } }
        rule { when !did(b, guess)  post chance { 0.5: !won  0.5: won } }"""
    assert decide(text).verdict == "holds"


SENSOR = """agents a  var left: bool = unknown  var reading: {none, l, r} = none  props won, lost
    action look by a { }  action go_left by a { }  action go_right by a { }  a sees reading
    rule { when did(a, look) & left   post chance { 0.5: reading := l  WRONG: reading := r } }
    rule { when did(a, look) & !left  post chance { 0.5: reading := r  WRONG: reading := l } }
    rule { when if left then did(a, go_left) else did(a, go_right)  post won }
    rule { when if left then did(a, go_right) else did(a, go_left)  post lost }
    goal: F won & G !lost"""


@pytest.mark.parametrize(("wrong", "verdict"), [("0", "holds"), ("0.01", "fails")])
def test_a_sensor_may_be_silent_but_not_wrong(wrong, verdict):
    assert decide(SENSOR.replace("WRONG", wrong)).verdict == verdict


def test_machines_that_are_wrong_only_by_chance_are_rejected():
    task = "agents a  props lit, burnt  action light by a {{ pre !lit & !burnt  post {} }}  goal: F lit"
    done = on(1, lit=True)
    patient = machine("a", "lit", State("light", edges=[done]), DONE)
    once = machine("a", "lit", State("light", edges=[done, on(2, lit=False)]), DONE, State(edges=[done]))
    once = evolve(once, clocked=True, initial=3, states=[*once.states, State(edges=[on(0)])])

    def broken(effects, each):
        text = "timing lockstep  " + task.format(effects)
        return check_certifier(text, ChanceGame(text), {"a": each})

    assert broken("lit", patient) == broken("lit", once) == broken("chance { 0.5: lit }", patient) == set()
    assert broken("chance { 0.5: lit }", once) == {FOLLOWING}
    assert broken("chance { 0.99: lit  0.01: burnt }", patient) == {FOLLOWING}


@pytest.mark.parametrize(
    ("goal", "broken"), [("G F heads", set()), ("G F heads & F G !heads | G F off", {FOLLOWING, HONEST})]
)
def test_a_machine_may_trust_what_has_probability_1(goal, broken):
    text = COIN + f"props off  goal: {goal}"
    trusting = machine("a", "heads", DONE, kind="ongoing")
    assert check_certifier(text, ChanceGame(text), {"a": trusting}) == broken


@pytest.mark.parametrize("effort", [None, WIDE], ids=["usual", "wide"])
def test_a_losing_run_stays_in_its_end_component(effort):
    text = """timing lockstep  agents a  props up, out  a must act  check goal: <<>> F out
        action gamble by a { post chance { 0.5: up := !up  0.5: out } }
        action stroll by a { post up := !up }"""
    run = decide(text, effort=effort).run
    assert {step.actions["a"] for step in run.cycle} == {"stroll"}


def test_slicing_drops_a_draw_and_a_run_gets_it_back():
    text = (
        COIN
        + """props noise, never  rule { when heads  post chance { 0.5: noise := !noise } }
        a wants G F heads  check goal: equilibrium true"""
    )
    task = loads(text)
    assert [each.name for each in sliced(task).chances] == ["rule1.draw1"]
    run = decide(text).run
    assert any(step.state["heads"] for step in run.cycle)
    for step, after in pairwise((*run.steps, run.cycle[0])):
        assert after.state in list(successors(task, step))


def test_a_wide_team_whose_chores_may_slip():
    text = chores(12, robots=6).replace("post done[i]", "post chance { 0.8: done[i] }")
    assert COMPLETE in build(text).certified
