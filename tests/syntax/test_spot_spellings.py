"""`teamc ltl` reads a formula as Spot does, and a `.team` file reads it as `teamc ltl` does."""

from random import Random

import pytest
from support.spot_oracle import HAS_SPOT, tool
from teamc.compiler.base.diagnostics import InputError, Source
from teamc.compiler.loading import loads
from teamc.compiler.logic.expr import Apply, Op, Var, all_of, any_of, negate
from teamc.compiler.logic.printing import show
from teamc.compiler.model.team.terms import logical
from teamc.compiler.syntax.ltl import parse_ltl

SPOT = (
    ["a", "b", "c", "d"],
    ["! ", "X ", "F ", "G ", "!", "~", "X", "F", "G", "[]", "<>", "¬", "□", "◇", "○", "◯"],
    r"-> <-> xor | & U R W M V => <=> --> <--> ^ || && \/ /\ → ↔ ⇒ ⇔ ⊕ ∨ ∧".split(),  # noqa: SIM905
)
OURS = (
    [
        *SPOT[0],
        "F1",
        '"a"',
        "e[1]",
        "e[-1]",
        "a\u0305",
        "a\u0304",
        "(b)\u0305",
        "1",
        "0",
        "True",
        "FALSE",
        "⊤",
    ],
    [*SPOT[1], "not ", "next ", "always ", "eventually "],
    [*SPOT[2], "and", "or", "until"],
)


def read(text):
    return parse_ltl(Source("formula", text))


def task(text, names="a, b, c, d, X0, X1, F0, F1, G0, G1, e[-1..1]"):
    return loads(f"agents anyone\nprops {names}\ngoal: {text}\nanyone sees a")


def random_formula(random, words, depth=1):
    atoms, prefixes, infixes = words

    def operand():
        bracketed = depth and random.random() < 0.15
        inner = f"({random_formula(random, words, depth - 1)})" if bracketed else random.choice(atoms)
        return "".join(random.choices(prefixes, k=random.choice((0, 0, 1, 2, 3)))) + inner

    return operand() + "".join(f" {random.choice(infixes)} {operand()}" for _ in range(random.randrange(4)))


def folded(expr):
    return logical(expr.op, list(map(folded, expr.args))) if isinstance(expr, Apply) else expr


@pytest.mark.skipif(not HAS_SPOT, reason="needs Spot")
def test_ltl_groups_as_spot_does():
    random = Random(0)
    texts = [f"a {first} b {second} c" for first in SPOT[2] for second in SPOT[2]]
    texts += [random_formula(random, SPOT) for _ in range(300)]

    def bracketed(expr):
        if isinstance(expr, Var):
            return expr.name
        parts = [f"({bracketed(arg)})" for arg in expr.args]
        return f" {expr.op} ".join(parts) if parts[1:] else f"{expr.op}{parts[0]}"

    differences = [f"!(({text}) <-> ({bracketed(read(text))}))" for text in texts]
    assert len(tool("ltlfilt", "--equivalent-to=0", lines=differences).splitlines()) == len(texts)


def test_a_task_reads_what_ltl_reads_or_warns():
    random, warned = Random(1), 0
    for text in [random_formula(random, OURS) for _ in range(600)]:
        pasted = task(text)
        if pasted.warnings:
            assert {warning.code for warning in pasted.warnings} == {"precedence"}, text
            warned += 1
        else:
            assert folded(pasted.queries[0].formula) == folded(read(text)), text
    assert 0 < warned < 60


def test_mixed_arrows_keep_their_meaning_in_a_task():
    bare, bracketed = task("a -> b <-> c"), task("(a -> b) <-> c")
    assert bare.queries == bracketed.queries
    assert [warning.labels[0].span.text for warning in bare.warnings] == ["<->"]
    assert not bracketed.warnings and not task("a <-> b -> c").warnings
    assert show(bare.queries[0].formula) == "(a -> b) <-> c"


@pytest.mark.parametrize("name", ["xor", "V", "M", "XF", "GFX", "Gnot", "Fb", "True", "FALSE", "O", "S"])
@pytest.mark.parametrize("end", ["", " & a", " xor a"])
def test_a_declared_name_stays_a_name(name, end):
    loaded = task(f"G {name}{end}", f"a, {name}")
    assert loaded.queries[0].formula == read(f'G "{name}"{end}')
    assert not loaded.warnings


def test_a_file_that_parses_with_names_has_no_spot_words():
    loaded = loads("agents M, xor props a, XF def d = XF M sees a def e = a xor sees XF goal: d & e")
    assert loaded.queries[0].formula == all_of((Var("XF"), Var("a")))
    assert [agent.view for agent in loaded.agents] == [("a",), ("XF",)]


def test_a_name_that_spot_would_split_gets_a_warning():
    loaded = task("Fa", "a, Fa")
    assert loaded.queries[0].formula == Var("Fa")
    assert "`F a`" in loaded.warnings[0].message
    assert not task('"Fa"', "a, Fa").warnings


def test_quotes_hold_an_expression():
    quoted, plain = (
        loads(f"var x: 0..3 goal: F {text}") for text in ('"x == 3 | x < 1"', "(x == 3 | x < 1)")
    )
    assert quoted == plain


def test_joined_letters_reach_parameters_and_defs():
    loaded = loads("props a, b def d = a | b def soon(p) = XFp goal: soon(!a) & Gd")
    expected = read("X F !a"), Apply(Op.ALWAYS, (any_of((Var("a"), Var("b"))),))
    assert loaded.queries[0].formula == all_of(expected)
    assert task("a xor true").queries[0].formula == negate(Var("a"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("goal: Fa == b", "how far `F` reaches"),
        ("def d = Fd goal: d", "cannot use itself"),
        ("goal: Fz", "`Fz` is not declared"),
        ('goal: "a) | (b"', "found `\\)`"),
        ('goal: "a # b"', "found `#`"),
        ("goal: F 2", "expected a condition"),
        ("rule { when 1 }", "expected a condition"),
        ("rule { when a M b }", "speaks of a run"),
        ("goal: a <> b", "write `!=`"),
        ("goal: " + "X" * 300 + "a", "nested more than"),
    ],
)
def test_what_a_task_refuses(text, cause):
    with pytest.raises(InputError, match=cause):
        loads(f"props a, b {text}")


@pytest.mark.parametrize(
    "text",
    [
        *("G (a -> O b)", "G (a -> Y(b))", "G (a -> H b)", "G (a -> (b S c))", "O b", "H !b", "a S b"),
        *("a T (b)", "GO b", "a & Z F b", "once a", "a since !b", "G a S b & c", "O(a)", "H a -> b"),
    ],
)
@pytest.mark.parametrize("reader", [read, task])
def test_a_past_operator_is_named_as_such(reader, text):
    with pytest.raises(InputError, match="past operator"):
        reader(text)
