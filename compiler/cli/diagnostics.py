"""Shows diagnostics in a terminal, or as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ..base.diagnostics import Diagnostic, Label, Span
from .terminal import visible

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_FRAME = "bold blue"
_STYLES = {"error": "bold red", "warning": "bold yellow"}
_CUT = "..."
_NARROWEST = 40


def diagnostic_json(diagnostic: Diagnostic) -> dict[str, object]:
    """Lines and columns count characters from 1. `file`, `line` and `column` are those of the first label."""
    labels = list(map(label_json, diagnostic.labels))
    return {
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": diagnostic.message,
        **{key: labels[0][key] if labels else None for key in ("file", "line", "column")},
        "labels": labels,
        "notes": list(diagnostic.notes),
        "hint": diagnostic.hint,
    }


def label_json(label: Label) -> dict[str, object]:
    return {**_place(label.span), "text": label.text}


def _place(span: Span) -> dict[str, object]:
    end = Span(span.source, span.end, span.end)
    start = {"file": span.source.name, "line": span.line, "column": span.column}
    return {**start, "end_line": end.line, "end_column": end.column}


def print_diagnostics(console: "Console", diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        for line in _lines(diagnostic, console.width):
            console.print(line, soft_wrap=True)
        console.print()


def _lines(diagnostic: Diagnostic, width: int) -> Iterator["Text"]:
    from rich.text import Text

    style = _STYLES[diagnostic.severity]
    yield Text.assemble((diagnostic.severity, style), (f": {visible(diagnostic.message)}", "bold"))
    yield from label_lines(diagnostic.labels, style, width)
    indent = " " * _margin(diagnostic.labels)
    for note in diagnostic.notes:
        text = f"\n{indent}         ".join(map(visible, note.split("\n")))
        yield Text.assemble((f"{indent} = ", _FRAME), ("note: ", "bold"), text)
    if diagnostic.hint:
        yield Text.assemble((f"{indent} = ", _FRAME), ("help: ", "bold green"), visible(diagnostic.hint))


def label_lines(labels: Sequence[Label], style: str, width: int) -> Iterator["Text"]:
    """Each label's line of source, and the marks under it."""
    from rich.text import Text

    margin = _margin(labels)
    indent = " " * margin
    source = None
    for label in labels:
        span = label.span
        if span.source is not source:
            yield Text.assemble(
                (f"{indent}--> ", _FRAME), f"{visible(span.source.name)}:{span.line}:{span.column}"
            )
        is_first = source is None
        source = span.source
        line, marks = _excerpt(label, "^" if is_first else "-", max(width - margin - 3, _NARROWEST))
        yield Text.assemble((f"{span.line:>{margin}} | ", _FRAME), line)
        yield Text.assemble((f"{indent} | ", _FRAME), (marks, style if is_first else _FRAME))


def _margin(labels: Sequence[Label]) -> int:
    return max((len(str(label.span.line)) for label in labels), default=1)


def _excerpt(label: Label, mark: str, width: int) -> tuple[str, str]:
    """The first line of a span, cut to `width` cells around it, and the marks that go under it."""
    from rich.cells import cell_len

    text, start = label.span.source.text, label.span.start
    line_end = text.find("\n", start)
    line_end = len(text) if line_end < 0 else line_end
    end = min(label.span.end, line_end)
    before = visible(text[text.rfind("\n", 0, start) + 1 : start][-2 * width :])
    marked = visible(text[start:end][: 2 * width])
    after = visible(text[end:line_end][: 2 * width]).rstrip()
    if cell_len(before + marked + after) > width:
        before = _shortened(before[::-1], max(width // 3, width - cell_len(marked + after)))[::-1]
        room = width - cell_len(before)
        if cell_len(marked) > room - len(_CUT):
            marked, after = _shortened(marked + after, room), ""
        after = _shortened(after, room - cell_len(marked))
    marks = " " * cell_len(before) + mark * max(cell_len(marked), 1)
    words = visible(label.text)
    if cell_len(f"{marks} {words}") > width and cell_len(words) < cell_len(before):
        return before + marked + after, " " * (
            cell_len(before) - cell_len(words) - 1
        ) + f"{words} {marks.lstrip()}"
    return before + marked + after, f"{marks} {words}".rstrip()


def _shortened(text: str, cells: int) -> str:
    from rich.cells import cell_len, set_cell_size

    return text if cell_len(text) <= cells else set_cell_size(text, cells - len(_CUT)) + _CUT
