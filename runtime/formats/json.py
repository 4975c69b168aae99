"""Machines as versioned JSON."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve

from ..machine import FORMAT, FormatError, Machine, require_format
from .nodes import Located
from .records import plain, read_machine

_WIDTH = 100


def dumps(machines: Mapping[str, Machine]) -> str:
    """The JSON text of machines that are given by name."""
    names = dict.fromkeys(name for m in machines.values() for name in (*m.ignored, *m.variables))
    records = [plain(evolve(machine, ignored=())) for machine in machines.values()]
    return _indented({"format": FORMAT, "variables": list(names), "machines": records}, "") + "\n"


def loads(text: str) -> dict[str, Machine]:
    """Raises `FormatError`, with the place and the cause, for anything but valid machines."""
    root = Located(parse(text.removeprefix("\ufeff")), "")
    if version := root.members().get("format"):
        require_format(version.number(), "this file")
    fields = root.record(
        ("format", "machines"), format=Located.number, variables=Located.texts, machines=lambda n: n
    )
    machines: Located = fields["machines"]
    return by_name(machines.each(lambda node: read_machine(node, fields.get("variables", ()))))


def by_name(machines: Iterable[Machine]) -> dict[str, Machine]:
    found: dict[str, Machine] = {}
    for machine in machines:
        if machine.name in found:
            raise FormatError(f"there are two machines for {machine.name}")
        found[machine.name] = machine
    if not found:
        raise FormatError("there are no machines")
    return found


def parse(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise FormatError(f"this is not JSON: {error.msg} at column {error.colno}", error.lineno) from None
    except FormatError:
        raise
    except (RecursionError, ValueError):
        raise FormatError("the JSON is nested too deeply, or has a number that is too long") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise FormatError(f"`{key}` is given twice in one object")
        found[key] = value
    return found


def _indented(data: Any, indent: str) -> str:
    """`json.dumps` would give each literal of a guard a line of its own."""
    line, inner = json.dumps(data, ensure_ascii=False), indent + "  "
    if len(indent) + len(line) <= _WIDTH or line[0] not in "[{" or line.startswith('["'):
        return line
    if line[0] == "{":
        items = [f"{json.dumps(key, ensure_ascii=False)}: {_indented(data[key], inner)}" for key in data]
    else:
        items = [_indented(item, inner) for item in data]
    return f"{line[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{line[-1]}"
