"""The tokens of a `.team` file, and the comments between them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import takewhile

from lark import Lark, Token

from ...base.diagnostics import Source, Span
from ..parsing import END
from .stack import raw_tokens

STRAY = "STRAY"
_COMMENT = re.compile("#.*")


def lex(text: str, parser: Lark) -> Iterator[Token]:
    """The tokens, and then the end for ever. One that is no part of the language is a `STRAY`."""
    last = Token(END, "", end_pos=0)
    for token in raw_tokens(parser, text):
        if token.type == "NAME" and not token.isidentifier():
            token.type = STRAY
        if token.type == "STRING" and last != "use":
            yield from _quoted(token, parser)
        else:
            yield token
        last = token
    while True:
        yield Token(END, "", last.end_pos, end_pos=last.end_pos)


def _quoted(string: Token, parser: Lark) -> Iterator[Token]:
    """Spot quotes a proposition such as `"x == 3"`. Here the quotes are brackets round what it says."""
    start, end, line = (string.start_pos or 0) + 1, string.end_pos or 0, string.line
    yield Token("_OPEN_QUOTE", '"', start - 1, line, end_pos=start)
    # A `#` in quotes starts no comment, so it is swapped for another stray character.
    for token in takewhile(lambda token: token.type != END, lex(string[1:-1].replace("#", "?"), parser)):
        first = start + (token.start_pos or 0)
        yield Token(token.type, str(token), first, line, end_pos=first + len(token))
    yield Token("_CLOSE_QUOTE", '"', end - 1, line, end_pos=end)


@cache
def spelled_terminals(parser: Lark) -> Mapping[str, str]:
    """The terminal of each word and sign that the grammar spells out."""
    return {each.pattern.value: each.name for each in parser.terminals if each.pattern.type == "str"}


def comments(source: Source, tokens: Iterable[Token]) -> Iterator[Span]:
    """Those of a source, given all its tokens."""
    after = 0
    for start, end in (*((token.start_pos, token.end_pos) for token in tokens), (len(source.text), 0)):
        yield from (
            Span(source, *found.span()) for found in _COMMENT.finditer(source.text, after, start or 0)
        )
        after = end or 0
