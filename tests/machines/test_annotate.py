from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.hand_machines import buttons, chain, machine_for, plate
from support.places import SHARED, needs_shared
from teamc.compiler.loading import load, loads
from teamc.compiler.machines.annotate import describe
from teamc.compiler.testing import Spec
from teamc.runtime import State, Team
from teamc.runtime.monitor import ImpossibleChangeError, check_change

EFFECTS = """
agents a, b
props p, q, hidden
var x: 0..3 = unknown
var y: -2..2
var big: 0..100000
action up by a, b { pre x < 3 & (p -> q)  post x := x + 1, p }
action mix by b { pre x + y > 0 | hidden  post y := min(x, 2) - 1, !p, q }
action both by a, b together { pre big < 99990  post big := big + 7, x := 3 - x }
action flip by environment { post hidden := !hidden }
rule { when did(a, up) & hidden  post q := !q, y := if p then 0 else y }
exclusive mix, up
"""


def watchers(task):
    """For each agent, a machine that only watches."""
    return describe(task, {a.name: machine_for(task, a.name, [State()]) for a in task.agents})


def test_states_tell_partners_changes_and_expectations():
    _, machines = buttons()
    a2 = machines["a2"]
    assert [state.changes for state in a2.states] == [(), ("green",), ("red",), ()]
    assert [state.expects for state in a2.states] == [{"yellow": True}, {}, {}, {}]
    assert [edge.cause for state in a2.states for edge in state.edges] == ["others", "own", "joint"]
    assert (a2.partners(1), a2.partners(2)) == ((), ("a3",))
    assert not any(state.keep for machine in machines.values() for state in machine.states)


def test_the_holder_keeps_the_plate_down_while_it_waits():
    holder = plate()[1]["holder"]
    assert [state.keep for state in holder.states] == [{}, {"held": True}, {}, {}]
    assert holder.states[1].expects == {"at": "inside"}
    assert [edge.cause for edge in holder.states[1].edges] == ["own", "others", "own"]


def check_the_monitor_is_silent(task):
    machines = watchers(task).values()

    @settings(max_examples=15)
    @given(Spec(task).arbitrary_runs())
    def check(run):
        for before, after in pairwise([None, *(step.state for step in run.prefix + run.cycle)]):
            check_change(machines, before, after)

    check()


@pytest.mark.parametrize("timing", ["async", "lockstep"])
def test_the_monitor_allows_all_that_the_task_does(timing):
    check_the_monitor_is_silent(loads(f"{EFFECTS} timing {timing}"))


@needs_shared
@pytest.mark.parametrize("name", ["castles", "charge", "gossip", "pursuit", "shelf", "shells", "soup"])
def test_the_monitor_allows_all_that_the_cases_do(name):
    check_the_monitor_is_silent(load(SHARED / "cases" / f"{name}.team"))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([{"red"}], "starts with `red`, but the task starts with !red"),
        ([set(), {"yellow"}, set()], "from `yellow` to `!yellow`, but nothing in the task does that"),
        ([set(), {"green"}], "press_green by a2 needs yellow & !green first"),
    ],
)
def test_the_monitor_reports_a_wrong_label(labels, message):
    team = Team(buttons()[1], debug=True)
    with pytest.raises(ImpossibleChangeError, match=message):
        team.reset(labels[0])
        for label in labels[1:]:
            team.step(label)


def test_the_monitor_knows_that_effects_land_together():
    task = loads("agents a  props p, q  action both by a { post p, q }")
    with pytest.raises(ImpossibleChangeError, match="both by a would also have written q"):
        check_change(watchers(task).values(), set(), {"p"})


@given(st.integers(0, 99980), st.integers(1, 14))
@settings(max_examples=10)
def test_a_large_range_is_not_listed(start, step):
    task = loads("agents a  var x: 0..1000000  props p  action up by a { pre x < 99990  post x := x + 7, p }")
    machines = describe(task, {"a": chain(task, "a", ("up", "p"))}).values()
    before, after = {"x": start, "p": True}, {"x": start + step, "p": True}
    check_change(machines, before, after | {"x": start + 7})
    with pytest.raises(ImpossibleChangeError):
        check_change(machines, before, after | {"x": start + 7 + step})
