"""Puts a generated package in the place of an earlier build of the same task, and of nothing else."""

import filecmp
import os
import re
import sys
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath

from ..base.staging import entries
from ..base.writing import OccupiedError, OutputFolder, is_plain_file, not_ours
from .literals import docstring
from .package import header

_INIT, _BYTECODE = "__init__.py", "__pycache__"
# What Python, its tools and file browsers leave in any folder that they visit.
_LITTER = (_BYTECODE, ".pytest_cache", ".hypothesis", ".mypy_cache", ".ruff_cache", ".DS_Store")
_OF_A_DISK = "lost+found"
_CHECKSUM = "# teamc checksum: "
_LAYOUT = b" \t\r\n,()'\"\\"  # What a code formatter may change.
# An extended attribute of the folder, so that the files do not depend on where they were built.
_TASK_PATH = "user.teamc.task"
_ORIGIN = re.compile(r'"""Reward machines for `.*?`\s+of\s+(.*?)\.\n\n', re.DOTALL)


def sealed(text: str) -> str:
    """A generated file with a last line by which the next build can tell that it was edited."""
    body = text.rpartition(f"\n{_CHECKSUM}")[0] or text
    return f"{body}\n{_CHECKSUM}{_checksum(body)}\n"


def check_destination(folder: Path, task_file: str | None = None) -> None:
    """Raises `InputError` unless the place is free, an empty folder, or an earlier build and no more."""
    _destination(folder, task_file and docstring(PurePath(task_file).name)[3:-3], task_file).check()


def write_package(files: Mapping[str, str], folder: Path, task_file: str | None = None) -> None:
    """On any error, what was there is left as it was."""
    task = _task_of(files.get(_INIT, ""))
    _destination(folder, task, task_file).write({name: text.encode() for name, text in files.items()})
    if sys.platform == "linux" and task_file and os.path.isfile(task_file):
        with suppress(OSError):
            way = os.path.relpath(os.path.realpath(task_file), os.path.realpath(folder))
            os.setxattr(folder, _TASK_PATH, os.fsencode(way))


def _destination(folder: Path, task: str | None, task_file: str | None) -> OutputFolder:
    return OutputFolder(folder, "the package", partial(_earlier_build, task, task_file), is_exclusive=True)


def _earlier_build(task: str | None, task_file: str | None, folder: Path) -> list[str]:
    paths = [path for path in entries(folder) if path.name not in _LITTER]
    texts = {path.name: _generated_text(path) for path in paths if not _is_of_the_disk(path)}
    if foreign := [name for name, text in texts.items() if text is None]:
        raise not_ours(foreign)
    other = _task_of(texts.get(_INIT) or "")
    if task and other and "".join(task.split()) != "".join(other.split()):  # A long name is wrapped.
        raise OccupiedError(f"it holds the package of another task, {' '.join(other.split())}")
    if other and task_file and (namesake := _namesake(folder, task_file)):
        raise OccupiedError(f"it holds the package of another task, {namesake}")
    # Python would take the bytecode for that of a new module of the same size, made in the same second.
    return [*texts, *[_BYTECODE] * (folder / _BYTECODE).exists()]


def _namesake(folder: Path, task_file: str) -> str | None:
    """The file that the package was built from, if that is known, is still there, and has another text."""
    if sys.platform == "linux":
        with suppress(OSError):
            path = os.path.normpath(folder / os.fsdecode(os.getxattr(folder, _TASK_PATH)))
            if os.path.isfile(task_file) and not filecmp.cmp(path, task_file, shallow=False):
                return os.path.relpath(path)
    return None


def _is_of_the_disk(path: Path) -> bool:
    return path.name == _OF_A_DISK and path.parent.is_mount()


def _generated_text(path: Path) -> str | None:
    """None unless a build wrote it. Packages of format 1 may have no checksums."""
    if not is_plain_file(path):
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        first = file.readline(1000)
        if first.rstrip() != header(path.name):
            return None
        text = first + file.read()
    body, is_sealed, rest = text.rpartition(f"\n{_CHECKSUM}")
    return text if not is_sealed or rest.strip() == _checksum(body) else None


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode().translate(None, _LAYOUT)):08x}"


def _task_of(init: str) -> str | None:
    """The name of the task's file, as the package's docstring spells it."""
    return found[1] if (found := _ORIGIN.search(init)) else None
