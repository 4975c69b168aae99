"""Feeds the tokens of a `.team` file to the parser, and reports its syntax errors.

A word of the language is a name wherever only that reading parses. In `goal: F goal`, the second
`goal` cannot open a statement. In `goal sees x` either could come first, so both readings run ahead
on copies of the parser's stack until one of them is stuck.

Some words give way further, and are the language's only in a file that does not parse with all of them as
names: `_WEAK_KEYWORDS`, and Spot's `xor`, `V`, `M`, joined letters such as `XF`, and operators with bounds.

After an error, the broken statement is finished with made-up tokens, and reading goes on at the next line
that opens a statement. So even a half-written file has a tree.
"""

import re
from collections.abc import Iterator, Sequence, Set
from functools import cached_property, lru_cache
from itertools import accumulate, islice, takewhile, tee
from typing import Any, NamedTuple

from lark import Lark, Token

from ...base.budget import checkpoint
from ...base.diagnostics import Diagnostic, InputError, Label, Source, Span
from ..parsing import END, token_span
from .errors import RESERVED, STATEMENT_WORDS, explain, explain_unfinished
from .recovery import close_loops, finish_statement, is_finished, open_loops
from .spellings import JOINED
from .stack import Build, Mark, Stack, States
from .tokens import STRAY, lex, spelled_terminals

MOST_OPEN_CONSTRUCTS = 1600  # Places on the stack. A loop takes four.
MOST_TOKENS = 500_000
_MOST_ERRORS = 20
_LOOKAHEAD = 64
_MOST_READINGS = 8  # Each `X (` in a row doubles them.
_AFTER_WHO = ("sees", "wants", "must")
_SPOT_WORD = re.compile(rf"(?P<XOR>xor)|(?P<V_OR_M>[VM])|(?P<JOINED>{JOINED.pattern})")
_TAKES_BOUNDS = re.compile("[XFG]+|next|eventually|always")
# Their readings. `try (` may be a call, which only the declarations can tell.
_WEAK_KEYWORDS = {"events": ("EVENTS", "NAME"), "assume": ("ASSUME", "NAME"), "try": ("NAME", "TRY")}


class Parsed(NamedTuple):
    root: Any
    tokens: Sequence[Token]  # Each has the type that it was read as.
    errors: tuple[Diagnostic, ...]
    skipped: tuple[Span, ...]  # Each starts where made-up tokens stand, and may be empty.
    expected: Set[str]  # The terminals that could stand at the cursor.


def parse_tokens(source: Source, parser: Lark, build: Build, cursor: int = -1) -> Parsed:
    """Raises only at a limit. `cursor` is where some token starts."""
    # Counting roughly is much faster than parsing up to the limit.
    words = re.finditer(r"\w+|\S", re.sub("#.*", "", source.text)) if len(source.text) > MOST_TOKENS else ()
    if any(islice(words, MOST_TOKENS, None)):
        raise InputError(Diagnostic("limit", f"{source.name} has more than {MOST_TOKENS:,} words and signs"))
    first, again = tee(lex(source.text, parser))
    try:
        return _Feeder(source, parser, first, build, reads_weak_words=False).run(cursor)
    except _WeakWordError:
        return _Feeder(source, parser, again, build, reads_weak_words=True).run(cursor)


class _WordReadings(NamedTuple):
    plain: tuple[str, ...]
    every: tuple[str, ...]  # With those of weak words.
    takes_bounds: bool


def _word_readings(word: str, parser: Lark) -> _WordReadings:
    terminal = spelled_terminals(parser).get(word)
    if word in _WEAK_KEYWORDS:
        plain, every = ("NAME",), _WEAK_KEYWORDS[word]
    elif terminal:
        plain = every = (terminal,) if word in RESERVED else (terminal, "NAME")
    else:
        spot = _SPOT_WORD.fullmatch(word)
        plain, every = ("NAME",), ("NAME", spot.lastgroup) if spot and spot.lastgroup else ("NAME",)
    return _WordReadings(plain, every, bool(_TAKES_BOUNDS.fullmatch(word)))


class _WeakWordError(Exception):
    """A word that was read as a name may be the cause of a syntax error."""


