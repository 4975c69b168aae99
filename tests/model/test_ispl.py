import csv
import math
import operator
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.peer_models import (
    SNAPSHOTS,
    after,
    all_states,
    assert_snapshot,
    initial_states,
    next_states,
    reachable,
)
from support.places import SHARED, needs_shared
from teamc.compiler.base.diagnostics import InputError, Source
from teamc.compiler.logic.expr import FALSE, TRUE, Modal, Modality, Op, Var, all_of, any_of, apply, negate
from teamc.compiler.model.interpret import enabled_actions, evaluate
from teamc.compiler.model.ir import WAIT, Question
from teamc.compiler.model.ispl.lower import lower_ispl

MODEL = """{header}
Agent Bob
  {lobsvars}
  Vars: {variables} end Vars
  {red}
  Actions = {{go, stay, rest}};
  Protocol: {protocol} end Protocol
  Evolution: {evolution} end Evolution
end Agent
Evaluation p if {p}; q if Bob.b = true; end Evaluation
InitStates {initial}; end InitStates
Groups g = {{{group}}}; end Groups
Fairness {fairness} end Fairness
Formulae {formula}; end Formulae
"""
DEFAULTS = {
    "header": "",
    "lobsvars": "",
    "variables": "a: boolean; b: boolean; x: 0..3;",
    "red": "",
    "protocol": "Other: {go};",
    "evolution": "a = a if Action = go;",
    "p": "Bob.a = true",
    "initial": "Bob.a = false and Bob.b = false and Bob.x = 0",
    "group": "Bob",
    "fairness": "",
    "formula": "p",
}
ENVIRONMENT = """Agent Environment
  Obsvars: open: boolean; end Obsvars
  Vars: hidden: boolean; told: boolean; end Vars
  Actions = {%s};
  Protocol: end Protocol
  Evolution: told = true if Bob.Action = go; end Evolution
end Agent"""
P, Q = Var("Bob.a"), Var("Bob.b")


def model(**parts):
    return lower_ispl(Source("model.ispl", MODEL.format(**DEFAULTS | parts)))


def state(a=False, b=False, x=0):
    return {"Bob.a": a, "Bob.b": b, "Bob.x": x}


def meaning(formula, **parts):
    return model(formula=formula, **parts).queries[0].formula


def test_a_protocol_is_the_union_of_its_lines_and_other_fills_the_rest():
    bob = model(protocol="x < 2: {go}; x = 1: {stay}; Other: {rest};").agent["Bob"]
    assert [enabled_actions(bob, state(x=x)) for x in range(3)] == [["go"], ["go", "stay"], ["rest"]]


def test_an_agent_without_an_action_makes_a_dead_end():
    task = model(protocol="x < 2: {go};", evolution="x = x + 1 if Action = go;")
    assert reachable(task) == [state(x=0), state(x=1), state(x=2)]
    assert next_states(task, state(x=2)) == []


def test_multi_assignment_fires_one_line():
    task = model(evolution="a = true if x = 0; b = true and x = 1 if x = 0;")
    assert next_states(task, state()) == [state(a=True), state(b=True, x=1)]
    assert next_states(task, state(x=2)) == [state(x=2)]


def test_single_assignment_fires_one_line_for_each_variable():
    task = model(header="Semantics = SA;", evolution="a = true if x = 0; x = 1 if x = 0; x = 2 if x = 0;")
    assert next_states(task, state()) == [state(a=True, x=1), state(a=True, x=2)]


def test_assignments_read_the_old_state():
    task = model(evolution="(a = b and b = a) if Action = go;")
    assert next_states(task, state(a=True)) == [state(b=True)]


def test_a_line_that_overflows_is_enabled_but_has_no_successor():
    task = model(evolution="x = x + 1 if x > 0; b = true if a = true;")
    assert next_states(task, state(x=3)) == []
    assert next_states(task, state(a=True, x=3)) == [state(a=True, b=True, x=3)]


def test_division_is_real():
    task = model(evolution="x = x / 2 if Action = go;", p="Bob.x / 2 > 1")
    assert [next_states(task, state(x=x)) for x in (2, 3)] == [[state(x=1)], []]
    assert [evaluate(task.queries[0].formula, state(x=x)) for x in (2, 3)] == [False, True]


