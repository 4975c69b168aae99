"""`Analysis`: a task and the files that it uses, as far as they can be read."""

import os
import threading
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from ..base.diagnostics import Diagnostic, InputError, Source, Span
from ..base.source import TaskSource
from ..loading import STDLIB, gather_team, lower_gathered
from ..model.ir import Task
from ..model.team.names import Names, declared_names
from ..model.team.program import Statements
from ..syntax.team import tree
from .occurrences import Occurrence, occurrences


class Lowered(NamedTuple):
    task: Task | None
    diagnostics: tuple[Diagnostic, ...]


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def is_standard(source: Source) -> bool:
    return source.name.startswith("<") and source.name.endswith(">")


@lru_cache(256)
def path_of(source: Source) -> Path:
    """What tells one file from another."""
    return real(STDLIB / f"{source.name[1:-1]}.team" if is_standard(source) else source.name)


class Analysis:
    def __init__(self, path: Path, read: Callable[[Path], Source]) -> None:
        self.source = TaskSource(str(path), read(path).text, {}, path.parent, {})
        try:
            self.program = gather_team(self.source, read)
        except InputError as error:
            self.program = Statements((), (), {}, {}, error.diagnostics)
        self.sources = {path_of(source): source for source in (self.source, *self.program.files)}
        self._lowering = threading.Lock()
        self._lowered: Lowered | None = None

    @property
    def is_whole(self) -> bool:
        """Whether each `use` found its file."""
        return bool(self.program.files) and None not in self.program.used.values()

    def lowered(self) -> Lowered:
        with self._lowering:
            self._lowered = self._lowered or self._lower()
            return self._lowered

    def _lower(self) -> Lowered:
        # Without a file that it uses, most names would be unknown. An empty file is one yet to be written.
        if not (self.is_whole and self.program.statements):
            return Lowered(None, self.program.errors)
        try:
            task = lower_gathered(self.source, self.program)
        except InputError as error:
            return Lowered(None, error.diagnostics)
        return Lowered(task, task.warnings)

    @cached_property
    def statements(self) -> list[tree.Statement]:
        """With the broken ones, and without those of standard modules."""
        files = self.program.files.items()
        return [each for source, parsed in files if not is_standard(source) for each in parsed.root]

    @cached_property
    def names(self) -> Names:
        return declared_names(self.statements, self.program.library)

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        # A sound goal is taken as it was gathered, since only then is `try (` known not to be a call.
        gathered = {each.span: each for each in self.program.statements if isinstance(each, tree.Query)}
        statements = [gathered.get(each.span, each) for each in self.statements]
        library = (each for each in self.program.library if self.names.defs[each.name.text] is each)
        return occurrences((*statements, *library), self.names)

    def occurrences_in(self, source: Source) -> list[Occurrence]:
        return [each for each in self.occurrences if each.span.source is source]

    def occurrence_at(self, cursor: Span) -> Occurrence | None:
        found = self.occurrences_in(cursor.source)
        return next((each for each in found if each.span.start <= cursor.start <= each.span.end), None)

    def statements_of(self, source: Source) -> Iterator[tree.Statement]:
        """Those in loops too, in the order of the text."""
        parsed = self.program.files.get(source)
        pending: list[tree.Statement] = list(reversed(parsed.root)) if parsed else []
        while pending:
            yield (statement := pending.pop())
            if isinstance(statement, tree.Loop):
                pending += reversed(statement.body)

    def entrance(self, path: Path) -> Span | None:
        """The `use` in the task's own file that leads to another file."""
        openers = {path_of(used): use for use, used in reversed(list(self.program.used.items())) if used}
        use = openers.get(path)
        while use and use.source is not self.source:
            use = openers.get(path_of(use.source))
        return use
