"""Reads a task from a file or a string, in any of the three languages."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from attrs import evolve

from ... import stdlib
from ..base.context import in_some_call
from ..base.diagnostics import Diagnostic, InputError, Label, Source, Span
from ..base.source import TaskSource
from ..base.suggest import suggestion
from ..logic.expr import Expr
from ..model.ir import Step, Task
from .frontends import FRONTENDS, frontend_of

if TYPE_CHECKING:
    from ..model.team.program import Statements
    from ..syntax.team.tree import Use

FORMATS = {frontend.suffix: frontend.format for frontend in FRONTENDS.values()}
MOST_BYTES = 16 * 2**20
STDLIB = Path(stdlib.__file__).parent


def load(path: str | os.PathLike[str], *, defines: Mapping[str, int] = {}, format: str | None = None) -> Task:
    """The task in a file. `defines` overrides constants, and `format` what the suffix implies."""
    file = Path(path)
    format = format or FORMATS.get(file.suffix.lower())
    # In ISPL and SRML all but comments is ASCII, and the bytes of a comment do not matter.
    source = read_source(path, errors="replace" if format in ("ispl", "srml") else "strict")
    if format is None:
        message = f"the name {source.name} does not say which language the file is in"
        hint = "end it in .team, .ispl or .rml, or give --format team, ispl or srml"
        raise InputError(Diagnostic("format", message, hint=hint))
    return _lower(TaskSource(source.name, source.text, dict(defines), file.parent, {}), format)


def loads(
    text: str,
    *,
    name: str = "<string>",
    defines: Mapping[str, int] = {},
    format: str = "team",
    folder: str | os.PathLike[str] | None = None,
    files: Mapping[str, str] = {},
) -> Task:
    """The task in a string. `use "file"` looks in `files`, and then in `folder` or the current one."""
    _check_size(name, len(text))
    source = _source(name, text.removeprefix("\ufeff"))
    return _lower(TaskSource(name, source.text, dict(defines), Path(folder or "."), dict(files)), format)


def reread(task: Task, text: str) -> Task:
    """Another text in the task's place: with the same name, constants and used files."""
    source = task.source
    if isinstance(source, TaskSource):
        return _lower(evolve(source, text=text, files=dict(source.files)), frontend_of(task).format)
    return loads(text, name=source.name, format=frontend_of(task).format)


def read_source(path: str | os.PathLike[str], *, errors: Literal["strict", "replace"] = "strict") -> Source:
    """The text of any input file."""
    name = os.fspath(path)
    return _source(name, decoded(name, read_bytes(path), errors))


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Just enough for `decoded` to tell a file that is too large."""
    try:
        with open(path, "rb") as file:
            return file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(_unreadable(os.fspath(path), error)) from None


def decoded(name: str, content: bytes, errors: Literal["strict", "replace"] = "strict") -> str:
    _check_size(name, len(content))
    try:
        return content.decode("utf-8-sig", errors)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"{name} is not UTF-8 text: line {line} has the byte 0x{error.object[error.start]:02X}"
        raise InputError(Diagnostic("encoding", message, hint="save it as UTF-8")) from None


def _check_size(name: str, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(Diagnostic("limit", f"{name} is larger than {MOST_BYTES // 2**20} MB"))


def _source(name: str, text: str) -> Source:
    if not text.strip():
        raise InputError(Diagnostic("empty-file", f"{name} is empty"))
    return source_of(name, text)


def source_of(name: str, text: str) -> Source:
    return Source(name, text.replace("\r\n", "\n").replace("\r", "\n"))


def _unreadable(name: str, error: OSError | ValueError) -> Diagnostic:
    if os.path.isdir(name):
        return Diagnostic("file", f"{name} is a folder, not a file")
    if not isinstance(error, FileNotFoundError):
        return Diagnostic("file", f"cannot read {name}: {getattr(error, 'strerror', None) or error}")
    path = Path(name)
    try:
        hint = suggestion(path.name, os.listdir(path.parent), likeness=0.8)
    except OSError:
        hint = None
    return Diagnostic("file", f"there is no file {name}", hint=hint)


class _Files:
    """Opens what `use` names, each file once."""

    def __init__(self, main: TaskSource, read: Callable[[Path], Source]) -> None:
        self._read = read
        self._main = main
        self._folders: dict[Source, Path] = {main: Path()}  # From the main file's folder.
        self._sources: dict[str, Source] = {os.path.realpath(main.name): main}

    def open(self, use: "Use") -> Source:
        name, span = use.target.text, use.target.span
        place = self._folders[span.source] / name if use.is_file else self._standard(name, span)
        path, known = self._main.folder / place, self._main.files.get(place.as_posix())
        try:
            source = _source(str(path), self._read(path).text if known is None else known)
        except InputError as error:
            raise InputError(evolve(found, labels=(Label(span),)) for found in error.diagnostics) from None
        if use.is_file:
            self._main.files[place.as_posix()] = source.text
        else:
            source = Source(f"<{name}>", source.text)
        source = self._sources.setdefault(os.path.realpath(path), source)
        self._folders.setdefault(source, place.parent)
        return source

    def _standard(self, name: str, span: Span) -> Path:
        modules = {path.stem: path for path in STDLIB.glob("*.team")}
        if name not in modules:
            hint = suggestion(name, modules) or f'for a file of your own, write `use "{name}.team"`'
            raise InputError(
                Diagnostic("file", f"there is no standard module `{name}`", (Label(span),), hint=hint)
            )
        return modules[name]


def gather_team(source: TaskSource, read: Callable[[Path], Source] = read_source) -> "Statements":
    from ..model.team.program import gather

    return gather(source, _Files(source, read).open)


def lower_gathered(source: TaskSource, program: "Statements") -> Task:
    from ..model.team.lower import lower_team

    return lower_team(source, program, source.defines, _find_step)


def _lower(source: TaskSource, format: str) -> Task:
    defines = source.defines
    if format == "team":
        with in_some_call():  # The check of ranges may need diagrams.
            program = gather_team(source)
            if program.errors:
                raise InputError(program.errors)
            return lower_gathered(source, program)
    if format not in FORMATS.values():
        raise InputError(
            Diagnostic("format", f"there is no format `{format}`", hint="choose team, ispl or srml")
        )
    if defines:
        raise InputError(Diagnostic("define", f"-D {next(iter(defines))}: only .team files have constants"))
    if format == "ispl":
        from ..model.ispl.lower import lower_ispl

        return lower_ispl(source)
    from ..model.srml import lower_srml

    return lower_srml(source)


def _find_step(task: Task, condition: Expr) -> Step | None:
    from ..game.satisfy import find_step

    return find_step(task, condition)
