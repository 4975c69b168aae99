"""`teamc simulate`. UPDATE_SNAPSHOTS=1 rewrites the snapshots."""

import json
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle.runs import is_possible
from support.commands import BUTTONS, TASKS
from support.compiling import CASES
from support.hand_machines import chores
from support.places import ROOT
from support.random_tasks import tasks
from support.snapshot import assert_matches
from teamc.compiler import build, loads
from teamc.compiler.cli.main import main
from teamc.compiler.simulate.simulation import Simulation
from teamc.compiler.simulate.stepper import Stepper

SNAPSHOTS = ROOT / "tests" / "snapshots" / "pictures"
OFFICE = TASKS / "office.team"


@pytest.fixture
def simulate(capsys, monkeypatch):
    def run(*words, typed=""):
        monkeypatch.setattr("sys.stdin", StringIO(typed))
        return main(["simulate", *map(str, words)]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("name", "words", "typed"),
    [
        ("buttons_seeded.txt", [BUTTONS], ""),
        ("office_played.txt", [OFFICE, "--play", "porter", "--play", "delays"], "\n2\nwhat\n\ny\nbu\n1\n"),
    ],
)
def test_snapshot(simulate, name, words, typed):
    status, out, err = simulate(*words, typed=typed)
    assert (status, err) == (0, "")
    text = "".join(f"{line.rstrip()}\n" for line in out.splitlines())
    assert_matches(SNAPSHOTS / name, text)


def test_the_seed_settles_the_run(simulate):
    runs = [simulate(CASES / "serve.team", "--goal", "served", "--seed", seed)[1] for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert "stopped after 30 steps" in runs[0]


def test_the_player_can_be_the_environment(simulate):
    words = [CASES / "serve.team", "--goal", "served", "--play", "environment", "--steps", "3"]
    out = simulate(*words, typed="close\nwait\nwait\n")[1]
    assert ("environment: close" in out, "environment: ask" in out) == (True, False)


def test_the_player_settles_starts_and_clashes(simulate, tmp_path):
    path = tmp_path / "clash.team"
    path.write_text("agents a  var x: 0..9 = unknown  rule { post x := 7 }  rule { post x := 8 }")
    out = simulate(path, "--play", "delays", typed="3\n8\n7\nq\n")[1]
    assert [line.split()[-1] for line in out.splitlines() if line.startswith("step ")] == ["3", "8", "7"]


def test_a_straying_agent_can_fail_its_machine(simulate):
    def ending(*words):
        return json.loads(simulate(OFFICE, "--json", *words)[1])["simulation"]

    assert {ending("--seed", seed)["status"] for seed in range(6)} == {"succeeded"}
    strayed = [ending("--seed", seed, "--stray", "porter") for seed in range(6)]
    assert "failed" in {each["status"] for each in strayed}
    assert all(len(each["machines"]) == len(each["run"]["prefix"]) for each in strayed)


@pytest.mark.parametrize("size", [3, 7], ids=["unfolded", "guarded"])
def test_agents_pick_among_their_offers(simulate, tmp_path, size):
    path = tmp_path / "chores.team"
    path.write_text(chores(size))

    def first_choices(*words):
        runs = [
            json.loads(simulate(path, "--json", "--seed", seed, *words)[1])["simulation"] for seed in range(4)
        ]
        assert {(run["status"], run["machines"][-1]["progress"]["robot[1]"]) for run in runs} == {
            ("succeeded", 1)
        }
        return {run["run"]["prefix"][0]["actions"]["robot[1]"] for run in runs}

    assert len(first_choices()) > 1 == len(first_choices("--one-plan"))
    played = simulate(path, "--play", "robot[1]", "--seed", 3, typed="\n\nq\n")[1]
    assert ("offers chore[1], chore[2]" in played, "[chore[1]] >" in played, "% done" in played) == (
        True,
    ) * 3


def test_without_machines_everyone_is_free(simulate):
    status, out, _ = simulate(CASES / "lift.team", "--steps", "2")
    assert (status, "every agent is free" in out, "stopped after 2 steps" in out) == (1, True, True)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--play", "a4"], "no agent `a4`"),
        (["--play", "environment"], "--play delays"),
        (["--play", "a1", "--json"], "cannot go with"),
    ],
)
def test_refusals(simulate, words, complaint):
    status, out, err = simulate(BUTTONS, *words)
    assert (status, complaint in out + err) == (2, True)


@settings(max_examples=25)
@given(tasks(variables=3), st.integers(0, 99))
def test_a_simulation_is_a_run_of_the_task_on_which_obeyed_machines_never_fail(text, seed):
    task = loads(text)
    machines = build(task, max_memory=1, explain=False).machines
    simulation = Simulation(Stepper(task), machines, lambda _, drawn: drawn, seed)
    while simulation.status == "running" and len(simulation.readings) < 12:
        simulation.advance()
    assert is_possible(task, simulation.run)
    assert simulation.status != "failed"
    for name, machine in machines.items():
        state = machine.initial
        for step, reading in zip(simulation.run.prefix, simulation.readings, strict=True):
            state, reward = machine.step(state, step.state)
            assert reading.progress[name] == machine.progress(state, step.state)
            assert (state, reward) == (reading.states[name], reading.rewards[name])
            assert not step.actions or step.actions[name] in machine.offers(state, step.state)
