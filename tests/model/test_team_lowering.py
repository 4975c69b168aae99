"""What a `.team` file means, as the interpreter steps it."""

from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.peer_models import all_states, initial_states
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.loading import loads
from teamc.compiler.logic.expr import TRUE
from teamc.compiler.logic.printing import show
from teamc.compiler.model.interpret import enabled_actions, evaluator, is_allowed, successors
from teamc.compiler.model.ir import WAIT, Question, Step
from teamc.compiler.model.printing import show_task


def steps(task, changes=(), **actions):
    """What the world may do in the first starting state, with `changes`, if the others wait."""
    state = initial_states(task)[0] | dict(changes)
    joint = dict.fromkeys(task.agent, WAIT) | actions
    for values in product(*(choice.domain for choice in task.choices)):
        step = Step(state, joint, {c.name: value for c, value in zip(task.choices, values, strict=True)})
        if is_allowed(task, step):
            yield step


def results(task, changes=(), **actions):
    """Each next state, as the names of its true propositions and the values that are not zero."""
    return {
        " ".join(name if value is True else f"{name}={value}" for name, value in state.items() if value)
        for step in steps(task, changes, **actions)
        for state in successors(task, step)
    }


def formula(text):
    return show(loads(text).queries[0].formula)


THREE = """
    agents a, b, c
    props p, q, r
    action set_p by a { post p }
    action set_q by b { post q }
    action set_r by c { post r }
"""
ALL_THREE = {"a": "set_p", "b": "set_q", "c": "set_r"}


def test_every_attempt_completes_in_lockstep():
    task = loads("timing lockstep" + THREE)
    assert results(task, **ALL_THREE) == {"p q r"}
    assert not task.choices and not task.fairness


def test_any_subset_completes_under_delays():
    task = loads(THREE)
    assert results(task, a="set_p", b="set_q") == {"", "p", "q", "p q"}
    for step in steps(task, a="set_p", b="set_q"):
        (state,), value = successors(task, step), evaluator(step)
        assert [value(agent.delayed) for agent in task.agents] == [not state["p"], not state["q"], False]
        assert {fair.agent: value(fair.condition) for fair in task.fairness} == {
            agent.name: not value(agent.delayed) for agent in task.agents
        }


def test_together_needs_everyone_and_delays_everyone():
    task = loads("agents a, b props p action lift by a, b together { post p }")
    assert results(task, a="lift") == results(task, b="lift") == {""}
    assert not any(evaluator(step)(task.agent["a"].delayed) for step in steps(task, a="lift"))
    assert results(task, a="lift", b="lift") == {"", "p"}
    for step in steps(task, a="lift", b="lift"):
        (state,) = successors(task, step)
        assert {evaluator(step)(agent.delayed) for agent in task.agents} == {not state["p"]}
    assert task.agent["b"].actions[1].partners == ("a",)


def test_a_shared_action_is_an_attempt_of_each_agent():
    task = loads("""
        agents a, b  props by_a, by_b
        action go by a, b { }
        rule { when did(a, go) post by_a }  rule { post by_b := did(b, go) }
    """)
    assert results(task, a="go", b="go") == {"", "by_a", "by_b", "by_a by_b"}
    assert results(task, b="go") == {"", "by_b"}


def test_effects_read_the_old_state():
    task = loads(
        "timing lockstep agents a var x, y: 0..2 init x := 2 action swap by a { post x := y, y := x }"
    )
    assert results(task, a="swap") == {"y=2"}


def test_clashing_writes_are_settled_for_each_variable():
    task = loads("""
        timing lockstep  agents a  var x, y: 0..2
        action go by a { post x := 1, y := 1 }
        rule { post x := 2, y := 2 }
    """)
    assert results(task, a="go") == {"x=1 y=1", "x=1 y=2", "x=2 y=1", "x=2 y=2"}


