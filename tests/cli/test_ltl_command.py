import os
import subprocess
import sys

import pytest
from teamc.compiler.base.diagnostics import InputError, Source
from teamc.compiler.cli.main import main
from teamc.compiler.logic.expr import Var
from teamc.compiler.syntax.ltl import MOST_NESTED, parse_ltl


def read(text):
    return parse_ltl(Source("formula", text))


@pytest.fixture
def printed(capsys):
    def run(text):
        assert main(["ltl", text]) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("GFa", "G (F a)"),
        ("[]<>a", "G (F a)"),
        ("□◇○a", "G (F (X a))"),
        ("always eventually next a", "G (F (X a))"),
        ("not a until b and c or d", "(((!a) U b) & c) | d"),
        ("¬a ∧ b ∨ c → d ↔ e", "(((!a) & b) | c) -> (d <-> e)"),
        ("a && b || c => d", "((a & b) | c) -> d"),
        ("a -> b -> c", "a -> (b -> c)"),
        ("a U b V c W d", "a U (b R (c W d))"),
        ("a xor b | c", "!(a <-> b) | c"),
        ("a M b", "!(!a W !b)"),
        ("1 U X(0)", "true U X false"),
        ("\ufeffa\r\n&\tb\u00a0", "a & b"),
        ("e\u0301 U a\u0305", "é U !a"),
    ],
)
def test_spellings_and_precedence(text, plain):
    assert read(text) == read(plain)


@pytest.mark.parametrize("name", ["F1", "aUb", "order", "notice", "true_north", "a.b", "Until", "at[2,1]"])
def test_names_that_look_like_operators(name):
    assert read(name) == read(f'"{name}"') == Var(name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "formula:1:1: expected a formula, found the end of the formula"),
        ("a U", "formula:1:4: expected a formula, found the end of the formula"),
        ("G (a b)", "formula:1:6: expected .*a binary operator.*, found `b`"),
        ("F x == 3", "formula:1:5: .* in quotes"),
        ("X " * 5000 + "a", f"nested more than {MOST_NESTED} deep"),
    ],
    ids=range(5),
)
def test_errors_name_the_place_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_brackets_alone_do_not_nest():
    assert read("(" * 5000 + "a" + ")" * 5000) == Var("a")


def test_the_deepest_formula_is_translated(printed):
    assert f"States: {MOST_NESTED + 3}\n" in printed("X " * MOST_NESTED + "a")


def test_a_response_in_hoa(printed):
    assert printed(r'G ("a\"" -> F b)').splitlines() == [
        "HOA: v1",
        r'name: "G (\"a\\\"\" -> F b)"',
        "States: 2",
        "Start: 0",
        r'AP: 2 "a\"" "b"',
        "acc-name: parity min even 2",
        "Acceptance: 2 Inf(0) | Fin(1)",
        "properties: trans-labels explicit-labels trans-acc colored complete deterministic",
        "--BODY--",
        "State: 0",
        "[1 | !0] 0 {0}",
        "[0&!1] 1 {0}",
        "State: 1",
        "[1] 0 {0}",
        "[!1] 1 {1}",
        "--END--",
    ]


@pytest.mark.parametrize(("template", "states"), [("G F p{}", 50), ("F G p{}", 1), ("G p{}", 2)])
def test_fifty_conjuncts_do_not_list_the_letters(printed, template, states):
    assert f"States: {states}\n" in printed(" & ".join(map(template.format, range(50))))


def test_the_output_does_not_depend_on_hashing():
    formula = "(G F a -> G F b) & (G F c -> F G d) & G (a -> (b U G c) | X F d)"
    command = [sys.executable, "-c", "from teamc.compiler.cli.main import run; run()", "ltl", formula]
    outputs = {subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": seed}) for seed in "12"}
    assert len(outputs) == 1
