"""`X[n]`, `F[n:m]` and `G[n:m]` mean their expansion into `X`, and their automata grow with the bound."""

from random import Random

import pytest
from hypothesis import given, settings
from support import spot_oracle as spot
from support.ltl_samples import BINARY, NAMES, UNARY, monitor_accepts, randoms, value
from teamc.compiler.base.budget import LimitError
from teamc.compiler.base.diagnostics import InputError, Source
from teamc.compiler.loading import loads
from teamc.compiler.logic.ltl import graph, unfolding
from teamc.compiler.logic.ltl.lasso import holds_on
from teamc.compiler.logic.ltl.translate import translate
from teamc.compiler.logic.printing import show
from teamc.compiler.syntax.ltl import parse_ltl


def read(text):
    return parse_ltl(Source("formula", text))


def in_a_task(text, declarations="props a, b, c"):
    return loads(f"agents me {declarations} goal: {text}").queries[0].formula


def with_expansion(random, size, longest=3):
    """A random formula, and the same without bounds."""
    if size <= 1:
        return (random.choice(NAMES),) * 2
    if size > 2 and random.random() < 0.45:
        op, share = random.choice(BINARY), random.randint(1, size - 2)
        sides = [with_expansion(random, part, longest) for part in (share, size - 1 - share)]
        return tuple(f"({left}) {op} ({right})" for left, right in zip(*sides, strict=True))
    body, expanded = with_expansion(random, size - 1, longest)
    if random.random() < 0.5:
        op = random.choice((*UNARY, "X"))
        return f"{op} ({body})", f"{op} ({expanded})"
    letter, low = random.choice("XFGFG"), random.choice((0, 0, 1, 2))
    if letter == "X":
        return f"X[{low}] ({body})", f"{'X ' * low}({expanded})"
    if random.random() < 0.1:
        return f"{letter}[{low}:] ({body})", f"{'X ' * low}{letter} ({expanded})"
    high = low + random.randint(0, longest)
    steps = (f"{'X ' * step}({expanded})" for step in range(low, high + 1))
    return f"{letter}[{low}:{high}] ({body})", (" | " if letter == "F" else " & ").join(steps)


def long_lasso(random):
    odds = {name: random.choice((0.15, 0.5, 0.85)) for name in NAMES}
    return [
        [{name for name in NAMES if random.random() < odds[name]} for _ in range(random.randint(least, 9))]
        for least in (0, 1)
    ]


@pytest.mark.parametrize("most_substituted", [0, 256])
@settings(max_examples=150)
@given(random=randoms)
def test_automata_and_lassos_agree_with_the_expansion(most_substituted, random):
    text, expanded = with_expansion(random, random.randint(2, 7))
    formula, plain = read(text), read(expanded)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unfolding, "_MOST_SUBSTITUTED", most_substituted)
        monitor = translate(formula)
    for prefix, cycle in (long_lasso(random) for _ in range(20)):
        expected = holds_on(plain, prefix, cycle, value)
        assert holds_on(formula, prefix, cycle, value) == expected, text
        assert monitor_accepts(monitor, prefix, cycle) == expected, text


@given(randoms)
def test_a_task_reads_what_ltl_reads_and_prints(random):
    text, _ = with_expansion(random, random.randint(2, 8))
    formula = in_a_task(text)
    assert in_a_task(show(formula)) == formula
    for prefix, cycle in (long_lasso(random) for _ in range(5)):
        assert holds_on(formula, prefix, cycle, value) == holds_on(read(text), prefix, cycle, value)


@pytest.mark.skipif(not spot.HAS_SPOT, reason="Spot's tools are not on PATH")
def test_automata_are_equivalent_to_spots():
    random = Random(1)
    formulas = [with_expansion(random, random.randint(3, 6), longest=2)[0] for _ in range(150)]
    assert not spot.disagreements(formulas, list(map(spot.our_automaton, formulas)))


@pytest.mark.parametrize(
    "shape",
    [
        "X[{k}] a",
        "F[0:{k}] a",
        "G[7:{k}] a",
        "G (a -> F[0:{k}] b)",
        "G (a -> F[1:{k}] b)",
        "G (a -> G[0:{k}] b)",
        "G (a -> F[0:{k}] (b & F c))",
        "G (X[{k}] a -> X[{k}] b)",
        "F (a & F[0:{k}] b)",
        "G F G[0:{k}] a",
        "a U F[0:{k}] b",
    ],
)
def test_an_automaton_has_about_as_many_states_as_the_bound(shape):
    parts = translate(read(shape.format(k=300))).parts
    assert 300 <= sum(len(part.edges) for part in parts) <= 310


def test_the_largest_bound_is_translated():
    (part,) = translate(read("G (a -> F[0:10000] b)")).parts
    assert len(part.edges) == 10_002


def test_what_needs_exponentially_many_states_ends_at_the_limit(monkeypatch):
    monkeypatch.setattr(graph, "MOST_STATES", 1000)
    with pytest.raises(LimitError, match="1,000 states"):
        translate(read("G (a -> X[100] b)"))


@pytest.mark.parametrize("reader", [read, in_a_task])
@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("F[2..4] a", "F[2:4] a"),
        ("F [ 2 : 4 ]a", "F[2:4] a"),
        ("GF[0:2] a", "G (F[0:2] a)"),
        ("XG[1:2]!a", "X (G[1:2] (!a))"),
        ("eventually[0:2] a U b", "(F[0:2] a) U b"),
        ("G[3:3] a", "X[3] a"),
        ("X[0] a", "a"),
        ("X[2] X[3] (a)", "X[2] (X[3] a)"),
        ("G[2:] a", "X[2] G a"),
    ],
)
def test_spellings(reader, text, meaning):
    assert reader(text) == read(meaning)


@pytest.mark.parametrize("reader", [read, in_a_task])
@pytest.mark.parametrize(
    ("bounds", "cause"),
    [
        ("F[5:2]", "wrong order"),
        ("G[0:10001]", "at most 10,000"),
        ("X[-1]", "negative"),
        ("G[3]", "a first and a last"),
        ("X[1:2]", "one number"),
    ],
)
def test_bad_bounds_are_refused_at_their_place(reader, bounds, cause):
    with pytest.raises(InputError) as caught:
        reader(f"a & {bounds} b")
    (error,) = caught.value.diagnostics
    assert cause in error.message and error.labels[0].span.text == bounds[1:]


def test_a_bound_in_a_task_is_any_constant():
    formula = in_a_task("all(i in 1..2: F[i:K * i] p[i])", "const K = 3 props p[1..2]")
    assert show(formula) == "F[1:3] p[1] & F[2:6] p[2]"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("F X[1]", "F (X[1])"),
        ("X[1] U (F[2])", "(X[1]) U (F[2])"),
        ("G[1] - 1 > 0", "(G[1]) - 1 > 0"),
        ("X[2] X[1] & F[0:2] F[1]", "(X[2] (X[1])) & (F[0:2] (F[1]))"),
    ],
)
def test_a_family_may_have_an_operators_name(text, meaning):
    families = "props X[1..2], F[1..2] var G[1..2]: 0..3"
    assert in_a_task(text, families) == in_a_task(meaning, families)
