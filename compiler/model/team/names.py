"""Finds what each name of a program means, before any loop or `def` is written out."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter

from attrs import Factory, define

from ...base.diagnostics import Span
from ...base.suggest import suggestion
from ...logic.expr import Value
from ...syntax.past import is_past_unary, past_hint
from ...syntax.team import tree
from ...syntax.team.recovery import broken, broken_words
from ..ir import WAIT
from . import errors
from .errors import ErrorLog
from .program import Statements
from .shorthand import spell_out

ENVIRONMENT = "environment"
FUNCTIONS = ("min", "max", "abs", "did", "knows")
QUANTIFIERS = ("all", "any", "count", "sum")
_MISUSED_WORDS = {
    WAIT: "waiting is not an attempt; write `!did(...)` of the agent's actions",
    "unknown": "only a `var` can start at any value: `var x: bool = unknown`",
    "everything": "it stands alone: `WHO sees everything`",
    "try": "it stands just after `:`, as in `goal: try <<a>> F p`",
    "equilibrium": "it stands only at the top: `check: equilibrium FORMULA`",
}
_DECLARING = {tree.Const, tree.Def, tree.Action, tree.Agents, tree.Variables, tree.Set}
_NAMING = {*_DECLARING, tree.Name, tree.Call, tree.Quantified}

Index = tuple[Value, ...]
_Nodes = Sequence[tuple[object, frozenset[str]]]


class NameKind(StrEnum):
    CONST = "a constant"
    AGENT = "an agent"
    VARIABLE = "a variable"
    ACTION = "an action"
    DEF = "a `def`"
    VALUE = "an enumeration value"


_BUILT_IN = {NameKind.ACTION: (WAIT,), NameKind.DEF: FUNCTIONS}


@define
class Meaning:
    """What one name stands for. A single agent, variable or action is a family with no indices."""

    kind: NameKind
    span: Span | None
    arity: int = 0
    members: dict[Index, str] = Factory(dict[Index, str])
    is_broken: bool = False  # Its declaration has an error, so its uses report no more.


@define
class Names:
    meanings: dict[str, Meaning]
    defs: dict[str, tree.Def] = Factory(dict[str, tree.Def])
    values: set[str] = Factory(set[str])  # Of enumerations and index sets. One may be an agent too.

    def is_declared(self, name: str, local: Container[str]) -> bool:
        return name in local or name in self.meanings or name in self.defs

    def spell_out(
        self, node: tree.Name | tree.Call, local: Container[str]
    ) -> tree.Prefix | tree.Truth | None:
        return spell_out(node, lambda name: self.is_declared(name, local))


def member_name(family: str, index: Index) -> str:
    return f"{family}[{','.join(map(str, index))}]" if index else family


def find_names(program: Statements, report: ErrorLog) -> Names:
    nodes = _naming(program.statements)
    names = _declare_all(nodes, program.library, report.error)
    unsure: set[str] = set()  # A statement with a syntax error may be meant to declare any of its words.
    for parsed in program.files.values():
        unsure.update(broken_words(parsed.root, parsed.skipped, parsed.tokens))
        for name, meaning in declared_names(broken(parsed.root, parsed.skipped), ()).meanings.items():
            if meaning.span and meaning.kind is not NameKind.VALUE:
                names.meanings.setdefault(name, meaning).is_broken = True
    for node, bound in nodes:
        if not (unsure and _name_in(node) in unsure):
            _check_known(node, bound, names, report)
    _check_defs(_own_defs(nodes), names, report)
    return names


def declared_names(statements: Iterable[tree.Statement], library: Iterable[tree.Def]) -> Names:
    """What statements declare, whatever is wrong with them. A name's first declaration counts."""
    return _declare_all(_naming(tuple(statements)), library, lambda *_, **_facts: None)


def _naming(statements: tuple[tree.Statement, ...]) -> _Nodes:
    """The nodes that declare or use a name."""
    return [each for each in tree.walk(statements) if type(each[0]) in _NAMING]


def _declare_all(nodes: _Nodes, library: Iterable[tree.Def], report: Callable[..., object]) -> Names:
    names = Names({ENVIRONMENT: Meaning(NameKind.AGENT, None, members={(): ENVIRONMENT})})
    nodes = [each for each in nodes if type(each[0]) in _DECLARING]
    for node, bound in nodes:
        for name, kind in _declared(node, bound):
            _declare(names, name, kind, report)
    for node, bound in nodes:
        for name in _values(node, bound, names):
            names.values.add(name.text)
            meaning = names.meanings.get(name.text)
            if meaning is None or meaning.kind is not NameKind.AGENT or meaning.arity:
                _declare(names, name, NameKind.VALUE, report)
    names.defs = {node.name.text: node for node in library} | _own_defs(nodes)
    return names


def _own_defs(nodes: _Nodes) -> dict[str, tree.Def]:
    return {node.name.text: node for node, _ in nodes if isinstance(node, tree.Def)}


