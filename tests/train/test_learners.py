"""What each learner achieves, on the standard worlds and on ones that it was not made for."""

from random import Random
from statistics import mean, median

import numpy as np
import pytest
from support.places import ROOT
from support.random_tasks import random_task
from support.sample_worlds import grid_for, maze, scattered, standard, world_of
from teamc.compiler import build, loads
from teamc.compiler.train.grid_arrays import GridArrays
from teamc.compiler.train.kernel.solo import LOST
from teamc.compiler.train.runs import train
from teamc.compiler.train.settings import Settings
from teamc.compiler.train.solo_model import SoloModel


def last_tests(grid, count=1, **settings):
    return [test for run, _ in train(grid, Settings(**settings)) for test in run.tests[-count:]]


def median_length(tests):
    return median(test.length if test.completed else 1000 for test in tests)


@pytest.mark.parametrize(("name", "shortest"), [("buttons", 17), ("rendezvous", 21), ("office", 21)])
def test_the_explorer_is_soon_near_the_shortest_episode(name, shortest):
    tests = last_tests(standard(name), 3, steps=5000)
    assert shortest <= median_length(tests) <= shortest + 2


def test_the_explorer_keeps_clear_of_hazards():
    assert mean(test.completed for test in last_tests(standard("office"), 40, steps=50_000)) > 0.9


@pytest.mark.parametrize(
    ("name", "steps", "low", "high"), [("buttons", 100_000, 24, 32), ("rendezvous", 60_000, 33, 50)]
)
def test_dqprm_ends_where_its_authors_code_does(name, steps, low, high):
    assert low <= median_length(last_tests(standard(name), 10, learner="dqprm", steps=steps)) <= high


KEYS = """
agents a
props first, second, out
action take_first  by a { pre !first            post first }
action take_second by a { pre first & !second   post second }
action leave       by a { pre second & !out     post out }
goal: F out
"""
KEYS_WORLD = '''map = """\n{}"""
pits = "P"
[starts]\na = "S"
[places]\ntake_first = "A"\ntake_second = "B"\nleave = "C"
[doors]\nx = "first"\ny = "second"\nz = "!first"
'''


def shortest_way(rows):
    """Breadth first over the cell and the number of places visited."""
    marks = {(r, c): mark for r, row in enumerate(rows) for c, mark in enumerate(row)}
    pending = [(cell, 0) for cell, mark in marks.items() if mark == "S"]
    steps = {pending[0]: 0}
    for (row, column), stage in pending:
        if stage == 3:
            return steps[(row, column), stage]
        for cell in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
            if marks.get(cell, "#") not in "#P" + ("xy", "yz", "z")[stage]:
                after = cell, stage + (marks[cell] == "ABC"[stage])
                if after not in steps:
                    steps[after] = steps[(row, column), stage] + 1
                    pending.append(after)
    return None


def test_the_explorer_finds_the_shortest_way_through_mazes_with_doors():
    machines, solved = build(loads(KEYS), explain=False).machines, 0
    for seed in range(40):
        random = Random(seed)
        rows = maze(random)
        free = [(r, c) for r, row in enumerate(rows) for c, mark in enumerate(row) if mark == "."]
        for (row, column), mark in zip(random.sample(free, 12), "SABCxxyyzzPP", strict=True):
            rows[row][column] = mark
        if best := shortest_way(rows):
            world = world_of(KEYS, KEYS_WORLD.format("\n".join(map("".join, rows))))
            (test,) = last_tests(GridArrays(world, machines), steps=5000, seeds=range(1))
            assert (seed, test.completed, test.length) == (seed, True, best)
            solved += 1
    assert solved >= 10


def test_the_explorer_knows_only_what_it_has_walked():
    """Two maps that differ beyond its first steps leave it with the same policy."""
    policies = []
    for far in ("A.B.C", "C.B.A"):
        world = world_of(KEYS, KEYS_WORLD.format(f"S{'.' * 30}{far}xyzP"))
        ((_, learner),) = train(grid_for(world), Settings(steps=25, seeds=range(1)))
        policies.append(learner.policy()["a"])
    assert np.array_equal(*policies)


def test_the_explorer_takes_the_long_way_round_a_cliff_only_if_it_slips():
    def lengths(slip):
        text = KEYS_WORLD.format("........\n........\nSPPPPABC\n####xyz#")
        tests = last_tests(grid_for(world_of(KEYS, f"slip = {slip}\n{text}")), 10, steps=20_000)
        return min(test.length for test in tests if test.completed)

    assert lengths(0) == 9
    assert lengths(0.1) >= 11


def test_the_explorer_follows_the_machines_of_random_tasks():
    trained = 0
    for seed in range(40):
        task = loads(random_task(Random(seed)))
        if report := build(task, explain=False):
            grid = GridArrays(scattered(task, Random(seed)), report.machines)
            tests = last_tests(grid, 2, steps=3000, seeds=range(2))
            assert all(test.completed for test in tests), seed
            trained += 1
    assert trained >= 10


