"""Gives a `.team` file its one layout, which depends only on its tokens, comments and blank lines.

layout    the gaps between the parts of each construct, and which of them may become line breaks
printer   which of them do
columns   lines up the actions and rules that stand on consecutive lines
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from lark import Token

from ..base.diagnostics import InputError, Source, Span
from ..loading import source_of
from ..syntax.team.feeder import parse_tokens
from ..syntax.team.parser import team_parser
from .boxes import Box
from .columns import aligned
from .layout import BoxMaker
from .printer import print_lines


class _Construct(NamedTuple):
    rule: str
    span: Span
    children: list[Any]


# Each rule and its tokens in turn, inner ones first.
_Outline = list[Token | _Construct]


def format_text(name: str, text: str) -> str:
    """Lines end as the first one did. Raises `InputError` for a syntax error."""
    ending = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    return _formatted(source_of(name, text)).replace("\n", ending)


def _formatted(source: Source) -> str:
    """The result is parsed again, so its tree is surely the same."""
    outline = _outline(source)
    # A `;` is dropped unless the file needs one, as in `def f = F; a sees p`.
    plain = [each for each in outline if each != ";"]
    for attempt in (plain, outline):
        text = "".join(f"{line}\n" for line in aligned(print_lines(_box(source, attempt))))
        with suppress(InputError):
            if text == source.text or _shape(_outline(Source(source.name, text))) == _shape(attempt):
                return text
    raise AssertionError(f"formatting would change the meaning of {source.name}")


def _outline(source: Source) -> _Outline:
    parsed = parse_tokens(source, team_parser(), _Construct)
    if parsed.errors:
        raise InputError(parsed.errors)
    outline: _Outline = []
    at = 0
    for construct in _inner_first(parsed.root):
        while at < len(parsed.tokens) and (parsed.tokens[at].end_pos or 0) <= construct.span.end:
            outline.append(parsed.tokens[at])
            at += 1
        outline.append(construct)
    return outline


def _inner_first(root: _Construct) -> Iterator[_Construct]:
    """Constructs may nest deeper than Python's calls."""
    found: list[_Construct] = []
    pending = [root]
    while pending:
        found.append(construct := pending.pop())
        pending += [child for child in construct.children if isinstance(child, _Construct)]
    return reversed(found)


def _shape(outline: _Outline) -> list[object]:
    """A bar may have spaces in it."""
    return [
        (each.type, "".join(each.split())) if isinstance(each, Token) else (each.rule, len(each.children))
        for each in outline
    ]


def _box(source: Source, outline: _Outline) -> Box:
    maker = BoxMaker(source, [each for each in outline if isinstance(each, Token)])
    boxes: list[Box] = []
    for each in outline[:-1]:
        if isinstance(each, Token):
            boxes.append(maker.token(each))
        else:
            first = _first_part(boxes, each.span)
            boxes[first:] = [maker.construct(each.rule, boxes[first:], each.span)]
    return maker.file(boxes)


def _first_part(boxes: Sequence[Box], span: Span) -> int:
    first = len(boxes)
    while first and boxes[first - 1].start >= span.start:
        first -= 1
    return first
