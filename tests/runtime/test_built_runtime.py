"""The runtime on machines that the compiler built, along random runs of their tasks."""

import random
from functools import cache

import pytest
from support.compiling import case
from support.peer_loaders import compare_with_icarte, compare_with_neary
from support.sample_machines import trace
from teamc.compiler import build
from teamc.compiler.simulate.runs import Dice, Runner
from teamc.runtime import Team
from teamc.runtime.batch import Batch
from teamc.runtime.formats import json
from teamc.runtime.formats.package import read_package
from teamc.runtime.guards import holds
from teamc.runtime.monitor import check_change, results
from teamc.runtime.solo import Teammates

NAMES = [
    "bridge",
    "buttons",
    "charge",
    "errands",
    "lift_lockstep",
    "office",
    "order",
    "plate",
    "horses",
    "serve",
    "soup",
]
each_task = pytest.mark.parametrize("name", NAMES)


@cache
def built(name):
    return build(case(name), goal={"serve": "served"}.get(name), explain=False)


@cache
def runs(name, *, following):
    runner = Runner(built(name).task, built(name).machines if following else {})
    found = [runner.run(Dice([], seed), 20) for seed in range(10)]
    return [[step.state for step in run.prefix + run.cycle * 2] for run in found]


@each_task
def test_stored_machines_are_read_back(name):
    machines = built(name).machines
    assert json.loads(json.dumps(machines)) == machines == read_package(built(name).files.__getitem__)


@each_task
def test_an_episode_that_follows_the_machines_ends_as_its_kind_says(name):
    team = Team(built(name).machines)
    for first, *rest in runs(name, following=True):
        team.reset(first)
        for state in rest:
            if team.status == "running":
                assert all(team.explain(agent).startswith(agent) for agent in team.machines)
                team.step(state)
        assert team.status == ("succeeded" if built(name).results[0].kind == "finishing" else "running")


@each_task
def test_the_monitor_is_silent_and_batches_agree_on_any_run(name):
    machines = built(name).machines.values()
    for states in runs(name, following=False):
        for before, after in zip([None, *states], states, strict=False):
            check_change(machines, before, after)
        for machine in machines:
            batch, expected = Batch(machine), trace(machine, states)
            sources = [machine.initial, *(state for state, _ in expected[:-1])]
            assert list(zip(*batch.step(sources, batch.encode(states)), strict=True)) == expected


def obeying(machine, state, view):
    """The changes that the asked action makes, if it is the agent's alone."""
    asked = (machine.offers(state, view)[0], (machine.name,))
    events = [e for e in machine.events if (e.action, e.by) == asked and holds(e.when, view)]
    return {name: results(e, name, view)[0] for e in events for name in (*e.sets, *e.adds)}


@each_task
def test_an_obedient_agent_is_accepted_alone(name):
    for machine in built(name).machines.values():
        for seed, (start, *_) in enumerate(runs(name, following=True)):
            teammates = Teammates(machine, seed=seed, informs=True)
            state, visited = machine.initial, []
            view = teammates.reset(machine.view(start))
            for _ in range(200):
                state, _ = machine.step(state, view)
                visited.append(machine.states[state])
                teammates.step(state, view | obeying(machine, state, view), in_position=True)
                view = teammates.view
            assert any(state.accepting for state in visited[100:]), machine.name


@each_task
@pytest.mark.parametrize("compare", [compare_with_icarte, compare_with_neary])
def test_other_libraries_loaders_pay_the_same(name, compare):
    real = runs(name, following=True) + runs(name, following=False)
    shuffled = [random.Random(seed).choices(real[-1] + real[0], k=20) for seed in range(20)]
    for machine in built(name).machines.values():
        if compare is compare_with_icarte or machine.kind != "ongoing":
            compare(machine, real + shuffled)
