"""Semantic tokens. Only the parser knows which words are names, and Neovim has no other colours."""

from collections.abc import Iterator

from lsprotocol import types

from ..base.diagnostics import Span
from ..model.team.names import NameKind
from ..syntax.parsing import token_span
from ..syntax.team.tokens import STRAY, comments
from .document import Document

_OF_NAMES = {
    NameKind.CONST: "macro",
    NameKind.AGENT: "class",
    NameKind.VARIABLE: "variable",
    NameKind.ACTION: "method",
    NameKind.DEF: "function",
    NameKind.VALUE: "enumMember",
    None: "parameter",
}
_OF_TERMINALS = {"NUMBER": "number", "DECIMAL": "number", "STRING": "string"}
_TYPES = [*_OF_NAMES.values(), "number", "string", "keyword", "comment"]
LEGEND = types.SemanticTokensLegend(_TYPES, [])


def colours(document: Document, _: types.SemanticTokensParams) -> types.SemanticTokens:
    data: list[int] = []
    last = types.Position(0, 0)
    for span, kind in sorted(_coloured(document), key=lambda each: each[0].start):
        at = document.locator.position(span.source, span.start)
        column = at.character - (last.character if at.line == last.line else 0)
        data += [at.line - last.line, column, document.locator.units(span.text), _TYPES.index(kind), 0]
        last = at
    return types.SemanticTokens(data)


def _coloured(document: Document) -> Iterator[tuple[Span, str]]:
    analysis, source = document.analysis, document.source
    if parsed := analysis.program.files.get(source):
        yield from ((span, "comment") for span in comments(source, parsed.tokens))
        for token in parsed.tokens:
            if token.type in _OF_TERMINALS:
                yield token_span(source, token), _OF_TERMINALS[token.type]
            elif token.isidentifier() and token.type not in ("NAME", STRAY):
                yield token_span(source, token), "keyword"
        for each in analysis.occurrences_in(source):
            if not each.is_undeclared:
                yield each.span, _OF_NAMES[each.kind]