def test_exclusive_lets_at_most_one_complete():
    text = THREE + "exclusive set_p, set_q"
    assert results(loads(text), a="set_p", b="set_q") == {"", "p", "q"}
    task = loads("timing lockstep" + text)
    assert results(task, **ALL_THREE) == {"p r", "q r"}
    assert results(task, b="set_q") == {"q"}
    assert not task.fairness


def test_exclusive_separates_the_agents_of_one_action():
    task = loads("""
        timing lockstep  agents a, b  props won[{a, b}]
        action grab by a, b { }  exclusive grab
        for who in {a, b} { rule { when did(who, grab) post won[who] } }
    """)
    assert results(task, a="grab", b="grab") == {"won[a]", "won[b]"}


@given(st.lists(st.sets(st.sampled_from("pqr"), min_size=2), max_size=3), st.sets(st.sampled_from("pqr")))
def test_overlapping_exclusive_sets_complete_as_many_as_fit(contests, attempted):
    lines = [f"exclusive {', '.join(f'set_{name}' for name in sorted(contest))}" for contest in contests]
    task = loads("\n".join(["timing lockstep", THREE, *lines]))
    subsets = [set(names) for size in range(4) for names in combinations(attempted, size)]
    fitting = [names for names in subsets if all(len(names & contest) <= 1 for contest in contests)]
    largest = {" ".join(sorted(names)) for names in fitting if not any(names < more for more in fitting)}
    actions = {agent: action for agent, action in ALL_THREE.items() if action[-1] in attempted}
    assert results(task, **actions) == largest


def test_who_must_act_waits_only_when_stuck():
    (agent,) = loads("agents a props p action go by a { pre p } a must act").agents
    assert enabled_actions(agent, {"p": True}) == ["go"]
    assert enabled_actions(agent, {"p": False}) == [WAIT]


def test_the_environment_is_there_only_if_it_acts():
    assert list(loads("agents a").agent) == ["a"]
    task = loads("agents a props p action rain by environment { post p } goal: F p")
    assert task.agent["environment"].is_environment
    assert [fair.agent for fair in task.fairness] == ["environment"]
    assert task.queries[0].team == ("a",)


def test_an_agent_sees_what_its_actions_mention():
    task = loads("""
        agents a, b, c  props hidden, told, folded, source, target, inside
        def ready = inside
        action go by a { pre ready & (true | folded)  post target := source }
        rule { when did(a, go) post hidden }
        a sees told  c sees everything
    """)
    assert task.agent["a"].view == ("told", "folded", "source", "target", "inside")
    assert task.agent["b"].view == ()
    assert task.agent["c"].view == tuple(task.variable)


def test_starting_states():
    task = loads("""
        props open[0..2]  var x: -1..1 = unknown  var y: 3..5  var z: 0..9 = unknown
        var at: {hall, room}  var lit: bool = 1 < 2
        init open[1..2], z := 4
    """)
    fixed = {"open[0]": False, "open[1]": True, "open[2]": True, "y": 3, "z": 4, "at": "hall", "lit": True}
    assert initial_states(task) == [fixed | {"x": x} for x in (-1, 0, 1)]


def test_families_slices_and_holes():
    task = loads("""
        agents worker[1..2, {east, west}], nobody[1..0]
        for i in 1..3, j in 1..3 where i != j { props road[i, j] }
        worker[2, {east, west}] sees road[1, 1..3]
        nobody sees road
    """)
    assert list(task.agent) == ["worker[1,east]", "worker[1,west]", "worker[2,east]", "worker[2,west]"]
    assert [agent.view for agent in task.agents] == [(), (), *[("road[1,2]", "road[1,3]")] * 2]


def test_effects_on_many_members():
    task = loads("""
        timing lockstep  agents a  props lit[1..2]  var n[1..3]: 0..3
        action go by a { post lit, all(i in 1..3 where i != 2: n[i] := i) }
    """)
    assert results(task, a="go") == {"lit[1] lit[2] n[1]=1 n[3]=3"}


