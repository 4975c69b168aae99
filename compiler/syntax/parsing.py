"""What the three front ends share: cached LALR parsers, and syntax errors in words."""

import hashlib
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import lark
from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from ... import grammar
from ..diagnostics import Diagnostic, InputError, Label, Source, Span

END = "$END"
_DIGEST_SIZE = hashlib.sha256().digest_size
_LONGEST_QUOTE = 40
_MOST_EXPECTED = 12


@cache
def parser(grammar_name: str, **options: Any) -> Lark:
    """The LALR parser of `grammar/NAME.lark`, built once and then kept in memory and on disk."""
    text = Path(grammar.__file__).with_name(f"{grammar_name}.lark").read_text(encoding="utf-8")
    options = {"parser": "lalr", **options}
    try:
        folder = _cache_folder()
    except (OSError, RuntimeError):  # The latter says that there is no home.
        return Lark(text, **options)

    plain = {key: value for key, value in options.items() if isinstance(value, str | int)}
    key = hashlib.sha256(repr((text, plain, lark.__version__, sys.version_info[:2])).encode()).hexdigest()
    stored = folder / f"{grammar_name}-{key[:16]}.parser"
    if _is_whole(stored):
        return Lark(text, cache=str(stored), **options)

    # Lark writes in place, so it gets a name of its own, and other builds see only a finished file.
    draft = stored.with_suffix(f".{os.urandom(8).hex()}")
    try:
        built = Lark(text, cache=str(draft), **options)
        with suppress(OSError):
            content = draft.read_bytes()
            draft.write_bytes(content + hashlib.sha256(content).digest())
            draft.replace(stored)
        return built
    finally:
        with suppress(OSError):
            draft.unlink()


def _cache_folder() -> Path:
    """The cache is a pickle, so whoever can write it can run code as this user."""
    base = Path(os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "")
    folder = (base if base.is_absolute() else Path.home() / ".cache") / "teamc"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(f"others can write to {folder}")
    return folder


def _is_whole(stored: Path) -> bool:
    try:
        content = stored.read_bytes()
    except OSError:
        return False
    return hashlib.sha256(content[:-_DIGEST_SIZE]).digest() == content[-_DIGEST_SIZE:]


def parse(source: Source, parser: Lark, words: Mapping[str, str] = {}) -> Tree[Token]:
    """The tree of `source`. `words` says what to call a terminal in an error, as in `{"ID": "a name"}`."""
    try:
        return parser.parse(source.text)  # pyright: ignore[reportUnknownMemberType]
    except UnexpectedToken as error:
        span, expected = token_span(source, cast(Any, error).token), error.expected
    except UnexpectedCharacters as error:
        start: int = cast(Any, error).pos_in_stream
        span, expected = Span(source, start, start + 1), error.allowed or ()
    raise InputError(syntax_error(span, in_words(expected, parser, words)))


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


def syntax_error(span: Span, expected: list[str], hint: str | None = None) -> Diagnostic:
    if len(expected) > _MOST_EXPECTED:
        expected = [*expected[:_MOST_EXPECTED], "the like"]
    wanted = " or ".join(filter(None, [", ".join(expected[:-1]), *expected[-1:]]))
    message = f"expected {wanted}, found {_found(span.text)}" if wanted else f"unexpected {_found(span.text)}"
    return Diagnostic("syntax", message, (Label(span),), hint=hint)


def _found(text: str) -> str:
    if not text:
        return "the end of the file"
    if unprintable := [character for character in text if not character.isprintable()]:
        return f"the character U+{ord(unprintable[0]):04X}"
    return f"`{text[:_LONGEST_QUOTE]}{'...' if len(text) > _LONGEST_QUOTE else ''}`"
