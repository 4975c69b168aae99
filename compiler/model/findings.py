"""Gathers the errors and warnings of an ISPL or SRML file, so that one run reports them all."""

from collections.abc import Collection, Iterable

from ..base.diagnostics import Diagnostic, InputError, Label, Source, Span
from ..base.suggest import suggestion
from ..syntax.terms import Term

MAX_NESTING = 100
_MOST_FINDINGS = 50


class Findings:
    def __init__(self, source: Source, reserved: Collection[str]) -> None:
        self.source = source
        self._reserved = reserved
        self._errors: dict[tuple[int, str], Diagnostic] = {}
        self._warnings: list[Diagnostic] = []

    def span(self, first: Term, last: Term | None = None) -> Span:
        return Span(self.source, first.start, (last or first).end)

    def error(
        self, code: str, message: str, at: Term, hint: str | None = None, earlier: Term | None = None
    ) -> None:
        labels = [Label(self.span(at)), *([Label(self.span(earlier), "first here")] if earlier else [])]
        self._errors[at.start, message] = Diagnostic(code, message, tuple(labels), hint=hint)
        if len(self._errors) >= _MOST_FINDINGS:
            self.finish()

    def warn(self, code: str, message: str, at: Term, hint: str | None = None) -> None:
        if len(self._warnings) < _MOST_FINDINGS:
            labels = (Label(self.span(at)),)
            self._warnings.append(Diagnostic(code, message, labels, hint=hint, severity="warning"))

    def unknown(self, what: str, name: Term, candidates: Iterable[str]) -> None:
        self.error(
            "unknown-name", f"there is no {what} `{name.text}`", name, suggestion(name.text, candidates)
        )

    def check_name(self, name: Term) -> None:
        if name.text in self._reserved:
            self.error("reserved-word", f"`{name.text}` is a reserved word", name, "choose another name")

    def is_new(self, what: str, name: Term, declared: dict[str, Term]) -> bool:
        """Enters `name` in `declared`, and reports it if it was there."""
        first = declared.setdefault(name.text, name)
        if first is not name:
            self.error("duplicate", f"the {what} `{name.text}` is declared twice", name, earlier=first)
        return first is name

    def check_nesting(self, depth: int, at: Term) -> None:
        if depth > MAX_NESTING:
            self.error(
                "limit", f"operators are nested more than {MAX_NESTING} deep", at._replace(end=at.start + 1)
            )
            self.finish()

    def finish(self) -> tuple[Diagnostic, ...]:
        """Raises the errors, in the order of the file. If there are none, gives the warnings."""
        if self._errors:
            raise InputError(self._errors[place] for place in sorted(self._errors))
        return tuple(sorted(self._warnings, key=lambda warning: warning.labels[0].span.start))
