"""The benchmark command runs, compares verdicts and keeps its page. Nothing here asserts a time."""

import shutil
import subprocess
import sys
from random import Random

import pytest
from support.places import ROOT
from support.random_ispl import Model
from teamc.compiler import check, load, loads
from teamc.compiler.game.game import encode

sys.path.append(str(ROOT / "benchmarks"))

from harness import results, summaries
from harness.shuffle_ispl import shuffle_ispl
from harness.shuffle_team import shuffle_team

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the benchmarks need POSIX limits")

LAMP = """
Agent Lamp
  Vars: lit: boolean; end Vars
  Actions = {light};
  Protocol: Other: {light}; end Protocol
  Evolution: lit = true if Action = light; end Evolution
end Agent
Evaluation bright if Lamp.lit = true; end Evaluation
InitStates Lamp.lit = false; end InitStates
Formulae AF bright; end Formulae
"""


def benchmark(*words):
    command = [sys.executable, ROOT / "benchmarks" / "run.py", "--repeats", "1", *words]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)


def race(folder, peer, *words):
    """Runs the full-view suite on one model, against a shell script that plays MCMAS."""
    (folder / "scale").mkdir()
    (folder / "scale" / "horses_8.ispl").write_text(LAMP)
    mcmas = folder / "mcmas"
    mcmas.write_text(f"#!/bin/sh\n{peer}\n")
    mcmas.chmod(0o755)
    return benchmark("full-view", "--models", folder, "--mcmas", mcmas, "--only", "horses_8", *words)


def test_a_peer_that_agrees_gets_a_row(tmp_path):
    done = race(tmp_path, "echo 'Formula number 1: AF bright, is TRUE in the model'")
    assert done.returncode == 0, done.stderr
    assert "| horses_8 | holds |" in done.stdout
    assert "| MCMAS s |" in done.stdout


@pytest.mark.parametrize(
    ("peer", "complaint"),
    [
        ("echo 'is FALSE in the model'", "we say holds, against fails"),
        ("exit 9", "no answer (exit status 9)"),
    ],
)
def test_a_peer_that_differs_or_breaks_is_an_error(tmp_path, peer, complaint):
    done = race(tmp_path, peer)
    assert done.returncode == 1
    assert complaint in done.stderr


def test_a_peer_that_reaches_the_limit_gives_a_bound(tmp_path):
    done = race(tmp_path, "kill -XCPU $$", "--timeout", "100")
    assert done.returncode == 0, done.stderr
    assert "| over 100 | over " in done.stdout


PAGES = ("README.md", "docs/performance.md")


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(ROOT / "benchmarks" / "results", tmp_path / "benchmarks" / "results")
    (tmp_path / "docs").mkdir()
    for page in PAGES:
        shutil.copy(ROOT / page, tmp_path / page)
    return tmp_path


def test_the_pages_say_what_the_stored_results_do(checkout):
    summaries.write_pages(checkout)
    assert all((checkout / page).read_bytes() == (ROOT / page).read_bytes() for page in PAGES)


def test_writing_stores_one_suite_and_sums_up_all(checkout):
    builds = results.load("builds", checkout)
    results.save("builds", [{**row, "Seconds": "999"} for row in builds.rows], builds.note, checkout)
    results.path_of("start-up", checkout).unlink(missing_ok=True)
    assert benchmark("start-up", "--write", checkout).returncode == 0
    assert results.load("start-up", checkout).rows[0]["Verdict"] == "holds"
    assert "a relay of 200 in 999 s" in (checkout / "README.md").read_text(encoding="utf-8")


def count_states(task):
    system = encode(task).system
    return system.count(system.reachable)


@pytest.mark.parametrize("stem", ["relay", "rendezvous", "castles", "horses", "gossip", "ring", "pursuit"])
def test_a_shuffled_task_is_the_same_game_under_other_names(stem):
    path = ROOT / "tests" / "cases" / f"{stem}.team"
    original, copy = load(path), loads(shuffle_team(path.read_text(encoding="utf-8"), Random(1), {}))
    assert not set(original.variable) & set(copy.variable)
    assert count_states(copy) == count_states(original)
    assert sorted(len(each.view) for each in copy.agents) == sorted(
        len(each.view) for each in original.agents
    )
    assert check(copy, explain=False).verdict == check(original, explain=False).verdict


@pytest.mark.parametrize("seed", range(10))
def test_a_shuffled_model_keeps_its_verdicts(seed):
    text = Model(Random(seed)).text
    copy = shuffle_ispl(text, Random(seed))
    before, after = (check(each, format="ispl", explain=False) for each in (text, copy))
    assert copy != text
    assert after.reachable_states == before.reachable_states
    assert [each.verdict for each in after.results] == [each.verdict for each in before.results]


@pytest.mark.parametrize(("stem", "states"), [("stv_castles", 370), ("stv_horses", 84)])
def test_the_restated_games_have_as_many_states_as_in_stv(stem, states):
    assert count_states(load(ROOT / "benchmarks" / "tasks" / f"{stem}.team")) == states
