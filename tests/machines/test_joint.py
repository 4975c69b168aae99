"""Joint machines, and Theorem 1 of the ATL paper: the team's accepts if and only if every agent's does."""

import pytest
from attrs import evolve
from hypothesis import assume, given, settings
from oracle.game import Game
from oracle.joint import broken_joint_guarantees, disagrees_in_the_end, is_paid_with_the_last
from support.compiling import LEAST, build, case, verify
from support.random_tasks import tasks

TEAM = (("all",),)


def live_states(machine):
    return sum(not state.failed for state in machine.states)


def rendezvous(robots):
    return case("rendezvous").replace("N = 3", f"N = {robots}")


def test_the_buttons_team_has_five_states():
    result = build(case("buttons"), joint=(("a2", "a3"), ("all",)))
    pair, team = result.joint["a2,a3"], result.joint["all"]
    assert (tuple(pair.members), pair.sees, live_states(pair)) == (
        ("a2", "a3"),
        ("yellow", "green", "red"),
        4,
    )
    assert (tuple(team.members), live_states(team)) == (("a1", "a2", "a3"), 5)
    assert result.machines == build(case("buttons")).machines
    for joint in (pair, team):
        assert broken_joint_guarantees(Game(case("buttons")), result.machines, joint) == {}


@pytest.mark.parametrize("robots", [2, 3, 12])
def test_the_rendezvous_team_has_three_states(robots):
    team = build(rendezvous(robots), joint=TEAM).joint["all"]
    met, _ = team.step(team.initial, {"met"})
    assert live_states(team) == 3
    assert team.states[met].action in ("", "wait")


@pytest.mark.parametrize("name", ["buttons", "rendezvous"])
def test_the_team_is_paid_in_the_step_in_which_its_last_member_is(name):
    result = build(case(name), joint=TEAM)
    assert is_paid_with_the_last(Game(case(name)), result.machines, result.joint["all"])


@pytest.mark.parametrize(
    "name", ["bridge", "bridge_clock", "charge", "errands", "office", "order", "plate", "recall", "relay"]
)
def test_theorem_1_on_the_cases(name):
    game, result = Game(case(name)), build(case(name), joint=TEAM)
    assert broken_joint_guarantees(game, result.machines, result.joint["all"]) == {}
    assert not disagrees_in_the_end(game, result.machines, result.joint["all"])


@given(tasks(agents=3, variables=3))
@settings(max_examples=25)
def test_random_joint_machines(text):
    assume(build(text).machines)
    game, result = Game(text), build(text, joint=(("a", "b"), ("all",)))
    assert set(result.joint) == {"a,b", "all"}
    for joint in result.joint.values():
        assert broken_joint_guarantees(game, result.machines, joint) == {}
    assert verify(text, {**result.machines, **result.joint}, effort=LEAST).verdict == "holds"
    if result.kind == "finishing":
        assert not disagrees_in_the_end(game, result.machines, result.joint["all"])


@pytest.mark.parametrize(
    ("accepts", "guarantee"),
    [(False, "following wins"), (True, "acceptance is honest")],
    ids=["never", "soon"],
)
def test_a_team_machine_that_accepts_wrongly_is_rejected(accepts, guarantee):
    text = case("buttons")
    game, result = Game(text), build(text, joint=TEAM)
    team = result.joint["all"]
    assert verify(text, {**result.machines, "all": team}).verdict == "holds"
    states = [
        evolve(state, accepting=accepts and number != team.initial and not state.failed)
        for number, state in enumerate(team.states)
    ]
    wrong = evolve(team, states=states)
    assert set(broken_joint_guarantees(game, result.machines, wrong)) == {guarantee}
    assert disagrees_in_the_end(game, result.machines, wrong) != accepts
    assert not is_paid_with_the_last(game, result.machines, wrong)
    assert guarantee in verify(text, {**result.machines, "all": wrong}).reason
