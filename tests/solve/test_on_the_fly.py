"""Checks without the reachable states, against the checker that has them, and the interpreter."""

from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.compiling import working_at
from support.peer_models import next_states
from support.random_ispl import GROUPS, PROPOSITIONS, Model
from teamc.compiler import check
from teamc.compiler.base.effort import Effort
from teamc.compiler.loading import loads
from teamc.compiler.model.interpret import evaluate
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import pipeline
from teamc.compiler.solve.checks import model_warnings, on_the_fly, verdicts

SHAPES = (
    *("AG {p}", "AG ({p} or {q})", "AF {p}", "AX {p}", "A({p} U {q})", "LTL G F {p}", "LTL G ({p} -> X {q})"),
    *("<{g}>X {p}", "<{g}>F {p}", "<{g}>G ({p} or {q})", "<{g}>({p} U {q})"),
)
COUNTER = """Agent Bob
  Vars: x: 0..9; end Vars
  Actions = {up, stay};
  Protocol: x < 9: {up, stay}; Other: {stay}; end Protocol
  Evolution: x = x + 1 if Action = up; end Evolution
end Agent
Evaluation top if Bob.x = 9; end Evaluation
InitStates Bob.x = 0; end InitStates
Groups g = {Bob}; end Groups
Formulae <g>F top; AF top; AG EF top; end Formulae
"""


def random_model(seed):
    random = Random(seed)
    pairs = (dict(zip("pq", random.sample(PROPOSITIONS, 2), strict=True)) for _ in SHAPES)
    formulas = [s.format(g=random.choice(GROUPS), **pair) for s, pair in zip(SHAPES, pairs, strict=True)]
    return loads(Model(random, tame=random.random() < 0.7).text_with(formulas), format="ispl")


@pytest.mark.parametrize("alone", [0, -1], ids=["near the start", "backward"])
def test_random_models(alone, monkeypatch):
    found, first = Counter(), on_the_fly._first
    monkeypatch.setattr(on_the_fly, "_first", lambda searches: first([searches[alone]]))

    @settings(max_examples=25)
    @given(st.integers(0, 2**32).map(random_model))
    def agrees(task):
        game = pipeline.open_game(task, Options())
        if not on_the_fly.surely_runs(game):
            return
        results = [on_the_fly.on_the_fly(game, query, Options()) for query in task.queries]
        assert "reachable" not in vars(game.system)
        assert not model_warnings(game)
        for query, result in zip(task.queries, results, strict=True):
            if result:
                found[result.verdict] += 1
                assert result.verdict == verdicts.check(game, query, Options()).verdict, query
            if result and result.run:
                states = [step.state for step in (*result.run.steps, *result.run.cycle[:1])]
                assert evaluate(task.initial, states[0])
                assert all(new in next_states(task, old) for old, new in pairwise(states))

    with working_at(Effort()):
        agrees()
    assert min(found["holds"], found["fails"]) > 10


def test_a_vast_model_is_not_counted_and_a_nested_formula_is_still_answered():
    report = check(COUNTER, format="ispl", effort=Effort(reachable_work=1))
    assert [result.verdict for result in report.results] == ["holds", "fails", "holds"]
    assert [result.reachable_states for result in (report, *report.results)] == [None, None, None, 10]


def test_a_vast_model_that_stops_is_warned_of():
    report = check(COUNTER.replace("Other: {stay};", ""), format="ispl", effort=Effort(reachable_work=1))
    assert "dead-end" in [each.code for each in report.diagnostics] and report.reachable_states == 10
