import subprocess
import sys
from pathlib import Path

import pytest
from attrs import evolve
from support.commands import BUTTONS, TASKS, contents
from support.compiling import case
from teamc import compiler
from teamc.compiler import InputError, build, check, load, loads, verify
from teamc.compiler.base.budget import LimitError
from teamc.compiler.loading import reread
from teamc.compiler.logic.bdd import OutOfNodesError
from teamc.compiler.pipeline import pipeline
from teamc.runtime import BOOLEAN, Edge, Machine, State

THREE = """agents a, b  props p, q
    action set by a { post p }  action spoil by b { post q }
    goal easy: <<a>> F p   goal lost: <<a>> G !q   check sure: <<>> G (p -> X p)"""


def waiting_for(name, proposition):
    states = [State("", edges=[Edge([{proposition: True}], 1)]), State("", accepting=True)]
    return Machine(name, "finishing", {proposition: BOOLEAN}, states)


def test_every_export_exists_and_none_is_loaded_by_the_import():
    assert all(getattr(compiler, name).__name__ == name for name in compiler.__all__)
    assert not hasattr(compiler, "biuld")
    code = "import sys, teamc.compiler; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"attrs", "lark", "oxidd._oxidd"}.intersection(modules)


def test_a_path_a_text_and_a_task_give_the_same_machines(tmp_path):
    text = Path(BUTTONS).read_text(encoding="utf-8")
    report = build(BUTTONS, tmp_path / "rm")
    assert report and [len(machine.states) for machine in report.machines.values()] == [4, 4, 3]
    assert report.machines == build(text).machines == build(loads(text)).machines
    assert contents(tmp_path / "rm") == report.files
    assert {"reading", "certifying", "writing"} <= set(report.seconds_by_stage)


def test_each_query_has_a_verdict_and_a_failure_its_explanation():
    report = check(THREE)
    assert [result.verdict for result in report.results] == ["holds", "fails", "holds"]
    assert (bool(report), report.verdict, list(report.explanations)) == (False, "fails", ["lost"])
    assert check(THREE, goal="sure").results == (report["sure"],)
    assert not check(THREE, explain=False).explanations


@pytest.mark.parametrize("error", [LimitError("the memory limit was reached"), MemoryError, OutOfNodesError])
def test_a_limit_in_one_query_leaves_the_others_their_verdicts(monkeypatch, error):
    decide = pipeline.decide

    def failing(game, query, options):
        if query.name == "lost":
            raise error
        return decide(game, query, options)

    monkeypatch.setattr(pipeline, "decide", failing)
    report = check(THREE)
    assert [result.verdict for result in report.results] == ["holds", "unknown", "holds"]
    assert (report["lost"].reason, report.explanations) == ("the memory limit was reached", {})


def test_a_build_that_does_not_hold_writes_nothing(tmp_path):
    build(THREE, tmp_path / "rm", goal="easy")
    earlier = contents(tmp_path / "rm")
    assert build(THREE, tmp_path / "rm", goal="easy", time_limit=1e-9).verdict == "unknown"
    report = build(THREE, tmp_path / "rm", goal="lost")
    assert (report.verdict, report.machines, contents(tmp_path / "rm")) == ("fails", {}, earlier)
    with pytest.raises(ValueError, match="only a build that holds"):
        report.write(tmp_path / "rm")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "several goals: easy, lost"),
        ({"goal": "eazy"}, "did you mean `easy`"),
        ({"goal": "sure"}, "`sure` is a check"),
        ({"goal": "easy", "joint": ["a,b"]}, "`b`, who is not in the team"),
        ({"goal": "easy", "joint": ["a,"]}, "``, who is not in the team"),
    ],
)
def test_a_wrong_choice_is_bad_input(settings, message):
    with pytest.raises(InputError, match=message):
        build(THREE, **settings)


