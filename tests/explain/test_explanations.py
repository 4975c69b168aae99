"""Causes, mends and lints. UPDATE_SNAPSHOTS=1 rewrites the snapshots."""

import json
import os
import subprocess
import sys
from io import StringIO
from itertools import combinations
from random import Random

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle.game import Game as ExplicitGame
from oracle.runs import is_possible, meets
from rich.console import Console
from support.compiling import CASES, case
from support.places import ROOT
from support.random_ispl import Model
from support.random_tasks import mazes, tasks
from support.snapshot import assert_matches
from teamc.compiler import build, check, loads
from teamc.compiler.base.context import current
from teamc.compiler.base.effort import Effort
from teamc.compiler.cli.diagnostics import print_diagnostics
from teamc.compiler.cli.explanation import explanation_json, print_explanation
from teamc.compiler.cli.main import main
from teamc.compiler.explain.explain import explain
from teamc.compiler.explain.minimal import minimal, smaller
from teamc.compiler.explain.records import Cause
from teamc.compiler.model.ir import Run, Step
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import pipeline

SNAPSHOTS = ROOT / "tests" / "snapshots" / "explain"
FAILING_CASES = [
    "bridge_blind",
    "deterrent",
    "lift",
    "pennies",
    "recall_memoryless",
    "serve",
    "shelf",
    "shells",
]
INPUTS = [
    *(CASES / f"{name}.team" for name in FAILING_CASES),
    *sorted(path for path in SNAPSHOTS.iterdir() if path.suffix != ".out"),
]
LINTS = {
    "never-enabled",
    "never-read",
    "never-changes",
    "true-at-start",
    "vacuous",
    "seen-by-effect",
    "race",
    "pays-for-breach",
}


def answer(path):
    task = loads(path.read_text(encoding="utf-8"), name=path.name, format=path.suffix[1:])
    return (build if path.stem.startswith("build_") else check)(task, max_memory=1)


@pytest.fixture(scope="module")
def reports():
    return {path.stem: answer(path) for path in INPUTS}


@pytest.mark.parametrize("name", [path.stem for path in INPUTS])
def test_snapshot(name, reports):
    report, output = reports[name], StringIO()
    console = Console(file=output, width=80, color_system=None, markup=False)
    if name.startswith("lint_"):
        print_diagnostics(console, report.diagnostics)
    for goal, explanation in report.explanations.items():
        console.print(f"{goal}: {report[goal].verdict} ({explanation.cause})")
        print_explanation(console, report.task, explanation)
    text = "".join(f"{line.rstrip()}\n" for line in output.getvalue().rstrip().splitlines())
    assert_matches(SNAPSHOTS / f"{name}.out", text)


def test_each_cause_and_lint_has_a_snapshot(reports):
    causes = {each.cause for report in reports.values() for each in report.explanations.values()}
    assert causes == set(Cause) - {Cause.UNDETERMINED}
    linted = (report for name, report in reports.items() if name.startswith("lint_"))
    assert {warning.code for report in linted for warning in report.diagnostics} == LINTS


def test_the_mends_and_runs_of_the_snapshots_are_real(reports):
    for name, report in reports.items():
        for goal, explanation in report.explanations.items():
            if explanation.run:
                assert is_possible(report.task, explanation.run)
            for mend in explanation.mends:
                again = build if name.startswith("build_") else check
                assert again(mend.applied(), goal=goal, explain=False), (name, mend.description)


@pytest.mark.parametrize("folder", [CASES, ROOT / "stdlib" / "tasks"], ids=["cases", "stdlib"])
def test_lints_are_quiet_on_the_shipped_tasks(folder):
    for path in sorted(folder.glob("*.team")):
        codes = [warning.code for warning in check(path).diagnostics]
        assert codes == ["pays-for-breach"] * (path.stem == "serve"), path.name


