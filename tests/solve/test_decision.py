"""Verdicts with no strategy, from that solver alone, against brute force on explicit automata."""

from functools import reduce
from random import Random

import pytest
from attrs import evolve
from hypothesis import given, settings
from oracle.full_view import wins_with_full_view
from oracle.game import Game
from support.compiling import build, decide
from support.ltl_samples import NAMES, UNARY, monitor_accepts, random_formula, random_lasso, randoms
from support.random_tasks import SWITCHES, mazes, tasks
from teamc.compiler.base.budget import LimitError
from teamc.compiler.base.effort import Effort
from teamc.compiler.logic.expr import Op, bounded
from teamc.compiler.logic.ltl import debts, lookback
from teamc.compiler.logic.ltl.translate import Splitter, translate
from teamc.compiler.logic.printing import show
from teamc.compiler.pipeline import pipeline
from teamc.compiler.solve.search import alone

ALONE = alone("decision_turn")
ELSEWHERE = alone("decision_turn", Effort(small_board_bits=1))  # In another manager than the game's.

# The team sets `c`. It is told `a` a step ahead, but not `b`.
SIGNALS = """
timing lockstep
agents owner
props a, b, c
var coming: bool = {first}
rule {{ post a := coming }}
rule {{ post coming }}  rule {{ post !coming }}
rule {{ post b }}  rule {{ post !b }}
action flip by owner {{ post c := !c }}
owner sees everything
goal: {goal}
"""


def with_many_steps(random, size):
    formula = random_formula(random, size, (*UNARY, Op.NEXT, Op.NEXT, Op.NEXT))
    delay = random.choice((0, 0, 1, 3))
    return bounded(Op.EVENTUALLY, delay, delay, formula)


def assert_agrees(text, effort=ALONE):
    assert decide(text, effort=effort).verdict == ("holds" if wins_with_full_view(Game(text)) else "fails")


@given(mazes(full_view=True, memoryless=False) | tasks(full_view=True, memoryless=False))
@settings(max_examples=40)
def test_verdicts_on_random_tasks(text):
    assert_agrees(text)


@given(randoms)
@settings(max_examples=50)
def test_verdicts_on_random_formulas(random):
    goal = show(with_many_steps(random, random.randint(3, 11)))
    text = SIGNALS.format(first=random.choice(("unknown", "true")), goal=goal)
    assert_agrees(text, random.choice((ALONE,) * 9 + (ELSEWHERE,)))


@given(randoms)
@settings(max_examples=80)
def test_a_circuit_accepts_the_runs_that_the_explicit_automata_do(random):
    assert_reads_as_automata(with_many_steps(random, random.randint(4, 18)), *random_lasso(random))


def test_so_does_a_circuit_with_a_latch_for_each_debt(monkeypatch):
    def too_large(splitter, formula, most_moves=None):
        if most_moves is not None:
            raise LimitError("too many moves")
        return Splitter._automaton(splitter, formula)

    made, universal = [], debts.universal
    monkeypatch.setattr(lookback._WindowSplitter, "_automaton", too_large)
    monkeypatch.setattr(debts, "universal", lambda *given: made.append(universal(*given)) or made[-1])
    effort = evolve(ALONE, operators_before_latching=1)
    for random in map(Random, range(80)):
        assert_reads_as_automata(
            with_many_steps(random, random.randint(4, 12)), *random_lasso(random), effort
        )
    assert None in made and sum(map(bool, made)) > 30


def test_a_long_until_that_is_nested_on_its_left():
    nest = reduce(lambda left, i: f"({left} U p[{i}])", range(2, 15), "p[1]")
    text = f"""timing lockstep  agents owner  props p[1..14], c  owner sees everything
        for i in 1..14 {{ rule {{ post p[i] }}  rule {{ post !p[i] }} }}
        action flip by owner {{ post c := !c }}
        goal: X ({nest} <-> G F c)  goal lost: X ({nest} <-> c)"""
    assert [decide(text, goal, ALONE).verdict for goal in ("goal", "lost")] == ["holds", "fails"]


LONG = SWITCHES + "goal: G (a -> X b) & G (b -> X c) & G F b & G F %s"


def test_it_refutes_a_long_goal_for_a_build_but_makes_no_machines():
    assert [build(LONG % last, effort=ALONE).verdict for last in ("a", "c")] == ["fails", "unknown"]
    assert build(LONG % "c").verdict == "holds"


def test_a_build_is_refuted_though_its_automata_are_too_large(monkeypatch):
    def refuse(_):
        raise LimitError("too many states")

    monkeypatch.setattr(pipeline, "translate_goal", refuse)
    assert build(LONG % "a").verdict == "fails"
    with pytest.raises(LimitError, match="too many states"):
        build(LONG % "c")


def assert_reads_as_automata(formula, prefix, cycle, effort=ALONE):
    word = [*prefix, *cycle]
    lines = ["timing lockstep", "agents reader", "reader sees everything", f"var at: 0..{len(word)} = 0"]
    lines += [f"var {name}: bool = {str(name in word[0]).lower()}" for name in NAMES]
    for at, after in enumerate([*range(1, len(word)), len(prefix)]):
        letter = ", ".join("!" * (name not in word[after]) + name for name in NAMES)
        lines.append(f"rule {{ when at == {at}  post at := {after}, {letter} }}")
    result = decide("\n".join([*lines, f"goal: {show(formula)}"]), effort=effort)
    assert result.verdict == ("holds" if monitor_accepts(translate(formula), prefix, cycle) else "fails")


@pytest.mark.parametrize(
    ("goal", "verdict", "kind"),
    [
        ("G (b -> X[60] c) & G (!b -> X[60] !c)", "holds", "safety"),
        ("G (b -> X[60] c) & G (!b -> X[59] !c)", "fails", "safety"),
        ("G (X[60] a <-> X[60] c) & (G F b -> G F (b & X[40] (a <-> c)))", "holds", "ongoing"),
        ("X (a & c)", "holds", "finishing"),
        ("X X (a & c)", "fails", "finishing"),
    ],
)
def test_goals_that_look_far_ahead(goal, verdict, kind):
    result = decide(SIGNALS.format(first="true", goal=goal))
    assert (result.verdict, result.kind) == (verdict, kind)


def test_a_team_that_cannot_see_or_remember_everything_is_left_to_other_solvers():
    text = SIGNALS.format(first="unknown", goal="G (b <-> X X c)")
    assert decide(text, effort=ALONE).verdict == "holds"
    for lacking in (text.replace("sees everything", "sees a"), text + "memory none"):
        assert decide(lacking, effort=ALONE).verdict == "unknown"