def test_order_of_statements_does_not_matter():
    lines = [
        "agents robot[1..last]",
        "def last = 2",
        "var at[1..2]: {hall, room}",
        "for i in 1..2 { action go[i, room] by robot[i] { post at[i] := room } }",
        "rule { when did(robot[1], go[1, room]) post at[2] := hall }",
        "goal: F at[1] == room",
    ]
    forward, backward = (show_task(loads("\n".join(order))) for order in (lines, lines[::-1]))
    assert sorted(forward.splitlines()) == sorted(backward.splitlines())


@pytest.mark.parametrize(
    "text, expected",
    [
        ("goal: all(i in 1..3: i > 1 -> F p[i - 1])", "F p[1] & F p[2]"),
        ("goal: any(i in 1..3: if i == 3 then false else p[i + 1])", "p[2] | p[3]"),
        ("goal: all(i in 1..0: p[i]) & !any(i in 1..0: p[i]) & count(i in 1..0: p[i]) == 0", "true"),
        (
            "goal: all(i in 1..3, j in i + 1..3: p[i] -> p[j])",
            "(p[1] -> p[2]) & (p[1] -> p[3]) & (p[2] -> p[3])",
        ),
        ("goal: sum(i in {1, 4}: i) + x - 2 > -7 / 2", "x + 5 - 2 > -4"),
        ("goal: p[1] == p[2]", "p[1] <-> p[2]"),
        ("goal: if p[1] then F p[2] else G p[3]", "p[1] & F p[2] | !p[1] & G p[3]"),
        ("def some(family) = any(i in 1..2: family[i]) goal: some(p)", "p[1] | p[2]"),
        ("def first(e) = any(i in 1..1: e) goal: all(i in 2..2: first(p[i]))", "p[2]"),
        ("def twice(x) = x + x goal: twice(x * 2) > 0", "x * 2 + x * 2 > 0"),
        ("for i in 3..3 { const after = i % 3 + 1 goal: p[after] }", "p[1]"),
        ("def sure(who) = knows(who, p[1]) check: sure(a)", "knows(a, p[1])"),
    ],
)
def test_expansion(text, expected):
    assert formula(f"agents a props p[1..3] var x: 0..3 {text}") == expected


@pytest.mark.parametrize(
    "text, question, team, body",
    [
        ("goal: F p", Question.STRATEGY, ("a", "b"), "F p"),
        ("goal: <<b, a, b>> F p & G p", Question.STRATEGY, ("a", "b"), "F p & G p"),
        ("goal: <<>> F p", Question.STRATEGY, (), "F p"),
        ("def can(who) = <<who>> F p goal: can(b)", Question.STRATEGY, ("b",), "F p"),
        ("goal: true & (<<b>> F p)", Question.STRATEGY, ("a", "b"), "<<b>> F p"),
        ("goal: knows(a, p)", Question.STRATEGY, ("a", "b"), "knows(a, p)"),
        ("goal: equilibrium F p", Question.EQUILIBRIUM, ("a", "b"), "F p"),
        ("check: equilibrium (F p)", Question.EQUILIBRIUM, ("a", "b"), "F p"),
        ("check: every equilibrium G p", Question.EVERY_EQUILIBRIUM, ("a", "b"), "G p"),
        ("check: <<a>> G (<<>> F p)", Question.STATE, (), "<<a>> G (<<>> F p)"),
    ],
)
def test_queries(text, question, team, body):
    (query,) = loads(f"agents a, b props p {text}").queries
    assert (query.question, query.team, show(query.formula)) == (question, team, body)
    assert query.is_goal == (query.name == "goal") == ("goal" in text)


def test_wants_add_up():
    a, b = loads("agents a, b props p a wants F p a wants G F !p").agents
    assert (show(a.wants), b.wants) == ("F p & G F !p", TRUE)


