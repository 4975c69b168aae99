"""Strategies with little memory and their machines, from that solver alone, against brute force."""

import pytest
from attrs import evolve
from hypothesis import assume, given, settings
from oracle.builds import checked
from oracle.full_view import wins_with_full_view
from oracle.game import Game
from support.compiling import build
from support.ltl_samples import random_formula, randoms
from support.random_tasks import SWITCHES, tasks
from teamc.compiler.base.effort import Effort
from teamc.compiler.logic.ltl import translate
from teamc.compiler.logic.printing import show
from teamc.compiler.solve.search import alone

ALONE = alone("frugal_turn", Effort(fewest_parts_shared=0))
OPEN = {"lockstep": True, "full_view": True, "memoryless": False}


def arbiter(clients, goal):
    return f"""
    timing lockstep
    const N = {clients}
    agents owner[1..N]
    props request[1..N], grant[1..N]
    for i in 1..N {{
      rule {{ post request[i] }}  rule {{ post !request[i] }}
      action flip[i] by owner[i] {{ post grant[i] := !grant[i] }}
      owner[i] sees everything
    }}
    goal: G count(i in 1..N: grant[i]) <= 1 & ({goal})
    """


SERVED = "all(i in 1..N: G (request[i] -> F grant[i]))"


def assert_right(text, *, may_give_up=False, **effort):
    game = Game(text)
    assume(game.kind != "finishing")
    result = build(text, effort=evolve(ALONE, **effort))
    allowed = {"holds", "unknown" if may_give_up else "holds"} if wins_with_full_view(game) else {"fails"}
    assert result.verdict in allowed, result.reason
    if result.machines:
        checked(text, result)


@given(randoms)
@settings(max_examples=40)
def test_random_formulas(random):
    first, second = (show(random_formula(random, random.randint(2, 6))) for _ in range(2))
    shape = random.choice(
        ("G ({}) & G F ({})", "G F ({}) -> G F ({})", "G ({}) & G ({})", "F G ({}) | G ({})")
    )
    assert_right(f"{SWITCHES}goal: {shape.format(first, second)}")


@given(tasks(**OPEN))
@settings(max_examples=20)
def test_random_tasks(text):
    """Where agents write one variable, each may take a step off the offers for the other's."""
    assert_right(text, may_give_up=True)


def test_each_agent_follows_only_its_own_conjuncts():
    checked(small := arbiter(3, SERVED), build(small, effort=ALONE))
    result = build(arbiter(9, SERVED), effort=ALONE)
    assert "complete" in result.certified
    assert max(len(machine.states) for machine in result.machines.values()) < 60


def rewards(machine, *views):
    """Each view is the names that are true in it."""
    state, paid = machine.initial, []
    for true in views:
        state, reward = machine.step(state, {name: name in true.split() for name in machine.variables})
        paid.append("failed" if machine.states[state].failed else reward)
    return paid


URGENT = f"G F !request[1] -> {SERVED} & G (request[1] -> X !grant[2])"
LATE_GRANT = ("", "request[2]", "", "", "", "", "grant[2]")


@pytest.mark.parametrize(
    "goal",
    [
        f"all(i in 1..N: G F !request[i]) -> {SERVED}",  # Not needed.
        URGENT.replace("G F !request[1]", "G (request[1] -> X !request[1])"),  # Seen to be broken.
        URGENT,
    ],
)
def test_under_a_premise_a_late_grant_is_paid(goal):
    text = arbiter(2, goal)
    result = build(text, effort=evolve(ALONE, share_states=12))
    checked(text, result)
    assert rewards(result.machines["owner[2]"], *LATE_GRANT)[2:] == [0, 0, 0, 0, 1]


def test_a_broken_premise_excuses_the_team():
    text = f"{SWITCHES}goal: G (a -> X !a) -> G (a -> X b) & G (a -> X X !b)"
    result = build(text, effort=evolve(ALONE, share_states=12))
    checked(text, result)
    assert rewards(result.machines["left"], "", "a", "")[-1] == "failed"
    assert "failed" not in rewards(result.machines["left"], "", "a", "a b", "", "a", "")


def test_machines_that_hold_agents_to_their_offers_pay_for_duties():
    text = arbiter(2, URGENT)
    result = build(text, effort=evolve(ALONE, excusing_work=1))
    checked(text, result)
    machine = result.machines["owner[2]"]
    assert "failed" in rewards(machine, *LATE_GRANT)
    assert any(machine.edge_reward(n, e) == 1 for n, state in enumerate(machine.states) for e in state.edges)


@given(randoms)
@settings(max_examples=25)
def test_random_premises(random):
    first, second, third = (show(random_formula(random, random.randint(1, 4))) for _ in range(3))
    premise = random.choice(("G F ({})", "G ({})", "G F a & G ({})")).format(first)
    assert_right(f"{SWITCHES}goal: ({premise}) -> G F ({second}) & G ({third})", share_states=16)


def test_a_shield_offers_all_that_is_safe():
    text = f"{SWITCHES}goal: G (a -> X b) & G (a -> X !c)"
    machine = build(text, effort=ALONE).machines["left"]
    for a, offers in ((False, {"wait", "flip_b"}), (True, {"flip_b"})):
        state, _ = machine.step(machine.initial, {"a": False, "b": False, "c": False})
        view = {"a": a, "b": False, "c": False}
        assert set(machine.offers(machine.step(state, view)[0], view)) == offers


def test_it_waits_for_machines_that_offer_more():
    text = arbiter(3, SERVED)
    assert build(text).machines == build(text, effort=alone("ladder_turn")).machines
    assert build(text, effort=Effort(frugal_patience=1)).machines == build(text, effort=ALONE).machines


def test_it_does_not_wait_for_machines_that_cannot_be_complete():
    result = build(arbiter(4, SERVED), effort=Effort(goal_states_followed=4, frugal_patience=10**9))
    assert "complete" in result.certified


@pytest.mark.parametrize("effort", [None, ALONE], ids=["usual", "alone"])
@pytest.mark.parametrize("condition", ["(a U b) U X a", "G (a -> X b)", "F (a & X !a)", "a R X c"])
def test_one_automaton_for_both_sides_of_an_equivalence(condition, effort, monkeypatch):
    monkeypatch.setattr(translate, "_FEWEST_STATES_SHARED", 1)
    text = f"{SWITCHES}goal: ({condition}) <-> G F c"
    game, result = Game(text), build(text, effort=effort)
    assert len(translate.translate(game.formula).parts) == 2
    assert result.verdict == ("holds" if wins_with_full_view(game) else "fails")
    assert not result.machines or checked(text, result)
