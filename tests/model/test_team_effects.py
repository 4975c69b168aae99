"""Events, sums and indices that vary, against a direct reading of what they mean."""

from itertools import product

import pytest
from hypothesis import given, settings
from support.compiling import build, verify
from support.ltl_samples import randoms
from teamc.compiler import check
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.loading import loads
from teamc.compiler.logic.printing import show
from teamc.compiler.model.interpret import evaluate, evaluator, successors
from teamc.compiler.model.ir import WAIT, Step
from teamc.compiler.model.results import Verdict

DOMAINS = {
    "x": range(3),
    "n": range(-1, 4),
    **{f"v[{i}]": range(3) for i in range(3)},
    **{f"e[{i}]": (False, True) for i in range(3)},
}
HEADER = "agents a, b var x: 0..2 var n: -1..3 var v[0..2]: 0..2 events e[0..2]\n"
# Each is also Python, and lies in 0..2.
SMALL = ["x", "1", "2 - x", "v[x]", "v[v[x]]", "(x + v[1]) % 3", "min(v[0], x)", "v[(n + 1) % 3]"]


def python(text, state):
    return eval(text, {"v": [state[f"v[{i}]"] for i in range(3)], "x": state["x"], "n": state["n"]})


def random_effect(random):
    index, amount = random.choice(SMALL), random.choice(SMALL)
    if random.random() < 0.25:
        return "e", index, ":=", random.choice(("1 == 1", "1 == 0", f"{amount} > 0"))
    family, index = random.choice((("x", None), ("n", None), ("n", None), ("v", index)))
    operator = random.choice(("+=", "+=", "-=", ":="))
    return family, index, operator, amount if operator == ":=" else random.choice((amount, "n", "7"))


def written(effects):
    return ", ".join(f"{f}{f'[{i}]' if i else ''} {operator} {value}" for f, i, operator, value in effects)


def next_values(state, effects):
    writes, sums = {name: set() for name in DOMAINS}, {}
    for family, index, operator, value in effects:
        name, number = f"{family}[{python(index, state)}]" if index else family, python(value, state)
        if operator == ":=":
            writes[name].add(number)
        else:
            sums[name] = sums.get(name, state[name]) + (number if operator == "+=" else -number)
    for name, total in sums.items():
        writes[name].add(min(max(total, DOMAINS[name][0]), DOMAINS[name][-1]))
    return [writes[name] or {False if name[0] == "e" else state[name]} for name in DOMAINS]


@settings(max_examples=80)
@given(randoms)
def test_steps_agree_with_a_direct_reading(random):
    who = {"one": "a", "two": "a", "each": "a, b", "joint": "a, b together"}
    post = {name: [random_effect(random) for _ in range(random.randint(1, 3))] for name in (*who, "rule")}
    text = HEADER + random.choice(("", "timing lockstep\n"))
    text += "".join(f"action {name} by {who[name]} {{ post {written(post[name])} }}\n" for name in who)
    task = loads(text + f"rule {{ when e[x] post {written(post['rule'])} }}")
    for _ in range(30):
        state = {name: random.choice(domain) for name, domain in DOMAINS.items()}
        actions = {"a": random.choice((WAIT, *who)), "b": random.choice((WAIT, "each", "joint"))}
        choices = {choice.name: random.random() < 0.8 for choice in task.choices}
        done = [name for agent, name in actions.items() if choices.get(f"{agent}.proceeds", True)]
        happen = [name for name in done if name not in (WAIT, "joint")]
        happen += ["joint"] * (set(actions.values()) == {"joint"} and choices.get("a.proceeds", True))
        happen += ["rule"] * state[f"e[{state['x']}]"]
        expected = next_values(state, [effect for name in happen for effect in post[name]])
        found = {tuple(new[n] for n in DOMAINS) for new in successors(task, Step(state, actions, choices))}
        assert found == set(product(*expected)), text


@settings(max_examples=60)
@given(randoms)
def test_an_index_is_refused_just_when_it_can_leave_its_family(random):
    index = random.choice(("x + 1", "n", "x - n", "v[x] + x", "2 * x", "v[n]", "v[x + 1] - 1", "n % 3"))
    tests = ("x < 2", "x < 1", "n >= 0", "n < 3", "x >= n", "v[x] == 0", "v[x] > 0", "n == 1")
    guard = random.sample(tests, random.randint(1, 3))
    use = random.choice(
        (
            "action go by a {{ pre {guard} & e[{index}] }}",
            "action go by a {{ pre !({guard}) | v[{index}] > 0 }}",
            "action go by a {{ pre {guard} post e[{index}] }}",
            "rule {{ when {guard} post v[{index}] += 1 }}",
            "rule {{ post x := if {guard} then v[{index}] else 0 }}",
            "goal: G ({guard} -> e[{index}])",
        )
    )

    def is_sound(x, n, *v):
        names = {"x": x, "n": n, "v": dict(enumerate(v))}
        try:
            return not eval(" and ".join(guard), names) or eval(index, names) in range(3)
        except KeyError:
            return False

    text = HEADER + use.format(guard=" & ".join(guard), index=index)
    if all(is_sound(*values) for values in product(*list(DOMAINS.values())[:5])):
        loads(text)
    else:
        with pytest.raises(InputError, match="does not exist"):
            loads(text)


def test_a_guard_does_not_reach_into_later_steps():
    with pytest.raises(InputError, match=r"`e\[3\]`"):
        loads(HEADER + "goal: x < 2 -> X e[x + 1]")


