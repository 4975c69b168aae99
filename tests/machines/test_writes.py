"""What the monitor and simulated teammates are told of chances and sums."""

from random import Random

import pytest
from oracle.stepping import Lowered, valuations
from support.random_chance import chance_task
from teamc.compiler import build, loads
from teamc.compiler.machines.events import Events
from teamc.runtime import Machine, State
from teamc.runtime.monitor import ImpossibleChangeError, check_change
from teamc.runtime.solo import Teammates


def watcher(task):
    variables = {each.name: each.domain for each in task.variables}
    return Machine("w", "ongoing", variables, [State()], events=Events(task, {}).seen_by(["w"], variables))


def assert_no_false_alarm(text):
    task = loads(text)
    machine, stepper = watcher(task), Lowered(task)
    for before in valuations(machine.variables):
        for actions in valuations({name: stepper.enabled(name, before) for name in task.agent}):
            for after, _ in stepper.outcomes(before, actions):
                check_change([machine], before, after)


@pytest.mark.parametrize("seed", range(4))
def test_the_monitor_allows_every_outcome(seed):
    assert_no_false_alarm(chance_task(Random(seed)))


@pytest.mark.parametrize(
    "effects",
    [
        "x += 3",
        "x += 1, chance { 0.5: x += 2 }",
        "p, chance { 0.5: x -= 2  0.25: !p }",
        "chance { 0.5: p, chance { 0.5: x := min(x + 2, 70) } }",
    ],
)
def test_the_monitor_allows_every_sum(effects):
    assert_no_false_alarm(f"""timing lockstep  agents a, b  var x: 0..70  props p
        action up by a {{ post {effects} }}  action down by b {{ pre p  post x -= 1 }}""")


def test_a_branch_comes_with_the_sure_effects_of_its_action():
    task = loads("agents a  props tried, won  action go by a { pre !tried  post tried, chance { 0.5: won } }")
    machine = watcher(task)
    assert [event.sets for event in machine.events] == [{"tried": True, "won": True}, {"tried": True}]
    with pytest.raises(ImpossibleChangeError, match="would also have written tried"):
        check_change([machine], set(), {"won"})


def test_a_simulated_teammate_may_have_any_outcome():
    machine = build("""agents a, b  var side: {none, left, right} = none  props tossed, done
        action toss by b { pre !tossed  post tossed, chance { 0.5: side := left  0.5: side := right } }
        action go by a { pre tossed & side != none & !done  post done }  goal: F done""").machines["a"]
    start = {"side": "none", "tossed": False, "done": False}
    options = Teammates(machine).options(machine.step(machine.initial, start)[0], start, False)
    assert options == [{"side": side, "tossed": True} for side in ("left", "right")]


@pytest.mark.parametrize("high", [100, 5000])
def test_a_sum_in_a_long_range_moves_by_its_step_and_stops_at_the_end(high):
    task = loads(
        f"agents a, b  var x: 0..{high}  action up by a {{ post x += 3 }}  action down by b {{ post x -= 2 }}"
    )
    teammates = Teammates(watcher(task))
    for x in (1, 50, high - 1):
        moves = {changes["x"] for changes in teammates.options(0, {"x": x}, False)}
        assert moves == {max(x - 2, 0), min(x + 3, high)}


@pytest.mark.parametrize("when", ["", "when !p", "when p | !q"])
def test_a_rule_and_an_action_each_add_their_own_share(when):
    text = f"""timing lockstep  agents a  var x: 0..70  props p, q  action fill by a {{ post x += 5, p, q }}
        rule {{ {when}  post x -= 1 }}"""
    options = Teammates(watcher(loads(text))).options(0, {"x": 30, "p": False, "q": False}, False)
    assert {changes["x"] for changes in options} == {29, 35 if when else 34}
    assert_no_false_alarm(text)
