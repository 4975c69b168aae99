"""`Located`: reads plain data as typed values, and names the place of whatever is wrong."""

from collections.abc import Callable, Sequence
from math import isfinite
from typing import Any, TypeVar, cast

from ..guards import Value, Values
from ..machine import FormatError
from ..observation import suggestion

_T = TypeVar("_T")
LARGEST = 2**63 - 1  # Of a number, and of the length of a range.


class Located:
    """A piece of plain data that knows its place, for messages."""

    __slots__ = ("_key", "_parent", "data")

    def __init__(self, data: Any, key: str | int, parent: "Located | None" = None) -> None:
        self.data, self._key, self._parent = data, key, parent

    @property
    def place(self) -> str:
        before = self._parent.place if self._parent else ""
        return f"{before}[{self._key}]" if isinstance(self._key, int) else f"{before}.{self._key}".lstrip(".")

    def error(self, problem: str) -> FormatError:
        return FormatError(f"{self.place}: {problem}" if self.place else problem)

    def typed(self, kind: type[_T], what: str) -> _T:
        if type(self.data) is not kind:
            raise self.error(f"expected {what}, not {repr(self.data)[:60]}")
        return self.data

    def text(self) -> str:
        return self.typed(str, "a string")

    def flag(self) -> bool:
        return self.typed(bool, "true or false")

    def number(self) -> int:
        if abs(self.typed(int, "a whole number")) > LARGEST:
            raise self.error("the number is too large")
        return self.data

    def amount(self) -> float:
        if not isinstance(self.data, float):
            self.typed(int, "a number")
            return self.number()
        if not isfinite(self.data):
            raise self.error("the number must be finite")
        return self.data

    def one_of(self, words: Sequence[str]) -> Any:
        if self.text() not in words:
            raise self.error(f"expected one of {', '.join(filter(None, words))}, not `{self.data}`")
        return self.data

    def each(self, read: Callable[["Located"], _T]) -> tuple[_T, ...]:
        items = self.typed(cast("type[list[Any]]", list), "a list")
        return tuple([read(Located(item, index, self)) for index, item in enumerate(items)])

    def texts(self) -> tuple[str, ...]:
        return self.each(Located.text)

    def mapping(self) -> dict[str, Any]:
        return self.typed(cast("type[dict[str, Any]]", dict), "an object")

    def members(self) -> dict[str, "Located"]:
        return {key: Located(item, key, self) for key, item in self.mapping().items()}

    def record(self, required: Sequence[str], **readers: Callable[["Located"], Any]) -> dict[str, Any]:
        """Reads the fields in the order of `readers`."""
        given = self.mapping()
        for key in given:
            if key not in readers:
                raise self.error(f"there is no field `{key}`{suggestion(key, readers)}")
        for key in required:
            if key not in given:
                raise self.error(f"the field `{key}` is missing")
        return {key: read(Located(given[key], key, self)) for key, read in readers.items() if key in given}

    def values(self) -> Values:
        if isinstance(self.data, dict):
            ends = self.record(("from", "to"), **{"from": Located.number, "to": Located.number})
            if ends["to"] - ends["from"] >= LARGEST:
                raise self.error("the range is too wide")
            found: Values = range(ends["from"], ends["to"] + 1)
        elif isinstance(self.data, list):
            found = self.each(Located._value)
        else:
            return self._value()
        if not found:
            raise self.error("there must be at least one value")
        return found

    def _value(self) -> Value:
        return self.data if isinstance(self.data, (bool, str)) else self.number()
