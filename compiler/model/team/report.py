"""Collects the errors of one lowering, so that a run reports all the independent ones."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from ...diagnostics import Diagnostic, InputError, Label, Span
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


class Report:
    def __init__(self) -> None:
        self.expansions: list[Span] = []  # The uses of the `def`s that are being expanded.
        self._errors: dict[tuple[str, Span], Diagnostic] = {}

    def __bool__(self) -> bool:
        return bool(self._errors)

    def has(self, code: str, span: Span) -> bool:
        return (code, span) in self._errors

    def error(
        self,
        code: str,
        message: str,
        span: Span,
        *others: Label,
        hint: str | None = None,
        notes: tuple[str, ...] = (),
    ) -> AbandonedError:
        """Records an error, once however often a loop meets it. Raise the result to give up on the construct."""
        if not self.has(code, span):
            if len(self._errors) == MOST_ERRORS:
                self.finish()
            uses = [
                Label(use, "in this use of the `def`")
                for use in self.expansions[:1]
                if not _within(span, use)
            ]
            self._errors[code, span] = Diagnostic(code, message, (Label(span), *others, *uses), notes, hint)
        return AbandonedError()

    def limit(self, message: str, span: Span, hint: str | None = None) -> InputError:
        """Records an error after which no more work is done. Raise the result."""
        self.error("limit", message, span, hint=hint)
        return self._failure()

    def finish(self) -> None:
        if self._errors:
            raise self._failure()

    def _failure(self) -> InputError:
        places = sorted(self._errors, key=lambda key: (key[1].source.name, key[1].start))
        return InputError(self._errors[place] for place in places)


def _within(inner: Span, outer: Span) -> bool:
    return inner.source is outer.source and outer.start <= inner.start < outer.end
