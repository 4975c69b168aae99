"""Definitions, references and the outline of a file."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types
from lsprotocol.types import SymbolKind

from ..base.diagnostics import Span
from ..model.team.names import NameKind
from ..syntax.team import tree
from ..syntax.team.recovery import MADE_UP
from .analysis import Analysis, is_standard, path_of
from .document import Document
from .occurrences import Occurrence

_SYMBOL_KINDS = {
    NameKind.CONST: SymbolKind.Constant,
    NameKind.AGENT: SymbolKind.Class,
    NameKind.VARIABLE: SymbolKind.Variable,
    NameKind.ACTION: SymbolKind.Method,
    NameKind.DEF: SymbolKind.Function,
    NameKind.VALUE: SymbolKind.EnumMember,
}


def definition(document: Document, params: types.DefinitionParams) -> list[types.Location]:
    """A family may have several."""
    analysis, cursor = document.analysis, document.cursor(params.position)
    for target, used in analysis.program.used.items():
        if used and target.source is cursor.source and target.start <= cursor.start <= target.end:
            return [document.locator.location(Span(used, 0, 0))]
    return [document.locator.location(each.span) for each in _same(analysis, cursor) if each.is_declaration]


def references(document: Document, params: types.ReferenceParams) -> list[types.Location]:
    found, _ = everywhere(document, params.position)
    wanted = (each for each in found if params.context.include_declaration or not each.is_declaration)
    return [document.locator.location(each.span) for each in wanted]


def highlights(document: Document, params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
    kinds = types.DocumentHighlightKind
    return [
        types.DocumentHighlight(document.locator.range(span), kinds.Write if site.is_written else kinds.Read)
        for span, _, _, _, site in _same(document.analysis, document.cursor(params.position))
        if span.source is document.source
    ]


def _same(analysis: Analysis, cursor: Span) -> list[Occurrence]:
    here = analysis.occurrence_at(cursor)
    return [each for each in analysis.occurrences if here and each.symbol == here.symbol]


def everywhere(document: Document, position: types.Position) -> tuple[list[Occurrence], list[Analysis]]:
    """The name's occurrences in every task that shares one of them, and those tasks.

    Two tasks may each declare an `N` for a file that both use. Their two constants are then one name.
    """
    found = {_place(each): each for each in _same(document.analysis, document.cursor(position))}
    tasks = [document.analysis]
    searched: set[Path] = set()
    while files := {path: each.span.source for (path, _), each in found.items() if path not in searched}:
        searched.update(files)
        for source in (source for source in files.values() if not is_standard(source)):
            tasks += [user for user in document.snapshot.users(Path(source.name)) if user not in tasks]
        count = 0
        while count < len(found):
            count = len(found)
            for task in tasks:
                places = [(_place(each), each) for each in task.occurrences]
                symbols = {each.symbol for place, each in places if place in found}
                found.update((place, each) for place, each in places if each.symbol in symbols)
    involved = [task for task in tasks if any(_place(each) in found for each in task.occurrences)]
    return [found[place] for place in sorted(found)], involved


def _place(occurrence: Occurrence) -> tuple[Path, int]:
    return path_of(occurrence.span.source), occurrence.span.start


def outline(document: Document, _: types.DocumentSymbolParams) -> list[types.SymbolInformation]:
    return [
        types.SymbolInformation(document.locator.location(span), name, kind)
        for span, name, kind in sorted(_symbols(document), key=lambda symbol: symbol[0].start)
    ]


def _symbols(document: Document) -> Iterator[tuple[Span, str, SymbolKind]]:
    for each in document.analysis.occurrences_in(document.source):
        if each.kind and each.is_declaration:
            yield each.span, each.name, _SYMBOL_KINDS[each.kind]
    for statement in document.analysis.statements_of(document.source):
        if isinstance(statement, tree.Query) and statement.name.text != MADE_UP:
            yield statement.span, statement.name.text, SymbolKind.Event
