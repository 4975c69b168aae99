"""Breaks a `Box` into lines, from the outside in."""

from collections.abc import Iterator

from attrs import Factory, define

from .boxes import WIDTH, Box, Breaks, Gap, width

_INDENT = "  "
_MOST_LEVELS = 30  # Or the text of a deeply nested formula would grow with the square of its depth.


@define
class PrintedLine:
    cells: list[str] = Factory(lambda: [""])
    rule: str = ""  # Of the statement that has the cells.
    comment: str = ""


def print_lines(file: Box) -> list[PrintedLine]:
    printer = _Printer()
    unfinished = [printer.parts(file, 0, 0)]  # Boxes may nest deeper than Python's calls.
    while unfinished:
        if inner := next(unfinished[-1], None):
            unfinished.append(printer.parts(*inner))
        else:
            unfinished.pop()
    return printer.lines[1:-1]  # The file's two ends stand on lines of their own.


class _Printer:
    def __init__(self) -> None:
        self.lines = [PrintedLine()]
        self._column = 0

    def parts(self, box: Box, level: int, tail: int) -> Iterator[tuple[Box, int, int]]:
        """Prints a box's own text, and yields each part in its turn. `tail` must fit after the box."""
        if box.flat is not None and (box.is_solid or self._column + width(box.flat) + tail <= WIDTH):
            first, *rest = box.cells or (box.flat,)
            self._write(first)
            for cell in rest:
                self.lines[-1].rule = box.rule
                self.lines[-1].cells.append("")
                self._write(cell)
            return
        tails, runs = _widths(box, tail)
        indent = int(box.hangs)
        yield box.parts[0], level + indent, tails[0]
        for at, gap in enumerate(box.gaps, 1):
            is_full = gap.breaks is Breaks.IF_FULL and self._column + runs[at] > WIDTH
            if gap.is_forced or gap.breaks is Breaks.WITH_BOX or is_full:
                indent = gap.indent
                self._break(gap, level, closes=box.parts[at].sign in (")", "}"))
            else:
                self._write(gap.flat)
            yield box.parts[at], level + indent, tails[at]

    def _write(self, text: str) -> None:
        self.lines[-1].cells[-1] += text
        self._column += width(text)

    def _break(self, gap: Gap, level: int, *, closes: bool) -> None:
        self.lines[-1].comment = gap.remarks.trailing
        for line in gap.remarks.lines:
            self._new_line(level + (1 if closes else gap.indent) if line else 0)
            self._write(line)
        self._new_line(level + gap.indent)

    def _new_line(self, level: int) -> None:
        self.lines.append(PrintedLine())
        self._column = 0
        self._write(_INDENT * min(level, _MOST_LEVELS))


def _widths(box: Box, tail: int) -> tuple[list[int], list[int]]:
    """For each part, the width that must fit after it, and that from its gap to the box's next break."""
    tails, runs = [tail], [tail]
    for gap, part in zip(reversed(box.gaps), reversed(box.parts), strict=False):
        runs[-1] += len(gap.flat) + (WIDTH if part.flat is None else width(part.flat))
        runs.append(0 if gap.may_break else runs[-1])
        tails.append(0 if gap.may_break else len(gap.flat) + part.head + (tails[-1] if part.is_solid else 0))
    return tails[::-1], runs[::-1]
