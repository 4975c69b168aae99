"""Renames across files. The renamed tasks are read again, and must mean what they did."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from lsprotocol import types

from ..base.diagnostics import Span
from ..explain.records import Edit, Fix
from .analysis import Analysis, is_standard, path_of
from .document import Document
from .navigation import everywhere
from .occurrences import Occurrence


class RefusalError(Exception):
    """Says why a request is not carried out."""


def prepare_rename(document: Document, params: types.PrepareRenameParams) -> types.Range:
    return document.locator.range(_renamable(document, params.position).span)


def rename(document: Document, params: types.RenameParams) -> types.WorkspaceEdit:
    old, new = _renamable(document, params.position).name, unicodedata.normalize("NFC", params.new_name)
    if not new.isidentifier():
        raise RefusalError(f"`{new}` is not a name")
    found, tasks = everywhere(document, params.position)
    spans = [each.span for each in found]
    if any(is_standard(span.source) for span in spans):  # Another task that shares a file may mean a pattern.
        raise RefusalError(f"`{old}` is part of teamc")
    edited = document.snapshot.edited(_renamed(spans, new))
    for task in tasks:
        if task.program.errors:
            raise RefusalError(f"some uses of `{old}` could be missed; first mend {task.program.errors[0]}")
        after = edited.analysis(Path(task.source.name))
        more = _errors(after) - _errors(task)
        if reason := next((each.message for each in after.lowered().diagnostics if each.code in more), None):
            raise RefusalError(f"`{old}` cannot be renamed `{new}`: {reason}")
        if _bindings(after) != _bindings(task):
            raise RefusalError(f"`{old}` cannot be renamed `{new}`, which means something else in some place")
    return document.locator.edit((span, new) for span in spans)


def _renamable(document: Document, position: types.Position) -> Occurrence:
    found = document.analysis.occurrence_at(document.cursor(position))
    if found is None:
        raise RefusalError("there is no name here that can be renamed")
    if found.is_undeclared:
        raise RefusalError(f"`{found.name}` is not declared")
    if isinstance(found.symbol, str) or is_standard(found.symbol.source):
        raise RefusalError(f"`{found.name}` is part of teamc")
    return found


def _renamed(spans: Sequence[Span], name: str) -> dict[Path, str]:
    by_file = groupby(spans, key=lambda span: path_of(span.source))
    return {path: Fix("", tuple(Edit(span, name) for span in own)).applied() for path, own in by_file}


def _errors(analysis: Analysis) -> Counter[str]:
    return Counter(each.code for each in analysis.lowered().diagnostics if each.severity == "error")


def _bindings(analysis: Analysis) -> list[int]:
    """For each occurrence, the number of what it means."""
    numbers: dict[Span | str, int] = {}
    own = (each for each in analysis.occurrences if not is_standard(each.span.source))
    return [numbers.setdefault(each.symbol, len(numbers)) for each in own]
