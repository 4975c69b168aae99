"""The warning about machines that are not complete. UPDATE_SNAPSHOTS=1 rewrites the snapshots."""

import re
from io import StringIO

import pytest
from hypothesis import given, settings
from oracle.runs import is_possible, meets
from rich.console import Console
from support.compiling import case
from support.hand_machines import lamp
from support.places import ROOT
from support.random_tasks import tasks
from support.snapshot import assert_matches
from teamc.compiler import Effort, build, loads
from teamc.compiler.base.budget import LimitError
from teamc.compiler.cli.diagnostics import print_diagnostics
from teamc.compiler.testing import Spec

SNAPSHOTS = ROOT / "tests" / "snapshots" / "incomplete"


def warnings(report):
    return [each for each in report.diagnostics if each.code == "incomplete"]


@pytest.mark.parametrize(("name", "text"), [("charge", case("charge")), ("lamp", lamp("F G lit"))])
def test_snapshot(name, text):
    output = StringIO()
    report = build(loads(text, name=f"{name}.team"))
    print_diagnostics(Console(file=output, width=110, color_system=None), report.diagnostics)
    assert_matches(SNAPSHOTS / f"{name}.out", output.getvalue().rstrip() + "\n")


@settings(max_examples=60)
@given(tasks(variables=3))
def test_a_build_is_complete_or_shows_a_good_unpaid_run_and_only_lines_that_help(text):
    report = build(text, max_memory=1)
    (result,) = report.results
    assert len(warnings(report)) == (
        bool(report) and "complete" not in result.certified and not result.losers
    )
    for warning in warnings(report):
        run, task = result.certificate.unpaid, report.task
        assert is_possible(task, run) and meets(task.queries[0].formula, run)
        assert not Spec(task, report.machines).paid(run)
        if lines := re.findall(r"`(\S+ sees [^`]+)`", warning.hint or ""):
            assert "complete" in build("\n".join([text, *lines]), explain=False).results[0].certified


def test_machines_that_must_fail_a_deviation_get_no_warning():
    report = build(case("deterrent").replace("equilibrium G !door", "equilibrium G !loot"), goal="quiet")
    (result,) = report.results
    assert (result.losers, "complete" in result.certified, warnings(report)) == (("thief",), False, [])


def test_a_build_that_took_too_much_work_is_not_tried_again():
    (warning,) = warnings(build(case("charge"), effort=Effort(lint_work=10_000)))
    assert "--effort" in warning.hint


def test_the_warning_outlasts_advice_that_is_cut_short(monkeypatch):
    def stopped(*_):
        raise LimitError("the time limit was reached")

    monkeypatch.setattr("teamc.compiler.explain.completion.advised", stopped)
    report = build(case("charge"))
    assert (report.verdict, [warning.hint for warning in warnings(report)]) == ("holds", [None])
