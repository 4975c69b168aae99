"""What the three front ends share: cached LALR parsers, and syntax errors in words."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any, cast

import lark
from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken
from platformdirs import user_cache_path

from ... import grammar
from ..base.diagnostics import Diagnostic, InputError, Label, Source, Span

END = "$END"
MOST_OPEN_BRACKETS = 50_000  # Programs that write ISPL often bracket each link of a long chain.
_DIGEST_SIZE = hashlib.sha256().digest_size
_LONGEST_QUOTE = 40
_MOST_EXPECTED = 12


@cache
def parser(grammar_name: str, *other_starts: str, **options: Any) -> Lark:
    """The LALR parser of `grammar/NAME.lark`, built once and then kept in memory and on disk."""
    text = Path(grammar.__file__).with_name(f"{grammar_name}.lark").read_text(encoding="utf-8")
    options = {"parser": "lalr", "start": ["start", *other_starts], **options}
    try:
        folder = _cache_folder()
    except (OSError, RuntimeError):  # The latter says that there is no home.
        return Lark(text, **options)

    # A transformer is stored with the tables, as the name of its class, so it must have no state.
    named = {**options, "transformer": options.get("transformer").__class__.__qualname__}
    key = hashlib.sha256(repr((text, named, lark.__version__, sys.version_info[:2])).encode()).hexdigest()
    stored = folder / f"{grammar_name}-{key[:16]}.parser"
    # Lark's own cache is written in place and has no checksum.
    if tables := _read(stored):
        return Lark.load(BytesIO(tables))  # pyright: ignore[reportUnknownMemberType]
    built, saved = Lark(text, **options), BytesIO()
    built.save(saved)  # pyright: ignore[reportUnknownMemberType]
    _write(stored, saved.getvalue())
    return built


def _cache_folder() -> Path:
    """The cache is a pickle, so whoever can write it can run code as this user."""
    folder = user_cache_path("teamc", appauthor=False)
    if not folder.is_absolute():
        raise NotADirectoryError(f"{folder} would depend on the current folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(f"others can write to {folder}")
    return folder


def _read(stored: Path) -> bytes | None:
    try:
        content = stored.read_bytes()
    except OSError:
        return None
    digest, tables = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
    return tables if hashlib.sha256(tables).digest() == digest else None


def _write(stored: Path, tables: bytes) -> None:
    """Other builds see the whole file or none. Failing to write it costs only time."""
    draft = stored.with_suffix(f".{os.urandom(8).hex()}")
    with suppress(OSError):
        try:
            draft.write_bytes(hashlib.sha256(tables).digest() + tables)
            draft.replace(stored)
        finally:
            draft.unlink(missing_ok=True)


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
