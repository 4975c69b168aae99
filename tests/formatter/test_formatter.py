"""One layout, which keeps every comment and the lowered task."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.places import ROOT, SHARED, needs_shared
from teamc.compiler.base.diagnostics import InputError
from teamc.compiler.formatter import format_text
from teamc.compiler.loading import loads, source_of
from teamc.compiler.syntax.team.parser import parse_partly
from teamc.compiler.syntax.team.tokens import comments

LAID_OUT = """\
# Every construct, as it is laid out.
use patterns
timing lockstep
const N = 3

agents a, robot[1..N], 机器人
props p, q, home[0..N - 1, {north, south}]  # 😀
var x, y: 0..N = unknown
events rang
init p, all(i in 0..1: home[i, north])

action go   by a                    { pre !p      post p }
action 走   by 机器人               { pre p & ¬q  post x += 1, y := -(-y) }
action meet by robot[1..2] together { pre x > 0 }
action idle by a                    {}
for i in 1..N, j in {1, 2} where i != j {
  # Before.
  action toss[i, j] by robot[i] {
    pre not home[i - 1, north] and not home[i - 1, south]
    post chance { 0.5: p, !q  1 / 4: x := min(x + 1, N) }, rang
  }

  rule { when did(robot[i], toss[i, j])  post q }
  rule { when x == i                     post !q }
  # After.
}
for i in 1..N {}
robot sees everything
a must act
a wants [] <> p

def near(i, j) = if i < j then j - i else i - j
def long_one =
  all(i in 0..N - 1: home[i, north] -> home[i, south] | near(i, x) > 1)  # Why.
  & any(i in 0..N - 1: home[i, north] & !home[i, south])
  # And also.
  & (p | q)
assume G F "x==1"
check nobody: <<>> X[2] F[0:N] (p)̄ U q ̄
goal main: try <<a, robot>> G (
  long_one & near(x, y) > 1 & visit_in_order(home[0, north], home[1, south])
  -> F (rang & x + y >= N & x * y != 2)
)
# The end.
"""


def fmt(text):
    return format_text("task", text)


def comments_of(text):
    source = source_of("task", text)
    return [span.text.rstrip() for span in comments(source, parse_partly(source).tokens)]


def lowered(text, folder=None):
    try:
        return loads(text, folder=folder)
    except InputError as error:
        return [found.code for found in error.diagnostics]


def assert_kept(text, folder=None):
    if (formatted := fmt(text)) != text:
        assert fmt(formatted) == formatted
        assert comments_of(formatted) == comments_of(text)
        assert lowered(formatted, folder) == lowered(text, folder)
    return formatted


def respaced(text, gap):
    """The same tokens, with `gap()` between them. What is in quotes stays together."""
    pieces, is_quoted = [], False
    for token in parse_partly(source_of("task", text)).tokens:
        pieces += ["" if is_quoted else gap(), token]
        is_quoted ^= token.type in ("_OPEN_QUOTE", "_CLOSE_QUOTE")
    return "".join(pieces) + gap()


def test_the_layout():
    assert loads(LAID_OUT).queries
    assert fmt(LAID_OUT) == LAID_OUT


@pytest.mark.parametrize("root", [ROOT, pytest.param(SHARED, marks=needs_shared)], ids=["project", "shared"])
def test_every_file_keeps_its_task_and_comments(root):
    for path in root.glob("[!.]*/**/*.team"):
        text = path.read_text(encoding="utf-8")
        if root is SHARED and len(text) > 1500:  # Translations of planning problems take a second each.
            continue
        if parse_partly(source_of("task", text)).errors:
            with pytest.raises(InputError):
                fmt(text)
        else:
            assert_kept(text, path.parent)


def test_the_standard_tasks_are_formatted():
    for path in (*ROOT.glob("stdlib/tasks/*.team"), ROOT / "stdlib" / "patterns.team"):
        assert fmt(text := path.read_text(encoding="utf-8")) == text, path


@settings(max_examples=8)
@given(st.integers(), st.sampled_from([0.02, 0.2, 0.9]))
def test_comments_may_stand_anywhere(seed, share):
    random = Random(seed)

    def gap():
        remarks = ["\n\n\n", f" # {random.random()} \n", f"\n#{random.random()}; é\n", "\n\n  # a\n\n# b\n\n"]
        return "".join(random.choices(remarks, k=random.randint(1, 2))) if random.random() < share else " "

    assert_kept(respaced(LAID_OUT, gap))


@settings(max_examples=4)
@given(st.integers())
def test_spaces_and_line_breaks_do_not_matter(seed):
    random = Random(seed)
    mangled = respaced(LAID_OUT, lambda: random.choice([" ", "\t", "\n", "  \n\f ", "\u00a0"]))
    assert fmt(mangled) == fmt(respaced(LAID_OUT, lambda: " "))


@pytest.mark.parametrize(
    ("text", "formatted"),
    [
        ("", ""),
        (" \n\n", ""),
        ("\n\n# only \n\n\n#two", "# only\n\n#two\n"),
        (";props p; ;\n;\nrule { when p; post !p; };  # c", "props p\nrule { when p  post !p }  # c\n"),
        ("goal: F; a, b sees p; c sees q", "goal: F\na, b sees p\nc sees q\n"),
        ("props a # one\n, b # two\n, c", "props a,  # one\n  b,  # two\n  c\n"),
        ("goal: a & # one\n b", "goal:\n  a  # one\n  & b\n"),
        ("for i in 1..2 {\n\n# c\n\n}", "for i in 1..2 {\n  # c\n}\n"),
        ("rule { # c\n post p }", "rule {  # c\n  post p\n}\n"),
        ("props  p\r\n\r\nprops q # c\r\n", "props p\r\n\r\nprops q  # c\r\n"),
        ("props p\rprops q", "props p\nprops q\n"),
    ],
)
def test_small_cases(text, formatted):
    assert assert_kept(text) == formatted


def test_a_semicolon_stays_where_the_file_needs_it():
    text = "rule { post chance { 0.5: x := a; (1 / 2): p } }"
    assert assert_kept(text) == f"{text}\n".replace("; ", ";  ")


def test_long_lists_are_filled_and_no_line_is_too_long():
    names = [f"name{number}" for number in range(60)]
    lines = assert_kept(f"props {','.join(names)} goal: {'|'.join(names)}").splitlines()
    assert [len(line) for line in lines[:5]] == [107, 105, 105, 105, 56]
    assert lines[5:8] == ["goal:", "  name0", "  | name1"]


def test_deep_nesting_takes_no_recursion():
    for formula in ("(" * 1100 + "p" + ")" * 1100, "p" + " xor p" * 1500):
        assert "".join(fmt(f"goal: {formula}").split()) == "".join(f"goal: {formula}".split())
