"""Collects the errors and warnings of one input, so that a run reports all the independent ones."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

from .diagnostics import Diagnostic, InputError, Span

MOST_FINDINGS = 50  # Of errors, and of warnings.

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class AbandonedError(Exception):
    """Gives up on a construct whose error is already on record."""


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


class Findings:
    """Keeps one finding of a kind for each place, however often a loop meets it."""

    def __init__(self) -> None:
        self._errors: dict[tuple[str, Span], Diagnostic] = {}
        self._warnings: dict[tuple[str, Span], Diagnostic] = {}

    @property
    def has_errors(self) -> bool:
        return bool(self._errors)

    def has_error(self, kind: str, span: Span) -> bool:
        return (kind, span) in self._errors

    def add(self, found: Diagnostic, kind: str | None = None) -> AbandonedError:
        """Its kind is its code, unless given. Raise the result to give up on the construct."""
        kept = self._errors if found.severity == "error" else self._warnings
        key = kind or found.code, found.labels[0].span
        if len(kept) < MOST_FINDINGS:
            kept.setdefault(key, found)
        elif kept is self._errors and key not in kept:
            raise self.failure()
        return AbandonedError()

    def failure(self) -> InputError:
        return InputError(_in_order(self._errors.values()))

    def finish(self) -> tuple[Diagnostic, ...]:
        """Raises the errors. If there are none, gives the warnings."""
        if self._errors:
            raise self.failure()
        return _in_order(self._warnings.values())


def _in_order(findings: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(
        sorted(findings, key=lambda found: (found.labels[0].span.source.name, found.labels[0].span.start))
    )
