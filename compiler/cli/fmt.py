"""`teamc fmt`: gives `.team` files their one layout."""

import codecs
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..base.diagnostics import Diagnostic, InputError
from ..base.writing import OutputFile
from ..formatter import format_text
from ..loading import FORMATS, MOST_BYTES, decoded, read_bytes
from ..loading.folders import team_files
from .terminal import say

_STANDARD_INPUT = "-"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        default=[os.curdir],
        metavar="PATH",
        help="a .team file, a folder to search, or - for standard input; by default, the current folder",
    )
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and exit with 1 if any file would change"
    )


def run(arguments: Namespace) -> int:
    """A file that is refused does not stop the others."""
    paths: list[str] = arguments.paths
    if _STANDARD_INPUT in paths:
        if len(paths) > 1:
            raise InputError(Diagnostic("usage", "standard input cannot be formatted together with files"))
        return _filter(check=arguments.check)
    errors: list[Diagnostic] = []
    is_any_changed = False
    for name in {os.path.realpath(name): name for name in _files(paths, errors)}.values():
        try:
            if _rewrite(name, check=arguments.check):
                say(f"would reformat {name}" if arguments.check else f"reformatted {name}")
                is_any_changed = True
        except InputError as error:
            errors += error.diagnostics
    if errors:
        sys.stdout.flush()
        raise InputError(errors)
    return int(is_any_changed and arguments.check)


def _files(paths: Sequence[str], errors: list[Diagnostic]) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        errors.append(Diagnostic("file", f"cannot read {error.filename}: {error.strerror}"))

    for path in paths:
        if not os.path.isdir(path):
            yield path
        elif found := list(map(str, team_files(Path(path), refuse))):
            yield from found
        else:
            print(f"there is no .team file in {path}", file=sys.stderr)


def _rewrite(name: str, *, check: bool) -> bool:
    file = OutputFile(Path(name))
    if FORMATS.get(file.path.suffix.lower(), "team") != "team":
        raise InputError(Diagnostic("format", f"{name} is not a .team file, and only those have a layout"))
    if file.is_stream and not check:
        hint = "give `-` to format standard input"
        raise InputError(Diagnostic("file", f"{name} is not a file that can be rewritten", hint=hint))
    content = read_bytes(name)
    formatted = _formatted(name, content)
    if formatted != content and not check:
        file.write(formatted)
    return formatted != content


def _filter(*, check: bool) -> int:
    content = sys.stdin.buffer.read(MOST_BYTES + 1)
    formatted = _formatted("<stdin>", content)
    if not check:
        sys.stdout.buffer.write(formatted)
    elif formatted != content:
        say("would reformat <stdin>")
        return 1
    return 0


def _formatted(name: str, content: bytes) -> bytes:
    text = format_text(name, decoded(name, content))
    return text.encode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8")
