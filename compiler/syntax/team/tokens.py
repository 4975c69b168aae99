"""Feeds the tokens of a `.team` file to the parser, and reports its syntax errors.

A word of the language is a name wherever only that reading parses. In `goal: F goal`, the second
`goal` cannot open a statement. In `goal sees x` either could come first, so both readings run ahead
on copies of the parser's stack until one of them is stuck.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, cast

from lark import Lark, Token, UnexpectedCharacters
from lark.lexer import LexerThread

from ...base.budget import checkpoint
from ...base.diagnostics import Diagnostic, InputError, Label, Source, Span
from ..parsing import END, token_span
from .errors import RESERVED, STATEMENT_WORDS, explain
from .stack import Build, Stack

MOST_OPEN_CONSTRUCTS = 1200
MOST_TOKENS = 500_000
_MOST_ERRORS = 20
_LOOKAHEAD = 64
_MOST_READINGS = 8  # Each `X (` in a row doubles them.
_STRAY = "STRAY"

_Stack = tuple[int, ...]


def parse_tokens(source: Source, parser: Lark, build: Build) -> Any:
    # Counting roughly is much faster than parsing up to the limit.
    words = re.finditer(r"\w+|\S", re.sub("#.*", "", source.text)) if len(source.text) > MOST_TOKENS else ()
    if any(islice(words, MOST_TOKENS, None)):
        raise InputError(Diagnostic("limit", f"{source.name} has more than {MOST_TOKENS:,} words and signs"))
    return _Feeder(source, parser, build).run()


def _lex(source: Source, parser: Lark) -> Iterator[Token]:
    """The tokens, with a character that begins none as a token that the parser never accepts."""
    lexer = LexerThread.from_text(cast(Any, parser.parser.lexer), source.text)  # pyright: ignore
    position = cast(Any, lexer.state).line_ctr
    end = 0
    while True:
        try:
            for token in lexer.lex(None):  # pyright: ignore[reportUnknownMemberType]
                end = token.end_pos or 0
                if token.type == "NAME" and not token.isidentifier():
                    token.type = _STRAY
                yield token
            break
        except UnexpectedCharacters:
            start, end = position.char_pos, position.char_pos + 1
            position.feed(source.text[start])
            yield Token(_STRAY, source.text[start], start, position.line, end_pos=end)
    while True:
        yield Token(END, "", end, end_pos=end)


class _Feeder:
    def __init__(self, source: Source, parser: Lark, build: Build) -> None:
        self._source = source
        self._parser = parser
        self._unread = _lex(source, parser)
        self._tokens: list[Token] = []
        self._build = build
        self._stack = Stack(source, parser, build)
        self._start: _Stack = tuple(self._stack.states)
        self._table = self._stack.table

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

    def _after(self, stack: _Stack, terminal: str) -> _Stack | None:
        """The parser's stack once it has taken a terminal, if it can."""
        while move := self._table[stack[-1]].get(terminal):
            target = move[1]
            if isinstance(target, int):
                return (*stack, target)
            stack = stack[: len(stack) - len(target.expansion)]
            stack = (*stack, self._table[stack[-1]][target.origin.name][1])
            if target.origin.name == "start":
                return stack
        return None

    def _readings(self, at: int) -> tuple[str, ...]:
        token = self._token(at)
        is_word = token.type != "NAME" and token.isidentifier() and token not in RESERVED
        return (token.type, "NAME") if is_word else (token.type,)

    def _reading(self, stack: _Stack, at: int) -> str:
        """The reading of a token that gets furthest. In a tie, the language's own word wins."""
        readings = self._readings(at)
        if len(readings) == 1:
            return readings[0]
        alive = {after: reading for reading in readings if (after := self._after(stack, reading))}
        for ahead in range(at + 1, at + _LOOKAHEAD):
            if len(set(alive.values())) < 2 or len(alive) > _MOST_READINGS:
                break
            following: dict[_Stack, str] = {}
            for before, first in alive.items():
                for reading in self._readings(ahead):
                    if after := self._after(before, reading):
                        following.setdefault(after, first)
            if not following:
                break
            alive = following
        return next(iter(alive.values()), readings[0])

    def _error(self, stack: _Stack, at: int) -> Diagnostic:
        candidates = [symbol for symbol in self._table[stack[-1]] if symbol.isupper()]
        expected = {terminal for terminal in candidates if self._after(stack, terminal)}
        return explain(self._source, self._parser, self._tokens[: at + 1], expected)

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
