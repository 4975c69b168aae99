"""Reads the machines of a generated package from its source text, without running any of it."""

import ast
from collections.abc import Callable, Collection, Generator
from contextlib import contextmanager
from typing import Any

from attrs import evolve

from ..machine import FormatError, Machine, require_format
from .nodes import Located
from .records import AlreadyRead, read_machine

_RECORDS = ("Machine", "State", "Edge", "Event", "Offer", "Share", "AtLeast")


def read_package(source_of: Callable[[str], str], *, without: Collection[str] = ()) -> dict[str, Machine]:
    """The agents' machines and the joint ones. `source_of` gives the text of a file, by its name.

    The fields of a machine that are named in `without`, such as "events", keep their defaults.
    """
    return _Package(source_of, without).machines()


@contextmanager
def _inside(module: str) -> Generator[None]:
    try:
        yield
    except FormatError as error:
        raise FormatError(error.problem, error.line, error.file or f"{module}.py") from None


def parse_python(text: str) -> ast.Module:
    try:
        return ast.parse(text)
    except SyntaxError as error:
        raise FormatError(error.msg, error.lineno) from None
    except (RecursionError, MemoryError, ValueError):
        raise FormatError("the text is nested too deeply, or is not text") from None


class _Package:
    def __init__(self, source_of: Callable[[str], str], without: Collection[str]) -> None:
        self._source_of, self._without = source_of, without
        self._modules: dict[str, dict[str, Any]] = {}

    def machines(self) -> dict[str, Machine]:
        with _inside("__init__"):
            table = self._names("__init__").get("machines")
            if table is None:
                raise FormatError("it defines no `machines`, so this is not a generated package")
            nodes = Located(table, "machines").members()
            joint = Located(self._names("__init__").get("joint", {}), "joint").members()
        known: AlreadyRead = {}
        machines = {name: read_machine(node, (), known) for name, node in nodes.items()}
        for name, node in joint.items():
            machine = read_machine(node, (), known)
            if name in machines:  # An agent has this name. `verify` takes `team` for the whole team too.
                name = "team" if name == "all" else f"joint_{name}"
                while name in machines or name in joint:
                    name = f"joint_{name}"
                machine = evolve(machine, name=name)
            machines[name] = machine
        return machines

    def _names(self, module: str) -> dict[str, Any]:
        """The value of each name that a module assigns, as plain data."""
        if module not in self._modules:
            names = self._modules[module] = {"BOOLEAN": [False, True]}
            with _inside(module):
                for statement in parse_python(self._source_of(f"{module}.py")).body:
                    self._statement(statement, names)
        return self._modules[module]

    def _statement(self, statement: ast.stmt, names: dict[str, Any]) -> None:
        match statement:
            case ast.ImportFrom(module=None, level=1):
                names |= {each.asname or each.name: self._names(each.name) for each in statement.names}
            case ast.ImportFrom(module=str(module), level=1) if module.isidentifier():
                found = self._names(module)
                names |= {e.asname or e.name: found[e.name] for e in statement.names if e.name in found}
            case ast.ImportFrom(module="teamc" | "teamc.runtime") | ast.Expr(ast.Constant()):
                pass
            case ast.Assign([ast.Name("FORMAT")], ast.Call(args=[ast.Constant(int(version))])):
                require_format(version)
            case ast.Assign([ast.Name("team")], ast.Call(ast.Attribute(attr="Team"), [ast.Name("machines")])):
                pass
            case ast.Assign([ast.Name(name)], value):
                if isinstance(value, ast.Call):
                    value.keywords = [each for each in value.keywords if each.arg not in self._without]
                names[name] = _data(value, names)
            case _:
                raise FormatError("a generated module holds only data, and this is code", statement.lineno)


def _data(node: ast.expr | None, names: dict[str, Any]) -> Any:
    if type(node) is ast.Constant:  # The commonest nodes do without `match`, which is several times slower.
        return node.value
    if type(node) is ast.Dict:
        return {str(_data(k, names)): _data(v, names) for k, v in zip(node.keys, node.values, strict=True)}
    if type(node) is ast.Tuple or type(node) is ast.List:
        return [_data(item, names) for item in node.elts]
    if type(node) is ast.Name and node.id in names:
        return names[node.id]
    match node:
        case ast.Call(func=ast.Name(id=record), args=[]) if record in _RECORDS:
            fields = {str(keyword.arg): _data(keyword.value, names) for keyword in node.keywords}
            return {"action": "wait"} | fields if record == "State" else fields
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
            return -value
        case ast.Attribute(ast.Name(name), "machine") if isinstance(names.get(name), dict):
            return names[name].get("machine")
        case ast.Call(ast.Name("range"), [start, stop], []):
            return {"from": _data(start, names), "to": Located(_data(stop, names), "range").number() - 1}
        case _:
            line = node.lineno if node else None
            raise FormatError("expected plain data, with fields given by name, as teamc writes it", line)
