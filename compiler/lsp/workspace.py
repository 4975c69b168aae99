"""The files as the editor has them at one moment, and which of them use which."""

import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, InputError, Source
from ..loading import decoded, read_bytes, source_of
from ..loading.folders import team_files
from .analysis import Analysis, real

_MOST_FOLDERS = 5000  # Of one workspace, which may be a whole home folder.
# It also matches in comments, so what it finds is checked.
_USE = re.compile(r'\buse(?:\s|#[^\n]*)*+"([^"\n\0]*)"')


class OpenFile(NamedTuple):
    uri: str
    path: Path
    text: str


def text_on_disk(path: Path) -> str:
    if os.path.exists(path) and not (
        path.is_file() or path.is_dir()
    ):  # A pipe could be the server's own input.
        raise InputError(Diagnostic("file", f"{path} is not a regular file"))
    return decoded(str(path), read_bytes(path))


def _used_by(path: Path, text: str) -> set[Path]:
    return {real(path.parent / name) for name in _USE.findall(text)}


class UseIndex:
    """What the files on disk use. They are read when it is first asked."""

    def __init__(self, workspaces: Iterable[Path], neighbourhoods: Iterable[Path]) -> None:
        self._folders = {**dict.fromkeys(neighbourhoods, 1), **dict.fromkeys(workspaces, _MOST_FOLDERS)}

    @cached_property
    def uses(self) -> Mapping[Path, tuple[Path, set[Path]]]:
        """By a file's real path, the path under which it was found, and the real paths of what it uses."""
        found: dict[Path, tuple[Path, set[Path]]] = {}
        for folder, most in self._folders.items():
            for path in team_files(folder, most_folders=most):
                with suppress(InputError):
                    if used := _used_by(path, text_on_disk(path)):
                        found[real(path)] = path, used
        return found


class Snapshot:
    """Any thread may ask it, and each task is read once."""

    def __init__(self, buffers: Iterable[OpenFile], index: UseIndex) -> None:
        self.buffers = {real(buffer.path): buffer for buffer in buffers}
        self._index = index
        self._analyses: dict[Path, Analysis] = {}
        self._homes: dict[Path, Analysis] = {}
        self._reading = threading.Lock()

    def edited(self, texts: Mapping[Path, str]) -> "Snapshot":
        changed = (
            OpenFile(self.uri(path), self.buffers[path].path if path in self.buffers else path, text)
            for path, text in texts.items()
        )
        return Snapshot((*self.buffers.values(), *changed), self._index)

    def uri(self, path: Path) -> str:
        return self.buffers[path].uri if path in self.buffers else path.as_uri()

    def read(self, path: Path) -> Source:
        if "\0" in str(path) or (buffer := self.buffers.get(real(path))) is None:
            return source_of(str(path), text_on_disk(path))
        # An editor that keeps a byte-order mark in its text counts it as a character.
        return source_of(str(path), re.sub("^\ufeff", " ", buffer.text))

    def analysis(self, path: Path) -> Analysis:
        with self._reading:
            if path not in self._analyses:
                self._analyses[path] = Analysis(path, self.read)
            return self._analyses[path]

    def users(self, path: Path) -> Iterator[Analysis]:
        """The tasks that use a file, directly or not. The outermost come first."""
        for user in self._likely_users(real(path)):
            with suppress(InputError):  # It may be gone since it was indexed.
                if real(path) in (analysis := self.analysis(user)).sources:
                    yield analysis

    def _likely_users(self, path: Path) -> list[Path]:
        opened = {key: (each.path, _used_by(each.path, each.text)) for key, each in self.buffers.items()}
        uses = {**self._index.uses, **opened}
        found = [path]
        for inner in found:  # The list grows.
            found += [user for user, (_, used) in uses.items() if inner in used and user not in found]
        return [uses[user][0] for user in reversed(found[1:])]

    def home(self, path: Path) -> Analysis:
        """A file's own task or, if it relies on names that a user of it declares, that user's."""
        if path not in self._homes:
            self._homes[path] = self._find_home(path)
        return self._homes[path]

    def _find_home(self, path: Path) -> Analysis:
        key, own = real(path), self.analysis(path)

        def undeclared(analysis: Analysis) -> int:
            return sum(each.is_undeclared for each in analysis.occurrences_in(analysis.sources[key]))

        if not (self._likely_users(key) and undeclared(own)):
            return own
        return next((user for user in self.users(path) if undeclared(user) < undeclared(own)), own)