def test_the_explorer_tells_two_waits_in_one_state_apart():
    task = """
        agents holder, runner  props go, held, through
        action call by runner { pre !go  post go }
        action step_on  by holder { pre go & !held  post held }
        action step_off by holder { pre held  post !held }
        action cross by runner { pre held & !through  post through }
        holder sees through
        goal: G (held -> held W through) & F through
    """
    text = '''map = """\nH . . . P\nR . . . .\nC . . . X"""
        [starts]\nholder = "H"\nrunner = "R"
        [places]\ncall = "C"\nstep_on = "P"\nstep_off = { except = "P" }\ncross = "X"'''
    assert {test[1:] for test in last_tests(grid_for(world_of(task, text)), steps=2000)} == {(5, True, 1)}


def test_a_counter_may_run_far_within_one_machine_state():
    task = "agents a  var x: 0..40 = 0  action up by a { pre x < 40  post x := x + 1 }  goal: F x == 40"
    world = world_of(task, 'map = "a . U"\n[starts]\na = "a"\n[places]\nup = "U"')
    grid = grid_for(world)
    assert median_length(last_tests(grid, steps=1000)) == 41
    ((_, learner),) = train(grid, Settings(learner="dqprm", steps=5000, seeds=range(1)))
    assert learner.policy()["a"].max() > 0, "training alone never reached the reward"


def test_ongoing_goals_count_laps():
    tests = last_tests(standard("coop", N=3), steps=5000, seeds=range(2))
    assert all(test.completed and test.length == 1000 and test.reward >= 5 for test in tests)


def test_dqprm_makes_laps_when_a_machine_pays_for_going_ahead_unasked():
    world = world_of(
        standard("coop", N=3).world.task, (ROOT / "benchmarks/tasks/coop_small.toml").read_text()
    )
    tests = last_tests(grid_for(world), 5, learner="dqprm", steps=150_000, seeds=range(3))
    assert median(test.reward for test in tests) >= 30


def test_dqprm_makes_laps_though_their_first_values_are_as_small_as_the_temperature():
    text = """map = "p . . . P\\n. . . . .\\nC . c . L\\n. . . . .\\nT . . . S"
        [starts]\npasser = "p"\nchef = "c"
        [places]\npass = "C"\ntake = "T"\ndrop = "P"\nladle = "L"\nserve = "S\""""
    grid = grid_for(world_of((ROOT / "tests/cases/soup.team").read_text(), text))
    assert median(test.reward for test in last_tests(grid, 5, learner="dqprm", seeds=range(2))) >= 25


def test_dqprm_charges_each_agent_for_failing_as_its_own_machine_does():
    """The porter accepts in its state 2, where the waiter has not yet been paid."""
    grid = standard("office")
    assert [machine.states[2].accepting for machine in grid.machines] == [False, True]
    assert SoloModel(grid).rewards()[LOST, [2, grid.program.first_states[1] + 2]].tolist() == [0, -1]


def test_a_safety_goal_pays_minus_one_until_it_is_learnt():
    task = "agents a  props hurt  action trip by a { post hurt }  goal: G !hurt"
    grid = grid_for(world_of(task, 'map = "a . X"\n[starts]\na = "a"\n[hazards]\ntrip = "X"'))
    ((run, _),) = train(grid, Settings(learner="dqprm", steps=1000, seeds=range(1), test="greedy"))
    assert (run.untrained[2:], run.tests[0][1:]) == ((False, -1), (1000, True, 0))
    assert last_tests(grid, steps=1000, seeds=range(1))[0][1:] == (1000, True, 0)


def test_the_centralised_learner_needs_the_machine_and_the_independent_one_lacks_it():
    task = """agents a, b  props met, home[1..2]  action meet by a, b together { pre !met  post met }
        action go[1] by a { pre met  post home[1] }  action go[2] by b { pre met  post home[2] }
        goal: F (home[1] & home[2])"""
    text = 'map = "a . M . b"\n[starts]\na = "a"\nb = "b"\n[places]\nmeet = "M"\ngo = ["a", "b"]'
    grid = grid_for(world_of(task, text), joint=True)
    lengths = {
        learner: median_length(last_tests(grid, learner=learner, steps=50_000, test="greedy"))
        for learner in ("centralised", "independent")
    }
    assert lengths["centralised"] < 10 < lengths["independent"]


def test_the_independent_learner_solves_a_task_that_needs_no_memory():
    task = "agents a  props out  action leave by a { post out }  goal: F out"
    grid = grid_for(world_of(task, 'map = "a . . . X"\n[starts]\na = "a"\n[places]\nleave = "X"'))
    assert median_length(last_tests(grid, learner="independent", steps=3000, test="greedy")) == 4
