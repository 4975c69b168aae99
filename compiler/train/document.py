"""A TOML text whose values know where they stand, so that a mistake can be shown in its place."""

import re
import tomllib
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from ..base.diagnostics import Diagnostic, InputError, Label, Source, Span
from ..base.suggest import suggestion

MOST_CHARACTERS = 2**20
_MOST_DOTS = 300  # In a line. A dotted key takes quadratic time to read.
_LONGEST_QUOTE = 40
_FARTHEST_KEY = 2**18  # From the key before it.
_BEFORE_KEY = re.compile(r"""(^|[\[{,.])[ \t]*["']?$""")
_AFTER_KEY = re.compile(r"""["']?[ \t]*[=.\]]""")
_COMMENT = re.compile(r"\s*#")


class Item(NamedTuple):
    """A value, and the key that it stands under."""

    key: str
    value: Any
    span: Span

    @property
    def is_table(self) -> bool:
        return isinstance(self.value, dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list)

    def error(self, message: str, hint: str | None = None, span: Span | None = None) -> InputError:
        return InputError(Diagnostic("world", message, (Label(span or self.span),), hint=hint))

    def wrong(self, wanted: str) -> InputError:
        return self.error(f"`{self.key}` must be {wanted}, not {_described(self.value)}")

    def find(self, text: str) -> Span:
        """The next place from here on at which the text stands; failing that, the key."""
        source = self.span.source
        start = source.text.find(text, self.span.end)
        return Span(source, start, start + len(text)) if text and start >= 0 else self.span

    def items(self) -> Iterator["Item"]:
        if not self.is_table:
            raise self.wrong("a table")
        start = self.span.end
        for key, value in self.value.items():
            # `tomllib` keeps no positions, but it keeps the order of the keys.
            span = _find_key(self.span.source, key, start) or self.span
            start = max(start, span.end)
            yield Item(key, value, span)

    def fields(self, known: Collection[str]) -> dict[str, "Item"]:
        fields: dict[str, Item] = {}
        for item in self.items():
            if item.key not in known:
                hint = suggestion(item.key, known) or f"the settings here are {', '.join(known)}"
                raise item.error(f"there is no setting `{item.key}`", hint)
            fields[item.key] = item
        return fields

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self.wrong("text in quotes")
        return self.value

    def elements(self) -> list["Item"]:
        """Those of a list. Anything else has none."""
        return [self._replace(value=value) for value in self.value] if self.is_list else []

    def chance(self) -> float:
        if type(self.value) not in (int, float) or not 0 <= self.value <= 1:
            raise self.wrong("a number from 0 to 1")
        return float(self.value)

    def count(self, most: int) -> int:
        if type(self.value) is not int or not 1 <= self.value <= most:
            raise self.wrong(f"a whole number from 1 to {most:,}")
        return self.value


def read_document(source: Source) -> Item:
    text = source.text.replace("\u00a0", " ")  # As pasted from a web page.
    source = Source(source.name, text)
    if len(text) > MOST_CHARACTERS:
        raise InputError(Diagnostic("limit", f"{source.name} is larger than a world may be, which is 1 MB"))
    for line in re.finditer(".+", text):
        if line[0].count(".") > _MOST_DOTS:
            labels = (Label(Span(source, *line.span())),)
            raise InputError(Diagnostic("limit", f"a line may have at most {_MOST_DOTS} dots", labels))
    try:
        return Item(source.name, tomllib.loads(text), Span(source, 0, 0))
    except tomllib.TOMLDecodeError as error:
        raise InputError(_syntax_error(source, str(error))) from None
    except RecursionError:
        raise InputError(Diagnostic("limit", f"{source.name} nests its brackets too deeply")) from None
    except ValueError:
        raise InputError(Diagnostic("limit", f"{source.name} has a number with too many digits")) from None


def _find_key(source: Source, key: str, start: int) -> Span | None:
    text, end = source.text, start + _FARTHEST_KEY
    while key and (start := text.find(key, start, end)) >= 0:
        span = Span(source, start, start + len(key))
        before = text[text.rfind("\n", 0, start) + 1 : start]
        if (
            _AFTER_KEY.match(text, span.end)
            and _BEFORE_KEY.search(before[-80:])
            and not _COMMENT.match(before)
        ):
            return span
        start += 1
    return None


def _syntax_error(source: Source, message: str) -> Diagnostic:
    cause, _, place = message.rpartition(" (at ")
    lines = source.text.split("\n")
    numbers = [int(number) for number in re.findall(r"\d+", place)]
    row, column = numbers or (len(lines), len(lines[-1]) + 1)
    start = sum(len(line) + 1 for line in lines[: row - 1]) + column - 1
    line, hint = lines[row - 1], None
    if re.match(r"\s*[^\s\"'=\[]+(\[|[^\x00-\x7f])", line):
        hint = 'a name with brackets or accents needs quotes, as in "robot[1]" = "A"'
    elif cause == "Invalid value":
        hint = 'text needs straight quotes, as in "A", and a number is written like 0.5'
    labels = (Label(Span(source, start, start + 1)),)
    return Diagnostic("syntax", f"this is not TOML: {cause[:1].lower()}{cause[1:]}", labels, hint=hint)


def _described(value: object) -> str:
    if isinstance(value, str):
        return f'"{value[:_LONGEST_QUOTE]}"'
    if isinstance(value, bool | float) or (isinstance(value, int) and abs(value) < 2**64):
        return str(value).lower()
    kinds: dict[type, str] = {dict: "a table", list: "a list", int: "so large a number"}
    return kinds.get(type(value), "a date or a time")
