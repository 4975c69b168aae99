"""A TOML text whose values know where they stand, so that a mistake can be shown in its place."""

import re
import tomllib
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, cast

from ..diagnostics import Diagnostic, InputError, Label, Source, Span
from ..model.suggest import suggestion

MOST_CHARACTERS = 2**20
_MOST_DOTS = 300  # In a line. A dotted key takes quadratic time to read.
_LONGEST_QUOTE = 40


class Item(NamedTuple):
    """A value, and the key that it stands under."""

    key: str
    value: Any
    span: Span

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
        if not isinstance(self.value, dict):
            raise self.wrong("a table")
        span, text = self.span, self.span.source.text
        start = span.end
        for key, value in cast("dict[str, Any]", self.value).items():
            # `tomllib` keeps no positions, but it keeps the order of the keys.
            pattern = rf"""(?:^|[\[{{,.])[ \t]*["']?({re.escape(key)})["']?[ \t]*[=.\]]"""
            found = next(
                (
                    match
                    for match in re.compile(pattern, re.MULTILINE).finditer(text, start)
                    if not text[text.rfind("\n", 0, match.start(1)) + 1 : match.start(1)]
                    .lstrip()
                    .startswith("#")
                ),
                None,
            )
            start = found.end(1) if found else start
            yield Item(key, value, Span(span.source, *found.span(1)) if found else span)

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

    def elements(self) -> list["Item"] | None:
        """None unless it is a list."""
        if not isinstance(self.value, list):
            return None
        return [self._replace(value=value) for value in cast("list[Any]", self.value)]

    def chance(self) -> float:
        if type(self.value) not in (int, float) or not 0 <= self.value <= 1:
            raise self.wrong("a number from 0 to 1")
        return float(self.value)

    def count(self, most: int) -> int:
        if type(self.value) is not int or not 1 <= self.value <= most:
            raise self.wrong(f"a whole number from 1 to {most:,}")
        return self.value


def read_document(source: Source) -> Item:
    text = source.text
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
    return {dict: "a table", list: "a list", int: "so large a number"}.get(type(value), "a date or a time")
