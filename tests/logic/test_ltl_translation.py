from itertools import combinations
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from support.ltl_samples import (
    NAMES,
    edge_taken,
    monitor_accepts,
    random_formula,
    random_lasso,
    randoms,
    recurring_edges,
    value,
)
from teamc.compiler.base import budget
from teamc.compiler.base.diagnostics import Source
from teamc.compiler.logic.expr import TRUE, Const, Expr, Modal, Modality, Op, Var, all_of, apply, negate
from teamc.compiler.logic.ltl.acceptance import ACCEPT, REJECT, marks_of
from teamc.compiler.logic.ltl.automaton import Both, Either, Fin, Inf, MarkedEdge, Monitor, Part
from teamc.compiler.logic.ltl.lasso import holds_on
from teamc.compiler.logic.ltl.parity import parity_automaton
from teamc.compiler.logic.ltl.translate import translate
from teamc.compiler.syntax.ltl import parse_ltl

LETTERS = [set(names) for count in range(len(NAMES) + 1) for names in combinations(NAMES, count)]


class ParityEdge(NamedTuple):
    guard: Expr
    target: int
    priority: int


def read(text):
    return parse_ltl(Source("formula", text))


def only_part(text):
    monitor = translate(read(text))
    assert monitor.acceptance == Inf(0)
    (part,) = monitor.parts
    return part


def repeat(template, count, operator="&"):
    return operator.join(f"({template.format(i=index)})" for index in range(count))


@pytest.mark.parametrize(
    ("text", "prefix", "cycle", "expected"),
    [
        ("a", ["a"], [""], True),
        ("X X a", [""], ["", "a"], True),
        ("X X X a", [""], ["", "a"], False),
        ("G F a", ["a"], [""], False),
        ("G F a", [], ["a", ""], True),
        ("F G a", [], ["a", ""], False),
        ("a U b", [], ["a"], False),
        ("a W b", [], ["a"], True),
        ("a R b", ["b", "ab"], [""], True),
        ("a R b", ["b", "a"], [""], False),
        ("a M b", [], ["b"], False),
        ("G (a -> X (!a U b))", [], ["b", "a", ""], True),
    ],
)
def test_the_definition_on_lassos(text, prefix, cycle, expected):
    assert holds_on(read(text), prefix, cycle, value) is expected


def test_a_lasso_needs_a_cycle():
    with pytest.raises(ValueError, match="cycle"):
        holds_on(TRUE, [""], [], value)


@settings(max_examples=600)
@given(randoms)
def test_monitors_accept_what_the_definition_does(random):
    formula = random_formula(random, random.randint(1, 25))
    monitor = translate(formula)
    assert marks_of(monitor.acceptance) == set(range(len(monitor.parts)))
    for _ in range(12):
        prefix, cycle = random_lasso(random)
        assert monitor_accepts(monitor, prefix, cycle) == holds_on(formula, prefix, cycle, value)


@settings(max_examples=400)
@given(randoms)
def test_parity_automata_accept_what_the_definition_does(random):
    formula = random_formula(random, random.randint(1, 22))
    alphabet, graph = parity_automaton(formula)
    edges = [[ParityEdge(alphabet.condition(guard), *rest) for guard, *rest in row] for row in graph]
    for _ in range(12):
        prefix, cycle = random_lasso(random)
        least = min(edge.priority for edge in recurring_edges(edges, prefix, cycle))
        assert (least % 2 == 0) == holds_on(formula, prefix, cycle, value)


def test_lassos_tell_a_wrong_monitor():
    assert monitor_accepts(translate(read("G F a")), [], ["a", ""])
    assert not holds_on(read("F G a"), [], ["a", ""], value)


@pytest.mark.parametrize("text", ["G a", "a W b", "G (a -> X b)", "X X G a", "!F (a & F b)"])
def test_safety_marks_all_but_the_way_to_its_sink(text):
    part = only_part(text)
    sink = part.sink(marked=False)
    assert part.edges[sink] == (MarkedEdge(TRUE, sink, False),)
    assert all(edge.marked == (edge.target != sink) for edges in part.edges for edge in edges)


@pytest.mark.parametrize("text", ["a", "X a", "F a", "a U b", "F (a & X F b)", "X X F a"])
def test_co_safety_marks_only_the_way_to_its_sink(text):
    part = only_part(text)
    sink = part.sink(marked=True)
    assert part.edges[sink] == (MarkedEdge(TRUE, sink, True),)
    assert all(edge.marked == (edge.target == sink) for edges in part.edges for edge in edges)


