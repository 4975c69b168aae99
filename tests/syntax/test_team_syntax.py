"""How `.team` text is read, and how expressions are written back."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from teamc.compiler.loading import loads
from teamc.compiler.logic.expr import Apply, Const, Modal, Modality, Op, Var, all_of, any_of, apply, negate
from teamc.compiler.logic.printing import show

WORDS = """action agents check const def exclusive for goal init memory props rule timing use var by together
    pre post when where in sees must act wants all any count sum min did knows bool unknown every equilibrium
    always eventually next until X F G U R W GF"""


def formula(text):
    return loads(f"agents a, b props p, q, r var x, y: 0..3 goal: <<a>> {text}").queries[0].formula


@pytest.mark.parametrize(
    "text, bracketed",
    [
        ("p <-> q <-> r", "p <-> (q <-> r)"),
        ("p -> q -> r <-> p", "(p -> (q -> r)) <-> p"),
        ("p | q & r -> p", "(p | (q & r)) -> p"),
        ("p & q U r W p R q", "p & (q U (r W (p R q)))"),
        ("!p U X q", "(!p) U (X q)"),
        ("F x == 3 & p", "(F (x == 3)) & p"),
        ("x - y + 1 < -x * y % 2 / 3", "((x + 1) - y) < ((((-x) * y) % 2) / 3)"),
        ("if p then q else r | p", "if p then q else (r | p)"),
        ("<<b>> F p & q", "<<b>> ((F p) & q)"),
        ("not p and q or r && p || q", "!p & q | r & p | q"),
        ("GF p & FG q", "G F p & F G q"),
        ("always eventually p until next q", "G F p U X q"),
        ("⟨⟨b⟩⟩□(¬p∧q→◇r∨○p↔q)", "<<b>> G (!p & q -> F r | X p <-> q)"),
        ("x<-1|x<=y", "x < (-1) | x <= y"),
    ],
)
def test_grouping_and_spellings(text, bracketed):
    assert formula(text) == formula(bracketed)


@pytest.mark.parametrize("word", WORDS.split())
def test_a_word_of_the_language_can_be_a_name(word):
    def shape(template, name):
        task = loads(template.replace("@", name))
        text = repr(([agent.view for agent in task.agents], task.queries[0].formula))
        return text.replace(f"{name!r})", "@)").replace(f"{name!r},", "@,")

    for template in (
        "agents a\nprops @\naction z by a { pre !@ post @ }\ndef d = @\nprops p, q\ngoal: F @ & p U d",
        "agents b, @\nprops p\n@ sees p\n@ must act\n@ wants F p\naction z by @ { }\ngoal: F p",
        "agents a\nvar v: {z, @}\naction y by a { post v := @ }\ngoal: F v == @\ncheck: @ != v",
    ):
        assert shape(template, word) == shape(template, "plain")


def test_layout_is_free():
    dense = "agents a;props p;;action go by a{pre !p;post p;};for i in 1..1{a sees p;}goal:F p#done"
    spread = "agents\n a props\n\tp action go\n by a\n{\npre\n!p # why\npost p\n}\ngoal\n:\nF\u00a0p\n"
    assert loads(dense) == loads(spread)


def test_names_in_any_script():
    task = loads("agents रोबोट, 机器人 props café, _x2 goal: F cafe\u0301")
    assert list(task.agent) == ["रोबोट", "机器人"]
    assert show(task.queries[0].formula) == "F café"


def _numbers(inner):
    variables = st.sampled_from([Var("x"), Var("y")])
    return st.one_of(
        st.builds(apply, st.sampled_from([Op.SUB, Op.MUL]), variables, inner),
        st.builds(
            apply, st.sampled_from([Op.MUL, Op.DIV, Op.MOD]), inner, st.sampled_from([Const(-2), Const(3)])
        ),
        st.builds(apply, st.just(Op.SUB), st.just(Const(0)), inner),
        st.builds(apply, st.just(Op.ABS), inner),
        st.builds(apply, st.just(Op.IF), st.just(Var("p")), inner, inner),
    )


def _formulas(inner):
    return st.one_of(
        st.builds(negate, inner),
        st.builds(all_of, st.lists(inner, min_size=2, max_size=3)),
        st.builds(any_of, st.lists(inner, min_size=2, max_size=3)),
        st.builds(apply, st.sampled_from([Op.NEXT, Op.EVENTUALLY, Op.ALWAYS]), inner),
        st.builds(
            apply, st.sampled_from([Op.IMPLIES, Op.IFF, Op.UNTIL, Op.RELEASE, Op.WEAK_UNTIL]), inner, inner
        ),
        st.builds(Modal, st.just(Modality.CAN), st.sampled_from([(), ("a", "b")]), inner),
    )


NUMBERS = st.recursive(st.sampled_from([Var("x"), Var("y")]), _numbers, max_leaves=4)
ATOMS = st.sampled_from([Var("p"), Var("q")]) | st.builds(
    apply, st.sampled_from([Op.EQ, Op.LT]), NUMBERS, NUMBERS
)


@given(st.recursive(ATOMS, _formulas, max_leaves=8))
def test_what_is_shown_reads_back_the_same(expr):
    assert formula(show(expr)) == expr


@pytest.mark.parametrize(
    "text",
    ["p -> q -> r", "(p -> q) -> r", "!(x == 1) & G !p", "F (p U q)", "x - (y + 1) > -x * 2", "X X p U q"],
)
def test_only_needed_brackets_are_shown(text):
    assert show(formula(text)) == text


def test_forms_of_other_languages_look_like_calls():
    assert show(Modal(Modality.CTL_ALL, (), Apply(Op.ALWAYS, (Var("p"),)))) == "A(G p)"
    assert show(Modal(Modality.COMMON, ("a", "b"), Var("p"))) == "common(a, b, p)"
