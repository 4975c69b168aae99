"""`assume` and `try`, held against brute force, and the tasks in `cases/` that show each form."""

from collections import Counter
from random import Random

import pytest
from oracle.builds import checked, played
from oracle.conditions import allowed_verdicts
from oracle.game import Game
from oracle.guarantees import FOLLOWING, HONEST, NEVER_GIVES_UP, broken_in
from oracle.mutations import mutated
from oracle.play import Play
from support.compiling import build, case, decide, verify
from support.hand_machines import DONE, FAILED, machine, offering, on
from support.random_conditions import random_conditional
from teamc.compiler.base.diagnostics import InputError
from teamc.runtime import State

FORMS = {"assume": {}, "try": {"assumes": False, "tries": True}, "both": {"tries": True}}


def broken_by(text, machines, game=None):
    """The certifier must name one of the guarantees that the oracle finds broken."""
    broken, result = set(broken_in(Play.of(game or Game(text), machines))), verify(text, machines)
    assert result.verdict == ("fails" if broken else "holds"), (text, broken, result.reason)
    assert not broken or any(f"({name})" in result.reason for name in broken)
    return broken


def outcome(text, random):
    game = Game(text)
    if game.excused.issuperset(game.starts):
        with pytest.raises(InputError, match="no fair run meets this assumption"):
            decide(text)
        return "impossible"
    verdict, result = decide(text, max_memory=1).verdict, build(text, max_memory=1)
    assert verdict in allowed_verdicts(game), text
    if not result.machines:
        assert result.verdict == verdict or (result.verdict == "unknown" and not game.is_open_book), text
        return verdict
    assert verdict == "holds"
    checked(text, result)
    if game.is_try and (forced := build(text.replace("goal: try", "goal:"), max_memory=1).machines):
        assert result.machines == forced
    for _ in range(2):
        broken_by(text, mutated(result.machines, game.task, random), game)
    return "built"


@pytest.mark.parametrize("form", FORMS)
def test_random_tasks_agree_with_brute_force(form):
    randoms = (Random(f"{form} {seed}") for seed in range(7))
    found = Counter(outcome(random_conditional(each, **FORMS[form]), each) for each in randoms)
    assert found["built"] >= 2


@pytest.mark.parametrize(
    ("name", "goal", "verdict"),
    [
        ("gamble", "risky", "holds"),
        ("tag", "sure", "fails"),
        ("tag", "risky", "holds"),
        ("tag", "never", "fails"),
        *(
            ("sugar", check, "holds")
            for check in ("adds", "saturates", "fades", "indexed", "skips", "deadline")
        ),
        ("sugar", "too_soon", "fails"),
    ],
)
def test_verdict(name, goal, verdict):
    assert decide(case(name), goal).verdict == verdict


def offered(play):
    return {action for node in play.free for offers in play.offers(node) for action in offers}


def test_the_roof_is_never_blown_up_and_a_collapse_pays_nothing():
    play = played(case("roof"))
    assert offered(play) == {"dig", "wait"}
    digger, state, total = play.machines[0], play.machines[0].initial, 0
    for observation in (set(), {"dug"}, {"dug", "dead"}):
        state, reward = digger.step(state, observation)
        total += reward
    assert (total, digger.states[state].failed) == (0, True)


def test_a_hunter_that_cannot_force_a_catch_still_tries():
    assert offered(played(case("tag"), "risky")) >= {"h_left", "h_right"}


def test_a_robot_whose_battery_drains_is_offered_the_dock():
    assert decide(case("drain").replace("goal: try", "goal:")).verdict == "fails"
    assert offered(played(case("drain"))) >= {"pick", "deliver", "dock", "undock"}


def test_foragers_are_built_for_the_levels_that_are_assumed():
    text = case("foraging_levels").replace("FOODS = 3", "FOODS = 1")
    assert FOLLOWING in build(text).certified
    assert decide(text.replace("assume", "#")).verdict == "fails"


def test_the_team_sees_to_an_assumption_that_is_its_own_to_keep():
    played("""timing lockstep  agents a, b, c  props p, q, r  a, b, c sees everything  c must act
        action light by a { pre !q  post q }  action meet by a, b, c together { pre !r  post r }
        action note by b { pre !p  post p }  exclusive light, meet
        assume G (r -> F p)  goal: <<a, b>> G F q & G F r""")


