"""Errors and warnings as data. The terminal and `--json` both read these records."""

from collections.abc import Iterable
from typing import Literal

from attrs import field, frozen


@frozen(eq=False, repr=False)
class Source:
    """The text of one input, with line ends as `\\n`, under the name that messages show."""

    name: str
    text: str = field(repr=False)


@frozen
class Span:
    """The characters `start` up to, but without, `end`."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]


@frozen
class Label:
    span: Span
    text: str = ""


@frozen
class Diagnostic:
    """One finding. The first label marks what is wrong; later ones mark what it clashes with."""

    code: str
    message: str
    labels: tuple[Label, ...] = ()
    notes: tuple[str, ...] = ()
    hint: str | None = None
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        place = "".join(f"{at.span.source.name}:{at.span.line}:{at.span.column}: " for at in self.labels[:1])
        return f"{place}{self.message}" + (f" ({self.hint})" if self.hint else "")


class InputError(Exception):
    """The user's input is wrong. Any other exception from the compiler is our bug."""

    def __init__(self, diagnostics: Diagnostic | Iterable[Diagnostic]) -> None:
        self.diagnostics = (diagnostics,) if isinstance(diagnostics, Diagnostic) else tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))