def _declared(node: object, bound: frozenset[str]) -> Iterator[tuple[tree.Name | tree.Word, NameKind]]:
    match node:
        case tree.Const() if node.name.text not in bound:
            yield node.name, NameKind.CONST
        case tree.Def():
            yield node.name, NameKind.DEF
        case tree.Action():
            yield node.name, NameKind.ACTION
        case tree.Agents() | tree.Variables():
            kind = NameKind.AGENT if isinstance(node, tree.Agents) else NameKind.VARIABLE
            yield from ((name, kind) for name in node.names)
        case _:
            pass


def _values(node: object, bound: frozenset[str], names: Names) -> Iterator[tree.Name]:
    """The enumeration values that a node brings in. In an index set, a constant stands for its number."""
    is_type = isinstance(node, tree.Variables)
    values = node.type if isinstance(node, tree.Variables) else node
    for name in values.elements if isinstance(values, tree.Set) else ():
        if isinstance(name, tree.Name) and not name.indices and name.text not in bound:
            meaning = names.meanings.get(name.text)
            if is_type or meaning is None or meaning.kind not in (NameKind.CONST, NameKind.DEF):
                yield name


def _declare(
    names: Names, name: tree.Name | tree.Word, kind: NameKind, report: Callable[..., object]
) -> None:
    arity = len(name.indices) if isinstance(name, tree.Name) else 0
    first = names.meanings.setdefault(name.text, Meaning(kind, name.span, arity))
    if first.span is None or name.text in _BUILT_IN.get(kind, ()):
        report(errors.RESERVED, name.span, name=name.text, kind=kind)
    elif first.kind is not kind:
        report(errors.CLASH, name.span, other=first.span, name=name.text, kind=kind, first=first.kind)
    elif first.arity != arity:
        wanted, given = indices(first.arity), indices(arity)
        report(errors.ARITY, name.span, other=first.span, name=name.text, wanted=wanted, given=given)
    elif kind in (NameKind.CONST, NameKind.DEF) and first.span != name.span:
        report(errors.DECLARED_TWICE, name.span, other=first.span, name=name.text)
    else:
        return
    first.is_broken = True


def indices(count: int) -> str:
    return {0: "no index", 1: "1 index"}.get(count, f"{count} indices")


def _name_in(node: object) -> str | None:
    if isinstance(node, tree.Call):
        return node.function.text
    return node.text if isinstance(node, tree.Name) else None


def _check_known(node: object, bound: frozenset[str], names: Names, report: ErrorLog) -> None:
    if isinstance(node, tree.Name):
        name = node.text
        if not names.is_declared(name, bound) and not names.spell_out(node, bound):
            report.error(errors.UNKNOWN_NAME, node.span, name=name, hint=_name_hint(name, bound, names))
    elif isinstance(node, tree.Call):
        span, name = node.function
        if name not in FUNCTIONS and name not in names.defs and not names.spell_out(node, bound):
            report.error(errors.UNKNOWN_DEF, span, name=name, hint=_call_hint(name, names))
    elif isinstance(node, tree.Quantified) and node.quantifier.text not in QUANTIFIERS:
        span, name = node.quantifier
        report.error(errors.UNKNOWN_QUANTIFIER, span, name=name, hint=suggestion(name, QUANTIFIERS))


def _name_hint(name: str, bound: frozenset[str], names: Names) -> str | None:
    if is_past_unary(name[0]) and name[1:] in names.meanings:
        return past_hint(name[0])
    return _MISUSED_WORDS.get(name) or suggestion(name, [*sorted(bound), "true", "false", *names.meanings])


def _call_hint(name: str, names: Names) -> str | None:
    if name in QUANTIFIERS:
        return f"write `{name}(i in 1..N: ...)`"
    if name in names.meanings and names.meanings[name].arity:
        return f"an index goes in square brackets: `{name}[...]`"
    if is_past_unary(name):
        return past_hint(name)
    return suggestion(name, [*FUNCTIONS, *names.defs])


def _check_defs(own: Mapping[str, tree.Def], names: Names, report: ErrorLog) -> None:
    """No `def` repeats a parameter or, directly or not, uses itself."""
    uses: dict[str, list[str]] = {}
    for name, definition in own.items():
        parameters: dict[str, Span] = {}
        for span, parameter in definition.parameters:
            if (first := parameters.setdefault(parameter, span)) != span:
                report.error(errors.DECLARED_TWICE, span, other=first, name=parameter)
        uses[name] = [used for used in _mentioned(definition, names) if used in own]
    while True:
        try:
            return TopologicalSorter(uses).prepare()
        except CycleError as error:
            cycle: list[str] = error.args[1][::-1]
        shown = " uses ".join(f"`{name}`" for name in cycle)
        report.error(errors.DEF_CYCLE, own[cycle[0]].name.span, cycle=shown)
        for name in cycle:
            names.meanings[name].is_broken = True
            uses[name] = []


def _mentioned(definition: tree.Def, names: Names) -> Iterator[str]:
    for node, bound in tree.walk(definition):
        if isinstance(node, tree.Call):
            yield node.function.text
        elif isinstance(node, tree.Name) and node.text not in bound:
            spelled = None if names.is_declared(node.text, bound) else names.spell_out(node, bound)
            name = spelled.operand if isinstance(spelled, tree.Prefix) else node
            if isinstance(name, tree.Name) and name.text not in bound:
                yield name.text
