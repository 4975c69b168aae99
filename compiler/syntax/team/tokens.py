"""Feeds the tokens of a `.team` file to the parser, and reports its syntax errors.

A word of the language is a name wherever only that reading parses. In `goal: F goal`, the second
`goal` cannot open a statement. In `goal sees x` either could come first, so both readings run ahead
on copies of the parser's stack until one of them is stuck.

Some words give way further, and are the language's only in a file that does not parse with all of them as
names: `_WEAK_KEYWORDS`, and Spot's `xor`, `V`, `M`, joined letters such as `XF`, and operators with bounds.
"""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

from lark import Lark, Token

from ...base.budget import checkpoint
from ...base.diagnostics import Diagnostic, InputError, Label, Source, Span
from ..parsing import END, token_span
from .errors import RESERVED, STATEMENT_WORDS, explain
from .spellings import JOINED
from .stack import Build, Stack, States

MOST_OPEN_CONSTRUCTS = 1200
MOST_TOKENS = 500_000
_MOST_ERRORS = 20
_LOOKAHEAD = 64
_MOST_READINGS = 8  # Each `X (` in a row doubles them.
_STRAY = "STRAY"
_SPOT_WORD = re.compile(rf"(?P<XOR>xor)|(?P<V_OR_M>[VM])|(?P<JOINED>{JOINED.pattern})")
_TAKES_BOUNDS = re.compile("[XFG]+|next|eventually|always")
# Their readings. `try (` may be a call, which only the declarations can tell.
_WEAK_KEYWORDS = {"events": ("EVENTS", "NAME"), "assume": ("ASSUME", "NAME"), "try": ("NAME", "TRY")}


def parse_tokens(source: Source, parser: Lark, build: Build) -> Any:
    # Counting roughly is much faster than parsing up to the limit.
    words = re.finditer(r"\w+|\S", re.sub("#.*", "", source.text)) if len(source.text) > MOST_TOKENS else ()
    if any(islice(words, MOST_TOKENS, None)):
        raise InputError(Diagnostic("limit", f"{source.name} has more than {MOST_TOKENS:,} words and signs"))
    try:
        return _Feeder(source, parser, build, reads_weak_words=False).run()
    except _WeakWordError:
        return _Feeder(source, parser, build, reads_weak_words=True).run()


def lex(text: str, parser: Lark) -> Iterator[Token]:
    """The tokens, and then the end for ever. One that is no part of the language is a `STRAY`."""
    last = Token(END, "", end_pos=0)
    for token in parser.lex(text):  # pyright: ignore[reportUnknownMemberType]
        if token.type == "NAME" and not token.isidentifier():
            token.type = _STRAY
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


class _WeakWordError(Exception):
    """A word that was read as a name may be the cause of a syntax error."""


class _Feeder:
    def __init__(self, source: Source, parser: Lark, build: Build, *, reads_weak_words: bool) -> None:
        self._source = source
        self._parser = parser
        self._unread = lex(source.text, parser)
        self._tokens: list[Token] = []
        self._build = build
        self._stack = Stack(source, parser, build)
        self._start: States = tuple(self._stack.states)
        self._after = self._stack.after
        self._reads_weak_words = reads_weak_words
        self._met_weak_word = False

    def run(self) -> Any:
        errors: list[Diagnostic] = []
        at = 0
        while len(errors) < _MOST_ERRORS:
            checkpoint()
            token, stack = self._token(at), tuple(self._stack.states)
            if len(stack) > MOST_OPEN_CONSTRUCTS:
                label = Label(token_span(self._source, token))
                raise InputError(Diagnostic("limit", "brackets and operators nest too deeply here", (label,)))
            token.type = self._reading(stack, at)
            if not self._stack.feed(token):
                if self._met_weak_word and not self._reads_weak_words:
                    raise _WeakWordError
                # After an error inside a loop, we have forgotten the brace that this one closes.
                if not (errors and token == "}" and self._after(stack, END)):
                    errors.append(self._error(stack, at))
                    at = self._next_statement(at) - 1
                self._stack = Stack(self._source, self._parser, self._build)
            elif token.type == END:
                if errors:
                    break
                return self._stack.values[0]
            at += 1
        raise InputError(errors)

    def _token(self, at: int) -> Token:
        while len(self._tokens) <= at:
            self._tokens.append(next(self._unread))
        return self._tokens[at]

    def _readings(self, at: int) -> tuple[str, ...]:
        token = self._token(at)
        if not token.isidentifier() or token in RESERVED:
            return (token.type,)
        if token in _WEAK_KEYWORDS:
            plain, every = ("NAME",), _WEAK_KEYWORDS[token]
        elif token.type != "NAME":
            plain = every = (token.type, "NAME")
        else:
            word = _SPOT_WORD.fullmatch(token)
            plain, every = ("NAME",), ("NAME", word.lastgroup) if word and word.lastgroup else ("NAME",)
        if self._token(at + 1) == "[" and _TAKES_BOUNDS.fullmatch(token):
            every = ("NAME", "BOUNDED")
        self._met_weak_word |= every != plain
        return every if self._reads_weak_words else plain

    def _reading(self, stack: States, at: int) -> str:
        """The reading of a token that gets furthest. In a tie, the first of `_readings` wins."""
        readings = self._readings(at)
        if len(readings) == 1:
            return readings[0]
        alive = {after: reading for reading in readings if (after := self._after(stack, reading))}
        for ahead in range(at + 1, at + _LOOKAHEAD):
            if len(set(alive.values())) < 2 or len(alive) > _MOST_READINGS:
                break
            following: dict[States, str] = {}
            for before, first in alive.items():
                for reading in self._readings(ahead):
                    if after := self._after(before, reading):
                        following.setdefault(after, first)
            if not following:
                break
            alive = following
        return next(iter(alive.values()), readings[0])

    def _error(self, stack: States, at: int) -> Diagnostic:
        return explain(self._source, self._parser, self._tokens[: at + 1], self._stack.expected(stack))

    def _next_statement(self, at: int) -> int:
        """The first token from `at` on that surely opens a statement, or else the end."""
        while (token := self._token(at)).type != END:
            if token in STATEMENT_WORDS and token.type != "NAME" and self._opens_line(at):
                after, readings = self._after(self._start, token.type), self._readings(at + 1)
                if after and any(reading == _STRAY or self._after(after, reading) for reading in readings):
                    break
            at += 1
        return at

    def _opens_line(self, at: int) -> bool:
        start = self._tokens[at - 1].end_pos if at else 0
        return "\n" in Span(self._source, start or 0, self._tokens[at].start_pos or 0).text