def real_value(tree, x):
    if not isinstance(tree, tuple):
        return Fraction(x if tree == "x" else tree)
    left, symbol, right = real_value(tree[0], x), tree[1], real_value(tree[2], x)
    if {"+": False, "-": left == right, "*": 0 in (left, right), "/": left == 0}[symbol]:
        return Fraction(0)
    if symbol == "/" and right == 0:
        return left * math.inf
    value = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}[symbol](
        left, right
    )
    return Fraction(value) if math.isfinite(value) else value


def spelt(tree):
    return f"({spelt(tree[0])} {tree[1]} {spelt(tree[2])})" if isinstance(tree, tuple) else str(tree)


def operations(parts):
    return st.tuples(parts, st.sampled_from("+-*//"), parts)


arithmetic = operations(st.recursive(st.just("x") | st.integers(-2, 3), operations, max_leaves=4))
COMPARISONS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, ">=": operator.ge}


@given(arithmetic, st.sampled_from(list(COMPARISONS)), arithmetic)
def test_arithmetic_agrees_with_fractions(left, symbol, right):
    task = model(
        variables="a: boolean; b: boolean; x: -3..3;",
        protocol=f"{spelt(left)} {symbol} {spelt(right)}: {{go}};",
        evolution=f"x = {spelt(left)} if Action = go;",
    )
    for x in range(-3, 4):
        value = real_value(left, x)
        holds = COMPARISONS[symbol](value, real_value(right, x))
        assert enabled_actions(task.agent["Bob"], state(x=x)) == (["go"] if holds else [])
        assert after(task, state(x=x), Bob="go") == ([state(x=int(value))] if value in range(-3, 4) else [])


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("!a = true and b = true or x = 3", lambda a, b, x: (not a and b) or x == 3),
        ("(a = true and !(x <> 1) and b = false)", lambda a, b, x: a and x == 1 and not b),
        ("(a = true -- a comment\n and x = 1 + 1)", lambda a, b, x: a and x == 2),
        ("true = a | b & ~a ^ b", lambda a, b, x: (a or (b and not a)) != b),
        ("x - 1 - 1 * 2 = -1", lambda a, b, x: x == 2),
        ("x > 1--1\n", lambda a, b, x: x > 1),
        ("a <> b", lambda a, b, x: a != b),
    ],
)
def test_precedence_in_conditions(condition, expected):
    task = model(protocol=f"{condition}: {{go}};")
    for values in all_states(task):
        assert bool(enabled_actions(task.agent["Bob"], values)) == expected(*values.values())


def test_enumerations_compare_by_name():
    task = model(
        variables="a: boolean; b: boolean; few: {u, v}; many: {w, v, u};", initial="Bob.few = Bob.many"
    )
    assert {(s["Bob.few"], s["Bob.many"]) for s in initial_states(task)} == {("u", "u"), ("v", "v")}
    assert len(initial_states(task)) == 8


def test_views():
    task = model(header=ENVIRONMENT % "", lobsvars="Lobsvars = {told};")
    assert task.agent["Bob"].view == ("Environment.open", "Environment.told", "Bob.a", "Bob.b", "Bob.x")
    assert task.agent["Environment"].view == ("Environment.open", "Environment.hidden", "Environment.told")
    assert task.memoryless and task.agent["Environment"].is_environment


@pytest.mark.parametrize(("declared", "names"), [("", [WAIT]), ("rain, shine", ["rain", "shine"])])
def test_an_empty_protocol_restricts_nothing(declared, names):
    task = model(header=ENVIRONMENT % declared)
    start = initial_states(task)[0]
    assert enabled_actions(task.agent["Environment"], start) == names
    assert next_states(task, start) == [start | {"Environment.told": True}]


def on_all_paths(body):
    return Modal(Modality.CAN, (), body)


