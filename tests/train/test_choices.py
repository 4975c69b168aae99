"""The default learner's choices among offers, against a search over all joint positions."""

from random import Random
from statistics import mean

import numpy as np
import pytest
from support.sample_worlds import episodes, grid_for, trained, world_of
from support.shortest_episodes import CHOICE_TASKS, choice_task, random_world, shortest_episode
from teamc.compiler import build, loads
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.train import runs
from teamc.compiler.train.environment import GridEnv
from teamc.compiler.train.grid_arrays import GridArrays
from teamc.compiler.train.settings import LEARNER_STEPS, Settings

CHORES = """agents r[1..{}]  const N = {}  props done[1..N]
    for i in 1..N {{ action chore[i] by r {{ pre !done[i]  post done[i] }} }}
    goal: F all(i in 1..N: done[i])"""
EITHER = """agents a  props out
    action left by a { pre !out  post out }  action right by a { pre !out  post out }
    goal: F out"""


@pytest.mark.parametrize("name", CHOICE_TASKS)
def test_the_episode_is_within_a_step_of_the_shortest(name):
    task = choice_task(name)
    worlds = (random_world(task, Random(seed), 6 if len(task.agents) > 2 else 8) for seed in range(9))
    world, shortest = next((world, length) for world in worlds if (length := shortest_episode(world)))
    ((run, _),) = runs.train(grid_for(world), Settings(steps=6000, seeds=range(1)))
    assert run.tests[-1].completed
    assert shortest <= run.tests[-1].length <= shortest + 1


def test_it_chooses_by_where_it_starts():
    """The nearest chore is the wrong one to begin with from the second start."""
    text = 'map = "A . . . . . . 2 . B . . . . . . . . . 3 . . . C"\n'
    text += '[starts]\nr = "23"\n[places]\nchore = ["A", "B", "C"]'
    learner = trained(CHORES.format(1, 3), text)
    shortest = {shortest_episode(learner.grid.world, [start]) for start in learner.grid.world.starts["r[1]"]}
    assert {test.length for test in episodes(learner, 20)} == shortest == {27, 30}


def test_it_is_near_the_shortest_from_any_start():
    floor = "\n".join(["A........B", *["." * 10] * 7, "..C.......", "......D..."])
    text = f'map = """\n{floor}"""\n[starts]\nr = "."\n[places]\nchore = ["A", "B", "C", "D"]'
    learner = trained(CHORES.format(1, 4), text, steps=12_000)
    world = learner.grid.world
    shortest = mean(shortest_episode(world, [start]) for start in world.starts["r[1]"][::3])
    assert mean(test.length for test in episodes(learner, 300)) < 1.05 * shortest


def test_it_makes_the_most_laps():
    task = """agents a  props full
        action near by a { pre !full  post full }  action far by a { pre !full  post full }
        action pour by a { pre full  post !full }
        goal: G F full & G F !full"""
    text = 'map = "N a . . . . . . P . F"\n[starts]\na = "a"\n[places]\nnear = "N"\nfar = "F"\npour = "P"'
    assert episodes(trained(task, text))[0].reward >= 1000 // 4 - 3


def test_it_prefers_what_succeeds():
    task = """agents a  props out
        action gamble by a { pre !out  post chance { 0.05: out } }  action work by a { pre !out  post out }
        goal: F out"""
    text = 'map = "G a . . . . W"\n[starts]\na = "a"\n[places]\ngamble = "G"\nwork = "W"'
    assert mean(test.length for test in episodes(trained(task, text), 50)) < 6


def test_it_takes_the_safer_of_two_ways_only_if_it_slips():
    text = 'pits = "P"\nmap = """\n.......PPP\nL.....a..R\n.......PPP"""\n'
    text += '[starts]\na = "a"\n[places]\nleft = "L"\nright = "R"'
    assert episodes(trained(EITHER, text))[0].length == 3
    assert all(test.completed for test in episodes(trained(EITHER, f"slip = 0.2\n{text}", 20_000), 30))


def test_it_waits_for_a_teammate_to_switch_a_hazard_off():
    task = """agents a, b  props off, out, hurt
        action switch by b { pre !off  post off }  action burn by a { pre !off  post hurt }
        action leave by a { pre !out  post out }
        goal: !hurt U (out & off)"""
    text = """map = "O x a # b . . . . S"
        [starts]\na = "a"\nb = "b"\n[places]\nswitch = "S"\nleave = "O"\n[hazards]\nburn = "x" """
    assert episodes(trained(task, text))[0][1:] == (7, True, 1)