def test_lints_respect_what_was_said_on_purpose():
    told = (SNAPSHOTS / "lint_seen_by_effect.team").read_text() + "player sees pea\n"
    apart = (SNAPSHOTS / "lint_race.team").read_text() + "exclusive pick\n"
    edges = """
        agents robot
        var at: 1..3 = 1
        for i in 1..3 { action right[i] by robot { pre i < 3 & at == i  post at := min(i + 1, 3) } }
        goal: F at == 3
    """
    assert [check(text).diagnostics for text in (told, apart, edges)] == [(), (), ()]


def test_a_build_warns_of_a_race_in_its_own_machines():
    path = SNAPSHOTS / "lint_race.team"
    assert [warning.code for warning in build(path, goal="both").diagnostics] == ["race"]
    assert not build(path, goal="one").diagnostics


def assert_explained(text):
    report = check(text, max_memory=2)
    explanation = report.explanations.get("goal")
    assert bool(explanation) != bool(report)
    if not explanation:
        return
    task, run = report.task, explanation.run
    assert "bug in teamc" not in explanation.message + "".join(each.message for each in report.diagnostics)
    assert run or report.verdict == "unknown"
    if run:
        assert is_possible(task, run)
        assert all(number < len(run.prefix) + len(run.cycle) for number in explanation.marked)
        assert_breaks(text, run)
    if confusion := explanation.confusion:
        one, other = confusion.states
        assert all(one[name] == other[name] for name in task.agent[confusion.agent].view)
        assert confusion.needs[0] != confusion.needs[1]
    for mend in explanation.mends:
        assert check(mend.applied(), explain=False), mend.description


def assert_breaks(text, run):
    """A run that stops must break the goal however the states go on."""
    game = ExplicitGame(text)
    (query,) = game.task.queries
    if run.cycle:
        assert not meets(query.formula, run)
        return
    random = Random(0)
    for length in [0, 1, 2, 3] * 10:
        more = tuple(Step(random.choice(game.states), {}, {}) for _ in range(length + random.randint(1, 2)))
        assert not meets(query.formula, Run((*run.prefix, *more[:length]), more[length:]))


@settings(max_examples=150)
@given(st.one_of(tasks(), tasks(), mazes(memoryless=True)))
def test_losing_runs_are_runs_that_break_the_goal_and_mends_make_it_hold(text):
    assert_explained(text)


def test_a_goal_that_an_opponent_can_spoil_gets_an_assumption_and_try():
    mends = check(case("roof").replace("assume G !dead", "")).explanations["goal"].mends
    assert mends[0].applied().endswith("goal: F saved\nassume G !dead\n")
    assert "goal: try F saved" in mends[-1].applied()


def test_a_losing_run_is_not_endless_bad_luck():
    text = """timing lockstep  agents a  props up, out  a must act  check: <<>> F out
        action gamble by a { post chance { 0.5: out } }  action stroll by a { post up := !up }\n"""
    assert {step.actions["a"] for step in check(text).explanations["check"].run.cycle} == {"stroll"}


def test_a_false_run_is_rejected():
    report = check(case("lift"))
    run = report.explanations["goal"].run
    jump = Step({"left_up": True, "right_up": False}, {}, {})
    assert not is_possible(report.task, Run((run.prefix[0], jump)))
    with pytest.raises(AssertionError):
        assert_breaks(case("lift"), Run(run.prefix[:1]))


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.booleans())
def test_ispl_formulas_are_explained_by_runs_and_without_mends(seed, uniform):
    model = Model(Random(seed))
    report = check(model.text, format="ispl", uniform=uniform)
    for explanation in report.explanations.values():
        assert explanation.cause is not Cause.UNDETERMINED
        assert not explanation.mends
        if explanation.run and not (explanation.run.cycle and report.task.fairness):
            assert is_possible(report.task, explanation.run)


