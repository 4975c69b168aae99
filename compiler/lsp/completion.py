"""What can stand at the cursor. To find out, the text up to there is parsed with a name after it."""

import os
import re
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress

from lsprotocol import types
from lsprotocol.types import CompletionItemKind

from ..base.diagnostics import InputError, Source, Span
from ..loading import STDLIB
from ..loading.frontends import TEAM
from ..model.team.names import FUNCTIONS, QUANTIFIERS, NameKind, Names
from ..syntax.team import tree
from ..syntax.team.errors import STATEMENT_WORDS
from ..syntax.team.parser import parse_partly, team_parser
from ..syntax.team.recovery import MADE_UP
from ..syntax.team.tokens import spelled_terminals
from .analysis import real
from .document import Document
from .occurrences import Site, occurrences

_ITEM_KINDS = {
    NameKind.CONST: CompletionItemKind.Constant,
    NameKind.AGENT: CompletionItemKind.Class,
    NameKind.VARIABLE: CompletionItemKind.Variable,
    NameKind.ACTION: CompletionItemKind.Method,
    NameKind.DEF: CompletionItemKind.Function,
    NameKind.VALUE: CompletionItemKind.EnumMember,
}
_SETTINGS = {"TIMING": ("async", "lockstep"), "MEMORY": ("none",)}
_IN_FILE_NAME = re.compile(r'[^#]*\buse\s*"([^"]*)')
_IN_COMMENT = re.compile(r'(?:[^"#]|"[^"]*")*#')

_Item = tuple[str, CompletionItemKind, str | None]  # With its description.


def completions(document: Document, params: types.CompletionParams) -> list[types.CompletionItem]:
    cursor = document.cursor(params.position)
    text, start = cursor.source.text, cursor.start
    line = text[text.rfind("\n", 0, start) + 1 : start]
    items: Iterable[_Item]
    if _IN_COMMENT.match(line):
        return []
    if found := _IN_FILE_NAME.fullmatch(line):
        folder, _, typed = found[1].rpartition("/")
        items, start = _files(document, folder), start - len(typed)
    elif line.endswith(('"', "/")):  # These ask for completion only in the name of a file.
        return []
    else:
        while start and f"_{text[start - 1]}".isidentifier():
            start -= 1
        items = _words(text[:start], document.analysis.names)
    replaced = document.locator.range(Span(cursor.source, start, cursor.end))
    return [
        types.CompletionItem(
            label, kind=kind, detail=detail, sort_text=f"{rank:05}", text_edit=types.TextEdit(replaced, label)
        )
        for rank, (label, kind, detail) in enumerate(dict.fromkeys(items))
    ]


def _files(document: Document, folder: str) -> Iterator[_Item]:
    with suppress(OSError, ValueError), os.scandir(document.path.parent / folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.is_dir() and not entry.name.startswith("."):
                yield f"{entry.name}/", CompletionItemKind.Folder, None
            elif entry.name.endswith(TEAM.suffix) and real(entry.path) != document.key:
                yield entry.name, CompletionItemKind.File, None


def _words(before: str, names: Names) -> Iterator[_Item]:
    try:
        parsed = parse_partly(Source("", f"{before}_"), cursor=len(before))
    except InputError:
        return
    *earlier, _ = parsed.tokens
    previous = earlier[-1].type if earlier else ""
    if previous == "USE":
        yield from ((path.stem, CompletionItemKind.Module, None) for path in STDLIB.glob("*.team"))
    yield from _keywords(_SETTINGS.get(previous, ()))
    here = [each.site for each in occurrences(parsed.root, names) if each.span.start == len(before)]
    if not parsed.expected:  # An earlier error hides the place, so anything may stand here.
        yield from _names(Site({}, frozenset(NameKind)), names)
        yield from _keywords(sorted(STATEMENT_WORDS))
    for site in here:
        yield from _names(site, names)
    if "NUMBER" in parsed.expected:
        yield from ((word, CompletionItemKind.Function, None) for word in (*QUANTIFIERS, *FUNCTIONS))
    yield from _keywords(_spelled(parsed.expected))


def _names(site: Site, names: Names) -> Iterator[_Item]:
    if site.wanted:
        yield from ((name, CompletionItemKind.TypeParameter, None) for name in site.locals if name != MADE_UP)
    kinds = dict.fromkeys(names.defs, NameKind.DEF) | {
        name: each.kind for name, each in names.meanings.items()
    }
    for name, kind in sorted(kinds.items(), key=lambda item: item[0] not in names.meanings):
        is_wanted = kind in site.wanted or (name in names.values and NameKind.VALUE in site.wanted)
        if is_wanted and name != MADE_UP and name not in site.locals:
            yield (
                name,
                _ITEM_KINDS[kind],
                _signature(names.defs[name]) if kind is NameKind.DEF else kind.value,
            )


def _signature(definition: tree.Def) -> str:
    parameters = ", ".join(word.text for word in definition.parameters)
    return f"def {definition.name.text}" + (f"({parameters})" if parameters else "")


def _spelled(terminals: Set[str]) -> list[str]:
    spelled = spelled_terminals(team_parser()).items()
    return sorted(word for word, terminal in spelled if terminal in terminals and word.isidentifier())


def _keywords(words: Iterable[str]) -> Iterator[_Item]:
    return ((word, CompletionItemKind.Keyword, None) for word in words)
