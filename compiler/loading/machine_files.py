"""Reads stored machines from disk, in any of the formats, and never runs any of it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from ...runtime.algebra import Domains
from ...runtime.formats import icarte, json, neary
from ...runtime.formats.package import read_package
from ...runtime.machine import FormatError, Machine
from ..base.diagnostics import Diagnostic, InputError, Label, Source, Span
from ..emit.names import module_names
from ..model.ir import Task
from . import read_source


class Stored(NamedTuple):
    machines: dict[str, Machine]
    warnings: tuple[Diagnostic, ...]


def load_machines(
    places: Iterable[str | os.PathLike[str]], task: Task | None = None, meanings: Mapping[str, str] = {}
) -> Stored:
    """Each place is a generated package, a JSON file, a text file, or a folder of text files.

    A text file is for the agent that it is named after, unless given as `AGENT=FILE`. `meanings` says
    which condition each of its symbols stands for, where the symbol is not a variable of the task.
    """
    variables = task and {variable.name: variable.domain for variable in task.variables}
    modules = module_names(task.agent if task else (), ())
    agents = {module: agent for agent, module in modules.items()} | {agent: agent for agent in modules}
    machines: dict[str, Machine] = {}
    warnings: list[Diagnostic] = []
    for agent, path in _files(places):
        found, notes = _read(path, agents.get(path.stem, path.stem), variables, meanings)
        if agent is not None:
            found = _given_to(agent, found, path)
        if repeated := [name for name in found if name in machines]:
            raise InputError(Diagnostic("machines", f"{path} has a second machine for {repeated[0]}"))
        machines |= found
        warnings += [Diagnostic("machines", f"{path}: {note}", severity="warning") for note in notes]
    return Stored(machines, tuple(warnings))


def _files(places: Iterable[str | os.PathLike[str]]) -> Iterable[tuple[str | None, Path]]:
    for place in (os.fspath(each) for each in places):
        agent, equals, rest = place.partition("=")
        path = Path(place)
        if equals and not os.path.exists(place):
            yield agent, Path(rest)
        elif path.name == "__init__.py":
            yield None, path.parent
        elif os.path.isdir(path) and not os.path.exists(path / "__init__.py"):
            if not (texts := sorted(path.glob("*.txt"))):
                message = f"{path} is neither a generated package nor a folder of .txt machines"
                raise InputError(Diagnostic("machines", message))
            yield from ((None, text) for text in texts)
        else:
            yield None, path


def _given_to(agent: str, found: Mapping[str, Machine], path: Path) -> dict[str, Machine]:
    if agent in found:
        return {agent: found[agent]}
    if len(found) != 1:
        raise InputError(Diagnostic("machines", f"{path} has no machine for {agent}"))
    (machine,) = found.values()
    return {agent: evolve(machine, name=agent)}


def _read(
    path: Path, name: str, variables: Domains | None, meanings: Mapping[str, str]
) -> tuple[dict[str, Machine], tuple[str, ...]]:
    is_package = os.path.isdir(path)
    try:
        if is_package:
            return read_package(lambda file: read_source(path / file).text), ()
        if path.suffix == ".py":
            raise FormatError("give the folder of the generated package, not one of its modules")
        text = read_source(path).text
        if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
            return json.loads(text), ()
        parse = icarte.parse if icarte.recognises(text) else neary.parse
        imported = parse(text, name, variables, meanings)
        return {imported.machine.name: imported.machine}, imported.notes
    except FormatError as error:
        source = read_source(path / (error.file or "__init__.py") if is_package else path)
        if error.line is None:
            raise InputError(
                Diagnostic("machines", f"{path / (error.file or '')}: {error.problem}")
            ) from None
        raise InputError(Diagnostic("machines", error.problem, (Label(_line(source, error.line)),))) from None


def _line(source: Source, number: int) -> Span:
    *before, line = source.text.rstrip("\n").split("\n")[:number]
    start = sum(len(earlier) + 1 for earlier in before)
    return Span(source, start, start + len(line))