class _Feeder:
    def __init__(
        self, source: Source, parser: Lark, tokens: Iterator[Token], build: Build, *, reads_weak_words: bool
    ) -> None:
        self._source = source
        self._parser = parser
        self._unread = tokens
        self._tokens: list[Token] = []
        self._build = build
        self._stack = Stack(source, parser, build)
        self._start: States = tuple(self._stack.states)
        self._after = lru_cache(256)(self._stack.after)
        self._reads_weak_words = reads_weak_words
        self._met_weak_word = False
        self._words: dict[str, _WordReadings] = {}
        self._errors: list[Diagnostic] = []
        self._skipped: list[Span] = []
        self._line_start: tuple[int, Mark] | None = None  # The last line that began with a name.

    def run(self, cursor: int) -> Parsed:
        expected: Set[str] = frozenset()
        at, line = 0, None
        while True:
            checkpoint()
            token, stack = self._token(at), tuple(self._stack.states)
            if len(stack) > MOST_OPEN_CONSTRUCTS:
                label = Label(token_span(self._source, token))
                raise InputError(Diagnostic("limit", "brackets and operators nest too deeply here", (label,)))
            token.type = terminal = self._reading(stack, at) if token.isidentifier() else token.type
            if token.start_pos == cursor:
                expected = self._stack.expected(stack)
            if token.line != line:
                line = token.line
                if terminal == "NAME":
                    self._line_start = at, self._stack.mark()
            if not self._stack.feed(token):
                at = self._recover(stack, at)
            elif terminal == END:
                errors, skipped = tuple(self._errors), tuple(self._skipped)
                return Parsed(self._stack.values[0], self._tokens[:at], errors, skipped, expected)
            else:
                at += 1

    def _token(self, at: int) -> Token:
        while len(self._tokens) <= at:
            self._tokens.append(next(self._unread))
        return self._tokens[at]

    def _readings(self, at: int) -> tuple[str, ...]:
        token = self._token(at)
        if not token.isidentifier():
            return (token.type,)
        if token.value not in self._words:
            self._words[token.value] = _word_readings(token.value, self._parser)
        plain, every, takes_bounds = self._words[token.value]
        if takes_bounds and self._token(at + 1) == "[":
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

    def _recover(self, stack: States, at: int) -> int:
        """Notes the error at a token, and says where reading goes on."""
        if self._met_weak_word and not self._reads_weak_words:
            raise _WeakWordError
        if self._errors and self._tokens[at] == "}" and self._after(stack, END):
            return at + 1  # The opening of its loop was skipped.
        first, mark = self._line_start or (at, None)
        self._line_start = None
        # An unfinished statement takes the first word of the next for a name, and fails only later.
        is_rewound = mark and not is_finished(self._stack, mark.states) and self._can_open(first, at)
        if mark and is_rewound:
            self._stack.rewind(mark)
            at, stack = first, mark.states
        describe = explain_unfinished if is_rewound else explain
        expected = self._stack.expected(stack)
        self._errors.append(describe(self._source, self._parser, self._tokens[: at + 1], expected))

        end = (self._tokens[at - 1].end_pos or 0) if at else 0
        finish_statement(self._stack, self._parser, end)
        unmatched = self._unmatched
        if len(self._errors) == _MOST_ERRORS:
            at = len(unmatched) - 1
        elif not is_rewound:
            at = self._next_statement(at)
        close_loops(self._stack, end, leaving=unmatched[at])
        self._skipped.append(Span(self._source, end, self._token(at).start_pos or 0))
        return at

    @cached_property
    def _unmatched(self) -> list[int]:
        """For each token and the end, how many braces that are open there the rest of the file closes."""
        count = 0
        while self._token(count).type != END:
            count += 1
        steps = ((token == "}") - (token == "{") for token in reversed(self._tokens[:count]))
        return list(accumulate(steps, lambda closed, step: max(0, closed + step), initial=0))[::-1]

    def _can_open(self, first: int, last: int) -> bool:
        """Whether a file could start with these tokens."""
        states = self._start if last - first < _LOOKAHEAD else None
        for at in range(first, last + 1):
            states = states and self._after(states, self._reading(states, at))
        return states is not None

    def _next_statement(self, start: int) -> int:
        """The first token from `start` on that surely opens a statement or closes a loop, or else the end."""
        loops, end = open_loops(self._stack), len(self._unmatched) - 1
        for at in range(start, end):
            opens_line = not at or self._tokens[at].line != self._tokens[at - 1].line
            closes_loop = self._tokens[at] == "}" and self._unmatched[at] <= loops
            if opens_line and (closes_loop or self._opens_statement(at)):
                return at
        return end

    def _opens_statement(self, at: int) -> bool:
        token = self._tokens[at]
        if token in STATEMENT_WORDS:
            after = self._after(self._start, spelled_terminals(self._parser)[token])
            readings = self._readings(at + 1)
            return any(reading == STRAY or (after and self._after(after, reading)) for reading in readings)
        line = takewhile(lambda ahead: self._token(ahead).line == token.line, range(at, at + _LOOKAHEAD))
        verb = next((ahead for ahead in line if ahead > at and self._tokens[ahead] in _AFTER_WHO), None)
        return verb is not None and self._can_open(at, verb)
