"""Each place where a name stands, and the declaration that it means there."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, cast

from ..base.diagnostics import Span
from ..model.team.names import FUNCTIONS, NameKind, Names
from ..syntax.team import tree
from ..syntax.team.recovery import MADE_UP

_ANY = frozenset(NameKind)
_NEW = frozenset[NameKind]()
_AGENT, _ACTION, _VARIABLE = (frozenset({k}) for k in (NameKind.AGENT, NameKind.ACTION, NameKind.VARIABLE))
_OPERAND = _ANY - _AGENT - _ACTION
_ARGUMENTS = {"did": (_AGENT, _ACTION), "knows": (_AGENT, _OPERAND)}


class Site(NamedTuple):
    """What is so of a place in the text, whichever name stands there."""

    locals: Mapping[str, Span]  # Parameters, indices and the constants of loops.
    wanted: frozenset[NameKind] = _OPERAND  # Nothing, where a name is declared.
    is_written: bool = False

    def wanting(self, kinds: frozenset[NameKind], *, is_written: bool = False) -> "Site":
        return Site(self.locals, kinds, is_written)

    def binding(self, *words: tree.Word) -> "Site":
        return Site({**self.locals, **{word.text: word.span for word in words}})


class Occurrence(NamedTuple):
    span: Span  # Without indices.
    name: str
    symbol: Span | str  # Its first declaration or, if it has none, its name.
    kind: NameKind | None  # None for a local name, and for one that is not declared.
    site: Site

    @property
    def is_declaration(self) -> bool:
        return self.span == self.symbol or not self.site.wanted

    @property
    def is_undeclared(self) -> bool:
        return self.kind is None and isinstance(self.symbol, str)


_Found = Iterator[Occurrence | tuple[object, Site]]  # Or a node that is yet to be searched.


def occurrences(statements: Iterable[tree.Statement], names: Names) -> list[Occurrence]:
    """In the order of the statements."""
    search = _Search(names)
    found: list[Occurrence] = []
    unfinished = [search.node(tuple(statements), Site({}))]  # Nodes may nest deeper than Python's calls.
    while unfinished:
        item = next(unfinished[-1], None)
        if item is None:
            unfinished.pop()
        elif not isinstance(item, Occurrence):
            unfinished.append(search.node(*item))
        elif item.name != MADE_UP:
            found.append(item)
    return found


def word_at(span: Span) -> Span:
    """The name with which a span starts."""
    text, end = span.source.text, span.start
    while end < span.end and f"_{text[end]}".isidentifier():
        end += 1
    return Span(span.source, span.start, end)


class _Search:
    def __init__(self, names: Names) -> None:
        self._names = names

    def node(self, node: object, site: Site) -> _Found:
        match node:
            case tree.Name():
                yield from self._name(node, site)
            case tree.Call():
                yield from self._call(node, site)
            case tree.Const():
                yield self._global(*node.name, site.wanting(_NEW))
                yield node.value, site
            case tree.Def():
                yield self._def(*node.name, site.wanting(_NEW))
                yield from (_local(word, site) for word in node.parameters)
                yield node.body, site.binding(*node.parameters)
            case tree.Loop() | tree.Quantified() | tree.Each():
                yield from self._scoped(node, site)
            case tree.Word() | tree.Number() | None:
                pass
            case _:
                yield from _children(node, site)

    def _scoped(self, node: tree.Loop | tree.Quantified | tree.Each, site: Site) -> _Found:
        """A range sees the indices before it, and a loop's `const` lasts for the rest of the loop."""
        for variable, values in node.binders.each:
            yield _local(variable, site)
            yield values, site.wanting(_OPERAND)
            site = site.binding(variable)
        yield node.binders.where, site
        for part in node.body if isinstance(node, tree.Loop) else (node.body,):
            if isinstance(part, tree.Const):
                yield _local(part.name, site)
                yield part.value, site
                site = site.binding(part.name)
            else:
                yield part, site

    def _name(self, node: tree.Name, site: Site) -> _Found:
        span, name = word_at(node.span), node.text
        is_declared = self._names.is_declared(name, site.locals)
        spelled = None if is_declared else self._names.spell_out(node, site.locals)
        if isinstance(spelled, tree.Prefix) and isinstance(spelled.operand, tree.Name):
            bars = spelled.operator.text.count("!")  # Of `GFa` with a bar over it, only `a` is the name.
            span, name = Span(span.source, spelled.operand.span.start, span.end - bars), spelled.operand.text
        elif spelled:
            return
        if site.wanted and name in site.locals:
            yield Occurrence(span, name, site.locals[name], None, site)
        else:
            yield self._global(span, name, site)
        yield node.indices, site.wanting(_OPERAND)

    def _call(self, node: tree.Call, site: Site) -> _Found:
        span, name = node.function
        if name not in FUNCTIONS and (name in self._names.defs or not self._names.spell_out(node, ())):
            yield self._def(span, name, site)
        kinds = iter(_ARGUMENTS.get(name, ()))
        for argument in node.arguments:
            yield argument, site.wanting(next(kinds, _OPERAND if name in FUNCTIONS else _ANY))

    def _global(self, span: Span, name: str, site: Site) -> Occurrence:
        if meaning := self._names.meanings.get(name):
            return Occurrence(span, name, word_at(meaning.span) if meaning.span else name, meaning.kind, site)
        return self._def(span, name, site)

    def _def(self, span: Span, name: str, site: Site) -> Occurrence:
        """A call means a pattern even where the task uses its name for something else."""
        if definition := self._names.defs.get(name):
            return Occurrence(span, name, definition.name.span, NameKind.DEF, site)
        return Occurrence(span, name, name, None, site)


def _local(word: tree.Word, site: Site) -> Occurrence:
    return Occurrence(word.span, word.text, word.span, None, site.wanting(_NEW))


_FIELDS: Mapping[str, frozenset[NameKind]] = {
    "names": _NEW,
    "name": _NEW,
    "who": _AGENT,
    "actions": _ACTION,
    "what": _VARIABLE,
    "target": _VARIABLE,
}


def _children(node: object, site: Site) -> _Found:
    """A field's name says what stands in it. A plain tuple passes that on."""
    fields: tuple[str, ...] | None = getattr(node, "_fields", None)
    for at, child in enumerate(cast(tuple[object, ...], node)):
        if fields and isinstance(child, tuple):
            field = fields[at]
            yield (
                cast(object, child),
                site.wanting(_FIELDS.get(field, _OPERAND), is_written=field == "target"),
            )
        elif isinstance(child, tuple):
            yield cast(object, child), site
