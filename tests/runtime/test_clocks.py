"""Machines that count the steps of a task, in environments whose ticks are shorter."""

from itertools import islice
from random import Random

import numpy as np
import pytest
from attrs import evolve
from gymnasium.vector import SyncVectorEnv
from hypothesis import given, settings
from hypothesis import strategies as st
from support.environments import Ford, Track, team_for
from support.places import ROOT
from support.random_tasks import random_task
from teamc.compiler import build
from teamc.compiler.testing import Spec
from teamc.runtime import ObservationError, Rewards, Team, Tick
from teamc.runtime.adapters.gymnasium import MachineWrapper
from teamc.runtime.adapters.pettingzoo import TeamWrapper
from teamc.runtime.adapters.solo import SoloWrapper
from teamc.runtime.adapters.vector import VectorMachineWrapper
from teamc.runtime.clocks import counts_steps

BRIDGE = (ROOT / "tests" / "cases" / "bridge_clock.team").read_text()
CARS = team_for(BRIDGE)
CROSSING = ["before before", "before on", "on across", "across across"]  # After each step of the task.
SWITCH = "agents g  props a  action on by g { post a }  action off by g { post !a }\n"
ROOMS = """agents g  props p[1..5]
    for i in 1..5 {
      action enter[i] by g { pre !any(j in 1..5: p[j])  post p[i] }  action leave[i] by g { post !p[i] }
    }
    goal: all(i in 1..5: G F p[i])"""


def crossing(time, ticks=4):
    """Between steps it reports a crash, which no machine may read."""
    places = CROSSING[min(time // ticks, 3)] if time % ticks == 0 else "on on"
    return Tick(dict(zip(("at[1]", "at[2]"), places.split(), strict=True)), advance=time % ticks == 0)


def rewards_in(kind, team, label):
    """What the second car is paid in each tick of one episode. `label` takes the time."""
    team = team if kind == "team" else team.only("car[2]")
    if kind == "team":
        cars = {"scout": "car[1]", "porter": "car[2]"}
        env = TeamWrapper(Ford(), team, lambda env, *_: label(env.time), agents=cars)
    elif kind == "vector":
        env = VectorMachineWrapper(SyncVectorEnv([Track]), team, lambda _, info: label(info["time"]))
    else:
        wrapper = SoloWrapper if kind == "solo" else MachineWrapper
        env = wrapper(Track(), team, lambda env, *_: label(env.time))
    env.reset(seed=0)
    action, key = {"team": ({}, "porter"), "vector": (np.zeros(1, int), 0)}.get(kind, (0, None))
    found, is_over = [], False
    while not is_over:
        results = env.step(action)[1:3]
        reward, is_over = results if key is None else (each[key] for each in results)
        found.append(reward)
    return found


wrappers = pytest.mark.parametrize("kind", ["team", "machine", "vector", "solo"])


@wrappers
@pytest.mark.parametrize("ticks", [2, 5])
def test_machines_read_only_the_steps_of_the_task(kind, ticks):
    by_step = rewards_in(kind, CARS, lambda time: crossing(time, 1))
    assert sum(by_step) == 1
    found = rewards_in(kind, CARS, lambda time: crossing(time, ticks))
    assert found == [each for reward in by_step for each in [0] * (ticks - 1) + [reward]]


@wrappers
def test_every_tick_costs_and_shaping_adds_up_to_a_constant(kind):
    costly = Rewards(step_cost=0.1, discount=0.9)
    found = rewards_in(kind, CARS.copy(evolve(costly, shaping=True)), crossing)
    machine = CARS.machines["car[2]"]
    first, _ = machine.step(machine.initial, crossing(0).observation)
    start = evolve(costly, shaping=True).potentials(machine)[first]
    paid_at = rewards_in(kind, CARS, crossing).index(1)
    expected = 0.9**paid_at - 0.1 * sum(0.9**time for time in range(len(found))) - start
    assert sum(0.9**time * reward for time, reward in enumerate(found)) == pytest.approx(expected)


@wrappers
def test_a_machine_that_counts_steps_is_refused_without_ticks(kind):
    with pytest.raises(ObservationError, match=r"car\[\d\] counts the steps of the task.*Tick"):
        rewards_in(kind, CARS, lambda time: crossing(time).observation)


def test_the_check_of_an_environment_goes_by_steps_of_the_task():
    spec = Spec.loads(BRIDGE, CARS.machines)
    inner = Ford()
    del inner.possible_agents
    agreement = spec.check_env(inner, lambda env, *_: crossing(env.time), episodes=1, steps=12)
    assert (agreement.steps, agreement.changes) == (3, 3)
    with pytest.raises(AssertionError, match="counts the steps of the task"):
        spec.check_env(Track(), lambda env, *_: crossing(env.time).observation)


def test_a_machine_that_pays_a_lap_for_one_step_reads_every_tick():
    env = MachineWrapper(
        Track(), team_for(SWITCH + "goal: G F a & G F !a"), lambda e, *_: {"a": e.time % 6 > 2}
    )
    env.reset()
    assert [time for time in range(1, 20) if env.step(0)[1]] == [6, 12, 18]


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        (SWITCH + "goal: G F a & G F !a", False),
        (ROOMS, False),
        (SWITCH + "timing lockstep  goal: X X a", True),
        (SWITCH + "timing lockstep  goal: G F (a & X a) & G F !a", True),
        (SWITCH + "timing lockstep  goal: G F a & G (a -> X !a)", True),
        (SWITCH + "timing lockstep  goal: G F !a & G F a & G (!a & X a -> X X a)", True),
        (SWITCH + "goal: G F (a & X a) & G F !a", True),
    ],
)
def test_which_clocked_machines_count_steps(text, counts):
    (machine,) = team_for(text).machines.values()
    assert machine.clocked
    assert counts_steps(machine) == counts


def test_a_machine_that_asks_for_nothing_is_written_for_the_environments_steps():
    machine = CARS.machines["car[2]"]
    imported = evolve(machine, events=None, states=[evolve(state, action="") for state in machine.states])
    assert counts_steps(evolve(machine, events=None)) and not counts_steps(imported)
    MachineWrapper(Track(), Team({"car": imported}), lambda *_: crossing(0).observation).reset()


def specs_of_clocked_machines_that_do_not_count():
    for seed in range(1000):
        text = random_task(Random(seed), kind="ongoing", agents=1, variables=2)
        machines = build(text, explain=False).machines
        if machines and all(machine.clocked and not counts_steps(machine) for machine in machines.values()):
            yield Spec.loads(text, machines)


def test_repeating_views_changes_no_outcome_of_a_machine_that_does_not_count():
    specs = list(islice(specs_of_clocked_machines_that_do_not_count(), 6))
    assert len(specs) == 6

    @settings(max_examples=100, derandomize=True, deadline=None)
    @given(st.data(), st.sampled_from(specs), st.randoms(use_true_random=True))
    def check(data, spec, random):
        def slowed(steps):
            return tuple(step for step in steps for _ in range(random.randint(1, 3)))

        run = data.draw(spec.arbitrary_runs())
        slow = evolve(run, prefix=slowed(run.prefix), cycle=slowed(run.cycle))
        for first, second in zip(spec.replay(run).values(), spec.replay(slow).values(), strict=True):
            assert (first.failed, first.accepts) == (second.failed, second.accepts)

    check()