def test_printed_task():
    text = "agents a var n: 0..1 action up by a { pre n < 1 post n := n + 1 } goal: F n == 1"
    assert show_task(loads(text)).split("\n\n") == [
        "language team\ntiming async",
        "var n: 0..1\ninitial n == 0",
        "agent a\n  sees n\n  action wait: true\n  action up: n < 1\n"
        "    completes chose(a, up) & a.proceeds\n  delayed chose(a, up) & !a.proceeds",
        "choice a.proceeds: bool\nfair to a: !(chose(a, up) & !a.proceeds)",
        "update n\n  when chose(a, up) & a.proceeds: n := n + 1",
        "goal goal: <<a>> F n == 1\n",
    ]


def test_the_range_check_knows_what_did_implies():
    text = """
        agents a, b  var n: 0..2
        action up by a, b { pre n < 2 }
        rule { post n := n + count(who in {a, b}: did(who, up)) }
    """
    assert results(loads(f"timing lockstep exclusive up {text}"), {"n": 1}, a="up", b="up") == {"n=2"}
    with pytest.raises(InputError, match="can set `n` to 3"):
        loads(text)


def _form(team, python, *parts):
    """Expressions as pairs: the text in a `.team` file, and the same in Python."""
    return st.tuples(*parts).map(
        lambda pairs: tuple(
            f"({form.format(*(pair[side] for pair in pairs))})" for side, form in enumerate((team, python))
        )
    )


def _comparisons(numbers):
    return st.one_of(
        _form(*[f"{{}} {op} {{}}"] * 2, numbers, numbers) for op in ("<", "<=", ">", ">=", "==", "!=")
    )


def _larger(numbers):
    forms = [
        "{} + {}",
        "{} - {}",
        "{} * {}",
        "{} / {}",
        "{} % {}",
        "min({}, {})",
        "max({}, {})",
        "abs({}) - -{}",
    ]
    conditional = _form(
        "if {} then {} else {}", "{1} if {0} else {2}", _comparisons(numbers), numbers, numbers
    )
    return st.one_of(conditional, *(_form(form, form.replace("/", "//"), numbers, numbers) for form in forms))


NUMBERS = st.recursive(st.sampled_from([(leaf, leaf) for leaf in "xyxy12"]), _larger, max_leaves=4)
TESTS = _comparisons(NUMBERS)
CONDITIONS = st.one_of(
    TESTS,
    _form("{} & {}", "{} and {}", TESTS, TESTS),
    _form("!({} | {})", "not ({} or {})", TESTS, TESTS),
    _form("{} -> {}", "not {} or {}", TESTS, TESTS),
)


@given(CONDITIONS, NUMBERS)
def test_arithmetic_and_the_range_check_agree_with_python(pre, value):
    declarations = "timing lockstep agents a var x: -2..3 var y: 0..3 "
    states = list(all_states(loads(declarations)))
    try:
        expected = [eval(f"{value[1]} if {pre[1]} else None", {}, state) for state in states]
    except ZeroDivisionError:
        expected = None
    try:
        task = loads(f"{declarations} action go by a {{ pre {pre[0]} post x := {value[0]} }}")
    except InputError as error:
        is_constant_zero = "this divisor is zero" in str(error)  # Refused even where it is never reached.
        assert is_constant_zero or expected is None or not set(expected) <= {None, *range(-2, 4)}
        return
    assert expected is not None
    for state, new in zip(states, expected, strict=True):
        assert ("go" in enabled_actions(task.agents[0], state)) == (new is not None)
        if new is not None:
            assert list(successors(task, Step(state, {"a": "go"}, {}))) == [state | {"x": new}]


@pytest.mark.parametrize(
    "body",
    [
        "post x := if y != 0 then x / y else 0",
        "pre y != 0 & x / y > 1",
        "pre y == 0 | x % y == 1",
        "pre y > x post x := x / y",
        "pre x + y <= 3 post x := y + x",
        "pre x != 1 & x != 2 post x := x / (x - 1) + 1",
    ],
)
def test_guarded_effects_pass_the_range_check(body):
    task = loads(f"agents a var x, y: 0..3 action go by a {{ {body} }}")
    assert [action.name for action in task.agents[0].actions] == [WAIT, "go"]
