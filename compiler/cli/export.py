"""`teamc export`: writes stored machines as JSON, or in another library's text format."""

import argparse
import sys
from collections.abc import Mapping
from pathlib import Path

from ...runtime.formats import icarte, json, neary
from ...runtime.machine import FormatError, Machine
from ..base.diagnostics import Diagnostic, InputError
from ..base.writing import holds
from ..emit.exports import write_exports
from ..emit.names import module_names
from ..loading.machine_files import load_machines
from .destination import check_destination_file, deliver
from .progress import limited
from .terminal import say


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
    if arguments.to == "json":
        _write_json(json.dumps(machines).encode(), arguments.output)
    else:
        files, folder = _text_files(machines, arguments.to, notes), arguments.output or Path(arguments.to)
        write_exports(files, folder, arguments.machines)
        for name in files:
            say(f"wrote {folder / name}")
    for note in notes:
        print(f"warning: {note}", file=sys.stderr)
    return 0


def _write_json(content: bytes, path: Path | None) -> None:
    if path and not holds(path, content):
        check_destination_file(path, "a JSON file", is_named_so=path.suffix.lower() == ".json")
    deliver(content, path)


def _text_files(machines: Mapping[str, Machine], format: str, notes: list[str]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for agent, stem in module_names(machines, ()).items():
        try:
            exported = (icarte if format == "icarte" else neary).export(machines[agent])
        except FormatError as error:
            raise InputError(Diagnostic("export", str(error))) from None
        files[f"{stem}.txt"] = exported.text.encode()
        notes += exported.notes
    return files
