"""The array form of guards and rewards, against `holds`, `Machine.step` and `Team`."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.sample_machines import VIEWS, any_machines, views
from teamc.runtime import BOOLEAN, Edge, Machine, Rewards, State, Status, Team, diagrams
from teamc.runtime import tables as tables_module
from teamc.runtime.batch import Batch
from teamc.runtime.tables import machine_tables, step_team

REWARDS = [
    Rewards(),
    Rewards(success=3, failure=-2, step_cost=0.25, horizon=4),
    Rewards(success=2, step_cost=0.5, discount=0.5, shaping=True),
    Rewards(success=2, progress=True),
]


@settings(max_examples=60)
@given(any_machines(), st.sampled_from([0, 2**18]), st.sampled_from([0, 0.02, diagrams.MOST_WORK]))
def test_tables_step_as_machines_do_however_little_room_they_have(machine, most_cells, most_work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables_module, "MOST_CELLS", most_cells)
        patch.setattr(diagrams, "MOST_WORK", most_work)
        batch = Batch(machine)
    rows = batch.encode(VIEWS)
    targets, rewards = batch.counterfactuals(rows)
    for state in range(len(machine.states)):
        expected = [machine.step(state, view) for view in VIEWS]
        states = np.full(len(rows), state)
        assert list(zip(*batch.step(states, rows), strict=True)) == expected
        assert list(zip(targets[:, state], rewards[:, state], strict=True)) == expected
        assert (batch.next_state[states, batch.columns(states, rows)] == targets[:, state]).all()


def follow(machines, rewards, ticks, *, convert=np.asarray, wrap=lambda step: step):
    team = Team(dict(enumerate(machines)), rewards)
    tables, encode = [machine_tables(each, rewards) for each in machines], Batch(machines[0]).encode

    @wrap
    def step(states, rows, last, steps, terminated, advance):
        flags = {"terminated": terminated, "advance": advance, "previous": [last] * len(tables)}
        moved = step_team(tables, rewards, states, [rows] * len(tables), steps, **flags)
        return (
            moved,
            tables[0].offers(moved.states[..., 0], rows),
            tables[0].progress(moved.states[..., 0], rows),
        )

    last = ticks[0][0]
    states = convert([[machine.initial for machine in machines]])
    for count, (view, terminated, advance) in enumerate(ticks):
        flags = {"terminated": terminated and count > 0, "advance": advance or not count}
        expected = team.step(view, **flags) if count else team.reset(view)
        inputs = encode([view]), encode([last]), [count], *([flag] for flag in flags.values())
        (states, paid, status), mask, progress = step(states, *map(convert, inputs))
        if flags["advance"]:
            last = view
            assert mask[0].tolist() == [action in team.offers[0] for action in machines[0].mask_actions]
            assert float(progress[0]) == pytest.approx(team.progress[0], abs=1e-6)
        assert states.tolist() == [list(team.states.values())]
        assert paid[0].tolist() == pytest.approx(list(expected.rewards.values()), abs=1e-5)
        assert list(Status)[int(status[0])] is expected.status
        if expected.status is not Status.RUNNING:
            break


ticks = st.lists(st.tuples(views, st.booleans(), st.booleans()), min_size=3, max_size=8)
teams = st.sampled_from(["finishing", "ongoing"]).flatmap(
    lambda kind: st.lists(any_machines((kind,)), min_size=1, max_size=2)
)


@settings(max_examples=50)
@given(teams, st.sampled_from(REWARDS), ticks)
def test_the_pure_step_is_that_of_a_team(machines, rewards, ticks):
    follow(machines, rewards, ticks)


@pytest.mark.parametrize("name", ["jax", "torch"])
def test_other_libraries_run_the_pure_step(name, monkeypatch):
    library = pytest.importorskip(name)
    monkeypatch.setattr(diagrams, "MOST_WORK", 0.04)
    how = (
        {"convert": library.numpy.asarray, "wrap": lambda step: library.jit(library.vmap(step))}
        if name == "jax"
        else {"convert": library.asarray}
    )

    @settings(max_examples=3)
    @given(teams, st.sampled_from(REWARDS), ticks)
    def check(machines, rewards, ticks):
        follow(machines, rewards, ticks, **how)

    check()


def test_a_step_reads_each_value_at_most_once():
    names = [f"done[{n}]" for n in range(40)]
    states = [
        State(edges=[Edge([{**dict.fromkeys(names[:to], True), names[to]: False}], to) for to in range(39)])
        for _ in names
    ]
    guards = machine_tables(Machine("m", "finishing", dict.fromkeys(names, BOOLEAN), states)).guards
    assert guards.depth <= len(names)
    assert not guards.derived


def test_pairs_are_read_together_whatever_the_order_of_the_view():
    names = [f"{letter}{n}" for letter in "xy" for n in range(30)]
    states = [State(edges=[Edge([{f"x{n}": True, f"y{n}": True} for n in range(30)], 1)]), State()]
    guards = machine_tables(Machine("m", "finishing", dict.fromkeys(names, BOOLEAN), states)).guards
    assert len(guards.columns) <= 2 + len(names)


def test_guards_with_no_small_diagram_take_little_room():
    random, names = Random(0), [f"p{n}" for n in range(60)]
    edges = [
        Edge([{name: random.random() < 0.5 for name in random.sample(names, 5)}], 0, reward=n)
        for n in range(40)
    ]
    machine = Machine("m", "ongoing", dict.fromkeys(names, BOOLEAN), [State(edges=edges)])
    guards = machine_tables(machine).guards
    assert guards.derived
    assert len(guards.columns) < 20_000
    observations = [set(random.sample(names, 30)) for _ in range(200)]
    batch = Batch(machine)
    paid = batch.step(batch.initial(200), batch.encode(observations))[1]
    assert paid.tolist() == [machine.step(0, each)[1] for each in observations]


def test_a_view_may_be_deeper_than_the_stack():
    names = [f"p{n}" for n in range(1500)]
    edges = [Edge([dict.fromkeys(names, True)], 1), Edge([dict.fromkeys(names[1:], True)], 2)]
    batch = Batch(
        Machine("m", "ongoing", dict.fromkeys(names, BOOLEAN), [State(edges=edges), State(), State()])
    )
    rows = batch.encode([names, names[1:], names[:-1]])
    assert batch.step(batch.initial(3), rows)[0].tolist() == [1, 2, 0]