@pytest.mark.parametrize(
    ("index", "seen"), [("x", "1 2"), ("2 * x", "2 4"), ("x - x", "0"), ("min(wide, 1)", "0 1")]
)
def test_an_agent_sees_the_members_that_it_can_reach(index, seen):
    for clause in ("pre", "post"):
        task = loads(
            f"agents a var x: 1..2 var wide: 0..9999 props p[0..5] action go by a {{ {clause} p[{index}] }}"
        )
        assert task.agent["a"].view[1:] == tuple(f"p[{i}]" for i in seen.split())


def test_several_indices_with_names_and_holes():
    task = loads("""
        agents a var x: 0..2 var side: {left, right, none}
        for i in 0..2, s in {left, right} where i > 0 | s == left { var height[i, s]: 0..9 }
        check: side != none & x > 0 & height[x, side] == 7
    """)
    for x, side, tall in product(range(3), ("left", "right", "none"), list(task.variable)[2:]):
        state = dict.fromkeys(task.variable, 0) | {"x": x, "side": side, tall: 7}
        assert evaluate(task.queries[0].formula, state) == (x > 0 and tall == f"height[{x},{side}]")


def test_a_slice_beside_an_index_that_varies():
    task = loads("agents a var x: 0..1 props p[0..1, 0..2] rule { post p[x, 1..2] }")
    (new,) = successors(task, Step(dict.fromkeys(task.variable, False) | {"x": 1}, {"a": WAIT}, {}))
    assert [name for name in new if new[name] is True] == ["p[1,1]", "p[1,2]"]


def test_did_takes_indices_that_vary():
    task = loads("""
        timing lockstep agents r[1..2] var turn, job: 1..2 props ok
        action work[1..2] by r {}
        rule { when did(r[turn], work[job]) post ok }
    """)
    for turn, job, first, second in product((1, 2), repeat=4):
        step = Step({"turn": turn, "job": job}, {"r[1]": f"work[{first}]", "r[2]": f"work[{second}]"}, {})
        assert evaluator(step)(task.all_updates[0].guard) == ((first, second)[turn - 1] == job)


def test_a_large_family_is_read_by_a_variable():
    task = loads("agents a var x: 0..999 var v[0..999]: 0..3 check: v[x] == 3")
    state = dict.fromkeys(task.variable, 0) | {"v[617]": 3}
    assert [x for x in (0, 616, 617, 618) if evaluate(task.queries[0].formula, state | {"x": x})] == [617]


@pytest.mark.parametrize(
    ("actions", "hint"),
    [
        ("action up by a, b { pre x < 3 post x := x + 1 }", "`x += 1`"),
        ("action down by a, b { post x := max(x - 2, 0) }", "`x -= 2`"),
        ("action up by a, b {} for r in {a, b} { rule { when did(r, up) & x < 3 post x := x + 1 } }", "+="),
        ("action up by a, b { pre x < 3 post x := x + 1 } exclusive up", None),
        ("action up by a, b together { pre x < 3 post x := x + 1 }", None),
        ("action u by a { pre x == 0 post x := x + 1 } action v by b { pre x == 1 post x := x + 1 }", None),
        ("action up by a, b { post x += 1 }", None),
    ],
)
def test_increments_that_would_count_once_are_pointed_to_sums(actions, hint):
    warnings = loads(f"agents a, b var x: 0..3 {actions}").warnings
    assert [hint in warning.hint for warning in warnings] == [True] * bool(hint)


@pytest.mark.parametrize(
    "text",
    [
        "agents events props p events sees p",
        "agents events, a props p events wants F p",
        "agents a props p var events: 0..1 def d = p \n events e \n check: events == 0",
        "agents a events events action go by a { post events }",
    ],
)
def test_events_is_also_a_name(text):
    task = loads(text)
    assert "events" in task.agent or "events" in task.variable


def test_the_marks_for_the_proof_of_an_index_are_not_left_in():
    task = loads("agents a var x: 0..1 props p[1..1] check: x == 1 -> p[x]")
    assert show(task.queries[0].formula) == "x == 1 -> x == 1 & p[1]"


WOOD = """
    timing lockstep
    agents a, b
    events chopped
    props seen[0..3]
    var wood: 0..3 = 0
    action chop by a, b { post wood += 1, chopped }
    action note by a    { post seen[wood] }
"""


@pytest.mark.parametrize(
    ("formula", "verdict"),
    [
        ("<<a, b>> X wood == 2", "holds"),
        ("<<a, b>> X X (wood == 3 & X wood == 3)", "holds"),
        ("<<a, b>> X (chopped & X !chopped)", "holds"),
        ("<<>> G (seen[3] -> wood == 3)", "holds"),
        ("<<a, b>> F (seen[2] & !seen[1] & seen[wood])", "holds"),
        ("<<a>> F[0:3] wood == 3", "holds"),
        ("<<a>> F[0:2] wood == 3", "fails"),
    ],
)
def test_verdicts(formula, verdict):
    (result,) = check(loads(f"{WOOD} check: {formula}")).results
    assert result.verdict == verdict


@pytest.mark.parametrize("goal", ["F[0:4] (seen[2] & wood == 3)", "G F[0:2] chopped & F seen[3]"])
def test_machines_are_built_and_certified(goal):
    text = f"{WOOD} goal: {goal}"
    assert verify(text, build(text).machines).verdict is Verdict.HOLDS
