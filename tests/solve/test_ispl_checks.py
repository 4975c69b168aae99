"""Verdicts on ISPL formulas. Those of MCMAS 1.3.0 on random models are recorded in `snapshots/ispl`."""

import csv
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.compiling import build, case
from support.peer_models import SNAPSHOTS, next_states, reachable
from support.places import SHARED, needs_shared
from support.random_ispl import Model
from teamc.compiler.loading import load, loads
from teamc.compiler.logic.expr import Modal, Modality, walk
from teamc.compiler.model.interpret import evaluate
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import pipeline
from teamc.compiler.solve.checks import model_warnings
from teamc.compiler.solve.checks.checker import Checker
from teamc.compiler.solve.strategy import Strategy

PEERS = SHARED / "peers"
models = st.integers(0, 2**32).map(lambda seed: Model(Random(seed)))

COUNTER = """Semantics = SA;
Agent Environment
  Vars: coin: boolean; end Vars
  Actions = {{toss}};
  Protocol: Other: {{toss}}; end Protocol
  Evolution: coin = coin if Action = toss; end Evolution
end Agent
Agent Bob
  Vars: x: 0..2; end Vars
  Actions = {{up, down, stay}};
  Protocol: {protocol} end Protocol
  Evolution: {evolution} end Evolution
end Agent
Evaluation
  zero if Bob.x = 0; one if Bob.x = 1; two if Bob.x = 2; heads if Environment.coin = true;
end Evaluation
InitStates {initial}; end InitStates
Groups g = {{Bob}}; e = {{Environment}}; end Groups
{fairness}
Formulae {formula}; end Formulae
"""
UP = "x = x + 1 if Action = up;"
GUESS = {
    "protocol": "x = 0: {up, down}; Other: {stay};",
    "evolution": "x = 1 if Action = up; x = 2 if Action = down;",
}
RIGHT = "((heads and one) or (!heads and two))"


def counter(formula="zero", protocol="x < 2: {up};", evolution=UP, initial="Bob.x = 0", fairness=""):
    fairness = fairness and f"Fairness {fairness}; end Fairness"
    parts = {"protocol": protocol, "evolution": evolution, "initial": initial, "fairness": fairness}
    return loads(COUNTER.format(formula=formula, **parts), format="ispl")


def results(task, **settings):
    options = Options(as_mcmas=True, **settings)
    game = pipeline.open_game(task, options)
    return [pipeline.decide(game, query, options) for query in task.queries]


def verdicts(task, **settings):
    return " ".join(result.verdict for result in results(task, **settings))


def warnings(task):
    return {each.code: each for each in model_warnings(pipeline.open_game(task, Options()))}


def built(task):
    return pipeline.synthesise(pipeline.open_game(task, Options()), task.queries[0], Options())


@pytest.mark.parametrize("mode", ["default", "uniform"])
def test_random_models_have_the_verdicts_of_mcmas(mode):
    """`benchmarks/differential_mcmas.py --record` writes these files."""
    lines = (SNAPSHOTS / "ispl" / f"mcmas_{mode}.txt").read_text(encoding="utf-8").splitlines()
    assert lines
    for seed, letters in map(str.split, lines):
        task = loads(Model(Random(int(seed)), tame=mode == "uniform").text, format="ispl")
        expected = " ".join({"T": "holds", "F": "fails"}[letter] for letter in letters)
        assert verdicts(task, uniform=mode == "uniform") == expected, seed


@given(models)
@settings(max_examples=30)
def test_counts_and_runs_agree_with_the_interpreter(model):
    task = loads(model.text, format="ispl")
    found = results(task)
    assert {result.reachable_states for result in found} == {len(reachable(task))}
    for run in (result.run for result in found if result.run):
        states = [step.state for step in (*run.prefix, *run.cycle, *run.cycle[:1])]
        assert evaluate(task.initial, states[0])
        assert all(new in next_states(task, old) for old, new in pairwise(states))


@given(models)
@settings(max_examples=15)
def test_classes_settled_in_bulk_agree_with_one_search_each(model):
    task, options = loads(model.text, format="ispl"), Options(uniform=True)
    checker = Checker(pipeline.open_game(task, options), options)
    space = checker.space
    for node in walk(*(query.formula for query in task.queries)):
        if isinstance(node, Modal) and node.modality is Modality.CAN and node.agents:
            bounds, left = checker.evaluate(node, space.states), space.states
            assert bounds.lower == bounds.upper
            for operand in node.body.args:
                checker.evaluate(operand, space.states)
            ability = checker.ability(node.agents, checker.weakened(node.body))
            while left.satisfiable():
                alike = space.alike(node.agents, space.system.one_of(left))
                assert isinstance(ability.search(alike), Strategy) == alike.imp(bounds.lower).valid()
                left &= ~alike


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("EX two", "fails"),
        ("EG two", "fails"),
        ("AX zero", "holds"),
        ("AF zero", "holds"),
        ("A(two U zero)", "holds"),
        ("A(one U zero)", "fails"),
        ("LTL F zero", "holds"),
        ("EF two", "holds"),
        ("AG zero", "fails"),
        ("<g>X two", "fails"),
        ("<g>G two", "fails"),
        ("<g>F two", "holds"),
    ],
)
def test_at_a_dead_end(formula, expected):
    assert verdicts(counter(formula, initial="Bob.x = 2")) == expected


