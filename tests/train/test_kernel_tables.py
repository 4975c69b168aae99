"""The kernel reads the runtime's tables, and so steps and pays as `Machine.step` does."""

import subprocess
import sys
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.sample_machines import any_machines
from support.sample_worlds import TASKS, world_of
from teamc.compiler import loads
from teamc.compiler.train.grid_arrays import GridArrays
from teamc.compiler.train.kernel.grid import STAY
from teamc.compiler.train.kernel.jit import HAS_NUMBA, VERSION
from teamc.compiler.train.kernel.rules import LAPS, RUNNING, STATUS
from teamc.compiler.train.kernel.team import operate
from teamc.compiler.train.learners import Dqprm
from teamc.compiler.train.settings import Settings
from teamc.runtime import BOOLEAN, Edge, Machine, Offer, Share, State, diagrams

# The enumeration is in another order than the machines', and another one shares a value with it.
TASK = loads("""
    timing lockstep  agents m[1..1]  props a, ab  var n: -1..2 = 0
    var other: {mid, none} = none  var é: {high, low, mid} = low
    action one by m { post a := !a, n := (n + 2) % 4 - 1 }
    action two by m { post ab := a, é := if é == low then mid else if é == mid then high else low }
""")
WORLD = world_of(TASK, 'map = "."\n[starts]\n"m[1]" = "."\n[places]\none = "anywhere"\ntwo = "anywhere"')
ONE = STAY + 1


def steps(machine, moves):
    """The arrays and the registers, at the start and after each move."""
    grid = GridArrays(WORLD, {machine.name: machine})
    play = grid.new_play(0)
    for move in (None, *moves):
        play.moves[0] = move or 0
        operate(grid.rules, grid.terrain, grid.controls, play, move is None)
        yield grid, play.registers
        if play.registers[STATUS] != RUNNING:
            return


@settings(max_examples=60)
@given(any_machines(("ongoing",)), st.sampled_from([0, diagrams.MOST_WORK]))
def test_the_kernel_steps_and_pays_as_machines_do(machine, most_work):
    state = machine.initial
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diagrams, "MOST_WORK", most_work)
        for grid, registers in steps(machine, Random(0).choices(range(STAY, STAY + 3), k=25)):
            values = grid.program.values(registers)
            state, reward = machine.step(state, {name: values[name] for name in machine.sees})
            assert (grid.machine_states(registers), grid.machine_rewards(registers)) == ([state], [reward])


@pytest.mark.parametrize("most_work", [0, diagrams.MOST_WORK])
def test_the_kernel_offers_and_measures_progress_as_machines_do(most_work, monkeypatch):
    offers = [
        Offer("two", [{"a": True, "n": (-1, 1)}, {"é": "mid"}]),
        Offer("one", [{"ab": False}]),
        Offer("two", [{"n": 2}]),
    ]
    shares = [Share(0.25, [{"a": True}]), Share(0.5, [{"n": range(1, 3), "é": ("low", "high")}])]
    states = [
        State("", edges=[Edge([{"n": 2, "ab": True}], 1)], offers=offers, progress=shares),
        State("one", edges=[Edge([{"n": 0}], 0)], progress=0.125),
    ]
    variables = {"a": BOOLEAN, "ab": BOOLEAN, "n": range(-1, 3), "é": ("low", "mid", "high")}
    machine, seen = Machine("m[1]", "ongoing", variables, states), set()
    monkeypatch.setattr(diagrams, "MOST_WORK", most_work)
    for grid, registers in steps(machine, Random(0).choices(range(STAY, STAY + 3), k=200)):
        (state,), values = grid.machine_states(registers), grid.program.values(registers)
        view = {name: values[name] for name in machine.sees}
        assert grid.offers(registers, 0) == machine.offers(state, view)
        assert grid.progress(registers, 0) == machine.progress(state, view)
        seen.add(grid.offers(registers, 0))
    assert {("wait",), ("one",), ("two", "one"), ("one", "two")} <= seen


def toggling(taken_back):
    states = [
        State("one", edges=[Edge([{"a": True}], 1)]),
        State("one", accepting=True, edges=[Edge([{"a": False}], 0, reward=taken_back)]),
    ]
    return Machine("m[1]", "ongoing", {"a": BOOLEAN}, states)


@pytest.mark.parametrize(("taken_back", "laps"), [(None, 4), (-1, 1)])
def test_a_lap_that_is_taken_back_is_not_counted_twice(taken_back, laps):
    *_, (_, registers) = steps(toggling(taken_back), [ONE] * 7)
    assert registers[LAPS] == laps


def test_dqprm_learns_from_an_edges_own_reward():
    learner = Dqprm(GridArrays(WORLD, {"m[1]": toggling(-5)}), Settings(learner="dqprm", discount=0.01), 0)
    learner.train(2000)
    values = learner.policy()["m[1]"][:, 0, 0, ONE]
    assert values[0] > 0 > values[1]


@pytest.mark.skipif(not HAS_NUMBA, reason="needs numba")
def test_compiled_code_is_kept_under_the_version_of_the_whole_kernel():
    next(steps(toggling(None), []))
    assert {signature[-1].value for signature in operate.signatures} == {VERSION}


PROGRAM = """
import sys
from teamc.compiler.train.kernel import jit
if sys.argv[1] == "public":
    jit.SHORTCUTS.clear()
    jit.VERSION += 1
from teamc.compiler import build, load
from teamc.compiler.loading import read_source
from teamc.compiler.train.grid_arrays import GridArrays
from teamc.compiler.train.learners import Dqprm
from teamc.compiler.train.reader import read_world
from teamc.compiler.train.settings import Settings
task = load(sys.argv[2] + ".team")
grid = GridArrays(read_world(read_source(sys.argv[2] + ".toml"), task), build(task).machines)
learner = Dqprm(grid, Settings(learner="dqprm"), 0)
print(learner.train(20_000), [table.clip(0).sum() for table in learner.policy().values()])
"""


@pytest.mark.skipif(not HAS_NUMBA, reason="needs numba")
def test_numbas_private_options_change_no_result():
    shortcut, public = (
        subprocess.check_output([sys.executable, "-c", PROGRAM, way, str(TASKS / "buttons")])
        for way in ("shortcut", "public")
    )
    assert shortcut == public
