import subprocess
import sys

import pytest
from attrs import evolve
from hypothesis import find, given, settings
from oracle.runs import is_possible
from support.compiling import case
from support.hand_machines import BUTTONS, PLATE, buttons, chores, lamp, machine, on, plate
from support.places import ROOT
from teamc.compiler import build
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.model.ir import Run, Step
from teamc.compiler.simulate.runs import Dice, Runner
from teamc.compiler.testing import Spec
from teamc.runtime import Edge, Offer, State

sys.path.append(str(ROOT / "docs" / "examples"))
from corridors import Corridors, label

SPEC = Spec.loads(PLATE, plate()[1])
RACE = Spec.loads("""agents a, b  var x: 0..2 = unknown
    action one by a { post x := 1 }  action two by b { post x := 2 }  exclusive one, two""")


@settings(max_examples=30)
@given(RACE.arbitrary_runs())
def test_runs_are_fair_runs_of_the_task(run):
    assert run.cycle and is_possible(RACE.task, run)


@settings(max_examples=30)
@given(SPEC.following_runs())
def test_following_runs_win(run):
    assert SPEC.holds(run) and SPEC.accepted(run)
    assert SPEC.holds(run, "!held U G held") and not SPEC.holds(run, "G at != inside")
    assert [sum(replay.rewards) for replay in SPEC.replay(run).values()] == [1, 1]


def test_arbitrary_runs_expose_a_dishonest_machine():
    holder = SPEC.machines["holder"]
    careless = evolve(holder, states=[evolve(state, edges=state.edges[:2]) for state in holder.states])
    spec = Spec.loads(PLATE, SPEC.machines | {"holder": careless})
    cheat = find(spec.arbitrary_runs(), lambda run: spec.accepted(run) and not spec.holds(run))
    assert SPEC.replay(cheat)["holder"].failed
    with pytest.raises(InputError, match="did you mean `held`"):
        spec.holds(cheat, "F helt")


@pytest.mark.parametrize("size", [3, 7], ids=["unfolded", "guarded"])
def test_following_runs_take_any_offer_or_the_first(size):
    spec = Spec.loads(chores(size), build(chores(size)).machines)
    find(spec.following_runs(), lambda run: run.steps[0].actions["robot[1]"] == f"chore[{size}]")

    @settings(max_examples=10)
    @given(spec.following_runs(one_plan=True))
    def check(run):
        assert run.steps[0].actions["robot[1]"] == "chore[1]"
        progress = spec.replay(run)["robot[1]"].progress
        assert (progress[0], progress[-1], sorted(progress)) == (0, 1, list(progress))

    check()


def test_partners_do_not_miss_each_other_for_ever():
    text = """timing lockstep  agents a, b  props p
        action left by a, b together { pre !p  post p }  action right by a, b together { pre !p  post p }
        goal: F p"""
    report = build(text)
    runs = [Runner(report.task, report.machines).run(Dice([], seed), 0) for seed in range(30)]
    assert any(len(set(run.steps[0].actions.values())) == 2 for run in runs)
    assert all(run.cycle[0].state["p"] for run in runs)


def test_a_later_offer_that_is_not_enabled_is_found():
    text = lamp("F lit")
    machine = build(text).machines["a"]
    start = evolve(machine.states[0], offers=[Offer("light"), Offer("douse")])
    runner = Runner(Spec.loads(text).task, {"a": evolve(machine, states=[start, *machine.states[1:]])})
    with pytest.raises(AssertionError, match="offers douse, which is not enabled"):
        runner.run(Dice([], 0), 5)


def test_finishing_machines_must_accept_at_once():
    text = lamp("F lit")

    def paid_while(name, lit):
        states = [
            State(edges=[on(1, lit=lit)]),
            State(accepting=True, edges=[Edge([{"lit": not lit}], 0, reward=-1)]),
        ]
        return machine(name, "lit", *states)

    spec = Spec.loads(text, {"a": paid_while("a", True), "b": paid_while("b", False)})
    run = find(spec.arbitrary_runs(), lambda run: spec.holds(run, "G F lit & G F !lit"))
    assert all(replay.accepts and -1 in replay.rewards for replay in spec.replay(run).values())
    assert not spec.accepted(run) and not spec.paid(run)


