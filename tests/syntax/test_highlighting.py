"""The TextMate grammar, and the Pygments lexer that is made from it, against the Lark grammar."""

import json
import re

import pytest
from pygments.token import Comment, Error, Keyword, Name, Operator, Punctuation, String
from support.places import ROOT
from teamc.compiler.base.diagnostics import Source
from teamc.compiler.model.team.names import FUNCTIONS
from teamc.compiler.syntax.team.highlighting import TEXTMATE, TeamLexer
from teamc.compiler.syntax.team.parser import parse_team, team_parser

SPELLINGS = {each.pattern.value for each in team_parser().terminals if each.pattern.type == "str"}
KEYWORDS = set(filter(str.isidentifier, SPELLINGS))
EVERY_WORD = """
use patterns  timing lockstep  memory none  const N = 2  agents a  props p  events e
var x: bool = unknown  init all(i in 1..N: p)
def d = if true then not p else false and p or p
for i in 1..N where i > 1 { action go by a together { pre p  post chance { 0.5: e } } }
exclusive go  rule { when p }  a sees everything  a must act  a wants X F G p U GF p R FG p W p
assume next eventually always p until p
goal: try p  check c: every equilibrium p
"""


def coloured(text):
    return [(word, kind) for kind, word in TeamLexer().get_tokens(text) if word.strip()]


def test_each_keyword_of_the_grammar_is_coloured():
    parse_team(Source("task", EVERY_WORD))
    words = {
        word
        for word, kind in coloured(EVERY_WORD)
        if kind in (Name.Builtin, Operator.Word) or kind in Keyword
    }
    assert words == KEYWORDS | {"lockstep", "none"}


def test_the_textmate_grammar_has_just_the_words_of_the_language():
    patterns = " ".join(each["match"] for each in json.loads(TEXTMATE.read_bytes())["patterns"])
    words = set(re.findall(r"(?<![\\\w])[a-z]{2,}", patterns))
    built_in = {*FUNCTIONS, "any", "count", "sum", "xor", "environment", "async", "lockstep", "none"}
    assert words == set(filter(str.islower, KEYWORDS)) | built_in


def test_each_sign_of_the_grammar_is_one_token():
    for sign in SPELLINGS - KEYWORDS:
        assert coloured(f"a {sign} b")[1] in ((sign, Operator), (sign, Punctuation))


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("props red, goal", "goal"),
        ("action a by b { pre red & !goal  post goal }", "goal"),
        ("goal: F (use & p)", "use"),
        ("rule { post memory := 1, !init }", "memory"),
        ("rule { post memory := 1, !init }", "init"),
        ("const R = 2  agents robot[1..R]  def last = R - 1", "R"),
        ("def a = X[1] - 1 > count", "X"),
        ("props prefix, größe, 目标, किताब", "किताब"),
    ],
)
def test_a_word_that_is_used_as_a_name_is_a_name(text, word):
    assert [kind for found, kind in coloured(text) if found == word][-1] is Name


def test_comments_strings_and_bounds():
    assert coloured('use "a#b.team" # 😀 "x"')[1:] == [
        ('"a#b.team"', String.Double),
        ('# 😀 "x"', Comment.Single),
    ]
    assert coloured("F[0:3] p")[0] == ("F", Operator.Word)


def test_no_task_of_the_project_has_an_error_token():
    for path in (*ROOT.glob("stdlib/**/*.team"), *ROOT.glob("tests/cases/*.team")):
        assert Error not in dict(coloured(path.read_text(encoding="utf-8"))).values()


def test_the_extension_names_files_that_exist():
    extension = json.loads(TEXTMATE.with_name("package.json").read_bytes())
    (language,), (grammar,) = (extension["contributes"][key] for key in ("languages", "grammars"))
    assert all(
        TEXTMATE.with_name(name[2:]).is_file() for name in (extension["main"], language["configuration"])
    )
    assert json.loads((TEXTMATE.parent / grammar["path"]).read_bytes())["scopeName"] == grammar["scopeName"]
