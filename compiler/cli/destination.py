"""Where a command's one document goes: to the file of `-o`, or to standard output."""

import sys
from pathlib import Path

from ..base.diagnostics import Diagnostic, InputError
from ..base.writing import OutputFile
from .terminal import say


def check_destination_file(path: Path, kind: str, *, is_named_so: bool) -> None:
    """A slip such as `-o task.team` must not cost the task, so only a file of this kind is replaced."""
    file = OutputFile(path)
    file.check()
    if not is_named_so and not file.is_stream and path.exists() and path.stat().st_size:
        message = f"{path} already exists, and is not named like {kind}"
        raise InputError(Diagnostic("output", message, hint="delete it, or choose another place with -o"))


def deliver(content: bytes, path: Path | None) -> None:
    if path is None:
        sys.stdout.buffer.write(content)
        return
    file = OutputFile(path)
    file.write(content)
    if not file.is_standard_output:
        say(f"wrote {path}")
