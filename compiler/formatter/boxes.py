"""`Box`: a piece of text that is printed on one line if it fits, and else is broken at its gaps.

This is the model of Oppen, "Prettyprinting" (1980). `f(a, b)` has the parts `f ( a , b )`, and its gaps
before `a`, `b` and `)` break together.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

WIDTH = 110


class Breaks(Enum):
    NEVER = auto()  # Unless it holds a comment.
    IF_FULL = auto()  # If the text up to the box's next such gap does not fit.
    WITH_BOX = auto()  # If the whole box does not fit.
    ALWAYS = auto()


class Remarks(NamedTuple):
    """What stands between two tokens, besides spaces."""

    trailing: str = ""  # A comment on the line of the first.
    lines: tuple[str, ...] = ()  # Comments on lines of their own, and blank lines.


class Gap(NamedTuple):
    flat: str
    breaks: Breaks = Breaks.NEVER
    indent: int = 1  # Of the next line, in levels from the box's own.
    remarks: Remarks = Remarks()

    @property
    def is_forced(self) -> bool:
        return self.breaks is Breaks.ALWAYS or any(self.remarks)

    @property
    def may_break(self) -> bool:
        return self.breaks is not Breaks.NEVER or any(self.remarks)


class Box(NamedTuple):
    start: int  # In the source.
    rule: str  # Of the grammar. A token has none, or `NAME`.
    flat: str | None  # None if it can never stand on one line.
    head: int  # Its width up to the first gap that may break.
    is_solid: bool = True  # It has no such gap.
    parts: Sequence["Box"] = ()
    gaps: Sequence[Gap] = ()  # Between the parts.
    hangs: bool = False  # Later lines of its first part are indented as those of the others are.
    cells: Sequence[str] = ()  # `flat`, cut where it lines up with its neighbours.

    @property
    def sign(self) -> str | None:
        """Its text, if it is a word or a sign of the language."""
        return None if self.rule else self.flat


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def joined(parts: Sequence[Box], gaps: Sequence[Gap]) -> str | None:
    """The parts on one line, if they can be."""
    if any(part.flat is None for part in parts) or any(gap.is_forced for gap in gaps):
        return None
    return f"{parts[0].flat}" + "".join(
        f"{g.flat}{part.flat}" for g, part in zip(gaps, parts[1:], strict=True)
    )


def box_of(rule: str, parts: Sequence[Box], gaps: Sequence[Gap], *, hangs: bool = False) -> Box:
    head, is_solid = parts[0].head, parts[0].is_solid
    for gap, part in zip(gaps, parts[1:], strict=True):
        if not (is_solid := is_solid and not gap.may_break):
            break
        head, is_solid = head + len(gap.flat) + part.head, part.is_solid
    flat = joined(parts, gaps)
    # Dropping what is too long keeps deep nesting from taking quadratic room.
    return Box(
        parts[0].start,
        rule,
        flat if flat and width(flat) <= WIDTH else None,
        head,
        is_solid,
        parts,
        gaps,
        hangs,
    )