def test_an_overflow_wins_a_check_but_neither_a_uniform_check_nor_a_build():
    task = counter("<g>F (zero and heads)", "Other: {up};", initial="Bob.x = 1 or Bob.x = 0")
    assert verdicts(task) == "holds"
    assert verdicts(task, uniform=True) == built(task).verdict == "fails"


def test_an_overflow_wins_only_if_the_target_holds_somewhere():
    assert verdicts(counter("<g>F zero; <g>X zero", "Other: {up};", initial="Bob.x = 2")) == "fails holds"


def test_strategies_see_everything_unless_they_are_uniform():
    task = counter(f"<g>F {RIGHT}; heads -> <g>F {RIGHT}; <g>F one; AG (zero -> <g>X two)", **GUESS)
    assert verdicts(task) == "holds holds holds holds"
    assert verdicts(task, uniform=True) == "fails fails holds holds"
    assert verdicts(task, uniform=True, perfect_information=True) == "holds holds holds holds"
    assert built(task).verdict == "fails"


def test_only_a_nested_uniform_strategy_must_win_from_states_that_look_alike():
    toss = COUNTER.replace("coin = coin if", "coin = ~coin if").format(
        protocol="x = 0: {up, down, stay}; Other: {stay};",
        evolution=GUESS["evolution"],
        initial="Bob.x = 0 and Environment.coin = false",
        fairness="",
        formula=f"<g>X {RIGHT}; zero -> <g>X {RIGHT}",
    )
    assert verdicts(loads(toss, format="ispl"), uniform=True) == "holds fails"


def test_fairness_helps_a_team_and_removes_states():
    task = counter("<e>F one; AG !two; K(Bob, !two); EF two", fairness="one", **GUESS)
    assert verdicts(task) == "holds holds holds fails"
    assert results(task)[0].reachable_states == 6


def test_fairness_may_look_ahead():
    assert verdicts(counter("AF one", fairness="EF one", **GUESS)) == "holds"


@pytest.mark.parametrize(
    ("formula", "fairness", "expected"),
    [
        ("A(zero U one)", "one", "holds"),  # MCMAS finds the removed state in which neither holds.
        ("EX two", "one; two or one", "fails"),  # MCMAS remembers where `two` held before the removal.
    ],
)
def test_removed_states_stay_removed(formula, fairness, expected):
    assert verdicts(counter(formula, fairness=fairness, **GUESS)) == expected


def test_a_dead_end_breaks_an_invariant_that_every_state_satisfies():
    text = COUNTER.replace("0..2", "0..3").format(
        protocol="x < 3: {up};", evolution=UP, initial="Bob.x = 0", fairness="", formula="<g>G (one or !one)"
    )
    assert verdicts(loads(text, format="ispl")) == "fails"


def test_a_dead_end_gets_a_warning_with_a_run():
    (warning,) = warnings(counter()).values()
    assert warning.code == "dead-end" and warning.labels[0].span.text == "Bob"
    assert warning.notes == (
        "start: Environment.coin=false, Bob.x=0",
        "step 1: Environment=toss, Bob=up gives Bob.x=1",
        "step 2: Environment=toss, Bob=up gives Bob.x=2",
    )


@pytest.mark.parametrize("other_line", ["", "x = 0 if x = 2;"])
def test_an_overflow_gets_a_warning_at_its_line(other_line):
    (warning,) = warnings(counter(protocol="Other: {up, stay};", evolution=other_line + UP)).values()
    assert warning.code == "overflow" and warning.labels[0].span.text == UP.rstrip(";")
    assert warning.notes[-2].endswith("Bob.x=2") and warning.notes[-1] == "then: Environment=toss, Bob=up"


def test_what_cannot_be_reached_or_chosen_gets_no_warning():
    assert not warnings(counter(protocol="x < 2: {up}; Other: {stay};"))
    assert not warnings(counter(protocol="x = 0: {stay};"))


@pytest.mark.parametrize("parts", [{"initial": "Bob.x = 0 and Bob.x = 1"}, {"fairness": "zero"}])
@pytest.mark.parametrize("uniform", [False, True])
def test_with_no_start_everything_holds_and_a_warning_says_so(parts, uniform):
    task = counter("zero; !zero; <g>G two", **GUESS, **parts)
    assert verdicts(task, uniform=uniform) == "holds holds holds"
    assert list(warnings(task)) == ["no-start"]


@needs_shared
def test_published_models_have_the_verdicts_of_mcmas():
    with (PEERS / "ispl" / "expected.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["mcmas_cpu_s"]]
    assert rows
    for row in rows:
        assert verdicts(load(PEERS / "ispl" / row["file"])) == row["verdicts"], row["file"]


@needs_shared
def test_the_models_of_the_atl_paper_build():
    found = {path.stem: built(load(path)) for path in (PEERS / "ispl").glob("paper__*.ispl")}
    assert len(found) == 5 and all(result.certified for result in found.values())

    def sizes(result):
        return [len(machine.states) for machine in result.machines.values()]

    assert sizes(found["paper__coop_buttons"]) == sizes(build(case("buttons"))) == [4, 4, 3]