def test_a_recurrence_is_one_state():
    assert only_part("G F a") == Part(
        ((MarkedEdge(Var("a"), 0, True), MarkedEdge(negate(Var("a")), 0, False)),)
    )


def test_a_response_is_marked_when_nothing_is_pending():
    part = only_part("G (a -> F b)")
    assert len(part.edges) == 2
    assert all(edge.marked == (edge.target == 0) for edges in part.edges for edge in edges)


@pytest.mark.parametrize(
    "text", ["F (a & F (b & F c))", "G (a -> F b)", "G (a -> b U c)", "G (a -> F (b & F c))", "F (a & G b)"]
)
def test_reading_a_letter_again_changes_nothing(text):
    for part in translate(read(text)).parts:
        for edges in part.edges:
            for letter in LETTERS:
                target = edge_taken(edges, letter).target
                assert edge_taken(part.edges[target], letter).target == target


@pytest.mark.parametrize(
    ("text", "parts", "states"),
    [
        (repeat("G F p{i}", 50), 50, 1),
        (f"G ({repeat('F p{i}', 50)})", 50, 1),
        (repeat("F p{i}", 200), 200, 2),
        (f"G ({repeat('a{i} -> F b{i}', 30)})", 30, 2),
        (f"G (alarm -> {repeat('F b{i}', 30)})", 30, 2),
        (f"X F ({repeat('G b{i}', 30, '|')})", 30, 1),
        ("".join(f"p{index} U " for index in range(30)) + "q", 1, 32),
        ("".join(f"p{index} W " for index in range(30)) + "q", 1, 32),
    ],
    ids=range(8),
)
def test_large_formulas_get_small_parts(text, parts, states):
    monitor = translate(read(text))
    assert [len(part.edges) for part in monitor.parts] == [states] * parts


def test_a_strict_order_has_one_state_for_each_place():
    text = "F p15"
    for place in reversed(range(15)):
        too_early = " & ".join(f"!p{later}" for later in range(place + 1, 16))
        text = f"({too_early}) U (p{place} & {text})"
    assert len(only_part(text).edges) == 16 + 2


def test_equal_parts_are_shared():
    monitor = translate(read("(G F a -> G F b) & (G F b -> G F c)"))
    assert monitor.acceptance == Both((Either((Fin(0), Inf(1))), Either((Fin(1), Inf(2)))))


def test_decided_formulas_have_no_parts():
    assert translate(read("F a | G !a")) == Monitor((), ACCEPT)
    assert translate(read("G (a & X !a)")) == Monitor((), REJECT)


@pytest.mark.parametrize(
    "atom",
    [
        all_of(Var(f"home[{index}]") for index in range(200)),
        apply(Op.LT, Var("x"), Const(3)),
        Modal(Modality.CAN, ("a",), apply(Op.EVENTUALLY, Var("p"))),
    ],
)
def test_atoms_are_opaque(atom):
    (part,) = translate(apply(Op.EVENTUALLY, atom)).parts
    assert [edge.guard for edge in part.edges[0]] == [atom, negate(atom)]


def test_an_inequality_negates_the_equality():
    equal, unequal = (apply(op, Var("x"), Const(1)) for op in (Op.EQ, Op.NE))
    assert translate(all_of((apply(Op.ALWAYS, equal), apply(Op.EVENTUALLY, unequal)))).acceptance == REJECT


def test_limits_end_the_work():
    with pytest.raises(budget.LimitError, match="50,000 states"):
        translate(read(f"F (a & {repeat('F b{i}', 16)})"))
    with budget.time_limit(-1), pytest.raises(budget.LimitError, match="time limit"):
        translate(read("F a"))


@given(randoms)
@settings(max_examples=60)
def test_an_automaton_may_serve_the_opposite_formula_too(random):
    formula = apply(Op.IFF, *(random_formula(random, random.randint(2, 6)) for _ in range(2)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("teamc.compiler.logic.ltl.translate._FEWEST_STATES_SHARED", 1)
        shared = translate(formula)
    for lasso in (random_lasso(random) for _ in range(5)):
        assert monitor_accepts(shared, *lasso) == monitor_accepts(translate(formula), *lasso)
