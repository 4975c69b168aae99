"""`TaskSource`: the text of a task, with all else that it takes to read it again."""

from collections.abc import Mapping
from pathlib import Path

from attrs import field, frozen

from .diagnostics import Source


@frozen(eq=False, repr=False)
class TaskSource(Source):
    defines: Mapping[str, int]
    folder: Path
    # The text of each file that `use` names, by its path from `folder`. Loading fills it.
    files: dict[str, str] = field(repr=False)