def generated_tests(text, change=lambda machines: machines, **settings):
    """Those of the package, by name, run in this process."""
    report = build(text, tests=True, explain=False, **settings)
    source = report.files["test_machines.py"].replace("from . import machines", "")
    names = {"machines": change(report.machines)}
    exec(source.replace("max_examples=50", "max_examples=15"), names)
    return {name: test for name, test in names.items() if name.startswith("test_")}


@pytest.mark.parametrize("text", [chores(7), case("charge"), lamp("G F lit & G F !lit"), lamp("G !lit")])
def test_the_generated_tests_pass_for_each_kind_of_machine(text):
    tests = generated_tests(text)
    assert len(tests) >= 4
    for test in tests.values():
        test()


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("test_pay_comes", lambda state: evolve(state, edges=[evolve(e, reward=2) for e in state.edges])),
        ("test_progress", lambda state: evolve(state, progress=1.0)),
        ("test_every_run_that_meets", lambda state: evolve(state, accepting=False)),
    ],
)
def test_each_generated_test_rejects_a_spoilt_machine(name, spoil):
    def spoilt(machines):
        return {who: evolve(each, states=list(map(spoil, each.states))) for who, each in machines.items()}

    (test,) = (test for full, test in generated_tests(chores(1), spoilt).items() if full.startswith(name))
    with pytest.raises(AssertionError):
        test()


def test_an_environment_that_agrees_with_the_task():
    agreement = Spec.loads(BUTTONS, buttons()[1]).check_env(Corridors(), label, episodes=30)
    assert agreement.changes >= 2 and "yellow" not in agreement.never_changed


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (
            lambda env, *_: {"yellow"} if env.cells["a1"] == 0 else set(),
            r"in step \d+ with seed \d+: .*`!yellow`",
        ),
        (lambda env, *_: {name.upper() for name in env.true}, "did you mean `yellow`"),
    ],
)
def test_a_wrong_labelling_function_is_found(wrong, message):
    with pytest.raises(AssertionError, match=message):
        Spec.loads(BUTTONS, buttons()[1]).check_env(Corridors(), wrong)


def test_changes_that_cannot_go_together_are_found():
    text = "agents a  props p, q  action one by a { post p }  action two by a { post q }"
    with pytest.raises(AssertionError, match="no single step of the task does just p := True and q := True"):
        Spec.loads(text).check_env(Corridors(), lambda env, *_: dict.fromkeys("pq", env.steps > 0))


def test_labels_may_be_empty_when_there_are_no_machines():
    spec = Spec.loads("agents a  props p  action one by a { post p }")
    agreement = spec.check_env(Corridors(), lambda *_: set(), episodes=1, steps=3)
    assert (agreement.steps, agreement.changes) == (3, 0)


def test_the_generated_tests_pass(tmp_path):
    build(PLATE, tmp_path / "plate_rm", tests=True)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "7 passed" in done.stdout


@pytest.mark.parametrize(
    ("name", "goal"), [("rescue", "goal"), ("orders", "goal"), ("roof", "goal"), ("gamble", "risky")]
)
def test_the_generated_tests_pass_under_chance_assume_and_try(name, goal):
    tests = generated_tests(case(name), goal=goal)
    assert ("test_following_the_machines_meets_the_goal" in tests) == (goal != "risky")
    for test in tests.values():
        test()


def test_following_runs_need_no_endless_luck():
    spec = Spec.loads(case("orders"), build(case("orders")).machines)
    runner = Runner(spec.task, spec.machines, spec.is_typical)
    runs = [runner.run(Dice([], seed), 0) for seed in range(10)]
    assert all(spec.is_typical(run) and spec.holds(run) and spec.accepted(run) for run in runs)


def test_heads_and_tails_in_turn_are_not_typical():
    coin = "agents a  props heads  rule { post chance { 0.5: heads  0.5: !heads } }  goal: "
    tails, heads = (
        Step({"heads": side}, {"a": "wait"}, {"rule1.draw1": int(side)}) for side in (False, True)
    )
    spec = Spec.loads(coin + "F (heads & X heads)")
    assert not spec.is_typical(Run((), (tails,)))
    assert not spec.is_typical(Run((), (tails, heads)))
    assert spec.is_typical(Run((), (tails, tails, heads, heads)))
