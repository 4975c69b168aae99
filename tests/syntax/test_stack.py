"""Our loop over lark's table builds what lark's public parser does."""

import pytest
from lark import Tree
from support.places import ROOT
from teamc.compiler.base.diagnostics import Source
from teamc.compiler.syntax.parsing import END
from teamc.compiler.syntax.team.parser import parse_team, team_parser
from teamc.compiler.syntax.team.stack import Stack, raw_tokens

TASKS = sorted([*ROOT.glob("stdlib/**/*.team"), *ROOT.glob("tests/cases/*.team")])


@pytest.mark.parametrize("path", TASKS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_tree_and_the_expected_tokens_are_larks(path, monkeypatch):
    source, passes, feed = Source("task", path.read_text(encoding="utf-8")), {}, Stack.feed
    with monkeypatch.context() as patched:  # Only the feeder knows which words are names.
        patched.setattr(
            Stack,
            "feed",
            lambda stack, token: passes.setdefault(stack, []).append(token) or feed(stack, token),
        )
        parse_team(source)
    *_, fed = passes.values()  # A file with the newer words is read twice.

    def build(rule, span, children):
        for token in Tree(rule, children).scan_values(lambda child: hasattr(child, "start_pos")):
            assert span.start <= token.start_pos and token.end_pos <= span.end
        return Tree(rule, children)

    ours, public = Stack(source, team_parser(), build), team_parser().parse_interactive("", "start")
    for at, token in enumerate(fed):
        if at % 40 == 0:
            assert ours.expected(tuple(ours.states)) == public.accepts()
        assert ours.feed(token)
        root = public.feed_token(token)
    assert fed[-1].type == END
    assert ours.values == [root]


def test_the_tokens_are_larks():
    texts = [path.read_text(encoding="utf-8") for path in TASKS[:8]]
    text = "\r\n".join([*texts, 'a̅ \n ̅ é 1.5 .5 1..2 "x # y" " $ ⊤\t<->->- ∧ # ¬\n\n goal'])

    def facts(tokens):
        return [
            (each.type, each.value, each.start_pos, each.end_pos, each.line, each.column) for each in tokens
        ]

    assert facts(raw_tokens(team_parser(), text)) == facts(team_parser().lex(text))
