"""`teamc export`: writes stored machines as JSON, or in another library's text format."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from ...runtime.formats import icarte, json, neary
from ...runtime.machine import FormatError, Machine
from ..base.diagnostics import Diagnostic, InputError
from ..emit.names import module_names
from ..loading.machine_files import load_machines
from .progress import limited


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "machines", nargs="+", metavar="MACHINES", help="a generated package, or machine files"
    )
    parser.add_argument("--to", choices=("json", "icarte", "neary"), default="json", help="by default, json")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help="a file for JSON, which is otherwise printed; a folder for the others",
    )


def run(arguments: argparse.Namespace) -> int:
    machines, warnings = limited(arguments, lambda: load_machines(arguments.machines))
    if not machines:
        raise InputError(
            Diagnostic("export", "there are no machines to export, since the goal's team is empty")
        )
    notes = [warning.message for warning in warnings]
    if arguments.to != "json":
        files = _text_files(machines, arguments.to, arguments.output or Path(arguments.to), notes)
    elif arguments.output:
        files = {arguments.output: json.dumps(machines)}
    else:
        files = {}
        sys.stdout.write(json.dumps(machines))
    _write_new(files)
    for note in notes:
        print(f"warning: {note}", file=sys.stderr)
    return 0


def _text_files(
    machines: Mapping[str, Machine], format: str, folder: Path, notes: list[str]
) -> dict[Path, str]:
    files: dict[Path, str] = {}
    for agent, stem in module_names(machines, ()).items():
        try:
            exported = (icarte if format == "icarte" else neary).export(machines[agent])
        except FormatError as error:
            raise InputError(Diagnostic("export", str(error))) from None
        files[folder / f"{stem}.txt"] = exported.text
        notes += exported.notes
    return files


def _write_new(files: Mapping[Path, str]) -> None:
    """An exported file may have been edited since, so none is replaced."""
    try:
        for path, text in files.items():
            if path.exists() and path.read_bytes() != text.encode():
                hint = "delete it, or choose another place with -o"
                raise InputError(Diagnostic("output", f"{path} already exists", hint=hint))
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
            print(f"wrote {path}")
    except OSError as error:
        raise InputError(
            Diagnostic("output", f"cannot write {error.filename or 'the file'}: {error.strerror}")
        ) from None