@given(st.lists(st.sets(st.integers(0, 7), min_size=1), min_size=1, max_size=3))
def test_minimal_sets_suffice_and_have_nothing_to_spare(enough):
    def suffices(items):
        return any(each <= set(items) for each in enough)

    found = minimal(range(8), suffices)
    assert suffices(found)
    assert not any(map(suffices, combinations(found, len(found) - 1)))
    if min(map(len, enough)) <= 2:
        assert len(smaller(range(8), len(found), suffices) or found) == min(map(len, enough))


def test_mends_keep_the_constants_and_leave_used_files_alone(tmp_path):
    (tmp_path / "domain.team").write_text(case("recall_memoryless").replace("goal: F won", ""))
    main_file = tmp_path / "main.team"
    main_file.write_bytes(
        b'\xef\xbb\xbfconst N = 0\r\nuse "domain.team"\r\ngoal: F (won & N == 1) # no line end'
    )
    explanation = check(main_file, defines={"N": 1}).explanations["goal"]
    assert explanation.cause is Cause.MEMORY
    mend, _ = explanation.mends
    assert mend.applied().endswith("# no line end\nwalker sees prize\n")


def test_running_out_of_effort_is_reported_and_raises_nothing():
    task, options = loads(case("lift")), Options()
    game, (query,) = pipeline.open_game(task, options), task.queries
    result = pipeline.decide(game, query, options)
    with evolve(current(), effort=Effort(explanation_work=1)).resumed():
        explanation = explain(game, query, options, result)
    assert (explanation.cause, explanation.is_complete, explanation.mends) == (Cause.UNDETERMINED, False, ())


def test_a_bug_in_an_explanation_or_a_lint_costs_no_verdict(monkeypatch, capsys):
    monkeypatch.setattr("teamc.compiler.explain.goals.unrealisable", None)
    monkeypatch.setattr("teamc.compiler.explain.lints.effects", None)
    assert main(["check", str(CASES / "lift.team")]) == 1
    assert all("a bug in teamc" in text for text in capsys.readouterr())


def test_json_carries_the_same_records_and_edits_that_work(capsys):
    path = CASES / "recall_memoryless.team"
    assert main(["check", str(path), "--json"]) == 1
    found = json.loads(capsys.readouterr().out)["results"][0]["explanation"]
    report = check(path)
    assert found == explanation_json(report.task, report.explanations["goal"])
    assert (found["cause"], found["confusion"]["agent"]) == ("memory", "walker")
    (edit,) = found["mends"][0]["edits"]
    lines = path.read_text().split("\n")
    line = lines[edit["line"] - 1]
    lines[edit["line"] - 1] = line[: edit["column"] - 1] + edit["text"] + line[edit["end_column"] - 1 :]
    assert check("\n".join(lines))


def test_explanations_do_not_depend_on_the_hash_seed():
    program = """
import sys
from teamc.compiler.cli.main import main
for name in sys.argv[1:]:
    main(["check", name, "--max-memory=1"])
"""

    def output(seed):
        environment = {**os.environ, "PYTHONHASHSEED": seed}
        command = [sys.executable, "-c", program, *map(str, INPUTS)]
        return subprocess.run(command, env=environment, capture_output=True, check=True, timeout=120)

    first, second = output("1"), output("2")
    assert b"mend:" in first.stdout
    assert (first.stdout, first.stderr) == (second.stdout, second.stderr)


def test_a_goal_that_needs_endless_good_luck_says_so():
    text = "agents a  props heads  rule { post chance { 0.5: heads  0.5: !heads } }  goal: F G heads\n"
    assert check(text).explanations["goal"].cause is Cause.LUCK


@pytest.mark.parametrize("command", [check, build])
@pytest.mark.parametrize(("start", "codes"), [("false", []), ("true", ["true-at-start"])])
def test_a_sliced_task_with_a_state_formula_is_linted(command, start, codes):
    text = f"""
    agents a
    var lit: bool = {start}
    props spare[1..2]
    action light by a {{ pre !spare[1]  post lit, spare[2] }}
    goal: F (<<a>> G lit)
    """
    found = [each.code for each in command(text).diagnostics]
    assert [code for code in found if not code.startswith("never")] == codes
