"""Following is checked in two products where a goal can be won for good, and each must do its part."""

from support.compiling import verify
from support.hand_machines import FAILED, machine, on
from teamc.runtime.machine import State

TASK = """
timing lockstep
agents a
props off, lit
rule { post off }  rule { post !off }
action light by a { post lit }
a sees off
goal: G !off -> G F lit
"""


def judged(*states):
    return verify(TASK, {"a": machine("a", "off lit", *states, kind="ongoing")})


def test_a_machine_must_not_fail_once_the_goal_is_won():
    dark, lit = State("light", edges=[on(1, lit=True)]), State("wait", accepting=True)
    assert judged(dark, lit).verdict == "holds"
    dark = State("light", edges=[on(1, lit=True, off=False)])
    touchy = State("wait", accepting=True, edges=[on(2, off=True)])
    assert "fails though everyone does as asked" in judged(dark, touchy, FAILED).reason


def test_following_must_meet_the_goal_while_it_is_open():
    assert (
        "the goal is missed on a fair run on which everyone" in judged(State("wait", accepting=True)).reason
    )
