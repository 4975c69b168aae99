"""What the three front ends share: parsing with limits, and syntax errors in words."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, cast

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from ..base.diagnostics import Diagnostic, InputError, Label, Source, Span

END = "$END"
MOST_OPEN_BRACKETS = 50_000  # Programs that write ISPL often bracket each link of a long chain.
_LONGEST_QUOTE = 40
_MOST_EXPECTED = 12


def parse(source: Source, parser: Lark, words: Mapping[str, str] = {}) -> Tree[Token]:
    """The tree of `source`. `words` says what to call a terminal in an error, as in `{"ID": "a name"}`."""
    _check_brackets(source)
    try:
        return parser.parse(source.text)  # pyright: ignore[reportUnknownMemberType]
    except UnexpectedToken as error:
        span, expected = token_span(source, cast(Any, error).token), error.expected
    except UnexpectedCharacters as error:
        start: int = cast(Any, error).pos_in_stream
        span, expected = Span(source, start, start + 1), error.allowed or ()
    raise InputError(syntax_error(span, in_words(expected, parser, words)))


def _check_brackets(source: Source) -> None:
    """Counting is much faster than parsing up to the limit."""
    text = source.text
    if text.count("(") <= MOST_OPEN_BRACKETS:
        return
    depth = 0
    for found in re.finditer(r"\([^()]*+\)|(\()|(\))", text):  # An innermost pair is passed over whole.
        if found.lastindex and (depth := depth + (1 if found[1] else -1)) > MOST_OPEN_BRACKETS:
            message = f"brackets are nested more than {MOST_OPEN_BRACKETS:,} deep"
            raise InputError(Diagnostic("limit", message, (Label(Span(source, *found.span())),)))


def token_span(source: Source, token: Token) -> Span:
    """Where a token stands. The end of the file is an empty span just after the last token."""
    end = token.end_pos or 0
    return Span(source, end if token.type == END else token.start_pos or 0, end)


def in_words(terminals: Iterable[str], parser: Lark, words: Mapping[str, str] = {}) -> list[str]:
    """What a user would call these terminals, kinds of token first and then exact spellings."""
    spellings = {
        term.name: f"`{term.pattern.value}`" for term in parser.terminals if term.pattern.type == "str"
    }

    def describe(terminal: str) -> str:
        if terminal in (END, "<END-OF-FILE>"):
            return "the end of the file"
        kind = terminal.strip("_").lower().replace("_", " ")
        article = "an" if kind.startswith(tuple("aeiou")) else "a"
        return words.get(terminal) or spellings.get(terminal) or f"{article} {kind}"

    return sorted(set(map(describe, terminals)), key=lambda text: (text.startswith("`"), text))


def one_of(expected: list[str]) -> str:
    if len(expected) > _MOST_EXPECTED:
        expected = [*expected[:_MOST_EXPECTED], "the like"]
    return " or ".join(filter(None, [", ".join(expected[:-1]), *expected[-1:]]))


def syntax_error(span: Span, expected: list[str], hint: str | None = None) -> Diagnostic:
    wanted = one_of(expected)
    message = f"expected {wanted}, found {_found(span.text)}" if wanted else f"unexpected {_found(span.text)}"
    return Diagnostic("syntax", message, (Label(span),), hint=hint)


def _found(text: str) -> str:
    if not text:
        return "the end of the file"
    if unprintable := [character for character in text if not character.isprintable()]:
        return f"the character U+{ord(unprintable[0]):04X}"
    return f"`{text[:_LONGEST_QUOTE]}{'...' if len(text) > _LONGEST_QUOTE else ''}`"