def eventually(body):
    return apply(Op.EVENTUALLY, body)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("AF p and q", all_of([Modal(Modality.CTL_ALL, (), eventually(P)), Q])),
        ("E(!p U q)", Modal(Modality.CTL_SOME, (), apply(Op.UNTIL, negate(P), Q))),
        ("p -> q -> p", apply(Op.IMPLIES, P, apply(Op.IMPLIES, Q, P))),
        ("<g>F p or q", any_of([Modal(Modality.CAN, ("Bob",), eventually(P)), Q])),
        ("LTL !p U q", on_all_paths(negate(apply(Op.UNTIL, P, Q)))),
        ("LTL p U q U p", on_all_paths(apply(Op.UNTIL, apply(Op.UNTIL, P, Q), P))),
        ("LTL F p and q", on_all_paths(all_of([eventually(P), Q]))),
        ("LTL K(Bob, F p)", Modal(Modality.KNOWS, ("Bob",), on_all_paths(eventually(P)))),
        ("LTL p", P),
        ("CTL* E F p", negate(on_all_paths(negate(eventually(P))))),
        ("CTL* A(F p and q)", on_all_paths(eventually(all_of([P, Q])))),
        ("CTL* A(F !p and q)", on_all_paths(all_of([eventually(negate(P)), Q]))),
        ("CTL* A(F p) and q", all_of([on_all_paths(eventually(P)), Q])),
        ("Bob.GreenStates", TRUE),
        ("Bob.RedStates", FALSE),
    ],
)
def test_formulas(formula, expected):
    assert meaning(formula) == expected


def test_knowledge_and_obligation():
    parts = {
        "header": ENVIRONMENT % "",
        "group": "Environment, Bob",
        "red": "RedStates: b = true; end RedStates",
    }
    both = ("Environment", "Bob")
    assert meaning("GK(g, p)", **parts) == all_of(Modal(Modality.KNOWS, (who,), P) for who in both)
    assert meaning("DK(g, p)", **parts) == Modal(Modality.KNOWS, both, P)
    assert meaning("GCK(g, p)", **parts) == Modal(Modality.COMMON, both, P)
    assert meaning("O(Bob, p)", **parts) == Modal(Modality.KNOWS, (), apply(Op.IMPLIES, negate(Q), P))


def test_only_a_whole_strategic_formula_is_a_goal():
    task = model(formula="(<g>(p U q)); !<g>X p", fairness="q; EF p;")
    assert [(query.name, query.question, query.team, query.is_goal) for query in task.queries] == [
        ("1", Question.STATE, ("Bob",), True),
        ("2", Question.STATE, (), False),
    ]
    assert [query.span.text for query in task.queries] == ["(<g>(p U q))", "!<g>X p"]
    assert [entry.condition for entry in task.fairness] == [Q, meaning("EF p")]


@pytest.mark.parametrize(
    "condition",
    [
        " or ".join(["Bob.a = true"] * 100_000),
        "(" * 5000 + "Bob.a = true" + " or Bob.a = true)" * 5000,
        "(" * 5000 + "Bob.a = true" + ")" * 5000,
    ],
    ids=["chain", "bracketed chain", "brackets"],
)
def test_long_conditions_do_not_recurse(condition):
    assert meaning("p", p=condition) == P


def test_the_deepest_expressions_can_be_evaluated():
    quotient = "1" + " / Bob.x" * 12
    formula = meaning("p -> " * 99 + "p", p=f"{quotient} = 1 or {quotient} = 1")
    assert evaluate(formula, state(x=1))


def test_a_keyword_inside_a_bracketed_conjunction_is_an_error():
    with pytest.raises(InputError, match="there is no variable `and`"):
        model(p="(Bob.x = and and Bob.a = true)")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"p": "!" * 5000 + "Bob.a = true"}, "nested more than 100"),
        ({"p": "Bob.x" + " * 1" * 5000 + " = 1"}, "nested more than 100"),
        ({"formula": "AG " * 5000 + "p"}, "nested more than 100"),
        ({"p": "1" + " / Bob.x" * 50 + " = 1"}, "steps with fractions"),
        ({"p": "Bob.x = " + "9" * 5000}, "an integer must lie within"),
    ],
)
def test_limits(parts, message):
    with pytest.raises(InputError, match=message):
        model(**parts)


@pytest.mark.parametrize("path", sorted(SNAPSHOTS.glob("ispl/*.ispl")), ids=lambda path: path.stem)
def test_diagnostics(path):
    assert_snapshot(lower_ispl, path)


@needs_shared
def test_published_models_are_read_or_rejected_as_by_mcmas():
    folder = SHARED / "peers" / "ispl"
    for row in csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        source = Source(row["file"], (folder / row["file"]).read_text(encoding="utf-8"))
        if row["verdicts"] == "rejected":
            with pytest.raises(InputError):
                lower_ispl(source)
        else:
            count = len(lower_ispl(source).queries)
            assert row["verdicts"].startswith("no answer") or count == len(row["verdicts"].split())
