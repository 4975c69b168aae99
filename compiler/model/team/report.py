"""Collects the errors of one lowering, so that a run reports all the independent ones."""

from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from ...base.diagnostics import Diagnostic, InputError, Label, Source, Span
from .errors import Problem
from .limits import MOST_ERRORS

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class AbandonedError(Exception):
    """Gives up on a construct whose error is already in the report."""


def each(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """Like `map`, but goes on after an error, so that the later items report theirs too."""
    results: list[_Result] = []
    abandoned = False
    for item in items:
        try:
            results.append(function(item))
        except AbandonedError:
            abandoned = True
    if abandoned:
        raise AbandonedError
    return results


# What is left of the block is skipped after an error.
independent = suppress(AbandonedError)


class ErrorLog:
    def __init__(self, library: Container[Source]) -> None:
        self.expansions: list[Span] = []  # The uses of the `def`s that are being expanded, outermost first.
        self._library = library
        self._errors: dict[tuple[str, Span], Diagnostic] = {}

    def __bool__(self) -> bool:
        return bool(self._errors)

    def has(self, problem: Problem, span: Span) -> bool:
        return (problem.code, span) in self._errors

    def error(
        self,
        problem: Problem,
        span: Span,
        *,
        other: Span | None = None,
        hint: str | None = None,
        note: str | None = None,
        **facts: object,
    ) -> AbandonedError:
        """Records an error once, however often a loop meets it. Raise the result to give up."""
        labels = self._labels(span)
        if not self.has(problem, labels[0].span):
            if len(self._errors) == MOST_ERRORS:
                raise self._failure()
            self._errors[problem.code, labels[0].span] = Diagnostic(
                problem.code,
                problem.message.format(**facts),
                (*labels, Label(other, problem.other)) if other else labels,
                (note,) if note else (),
                hint or (problem.hint and problem.hint.format(**facts)),
            )
        return AbandonedError()

    def _labels(self, span: Span) -> tuple[Label, ...]:
        uses = [use for use in self.expansions if use.source not in self._library]
        if uses and span.source in self._library:  # The mistake is the caller's.
            return Label(uses[-1]), Label(span, "it is defined like this")
        if uses and not (span.source is uses[0].source and uses[0].start <= span.start < uses[0].end):
            return Label(span), Label(uses[0], "in this use of the `def`")
        return (Label(span),)

    def stop(self, problem: Problem, span: Span, **facts: Any) -> InputError:
        """Records an error after which no more work is done. Raise the result."""
        self.error(problem, span, **facts)
        return self._failure()

    def finish(self) -> None:
        if self._errors:
            raise self._failure()

    def _failure(self) -> InputError:
        places = sorted(self._errors, key=lambda key: (key[1].source.name, key[1].start))
        return InputError(self._errors[place] for place in places)
