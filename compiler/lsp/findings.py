"""Errors, lints, verdicts and fixes, as one file shows them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attrs import evolve
from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity

from ..base.diagnostics import Diagnostic, Label, Span
from ..driver.report import Report
from ..explain.records import Explanation
from ..model.ir import Query
from ..model.results import Result, Verdict
from .analysis import Analysis, path_of
from .document import Document

_SEVERITIES = {
    "error": DiagnosticSeverity.Error,
    "warning": DiagnosticSeverity.Warning,
    Verdict.HOLDS: DiagnosticSeverity.Information,
    Verdict.FAILS: DiagnosticSeverity.Error,
    Verdict.UNKNOWN: DiagnosticSeverity.Warning,
    "solving": DiagnosticSeverity.Hint,
}


class Notice(NamedTuple):
    diagnostic: types.Diagnostic
    lines: range  # On which its fixes are offered.
    fixes: Sequence[types.CodeAction] = ()


def problems(document: Document, diagnostics: Iterable[Diagnostic]) -> Iterator[Notice]:
    for each in diagnostics:
        text = [each.message, *(label.text for label in each.labels[:1]), *each.notes]
        text += [f"help: {each.hint}"] if each.hint else []
        if shown := _shown(document, each.code, each.severity, text, each.labels):
            yield Notice(shown, range(0))


def still_in_place(diagnostics: Iterable[Diagnostic], analysis: Analysis) -> Iterator[Diagnostic]:
    """Those of an earlier text whose lines have at most been moved."""
    for each in diagnostics:
        spans = [_moved(label.span, analysis) for label in each.labels]
        labels = tuple(
            Label(span, label.text) for span, label in zip(spans, each.labels, strict=True) if span
        )
        if labels and all(spans):
            yield evolve(each, labels=labels)


def _moved(span: Span, analysis: Analysis) -> Span | None:
    source = analysis.sources.get(path_of(span.source))
    old, new = (f"\n{each.text}\n" for each in (span.source, source or span.source))
    first = old.rfind("\n", 0, span.start + 1)
    lines = old[first : old.index("\n", span.end + 1) + 1]
    if source is None or new.count(lines) != 1:
        return None
    shift = new.index(lines) - first
    return Span(source, span.start + shift, span.end + shift)


def verdicts(document: Document, queries: Iterable[Query], report: Report) -> Iterator[Notice]:
    results = {result.name: result for result in report.results}
    for query in queries:
        if query.span:
            yield from _verdict(document, query, query.span, results.get(query.name), report)


def _verdict(
    document: Document, query: Query, span: Span, result: Result | None, report: Report
) -> Iterator[Notice]:
    explanation = report.explanations.get(query.name)
    code = result.verdict.value if result else "solving"
    text = [f"{query.name}: {code}", result.reason if result else "", *_cause(explanation)]
    head = Label(Span(span.source, span.start, span.start + len(span.text.partition(":")[0].rstrip())))
    if shown := _shown(document, code, code, text, (head,), explanation.labels if explanation else ()):
        lines = range(shown.range.start.line, shown.range.start.line + span.text.count("\n") + 1)
        fixes = [
            types.CodeAction(
                fix.description[:1].upper() + fix.description[1:],
                types.CodeActionKind.QuickFix,
                [shown],
                edit=document.locator.edit((edit.span, edit.text) for edit in fix.edits),
            )
            for fix in (explanation.mends if explanation else ())
        ]
        yield Notice(shown, lines, fixes)


def _cause(explanation: Explanation | None) -> Iterator[str]:
    if explanation:
        yield from (explanation.message, *explanation.notes)
        yield from (f"it holds if you {fix.description}" for fix in explanation.mends)
        if explanation.run:
            yield "`teamc check` shows the run"


def _shown(
    document: Document,
    code: str,
    severity: str,
    text: Sequence[str],
    labels: Sequence[Label],
    related: Sequence[Label] = (),
) -> types.Diagnostic | None:
    """What is wrong in a used file is shown at its `use`. What is wrong in a user is not shown."""
    analysis, locator = document.analysis, document.locator
    place = next((label.span for label in labels if path_of(label.span.source) == document.key), None)
    message = "\n".join(filter(None, text))
    if place is None and document.source is not analysis.source:
        return None
    if place is None and labels:
        first = labels[0].span
        place = analysis.entrance(path_of(first.source))
        message = f"{path_of(first.source).name}:{first.line}: {message}"
    return types.Diagnostic(
        locator.range(place or Span(document.source, 0, 0)),
        message,
        _SEVERITIES[severity],
        code,
        source="teamc",
        related_information=[
            types.DiagnosticRelatedInformation(locator.location(label.span), label.text or "here")
            for label in (*labels, *related)
            if label.span is not place
        ],
    )
