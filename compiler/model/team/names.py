"""Finds what each name of a program means, before any loop or `def` is written out."""

from collections.abc import Iterator
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter

from attrs import Factory, define

from ...diagnostics import Label, Span
from ...logic.expr import Value
from ...syntax import team_tree as tree
from ..ir import WAIT
from ..suggest import suggestion
from .program import Program
from .report import Report

ENVIRONMENT = "environment"
FUNCTIONS = ("min", "max", "abs", "did", "knows")

Index = tuple[Value, ...]


class Kind(StrEnum):
    CONST = "a constant"
    AGENT = "an agent"
    VARIABLE = "a variable"
    ACTION = "an action"
    DEF = "a `def`"
    VALUE = "an enumeration value"


@define
class Meaning:
    """What one name stands for. A single agent, variable or action is a family with no indices."""

    kind: Kind
    span: Span | None
    arity: int = 0
    members: dict[Index, str] = Factory(dict[Index, str])
    is_broken: bool = False  # Its declaration has an error, so its uses report no more.


@define
class Names:
    meanings: dict[str, Meaning]
    defs: dict[str, tree.Def] = Factory(dict[str, tree.Def])
    values: set[str] = Factory(set[str])  # Of enumerations and index sets. One may be an agent too.


def member_name(family: str, index: Index) -> str:
    return f"{family}[{','.join(map(str, index))}]" if index else family


def find_names(program: Program, report: Report) -> Names:
    names = Names({ENVIRONMENT: Meaning(Kind.AGENT, None, members={(): ENVIRONMENT})})
    nodes = list(tree.walk(program.statements))
    for node, bound in nodes:
        for name, kind in _declared(node, bound):
            _declare(names, name, kind, report)
    for node, bound in nodes:
        for name in _values(node, bound, names):
            names.values.add(name.text)
            if (
                (meaning := names.meanings.get(name.text)) is None
                or meaning.kind is not Kind.AGENT
                or meaning.arity
            ):
                _declare(names, name, Kind.VALUE, report)

    names.defs = {
        node.name.text: node for node in (*program.library, *program.statements) if isinstance(node, tree.Def)
    }
    for node, bound in nodes:
        _check_known(node, bound, names, report)
    _check_defs(program, names, report)
    return names


def _declared(node: object, bound: frozenset[str]) -> Iterator[tuple[tree.Name | tree.Word, Kind]]:
    match node:
        case tree.Const() if node.name.text not in bound:
            yield node.name, Kind.CONST
        case tree.Def():
            yield node.name, Kind.DEF
        case tree.Action():
            yield node.name, Kind.ACTION
        case tree.Agents() | tree.Variables():
            kind = Kind.AGENT if isinstance(node, tree.Agents) else Kind.VARIABLE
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
            if is_type or meaning is None or meaning.kind not in (Kind.CONST, Kind.DEF):
                yield name


def _declare(names: Names, name: tree.Name | tree.Word, kind: Kind, report: Report) -> None:
    arity = len(name.indices) if isinstance(name, tree.Name) else 0
    first = names.meanings.setdefault(name.text, Meaning(kind, name.span, arity))
    if first.span is None:
        report.error("reserved-name", "`environment` always exists, and cannot be declared", name.span)
        return
    if kind is Kind.ACTION and name.text == WAIT:
        report.error("reserved-name", "every agent can `wait`, so no action may have that name", name.span)
    elif kind is Kind.DEF and name.text in FUNCTIONS:
        report.error("reserved-name", f"`{name.text}` is built in, so no `def` may have that name", name.span)
    elif first.kind is not kind:
        message = f"`{name.text}` cannot be {kind}, because it is {first.kind}"
        report.error(
            "name-clash", message, name.span, Label(first.span, "declared here"), hint="rename one of them"
        )
    elif first.arity != arity:
        message = f"`{name.text}` has {indices(arity)} here, and {indices(first.arity)} elsewhere"
        report.error("indices", message, name.span, Label(first.span, "first declared here"))
    elif kind in (Kind.CONST, Kind.DEF) and first.span != name.span:
        report.error(
            "duplicate", f"`{name.text}` is declared twice", name.span, Label(first.span, "first here")
        )
    else:
        return
    first.is_broken = True


def indices(count: int) -> str:
    return {0: "no index", 1: "1 index"}.get(count, f"{count} indices")


def _check_known(node: object, bound: frozenset[str], names: Names, report: Report) -> None:
    if isinstance(node, tree.Name):
        name = tree.Word(node.span, node.text)
        if name.text in bound or name.text in names.meanings or name.text in names.defs:
            return
        hint = suggestion(name.text, [*names.meanings, *sorted(bound), "true", "false"])
        if name.text == WAIT:
            hint = "waiting is no action of its own: write `!did(...)` of the agent's actions"
        elif name.text[0] in "XFG" and name.text[1:] in names.meanings:
            hint = f"did you mean `{name.text[0]} {name.text[1:]}`?"
        report.error("unknown-name", f"`{name.text}` is not declared", name.span, hint=hint)
    elif isinstance(node, tree.Call):
        name = node.function
        if name.text in FUNCTIONS or name.text in names.defs:
            return
        hint = suggestion(name.text, [*FUNCTIONS, *names.defs])
        if name.text in ("all", "any", "count", "sum"):
            hint = f"write `{name.text}(i in 1..N: ...)`"
        elif name.text in names.meanings and names.meanings[name.text].arity:
            hint = f"an index goes in square brackets: `{name.text}[...]`"
        report.error("unknown-name", f"there is no `def` called `{name.text}`", name.span, hint=hint)


def _check_defs(program: Program, names: Names, report: Report) -> None:
    """No `def` repeats a parameter or, directly or not, uses itself."""
    own = {node.name.text: node for node in program.statements if isinstance(node, tree.Def)}
    uses: dict[str, list[str]] = {}
    for name, definition in own.items():
        parameters: set[str] = set()
        for parameter in definition.parameters:
            if parameter.text in parameters:
                report.error("duplicate", f"two parameters are called `{parameter.text}`", parameter.span)
            parameters.add(parameter.text)
        uses[name] = [used for used in _mentioned(definition) if used in own]
    while True:
        try:
            return TopologicalSorter(uses).prepare()
        except CycleError as error:
            cycle: list[str] = error.args[1][::-1]
        message = "a `def` cannot use itself: " + " uses ".join(f"`{name}`" for name in cycle)
        report.error("def-cycle", message, own[cycle[0]].name.span)
        for name in cycle:
            names.meanings[name].is_broken = True
            uses[name] = []


def _mentioned(definition: tree.Def) -> Iterator[str]:
    for node, bound in tree.walk(definition):
        if isinstance(node, tree.Call):
            yield node.function.text
        elif isinstance(node, tree.Name) and node.text not in bound:
            yield node.text
