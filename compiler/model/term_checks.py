"""The checks that ISPL and SRML files have in common, with their findings placed by `Term`s."""

from collections.abc import Collection, Iterable

from ..base.diagnostics import Diagnostic, Label, Source, Span
from ..base.findings import AbandonedError, Findings
from ..base.suggest import suggestion
from ..syntax.terms import Term

MAX_NESTING = 100


class TermChecks(Findings):
    def __init__(self, source: Source, reserved: Collection[str]) -> None:
        super().__init__()
        self.source = source
        self._reserved = reserved

    def span(self, first: Term, last: Term | None = None) -> Span:
        return Span(self.source, first.start, (last or first).end)

    def error(
        self, code: str, message: str, at: Term, hint: str | None = None, earlier: Term | None = None
    ) -> AbandonedError:
        labels = [Label(self.span(at)), *([Label(self.span(earlier), "first here")] if earlier else [])]
        return self.add(Diagnostic(code, message, tuple(labels), hint=hint), kind=message)

    def warn(self, code: str, message: str, at: Term, hint: str | None = None) -> None:
        self.add(Diagnostic(code, message, (Label(self.span(at)),), hint=hint, severity="warning"))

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
            raise self.failure()
