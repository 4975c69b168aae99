"""Solvers take turns by the work that they do."""

import pytest
from support.compiling import case, working_at
from teamc.compiler.base.budget import LimitError, checkpoint, time_limit
from teamc.compiler.base.effort import Effort
from teamc.compiler.loading import loads
from teamc.compiler.pipeline.slices import encoded
from teamc.compiler.solve import search
from teamc.compiler.solve.solver import GoalProblem, Solver

STEP = 1_000


def entrant(log, name, steps, *, is_guest=False, patience=0, error=None):
    class Counting(Solver):
        def wins(self):
            log.append(name.upper())
            for _ in range(steps):
                checkpoint(STEP - 100)
                log.append(name)
            if error:
                raise error
            return True

    Counting.patience = patience
    return search.Entrant("ladder_turn", lambda _: True, Counting, is_guest)


def wins(monkeypatch, *entrants, work=float("inf")):
    monkeypatch.setattr(search, "SOLVERS", entrants)
    task = loads(case("chores"))
    with working_at(Effort(ladder_turn=2 * STEP)), time_limit(None, work=work):
        return search.Search(GoalProblem(encoded(task), (), None, 1)).wins()


def test_the_host_is_paused_and_a_guest_starts_again(monkeypatch):
    log = []
    assert wins(monkeypatch, entrant(log, "a", 99), entrant(log, "b", 5))
    assert "".join(log) == "Aaa" + "Bbb" + "a" * 9 + "Bbbbbb"


def test_a_patient_solver_lets_the_others_go_first(monkeypatch):
    log = []
    assert wins(monkeypatch, entrant(log, "a", 1, is_guest=True, patience=5 * STEP), entrant(log, "b", 99))
    assert "".join(log) == "Bbbbbb" + "Aa"


def test_a_limit_of_one_solver_leaves_the_others_their_turns(monkeypatch):
    log = []
    assert wins(monkeypatch, entrant(log, "a", 1, error=LimitError("full")), entrant(log, "b", 3))
    with pytest.raises(LimitError, match="full"):
        wins(monkeypatch, entrant(log, "a", 1, error=LimitError("full")))


def test_the_limit_of_the_call_ends_them_all(monkeypatch):
    with pytest.raises(LimitError):
        wins(monkeypatch, entrant(log := [], "a", 99), entrant(log, "b", 1), work=STEP)
    assert "b" not in log
