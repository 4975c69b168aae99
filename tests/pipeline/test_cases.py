"""The tasks in `cases/`: their verdicts, their builds, and what their machines pay for."""

import csv
from itertools import permutations

import pytest
from oracle.builds import checked
from support.compiling import CASES, LEAST, build, case, decide

ROWS = list(csv.DictReader((CASES / "expected.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"))
VERDICTS = [(row["file"].removesuffix(".team"), row["name"], row["verdict"]) for row in ROWS]
CHECKS = [("deterrent", "safe")]
BUILDS = [
    (name, goal) for name, goal, verdict in VERDICTS if verdict == "holds" and (name, goal) not in CHECKS
]
# The explicit checker knows of no losers, and takes too long on thousands of states.
CERTIFIER_ONLY = ("deterrent", "castles")
# The first counts steps. In the others, complete machines must pay for a lap in a single step.
CLOCKED = ("bridge_clock", "coop", "gossip", "soup")


def live_states(machine):
    return sum(not state.failed for state in machine.states)


def play(machine, observations):
    """The last state, and the reward of each step."""
    state, rewards = machine.initial, []
    for observation in observations:
        state, reward = machine.step(state, observation)
        rewards.append(reward)
    return machine.states[state], rewards


def one_by_one(*propositions):
    return [set(propositions[:count]) for count in range(len(propositions) + 1)]


@pytest.mark.parametrize(("name", "goal", "verdict"), VERDICTS)
def test_verdict(name, goal, verdict):
    assert decide(case(name), goal).verdict == verdict
    assert decide(case(name), goal, LEAST).verdict in (verdict, "unknown")


@pytest.mark.parametrize(("name", "goal"), BUILDS)
def test_what_holds_is_built_and_certified(name, goal):
    result = build(case(name), goal)
    assert result.verdict == "holds"
    assert result.machines
    assert result.certified
    if name not in CERTIFIER_ONLY:
        checked(case(name), result, goal)
    assert any(machine.clocked for machine in result.machines.values()) == (name in CLOCKED)


@pytest.mark.parametrize(("name", "goal"), [row[:2] for row in VERDICTS if row[2] == "fails"])
def test_what_fails_is_not_built(name, goal):
    result = build(case(name), goal)
    assert (result.verdict, result.machines) == ("fails", {})


def test_buttons_has_the_machines_of_the_paper():
    machines = build(case("buttons")).machines
    assert {name: live_states(machine) for name, machine in machines.items()} == {"a1": 4, "a2": 4, "a3": 3}
    assert [[state.fixed_offers for state in each.states] for each in machines.values()] == [
        [("press_yellow",), ("wait",), ("to_goal",), ("wait",)],
        [("wait",), ("press_green",), ("press_red",), ("wait",)],
        [("wait",), ("press_red",), ("wait",)],
    ]
    run = one_by_one("yellow", "green", "red", "goal")
    assert [play(machine, run)[1].index(1) for machine in machines.values()] == [4, 3, 3]


@pytest.mark.parametrize("robots", [2, 3, 10])
def test_rendezvous_has_three_states_for_each_robot(robots):
    machines = build(case("rendezvous").replace("N = 3", f"N = {robots}")).machines
    assert list(map(live_states, machines.values())) == [3] * robots
    assert all(len(state.fixed_offers) == 1 for each in machines.values() for state in each.states)


def test_errands_pays_for_either_order_with_or_without_the_radio():
    clerk = build(case("errands")).machines["clerk"]
    for errands in (*permutations(["coffee", "mail"]), *permutations(["coffee", "mail", "radio"])):
        state, rewards = play(clerk, one_by_one(*errands, "delivered"))
        assert state.accepting
        assert rewards == [0] * (len(errands) + 1) + [1]
    assert "switch_on" not in {offer.action for state in clerk.states for offer in state.candidates}


def test_order_fails_a_painter_who_starts_early_or_at_the_same_moment():
    painter = build(case("order")).machines["painter"]
    assert play(painter, one_by_one("plastered", "painted"))[1] == [0, 0, 1]
    for run in ([set(), {"painted"}], [set(), {"painted", "plastered"}]):
        state, rewards = play(painter, run)
        assert state.failed
        assert rewards == [0, 0]


def test_a_bump_before_the_delivery_fails_the_waiter():
    waiter = build(case("office")).machines["waiter"]
    assert play(waiter, one_by_one("blue", "broken"))[0].failed
    assert sum(play(waiter, one_by_one("blue", "orange", "coffee", "delivered", "broken"))[1]) == 1


def test_lifting_one_end_late_is_not_paid():
    for machine in build(case("lift_lockstep")).machines.values():
        assert sum(play(machine, [set(), {"left_up", "right_up"}])[1]) == 1
        assert sum(play(machine, one_by_one("left_up", "right_up"))[1]) == 0