def test_a_coalition_may_name_indexed_agents_or_a_family():
    text = """agents r[1..2, 1..1], boss  props p
        action push by r together { post p }  goal: F p"""
    report = build(text, joint=["boss, r[2,1]", ["r"], "r[2,1],r[1,1]", "all"])
    assert list(report["goal"].joint) == ["r[2,1],boss", "r[1,1],r[2,1]", "all"]


def test_machines_that_need_perfect_information_say_so_everywhere():
    report = build(case("bridge_blind"), perfect_information=True)
    assert report and "local" not in report["goal"].certified
    assert "not-local" in [warning.code for warning in report.diagnostics]
    assert "as if every agent saw everything" in report.files["__init__.py"]
    assert "which it does not see" in verify(case("bridge_blind"), report.machines)["goal"].reason


def test_a_task_is_read_again_with_its_constants_and_files(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "first.team").write_text('use "second.team"  const N = 1')
    (tmp_path / "parts" / "second.team").write_text("agents a")
    (tmp_path / "main.team").write_text('use "parts/first.team"  props p[1..N]')
    task = load(tmp_path / "main.team", defines={"N": 2})
    (tmp_path / "parts").rename(tmp_path / "gone")
    assert list(reread(task, f"{task.source.text} props q").variable) == ["p[1]", "p[2]", "q"]
    with pytest.raises(TypeError, match="already loaded"):
        check(task, defines={"N": 3})


def test_generated_tests_pass_away_from_the_task(tmp_path):
    (tmp_path / "task").mkdir()
    (tmp_path / "task" / "domain.team").write_bytes((TASKS / "rendezvous.team").read_bytes())
    (tmp_path / "task" / "main.team").write_text('use "domain.team"')
    report = build(tmp_path / "task" / "main.team", tmp_path / "made_rm", defines={"N": 2}, tests=True)
    (tmp_path / "task").rename(tmp_path / "gone")
    assert str(tmp_path) not in "".join(report.files.values())
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "7 passed" in done.stdout


def test_verify_certifies_a_package_with_its_joint_machines(tmp_path):
    built = build(BUTTONS, tmp_path / "rm", joint="all")
    assert verify(BUTTONS, tmp_path / "rm")["goal"].certified == built["goal"].certified
    module = tmp_path / "rm" / "joint_all.py"
    module.write_text(module.read_text().replace('{"goal": True}', '{"goal": False}'))
    assert verify(BUTTONS, tmp_path / "rm").verdict == "fails"


def test_verify_claims_only_what_it_can_check():
    machines = build(BUTTONS).machines
    alone = verify(BUTTONS, {"a1": machines["a1"]})
    assert alone and "following wins" not in alone["goal"].certified
    assert "no machine for a2 and a3" in alone.diagnostics[0].message
    assert verify(BUTTONS, {"team": waiting_for("team", "goal")})
    cheated = verify(BUTTONS, {"all": waiting_for("all", "red")})["goal"]
    assert cheated.verdict == "fails" and not any(step.state["goal"] for step in cheated.run.cycle)


def test_verify_warns_of_a_machine_that_is_honest_because_it_never_pays():
    text = "agents a  props p, stuck  a sees stuck\n action set by a { post p }  goal: F p"
    assert [found.code for found in verify(text, {"a": waiting_for("a", "stuck")}).diagnostics] == [
        "never-paid",
        "incomplete",
    ]
    assert not verify(text, {"a": waiting_for("a", "p")}).diagnostics


@pytest.mark.parametrize(
    ("machines", "message"),
    [
        ([], "no machine for any one agent"),
        ([waiting_for("b", "q")], "`b`, who is not in the team of `easy`"),
        ([evolve(waiting_for("a,b", "p"), members=("a", "b"))], "`b`, who is not in the team"),
        ([waiting_for("a", "r")], "`r`, which is no variable"),
    ],
)
def test_verify_refuses_machines_for_another_team_or_task(machines, message):
    with pytest.raises(InputError, match=message):
        verify(THREE, {machine.name: machine for machine in machines}, goal="easy")


def test_a_task_on_one_line_is_not_just_a_missing_file():
    with pytest.raises(InputError, match="line break"):
        check("props p goal: G !p")
