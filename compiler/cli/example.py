"""`teamc example`: lists the standard tasks, or copies one and its worlds into the current folder."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from ... import stdlib
from ..base.diagnostics import Diagnostic, InputError
from ..base.suggest import suggestion

TASKS = Path(stdlib.__file__).with_name("tasks")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="the task to copy; without it, all are listed"
    )


def run(arguments: Namespace) -> int:
    tasks = {path.stem: path for path in sorted(TASKS.glob("*.team"))}
    if arguments.name is None:
        width = max(map(len, tasks))
        for name, path in tasks.items():
            print(f"{name:<{width}}  {_summary(path)}")
        return 0

    name = arguments.name.removesuffix(".team")
    if name not in tasks:
        hint = suggestion(name, tasks) or f"the examples are {', '.join(tasks)}"
        raise InputError(Diagnostic("example", f"there is no example `{name}`", hint=hint))
    files = [tasks[name], *TASKS.glob(f"{name}.toml"), *sorted(TASKS.glob(f"{name}_*.toml"))]
    if in_the_way := [file.name for file in files if os.path.lexists(file.name) and not _is_copied(file)]:
        hint = "nothing was written; move it away, or run this in another folder"
        raise InputError(
            Diagnostic("file", f"{taken} is already here, and differs from the example", hint=hint)
            for taken in in_the_way
        )
    for file in files:
        print(f"{file.name} is already here" if _is_copied(file) else f"wrote {_copy(file)}")
    return 0


def _summary(task: Path) -> str:
    return task.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")


def _is_copied(file: Path) -> bool:
    here = Path(file.name)
    with suppress(OSError):
        return here.is_file() and here.read_bytes() == file.read_bytes()
    return False


def _copy(file: Path) -> Path:
    here = Path(file.name)
    try:
        with here.open("xb") as copy:
            copy.write(file.read_bytes())
    except OSError as error:
        if not isinstance(error, FileExistsError):  # Half a copy would block the next try.
            with suppress(OSError):
                here.unlink()
        raise InputError(Diagnostic("file", f"cannot write {here}: {error.strerror}")) from None
    return here
