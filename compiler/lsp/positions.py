"""Between spans, which count characters, and the protocol's lines and code units.

pygls can convert too, but it also ends a line at a form feed and at U+2028, which editors do not.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path

from attrs import frozen
from lsprotocol import types

from ..base.diagnostics import Source, Span
from .analysis import path_of


@lru_cache(32)
def _line_starts(source: Source) -> list[int]:
    return [0, *(found.end() for found in re.finditer("\n", source.text))]


@frozen
class Locator:
    units: Callable[[str], int]  # The length of a text, in the encoding that was agreed with the client.
    uri: Callable[[Path], str]

    def position(self, source: Source, offset: int) -> types.Position:
        starts = _line_starts(source)
        line = bisect_right(starts, offset) - 1
        before = source.text[starts[line] : offset]
        return types.Position(line, len(before) if before.isascii() else self.units(before))

    def cursor(self, source: Source, position: types.Position) -> Span:
        starts, text = _line_starts(source), source.text
        offset = starts[position.line] if position.line < len(starts) else len(text)
        left = position.character
        while left > 0 and offset < len(text) and text[offset] != "\n":
            left -= self.units(text[offset])
            offset += 1
        return Span(source, offset, offset)

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.source, span.start), self.position(span.source, span.end))

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(path_of(span.source)), self.range(span))

    def edit(self, replacements: Iterable[tuple[Span, str]]) -> types.WorkspaceEdit:
        changes: dict[str, list[types.TextEdit]] = {}
        for span, text in replacements:
            changes.setdefault(self.uri(path_of(span.source)), []).append(
                types.TextEdit(self.range(span), text)
            )
        return types.WorkspaceEdit(changes)