@pytest.mark.parametrize("shaping", [False, True])
@pytest.mark.parametrize("learner", LEARNER_STEPS)
def test_every_learner_finishes_with_guarded_machines(learner, shaping):
    text = 'map = "A B C a D E F G"\n[starts]\nr = "a"\n[places]\nchore = ["A", "B", "C", "D", "E", "F", "G"]'
    done = trained(CHORES.format(2, 7), text, 30_000, learner=learner, shaping=shaping)
    assert all(machine.is_guarded for machine in done.grid.machines)
    tests = episodes(done, 5)
    assert all(test.completed for test in tests)
    assert min(test.length for test in tests) <= {"explorer": 4, "dqprm": 12}.get(learner, 1000)
    assert done.policy()


@pytest.mark.parametrize("learner", ["dqprm", "centralised", "independent"])
def test_shaping_teaches_something_before_the_task_is_ever_done(learner):
    text = 'map = "a A d B"\n[starts]\nr = "a"\n[places]\nchore = ["A", "B"]\n[doors]\nd = "false"'
    for shaping in (False, True):
        policy = trained(CHORES.format(1, 2), text, 1000, learner=learner, shaping=shaping).policy()
        assert (policy["values"] if learner == "centralised" else policy["r[1]"][0]).any() == shaping


def test_an_action_that_cannot_be_done_is_no_fault_while_another_plan_remains():
    for places in ('right = "R"', 'left = "L"\nright = "R"'):
        text = f'map = "L # a . . R"\n[starts]\na = "a"\n[places]\n{places}'
        assert episodes(trained(EITHER, text))[0][1:] == (3, True, 1)
    with pytest.raises(InputError) as refusal:
        trained(EITHER, 'map = "L # a"\n[starts]\na = "a"\n[places]\nleft = "L"')
    assert [found.message for found in refusal.value.diagnostics] == [
        "`a` cannot reach the place of `left`, even with every door open",
        "world.toml has no place for `right`, which `a` has to do",
    ]


def test_a_plan_remains_though_most_choices_lead_to_an_action_with_no_place():
    task = """agents a  var at[1..8]: 0..3 = 0
        for i in 1..8 {
          action low[i]  by a { pre at[i] == 0  post at[i] := 1 }
          action high[i] by a { pre at[i] == 0  post at[i] := 2 }
          action lift[i] by a { pre at[i] == 1  post at[i] := 3 }
          action drop[i] by a { pre at[i] == 2  post at[i] := 3 }
        }
        goal: F all(i in 1..8: at[i] == 3)"""
    text = 'map = "a"\n[starts]\na = "a"\n[places]\nlow = "anywhere"\nhigh = "anywhere"\n'
    machines = build(loads(task), explain=False).machines
    assert {"low[1]", "high[1]"} <= {
        offer.action for state in machines["a"].states for offer in state.candidates
    }
    GridArrays(world_of(task, text + 'drop = "anywhere"'), machines)
    with pytest.raises(InputError, match="no place for"):
        GridArrays(world_of(task, text), machines)


def test_one_chore_with_no_place_is_refused_among_many():
    places = "".join(f'"chore[{i}]" = [0, {i}]\n' for i in range(1, 12))
    with pytest.raises(InputError, match=r"no place for `chore\[12\]`"):
        trained(CHORES.format(2, 12), f'map = "{"." * 12}"\n[starts]\nr = [0, 0]\n[places]\n{places}')


@pytest.mark.parametrize("chores", [3, 7])
def test_the_environment_shows_the_offers(chores):
    places = [[0, column] for column in range(1, 8)]
    world = world_of(
        CHORES.format(1, chores), f'map = "a......."\n[starts]\nr = "a"\n[places]\nchore = {places}'
    )
    (machine,) = (machines := build(world.task, explain=False).machines).values()
    env = GridEnv(world, machines)
    env.reset(seed=0)
    observations, *_, infos = env.step({"r[1]": 1})
    seen, offers = observations["r[1]"], infos["r[1]"]["machine_offers"]
    assert env.observation_space("r[1]").contains(seen)
    assert offers == machine.offers(seen[2], env.values)
    assert set(offers) == {f"chore[{i}]" for i in range(2, chores + 1)}
    assert np.array_equal(seen[3:], [0, 0, 1, 1, 1, 1, 1, 1] if machine.is_guarded else [])
