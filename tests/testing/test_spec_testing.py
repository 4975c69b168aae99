import subprocess
import sys

import pytest
from attrs import evolve
from hypothesis import find, given, settings
from oracle.runs import is_possible
from support.hand_machines import BUTTONS, PLATE, built, buttons, plate
from support.places import ROOT
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.emit.output import write_package
from teamc.compiler.emit.package import package_files
from teamc.compiler.testing import Spec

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
    task, machines = plate()
    write_package(package_files(task, built(machines), tests=True), tmp_path / "plate_rm")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "5 passed" in done.stdout
