"""Prints lines, tables and JSON. Users' text is never markup, and plain lines do not load rich."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

Part = str | tuple[str, str]  # Text, or text with its rich style.

_WIDTH_IN_A_FILE = 120
_OWN_KEYS: Mapping[str, Mapping[str, object]] = {
    "build": {"output": None},
    "train": {"runs": [], "files": []},
}


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    class PipeConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # Rich would exit with 1, which reads as the verdict `fails`.

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _WIDTH_IN_A_FILE
    return PipeConsole(stderr=stderr, width=width, markup=False, highlight=False, emoji=False)


def visible(text: str) -> str:
    """Control characters could move the cursor or reorder the line, so they are spelled out."""
    spaced = text.replace("\t", "    ")
    if spaced.isprintable():
        return spaced
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in spaced)


def say(*parts: Part) -> None:
    """One line on standard output."""
    styled = [(visible(part), "") if isinstance(part, str) else (visible(part[0]), part[1]) for part in parts]
    if sys.stdout.isatty():
        from rich.text import Text

        console().print(Text.assemble(*styled), soft_wrap=True)
    else:
        print("".join(text for text, _ in styled))


def print_table(
    console: "Console", headers: Sequence[str], rows: Iterable[Sequence[str]], marked: Collection[int] = ()
) -> None:
    """Indented columns that wrap to the terminal's width. `marked` rows, counted from 0, stand out."""
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, padding=(0, 0, 0, 2), header_style="bold")
    for header in headers:
        table.add_column(Text(visible(header)), overflow="fold")
    for number, row in enumerate(rows):
        cells = (Text("\n".join(map(visible, cell.split("\n")))) for cell in row)
        table.add_row(*cells, style="bold red" if number in marked else None)
    for segments in console.render_lines(table, pad=False):
        line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        line.rstrip()
        console.print(line, soft_wrap=True)


def say_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A table on standard output. One that needs neither style nor wrapping is just plain lines."""
    widths = [max(map(len, column)) for column in zip(headers, *rows, strict=True)]
    lines = ["".join(map("  {:<{}}".format, row, widths)) for row in (headers, *rows)]
    is_plain = all(line.isascii() and line.isprintable() and len(line) <= _WIDTH_IN_A_FILE for line in lines)
    if is_plain and not sys.stdout.isatty():
        print("\n".join(map(str.rstrip, lines)))
    else:
        print_table(console(), headers, rows)


def print_bare_json(command: str, diagnostics: Sequence[Mapping[str, object]], **more: object) -> None:
    """The object of a command that reached no verdict. It has every key that a report would have."""
    keys: dict[str, object] = {
        "results": [],
        "diagnostics": diagnostics,
        "reachable_states": None,
        "seconds": {},
    }
    print_json({**keys, **_OWN_KEYS.get(command, {}), **more})


def print_json(document: Mapping[str, object]) -> None:
    import json

    print(json.dumps(document, indent=2))
