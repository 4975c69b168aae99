"""Writes values as Python source. All text goes through `repr`, so none can become code."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, cast

from ...runtime.data import Edge, Event, Offer, Share
from ...runtime.formats.records import given_fields
from ...runtime.guards import BOOLEAN, AtLeast

WIDTH = 100
_INDENT = "    "
_RUN_ON = (Edge, Event, Offer, Share, AtLeast)  # With a line for each field, they would be mostly space.
# Up to a comma at which a line may be cut, which is outside any string or range.
_WORD = r"""(?! )(?:"(?:[^"\\]+|\\.)*+"|'(?:[^'\\]+|\\.)*+'|range\(.*?\)|[^,]|,(?! ))+,?"""


class Literals:
    """`names` has the values, by `id`, that are written as a name defined elsewhere."""

    def __init__(self, names: Mapping[int, str] | None = None) -> None:
        self._names = dict(names or {})
        self._lines: dict[int, tuple[str, Any]] = {}  # With the value, so that its `id` stays its own.
        self.used: set[str] = set()  # The names that the source needs to import.

    def definition(self, name: str, copies: Sequence[Any]) -> str:
        """Assigns a value to a name, which from then on stands for each of its copies."""
        text = self.source(copies[0], f"{name} = ")
        for copy in copies:
            self._names[id(copy)] = name
            self._lines[id(copy)] = name, copy
        return text

    def source(self, value: Any, prefix: str = "", depth: int = 0) -> str:
        """`prefix` and the value, broken into lines where it is too wide."""
        indent = _INDENT * depth
        line = f"{indent}{prefix}{self._line(value)}"
        if len(line) < WIDTH or not self._has_parts(value):
            return line
        if isinstance(value, _RUN_ON) or _is_guard(value):
            first, *rest = _filled(re.findall(_WORD, line), indent + _INDENT)
            return "\n".join([first.removeprefix(_INDENT), *rest])
        opening, items, closing = self._parts(value)
        if opening in "({" and all(isinstance(item, (str, int)) or item is BOOLEAN for _, item in items):
            body = _filled([f"{key}{self._line(item)}," for key, item in items], indent + _INDENT)
        else:
            body = [f"{self.source(item, key, depth + 1)}," for key, item in items]
        return "\n".join([f"{indent}{prefix}{opening}", *body, f"{indent}{closing}"])

    def _line(self, value: Any) -> str:
        if isinstance(value, str):
            return text_literal(value)
        if isinstance(value, (int, float)):
            return repr(value)
        if id(value) not in self._lines:
            self._lines[id(value)] = self._new_line(value), value
        return self._lines[id(value)][0]

    def _new_line(self, value: Any) -> str:
        if not self._has_parts(value):
            name = self._name(value)
            if name:
                self.used.add(name)
            return name or repr(value)
        opening, items, closing = self._parts(value)
        comma = "," if opening == "(" and len(items) == 1 else ""
        return opening + ", ".join([key + self._line(item) for key, item in items]) + comma + closing

    def _name(self, value: Any) -> str | None:
        is_boolean_domain = value == BOOLEAN and value[0] is False
        return "BOOLEAN" if is_boolean_domain else self._names.get(id(value))

    def _has_parts(self, value: Any) -> bool:
        return not (isinstance(value, (str, int, float, range)) or value is None or self._name(value))

    def _parts(self, value: Any) -> tuple[str, list[tuple[str, Any]], str]:
        if isinstance(value, (tuple, list)):
            return "(", [("", item) for item in cast("tuple[Any, ...]", value)], ")"
        if isinstance(value, Mapping):
            items = cast("Mapping[str, Any]", value).items()
            return "{", [(f"{text_literal(key)}: ", item) for key, item in items], "}"
        constructor = type(value).__name__
        self.used.add(constructor)
        return f"{constructor}(", [(f"{name}=", item) for name, item in given_fields(value)], ")"


def _is_guard(value: object) -> bool:
    parts = cast("Sequence[object]", value) if isinstance(value, (tuple, list)) else ()
    return any(isinstance(each, Mapping) for each in parts)


def _filled(words: list[str], indent: str) -> list[str]:
    lines = [indent + words[0]] if words else []
    for word in words[1:]:
        if len(lines[-1]) + len(word) < WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(indent + word)
    return lines


@lru_cache(maxsize=4096)
def text_literal(text: str) -> str:
    quoted = repr(str(text))
    return quoted if '"' in text else f'"{quoted[1:-1]}"'


def docstring(text: str) -> str:
    lines = (repr(line)[1:-1].replace('"', '\\"') for line in text.split("\n"))
    return '"""' + "\n".join(lines) + '\n"""'
