"""`teamc example`: lists the standard tasks, or copies one here with its worlds, or its label and learner."""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ... import stdlib
from ..base.diagnostics import Diagnostic, InputError
from ..base.suggest import suggestion
from ..base.writing import OutputFolder, holds

TASKS = Path(stdlib.__file__).with_name("tasks")
ENVIRONMENTS = TASKS.with_name("environments")  # Tasks for other libraries' environments.


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="the task to copy; without it, all are listed"
    )


def run(arguments: Namespace) -> int:
    tasks = {path.stem: path for folder in (TASKS, ENVIRONMENTS) for path in sorted(folder.glob("*.team"))}
    if arguments.name is None:
        width = max(map(len, tasks))
        for name, path in tasks.items():
            print(f"{name:<{width}}  {_summary(path)}")
        return 0

    name = arguments.name.removesuffix(".team")
    if name not in tasks:
        hint = suggestion(name, tasks) or f"the examples are {', '.join(tasks)}"
        raise InputError(Diagnostic("example", f"there is no example `{name}`", hint=hint))
    files = _files_of(tasks[name])
    missing = {
        file.name: file.read_bytes() for file in files if not holds(Path(file.name), file.read_bytes())
    }
    if in_the_way := list(filter(os.path.lexists, missing)):
        hint = "nothing was written; move it away, or run this in another folder"
        raise InputError(
            Diagnostic("file", f"{taken} is already here, and differs from the example", hint=hint)
            for taken in in_the_way
        )
    if missing:
        OutputFolder(Path(), "the example").write(missing)
    for file in files:
        print(f"wrote {file.name}" if file.name in missing else f"{file.name} is already here")
    return 0


def _files_of(task: Path) -> list[Path]:
    """Those named after it, and the modules beside it that its scripts import."""
    name, folder = task.stem, task.parent
    patterns = (f"{name}.team", f"{name}.py", f"train_{name}*.py", f"{name}.toml", f"{name}_*.toml")
    files = [file for each in patterns for file in sorted(folder.glob(each))]
    scripts = "\n".join(file.read_text(encoding="utf-8") for file in files if file.suffix == ".py")
    modules = (folder / f"{module}.py" for module in re.findall(r"^from (\w+) import", scripts, re.MULTILINE))
    return list(dict.fromkeys([*files, *filter(Path.exists, modules)]))


def _summary(task: Path) -> str:
    return task.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
