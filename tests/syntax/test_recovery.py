"""A half-written file has a tree, and errors only where it is wrong."""

from pathlib import Path

import pytest
from teamc.compiler.base.diagnostics import InputError, Source
from teamc.compiler.base.source import TaskSource
from teamc.compiler.loading import gather_team, lower_gathered
from teamc.compiler.syntax.team import tree
from teamc.compiler.syntax.team.parser import parse_partly
from teamc.compiler.syntax.team.recovery import sound

TASK = """\
const N = 2
agents a, robot[1..N]
events rang
props p, home[1..N]
var at: {near, far} = near
def all_of(f) = all(i in 1..N where i > 0: if f[i] then "p" else !(p | rang))
for i in 1..N {
  const next_one = i % N + 1
  action go[i] by robot[i] together { pre !home[next_one]  post home[i], chance { 0.5: p } }
  robot[i] sees at
}
action walk by a {
  pre at == near
  post at := far, all(j in {1, 2}: !home[j])
}
rule { when did(a, walk)  post rang }
a must act
check fair: every equilibrium F p
goal: try <<a, robot>> F[0:3] all_of(home)
"""


def errors_of(text):
    source = TaskSource("task", text, {}, Path(), {})
    try:
        lower_gathered(source, gather_team(source))
    except InputError as error:
        return [(found.code, found.labels[0].span.line) for found in error.diagnostics if found.labels]
    return []


def kinds(statements):
    return [kinds(each.body) if isinstance(each, tree.Loop) else type(each).__name__ for each in statements]


def test_a_line_cut_short_anywhere_gives_syntax_errors_alone():
    assert errors_of(TASK) == []
    for token in parse_partly(Source("task", TASK)).tokens:
        codes = [code for code, _ in errors_of(TASK[: token.end_pos] + " $" + TASK[token.end_pos :])]
        assert codes == ["syntax"], token.end_pos


def test_every_beginning_of_a_file_has_a_tree():
    for token in parse_partly(Source("task", TASK)).tokens:
        parsed = parse_partly(Source("task", TASK[: token.end_pos]))
        assert len(parsed.errors) <= 1
        assert token.end_pos in (parsed.root[-1].span.end, *(each.end for each in parsed.skipped))


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("agents\nprops p\nvar x: bool", ["Variables", "Variables"]),
        ("agents a\nprops p }\nprops q\n}\nprops r", ["Agents", "Variables", "Variables"]),
        ("action go by\naction stop by a {}", ["Action"]),
        ("props p\ngoal: p &\na sees p", ["Variables", "Sees"]),
        ("props p, $ q\na, b[1] sees p\nprops r", ["Sees", "Variables"]),
        ("for i in 1..2 {\n props p[i\n props q[i]\n}\nagents a", [["Variables"], "Agents"]),
        ("for i in 1..2 {\n props q[i]\n rule {\n when $\n }\n}\nagents a", [["Variables"], "Agents"]),
        ("for i in 1..2 { rule { when $ } }\nagents a", ["Agents"]),
        ("for i in 1.. {\n props q[i]\n}\nagents a", ["Agents"]),
        ("agents a\nfor i in 1..2 {\n props q[i]\ndef d = true", ["Agents"]),
    ],
)
def test_the_sound_statements_keep_their_places(text, left):
    parsed = parse_partly(Source("task", text))
    assert len(parsed.errors) == 1
    assert kinds(sound(parsed.root, parsed.skipped)) == left


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("agents\nprops p\nvar x: bool", "task:1:1: expected a name after `agents`"),
        ("goal: F p &\n\na sees p", "task:1:11: expected an expression after `&`"),
    ],
)
def test_an_unfinished_line_is_blamed_and_not_the_next(text, error):
    assert list(map(str, parse_partly(Source("task", text)).errors)) == [error]


def test_a_loop_without_its_brace_is_not_blamed_on_its_last_statement():
    (error,) = parse_partly(Source("task", "for i in 1..2 {\n  props p[i]\n  a sees p[i]")).errors
    assert [(label.span.text, label.text) for label in error.labels] == [
        ("", ""),
        ("{", "this is still open"),
    ]


def test_other_errors_are_found_beside_a_syntax_error():
    text = TASK.replace("props p, home", "props p home").replace("at == near", "at == 3 & nowhere")
    assert errors_of(text) == [("syntax", 5), ("type", 13), ("unknown-name", 13)]


def test_reading_stops_at_twenty_errors():
    parsed = parse_partly(Source("task", "for i in 1..2 {\n" + "props $\n" * 30 + "}"))
    assert len(parsed.errors) == 20
    assert sound(parsed.root, parsed.skipped) == ()
