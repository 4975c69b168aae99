"""How `chance`, `assume` and `try` are read and lowered."""

from collections import Counter
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given
from support.ltl_samples import randoms
from support.peer_models import initial_states
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.loading import loads
from teamc.compiler.logic.printing import show
from teamc.compiler.model.interpret import chance_outcomes, draw_chances, successors
from teamc.compiler.model.ir import WAIT, ChoiceKind, Step
from teamc.compiler.model.printing import show_task


def random_effects(random, depth):
    """Their text, and the probability of each amount that they add to `x`."""
    match random.randrange(4) if depth else 0:
        case 0:
            amount = random.randint(1, 3)
            return f"x += {amount}", {amount: Fraction(1)}
        case 1:
            text, odds = random_effects(random, depth - 1)
            return f"all(i in 1..2: {text})", added(odds, odds)
        case _:
            left, branches, odds = 10, [], Counter()
            for _ in range(random.randint(1, 3)):
                left -= (tenths := random.randint(0, left))
                text, inner = random_effects(random, depth - 1)
                branches.append(f"{tenths / 10}: {text}")
                odds.update({amount: p * tenths / 10 for amount, p in inner.items()})
            odds[0] += Fraction(left, 10)
            return f"chance {{ {random.choice((' ', '; ')).join(branches)} }}", +odds


def added(first, *rest):
    if not rest:
        return first
    odds = Counter()
    for one, p in first.items():
        odds.update({one + other: p * q for other, q in added(*rest).items()})
    return odds


@given(randoms)
def test_each_attempt_and_rule_draws_on_its_own(random):
    (own, attempt), (joint, once), (ruled, rule) = (random_effects(random, depth) for depth in (2, 2, 1))
    task = loads(f"""
        timing lockstep agents a, b var x: 0..99
        action go by a, b {{ post {own} }}
        action lift by a, b together {{ post {joint} }}
        for i in 1..2 {{ rule {{ post {ruled} }} }}
    """)
    assert all(sum(chance.weights) == 1 and min(chance.weights) > 0 for chance in task.chances)
    for a, b, parts in (("go", "go", [attempt] * 2), ("lift", "lift", [once]), ("lift", WAIT, [])):
        found = Counter()
        for step, probability in chance_outcomes(task, Step({"x": 0}, {"a": a, "b": b}, {})):
            (new,) = successors(task, step)
            found[new["x"]] += probability
        assert found == added(*parts, rule, rule)


def chances(block, more=""):
    return loads(f"{more} agents a props p, q, r action go by a {{ post chance {{ {block} }} }}").chances


@pytest.mark.parametrize(
    ("block", "weights"),
    [
        ("0.1: p  0.2: q  0.7: r", "1/10 1/5 7/10"),
        ("1/3: p  1/3: q  1/3: r", "1/3 1/3 1/3"),
        (".5: p  0: q", "1/2 1/2"),
        ("N / 100: p; 1 - N / 100: q", "1/20 19/20"),
        ("slip: p  half(slip): q", "1/5 1/10 7/10"),
        ("(if N > 1 then min(0.3, 0.25) else 0.5): p", "1/4 3/4"),
        ("1: p  0.0: q", ""),
        ("0: p", ""),
    ],
)
def test_weights_are_exact(block, weights):
    found = chances(block, "const N = 5 def slip = 0.2 def half(w) = w / 2")
    assert " ".join(str(weight) for chance in found for weight in chance.weights) == weights


def test_draws_follow_the_weights():
    task = loads("agents a props p, q action go by a { post chance { 0.7: p  0.2: q } }")
    assert [choice.kind for choice in task.choices] == [ChoiceKind.DELAY, ChoiceKind.CHANCE]
    random = Random(0)
    counts = Counter(draw_chances(task, random)["a.go.draw1"] for _ in range(4000))
    assert [round(counts[value] / 400) for value in range(3)] == [7, 2, 1]


@pytest.mark.parametrize(
    ("block", "words"),
    [
        ("0.5: p  0.5000000000000000001: q", "over 1"),
        ("0.5: p  -0.1: q", "negative"),
        ("0.5: p := true  -0.1: q", "negative"),
        ("0.5: p, 0.5: q", "spaces or `;`"),
        ("50%: p", "`0.8` or `4 / 5`"),
        ("1 / 0: p", "zero"),
        ("q: p", "compile time"),
        (f"0.{'3' * 5000}: p", "digits"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_probabilities(block, words):
    with pytest.raises(InputError) as caught:
        chances(block)
    assert words in f"{caught.value.diagnostics[0].message} {caught.value.diagnostics[0].hint}"


def test_assumptions_about_the_start_constrain_it():
    task = loads("agents a var x, y: 0..2 = unknown assume x < y & G F x == 0 assume x > 0 assume F y == 0")
    assert initial_states(task) == [{"x": 1, "y": 2}]
    assert [show(each.formula) for each in task.assumptions] == ["G F x == 0", "F y == 0"]


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("try F p", "F p"),
        ("try <<a>> F p", "F p"),
        ("try (<<a>> F p)", "F p"),
        ("try (F p) & G q | p", "F p & G q | p"),
        ("try !p U q", "!p U q"),
        ("try X[2] p", "X[2] p"),
    ],
)
def test_try(text, formula):
    (query,) = loads(f"agents a props p, q goal try: {text}").queries
    assert query.is_try and show(query.formula) == formula and query.team == ("a",)


@pytest.mark.parametrize("more", ["", "events e"])
@pytest.mark.parametrize(
    "text",
    [
        "props try goal: try U try",
        "props p def try(f) = F f goal: try (p)",
        "agents assume props p assume sees p goal: F p",
        "props chance, assume action go by a { post chance, assume } goal: F assume",
    ],
)
def test_the_words_are_also_names(text, more):
    task = loads(f"agents a {more} {text}")
    assert not (task.queries[0].is_try or task.assumptions or task.chances)


def test_the_lowered_task_shows_them():
    text = "timing lockstep agents a props p, q rule { when !p post chance { 0.5: chance { 0.1: p } } }"
    lines = show_task(loads(f"{text} assume G !q goal: try F p")).splitlines()
    assert {
        "chance rule1.draw1: 0..1 with 1/2, 1/2 when !p",
        "chance rule1.draw2: 0..1 with 1/10, 9/10 when !p & rule1.draw1 == 0",
        "  when !p & rule1.draw1 == 0 & rule1.draw2 == 0: p := true",
        "assume G !q",
        "goal goal: try <<a>> F p",
    } <= set(lines)
