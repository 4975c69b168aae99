"""Verdicts that rest on runs that stop, or on there being none."""

import json
from collections import Counter
from random import Random

import pytest
from oracle.staying import OutOfScopeError, Staying
from support.compiling import CASES, LEAST, working_at
from support.random_ispl import Model
from teamc.compiler import build, check, loads, verify
from teamc.compiler.cli.main import main
from teamc.compiler.solve.checks import verdicts

OVERFLOW = (CASES / "overflow.ispl").read_text(encoding="utf-8")


def ispl(*changes):
    text = OVERFLOW
    for old, new in changes:
        text = text.replace(old, new)
    return loads(text, format="ispl")


def answers(task, **settings):
    return [result.verdict for result in check(task, explain=False, **settings).results]


@pytest.mark.parametrize("uniform", [False, True])
def test_a_verdict_is_withheld_exactly_when_staying_changes_it(uniform):
    seen = Counter()
    for seed in range(120):
        model = Model(Random(seed))
        task = loads(model.text_with(model.goals() if uniform else model.formulas), format="ispl")
        report = check(task, explain=False, uniform=uniform, as_mcmas=True)
        codes = {warning.code for warning in report.diagnostics}
        if "no-start" in codes or not codes & {"dead-end", "overflow"}:
            continue
        oracle = Staying(task)
        usual = answers(task, uniform=uniform)
        with working_at(LEAST):
            hasty = usual if seed % 3 else answers(task, uniform=uniform)
        for query, theirs, ours, least in zip(task.queries, report.results, usual, hasty, strict=True):
            try:
                holds = (oracle.holds_uniformly if uniform else oracle.holds)(query.formula)
            except OutOfScopeError:
                continue
            assert ours == (theirs.verdict if holds == (theirs.verdict == "holds") else "unknown"), (
                seed,
                query.name,
            )
            assert least in (ours, "unknown")
            seen[ours] += 1
    assert min(seen[verdict] for verdict in ("holds", "fails", "unknown")) >= 5, seen


def test_an_overflow_opens_no_door(capsys):
    assert main(["check", str(CASES / "overflow.ispl"), "--json"]) == 3
    for result in json.loads(capsys.readouterr().out)["results"]:
        assert (result["verdict"], result["as_mcmas"], result["explanation"]) == ("unknown", "holds", None)
        assert "overflows" in result["reason"] and "--as-mcmas" in result["reason"]
    assert main(["check", str(CASES / "overflow.ispl"), "--as-mcmas"]) == 0


def test_ltl_is_answered_both_ways():
    task = ispl(("<g> F done;", "LTL F done; LTL G (done -> X done); EG !done;"))
    assert answers(task) == ["unknown", "holds", "unknown", "unknown"]
    assert answers(task, as_mcmas=True) == ["holds", "holds", "fails", "holds"]


def test_a_model_in_which_no_run_stops_is_answered_once(monkeypatch):
    monkeypatch.setattr(verdicts, "staying", None)
    assert answers(ispl(("Action = knock", "Action = knock and n < 3"))) == ["fails", "fails"]


def test_nothing_holds_for_want_of_a_start():
    task = ispl(("Robot.n = 0", "Robot.n = 0 and Robot.n = 1"))
    assert all(r.verdict == "unknown" and "InitStates" in r.reason for r in check(task).results)
    assert check(task, as_mcmas=True)


def test_nothing_holds_or_is_built_for_want_of_a_fair_run(tmp_path):
    unfair = ("end Groups", "end Groups Fairness done and !done; end Fairness")
    task = ispl(("Action = knock", "Action = knock and n < 3"), unfair)
    machines = build(task, as_mcmas=True).machines
    for report in (check(task), build(task, tmp_path / "rm"), verify(task, machines)):
        assert all(result.verdict == "unknown" and "Fairness" in result.reason for result in report.results)
    assert not list(tmp_path.iterdir())
    assert check(task, as_mcmas=True) and verify(task, machines, as_mcmas=True)


def test_every_equilibrium_says_when_there_is_none():
    pennies = """timing lockstep  agents a, b  props ha, hb, played
        action ah by a { pre !played  post ha, played }  action at by a { pre !played  post played }
        action bh by b { pre !played  post hb, played }  action bt by b { pre !played  post played }
        a, b sees everything  a, b must act
        a wants F (played & (ha <-> hb))  b wants F (played & !(ha <-> hb))
        check: every equilibrium F played
    """
    for text, is_vacuous in (pennies, True), (pennies.replace("!(ha", "(ha"), False):
        report = check(text)
        assert report and (report["check"].reason == "there is no equilibrium") == is_vacuous
        assert any(warning.code == "no-equilibrium" for warning in report.diagnostics) == is_vacuous
