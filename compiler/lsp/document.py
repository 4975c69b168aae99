"""`Document`: one open file at one moment, with all that it takes to answer for it."""

from functools import cached_property
from pathlib import Path

from attrs import frozen
from lsprotocol import types

from ..base.diagnostics import Source, Span
from .analysis import Analysis, real
from .positions import Locator
from .workspace import Snapshot


@frozen(slots=False)
class Document:
    path: Path
    snapshot: Snapshot
    locator: Locator

    @property
    def analysis(self) -> Analysis:
        return self.snapshot.home(self.path)

    @cached_property
    def key(self) -> Path:
        return real(self.path)

    @property
    def source(self) -> Source:
        return self.analysis.sources[self.key]

    def cursor(self, position: types.Position) -> Span:
        return self.locator.cursor(self.source, position)
