"""Lines up the actions, or the rules, that stand on consecutive lines.

action fetch   by waiter { pre !coffee  post coffee }
action deliver by waiter { pre coffee   post delivered }
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from .boxes import WIDTH, width
from .printer import PrintedLine

_MOST_PADDING = 24  # The eye loses a line across more.


def aligned(lines: Sequence[PrintedLine]) -> Iterator[str]:
    for _, run in groupby(lines, key=lambda line: line.rule):
        _align([line.cells for line in run], 0)
    for line in lines:
        yield "".join(line.cells) + (line.comment and f"  {line.comment}")


def _align(rows: Sequence[list[str]], column: int) -> None:
    """Pads one column, and then the later ones among the rows that came to agree."""
    for block in _blocks([row for row in rows if len(row) > column + 1], column):
        widest = max(width(row[column]) for row in block)
        for row in block:
            row[column] += " " * (widest - width(row[column]))
        _align(block, column + 1)


def _blocks(rows: Sequence[list[str]], column: int) -> Iterator[list[list[str]]]:
    """A row starts a new block if it would push a line past the margin, or open too wide a gap."""
    block: list[list[str]] = []
    widest = allowed = 0
    for row in rows:
        own = width(row[column])
        most = own + min(_MOST_PADDING, WIDTH - sum(map(width, row)))
        if block and max(widest, own) <= min(allowed, most):
            block.append(row)
            widest, allowed = max(widest, own), min(allowed, most)
            continue
        if block:
            yield block
        block, widest, allowed = [row], own, most
    if block:
        yield block