@pytest.mark.parametrize(
    "text",
    [
        "action x by a { post p }  action y by a { post q }  assume F p  goal: F q",
        "action x by a { post p := !p }  action y by a { post q }  assume F G !p  goal: F p",
        "action x by a { post q }  action y by a { post q, p }  assume F p  goal: X (!p U q)",
    ],
)
def test_offers_go_on_after_the_goal_while_an_assumption_needs_work(text):
    assert decide(f"agents a  props p, q  {text}").verdict == "holds"
    played(f"agents a  props p, q  {text}")


def test_a_team_that_is_jammed_cannot_mend_that_by_breaking_the_assumption():
    text = """agents a  props stuck, dead, won  a sees everything  assume G !dead  goal: F won
        action jam by environment { pre !won & !stuck  post stuck }  action blast by a { post dead }
        action win by a { pre !stuck & !won  post won }"""
    trying = State("win", edges=[on(1, won=False, stuck=True), on(2, won=True)])
    blasting = {"a": machine("a", "stuck won", trying, State("blast", edges=[on(2, won=True)]), DONE)}
    assert decide(text).verdict == "fails"
    assert broken_by(text, blasting) == {FOLLOWING}


DIG = State(
    "dig", edges=[on(1, dug=True, saved=False, dead=False), on(2, saved=True, dead=False), on(3, dead=True)]
)
ENDS = DIG.edges[1:]


def digger(*states):
    return {"digger": machine("digger", "dug saved dead", *states)}


@pytest.mark.parametrize("goal", ["goal:", "goal: try"])
@pytest.mark.parametrize(
    ("states", "broken"),
    [
        pytest.param((DIG, State(edges=ENDS), DONE, FAILED), set(), id="it fails only with the assumption"),
        pytest.param((DIG, State(edges=ENDS), DONE, DONE), {HONEST}, id="a collapse is paid"),
        pytest.param(
            (offering("dynamite", edges=DIG.edges), State(edges=ENDS), DONE, FAILED),
            {NEVER_GIVES_UP},
            id="it breaks the assumption",
        ),
        pytest.param(
            (DIG, State("dynamite", edges=ENDS), State(), FAILED), {NEVER_GIVES_UP}, id="a rescue is not paid"
        ),
    ],
)
def test_diggers(states, broken, goal):
    found = broken_by(case("roof").replace("goal:", goal), digger(*states))
    assert found >= broken and bool(found) == bool(broken)


def test_a_run_that_is_not_paid_is_no_hope():
    text = case("roof").replace("goal:", "goal: try")
    assert broken_by(text, digger(DIG, State(edges=ENDS), State(), FAILED)) == {NEVER_GIVES_UP}


def test_only_a_team_that_tries_may_be_offered_idleness():
    idling = digger(offering("dig", "wait", edges=DIG.edges), State(edges=ENDS), DONE, FAILED)
    assert broken_by(case("roof"), idling) == {FOLLOWING}
    assert broken_by(case("roof").replace("goal:", "goal: try"), idling) == set()


def test_a_machine_may_not_fail_while_the_assumptions_can_be_kept():
    text = "agents a  props lit, wet, dead  assume G !dead  goal: F lit  a sees wet"
    text += """ action light by a { pre !lit  post lit }  action rain by environment { post wet }
        action quake by environment { post dead }"""
    light = State("light", edges=[on(1, lit=True), on(2, lit=False, wet=True)])
    timid = {"a": machine("a", "lit wet", light, DONE, FAILED)}
    assert FOLLOWING in broken_by(text, timid)
    assert "fails though" in verify(text, timid).reason


def test_paid_runs_that_break_an_assumption_are_no_hope():
    text = """agents a  props lit, burnt  assume G !burnt  goal: F lit
        action light by a { pre !lit  post lit }  action torch by a { pre !lit  post lit, burnt }"""
    arsonist = {"a": machine("a", "lit", State("torch", edges=[on(1, lit=True)]), DONE)}
    assert broken_by(text, arsonist) == {NEVER_GIVES_UP}


@pytest.mark.parametrize("goal", ["F lifted", "G F lifted", "G strong", "X lifted", "F lifted & G strong"])
@pytest.mark.parametrize("sees", ["", "a, b sees everything"])
def test_a_start_from_which_the_goal_is_out_of_reach(goal, sees):
    played(f"""
    agents a, b
    var strong: bool = unknown
    props lifted
    action lift by a, b together {{ pre strong & !lifted  post lifted }}
    {sees}
    goal: try {goal}
    """)
