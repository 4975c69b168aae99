"""What the small products prove, against brute force on the whole one."""

from random import Random

import pytest
from attrs import evolve
from oracle.game import Game
from oracle.guarantees import COMPLETE, FOLLOWING, HONEST, broken_in, is_complete
from oracle.mutations import mutated
from oracle.play import Play
from oracle.runs import goes_unpaid
from support.compiling import build, verify
from support.hand_machines import FAILED, machine, on
from support.random_tasks import SWITCHES
from teamc.compiler.base.effort import Effort
from teamc.compiler.certify import certifier
from teamc.compiler.solve.search import alone
from teamc.runtime.machine import State

IN_SHARES = Effort(bits_certified_in_shares=0, nodes_before_seeking_cycles=0)
FRUGAL = alone("frugal_turn", Effort(fewest_parts_shared=0, share_states=12))


def assert_as_brute_force(game, text, machines):
    play, result = Play.of(game, machines), verify(text, machines, effort=IN_SHARES)
    broken = set(broken_in(play))
    assert result.verdict == ("fails" if broken else "holds"), broken
    assert broken or (COMPLETE in result.certified) == is_complete(play)
    assert broken or is_complete(play) or goes_unpaid(game, machines, result.certificate.unpaid)
    return broken


@pytest.mark.parametrize(
    "goal",
    [
        "G (a -> F b) & G F c & G !(b & c)",
        "G (a -> X b) & G (a -> X !c)",
        "G (a -> X !a) -> G (a -> X b) & G (a -> X X !b) & G F c",
        "G F !a -> G F b & G F c & G (a -> X !c)",
    ],
)
def test_mutants(goal):
    text, random = f"{SWITCHES}goal: {goal}", Random(goal)
    game, machines = Game(text), build(text, effort=FRUGAL).machines
    assert not assert_as_brute_force(game, text, machines)
    found = [assert_as_brute_force(game, text, mutated(machines, game.task, random)) for _ in range(12)]
    assert set() in found and any(found)


def test_machines_that_follow_their_shares_never_need_the_whole_product(monkeypatch):
    text = SWITCHES + "goal: G (a -> F b) & G F c & G !(b & c)"
    machines = build(text, effort=FRUGAL).machines
    monkeypatch.delattr(certifier.Claim, "_first_violation")
    monkeypatch.delattr(certifier, "unpaid_success")
    assert COMPLETE in verify(text, machines, effort=IN_SHARES).certified


def keeper(name, lamp, *more):
    """It lights its lamp, and accepts while that is lit."""
    dark = State(f"flip_{lamp}", edges=[on(1, **{lamp: True})])
    lit = State("wait", accepting=True, edges=[on(0, **{lamp: False}), *more])
    return evolve(machine(name, "a b c", dark, lit, FAILED, kind="ongoing"), clocked=True)


def resting(name, accepting):
    return machine(name, "a b c", State("wait", accepting=accepting), kind="ongoing")


@pytest.mark.parametrize(
    ("goal", "right", "broken"),
    [
        pytest.param("G F b & G F c", keeper("right", "c"), set(), id="good"),
        pytest.param("G F b & G F c", resting("right", True), {FOLLOWING, HONEST}, id="paid for nothing"),
        pytest.param("G F b & G F c", resting("right", False), {FOLLOWING}, id="never paid"),
        pytest.param("G F b & G F c & G F a", keeper("right", "c"), {FOLLOWING, HONEST}, id="in no share"),
        pytest.param("G F a -> G F b & G F !c", keeper("right", "c"), {FOLLOWING, HONEST}, id="a promise"),
        pytest.param(
            "G F b & G F c", keeper("right", "c", on(2, c=True, a=True)), {FOLLOWING}, id="it fails"
        ),
        pytest.param("G F b & G F c", keeper("right", "c", on(2, c=True, b=False)), set(), id="incomplete"),
    ],
)
def test_each_product_does_its_part(goal, right, broken):
    machines = {"left": keeper("left", "b"), "right": right}
    text = f"{SWITCHES}goal: {goal}"
    assert assert_as_brute_force(Game(text), text, machines) == broken
