"""Writes out the loops of a program, and declares its constants, agents, variables and actions."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from attrs import Factory, define

from ...diagnostics import Label, Span
from ...logic.expr import Value
from ...syntax import team_tree as tree
from ..ir import BOOLEAN, Domain, Variable
from ..printing import show_domain
from ..suggest import suggestion
from .expressions import Evaluator
from .limits import MOST_AGENTS, MOST_DECLARATIONS, MOST_VALUES
from .names import Kind, member_name
from .report import AbandonedError, Report, independent
from .scopes import CONSTANT, Scope
from .symbols import Symbols
from .terms import Type, constant, reading

_SETTINGS = {"timing": ("async", "lockstep"), "memory": ("none",)}


class Placed(NamedTuple):
    """A statement in one round of the loops around it."""

    statement: tree.Statement
    scope: Scope
    position: int
    member: str = ""  # The action that it declares.


@define
class Declarations:
    agents: dict[str, Span] = Factory(dict[str, Span])
    starts: dict[str, Value | None] = Factory(dict[str, Value | None])  # `None` is `unknown`.
    settings: dict[str, tree.Word] = Factory(dict[str, tree.Word])
    rest: list[Placed] = Factory(list[Placed])  # What can be lowered only once all names are declared.


def declare(
    statements: Iterable[tree.Statement],
    defines: Mapping[str, int],
    symbols: Symbols,
    evaluator: Evaluator,
    report: Report,
) -> Declarations:
    declarer = _Declarer(defines, symbols, evaluator, report)
    for position, statement in enumerate(statements):
        declarer.statement(Placed(statement, {}, position))
    return declarer.found


class _Declarer:
    def __init__(
        self, defines: Mapping[str, int], symbols: Symbols, evaluator: Evaluator, report: Report
    ) -> None:
        self.found = Declarations()
        self._defines = defines
        self._symbols = symbols
        self._meanings = symbols.names.meanings
        self._evaluator = evaluator
        self._references = evaluator.references
        self._report = report
        self._spans: dict[str, Span] = {}
        self._count = 0

    def statement(self, placed: Placed) -> None:
        self._evaluator.begin_statement(placed.statement.span, placed.position)
        try:
            self._dispatch(placed)
        except AbandonedError:
            self._mark_broken(placed.statement)

    def _dispatch(self, placed: Placed) -> None:
        node, scope = placed.statement, placed.scope
        match node:
            case tree.Const():
                value = self._evaluator.value(node.value, scope, CONSTANT, (Type.INTEGER,))
                term = constant(self._defines.get(node.name.text, value))
                self._symbols.constants[node.name.text] = term, placed.position
            case tree.Agents():
                self._agents(node, scope)
            case tree.Variables():
                self._variables(node, scope)
            case tree.Action():
                members = self._members(node.name, Kind.ACTION, scope)
                self.found.rest.extend(placed._replace(member=member) for member in members)
            case tree.Loop():
                self._loop(node, placed)
            case tree.Setting():
                self._setting(node)
            case tree.Def():
                pass
            case _:
                self._reserve(1, node.span)
                self.found.rest.append(placed)

    def _mark_broken(self, statement: tree.Statement) -> None:
        for node, bound in tree.walk(statement):
            match node:
                case tree.Agents(names=names) | tree.Variables(names=names):
                    for name in names:
                        self._meanings[name.text].is_broken = True
                case tree.Const(name=name) | tree.Action(name=name) if (
                    name.text in self._meanings.keys() - bound
                ):
                    self._meanings[name.text].is_broken = True
                case _:
                    pass

    def _reserve(self, count: int, span: Span) -> None:
        self._count += count
        if self._count > MOST_DECLARATIONS:
            raise self._report.limit(
                f"written out, the task has more than {MOST_DECLARATIONS:,} declarations", span
            )

    def _loop(self, loop: tree.Loop, placed: Placed) -> None:
        for node in loop.body:
            if isinstance(node, tree.Def | tree.Use):
                word, hint = ("def", "give it a parameter") if isinstance(node, tree.Def) else ("use", None)
                raise self._report.error(
                    "misplaced", f"a `{word}` cannot stand in a loop", node.span, hint=hint
                )
        for scope in list(self._references.bindings(loop.binders, placed.scope)):
            self._reserve(1, loop.binders.span)
            for node in loop.body:
                if isinstance(node, tree.Const):  # It lasts for the rest of this round.
                    self._evaluator.begin_statement(node.span, placed.position)
                    value = self._evaluator.value(node.value, scope, CONSTANT, (Type.INTEGER,))
                    scope = {**scope, node.name.text: constant(value)}
                else:
                    self.statement(Placed(node, scope, placed.position))

    def _members(self, name: tree.Name, kind: Kind, scope: Scope) -> list[str]:
        meaning = self._meanings[name.text]
        if meaning.kind is not kind or meaning.is_broken or meaning.span is None:
            return []
        indices = self._references.indices(name, scope)
        self._reserve(len(indices), name.span)
        members = [member_name(name.text, index) for index in indices]
        for index, member in zip(indices, members, strict=True):
            if index in meaning.members:
                raise self._declared_twice(member, name.span)
            meaning.members[index] = member
            self._spans[member] = name.span
        return members

    def _declared_twice(self, member: str, span: Span) -> AbandonedError:
        message = f"`{member}` is declared twice"
        if self._spans[member] == span:
            hint = "the loop declares it in each round, so give it the loop's index"
            return self._report.error("duplicate", message, span, hint=hint)
        return self._report.error("duplicate", message, span, Label(self._spans[member], "first here"))

    def _agents(self, node: tree.Agents, scope: Scope) -> None:
        for name in node.names:
            self.found.agents.update(dict.fromkeys(self._members(name, Kind.AGENT, scope), name.span))
            if len(self.found.agents) > MOST_AGENTS:
                raise self._report.limit(f"a task may have at most {MOST_AGENTS:,} agents", name.span)

    def _variables(self, node: tree.Variables, scope: Scope) -> None:
        domain = self._domain(node.type, scope)
        start: Value | None = domain[0]
        with independent:
            start = self._start(node, domain, scope)
        for name in node.names:
            for member in self._members(name, Kind.VARIABLE, scope):
                variable = self._symbols.variables[member] = Variable(member, domain, name.span)
                self._symbols.readings[member] = reading(variable)
                self.found.starts[member] = start

    def _domain(self, node: tree.Range | tree.Set | None, scope: Scope) -> Domain:
        if node is None:
            return BOOLEAN
        if isinstance(node, tree.Range):
            numbers = self._references.span_of(node, scope)
            if not numbers:
                raise self._report.error(
                    "empty-range", f"the range {show_domain(numbers)} has no values", node.span
                )
            if numbers.stop - numbers.start > MOST_VALUES:
                raise self._report.error(
                    "limit", f"a variable may have at most {MOST_VALUES:,} values", node.span
                )
            return numbers
        values: dict[str, None] = {}
        for element in node.elements:
            if not isinstance(element, tree.Name) or element.indices:
                hint = "for numbers write `low..high`, and for `true` and `false` write `bool`"
                raise self._report.error(
                    "type", "an enumeration's values are plain names", element.span, hint=hint
                )
            value = str(self._evaluator.value(element, scope, CONSTANT, (Type.ENUMERATION,)))
            if value in values:
                raise self._report.error("duplicate", f"`{value}` is in this enumeration twice", element.span)
            values[value] = None
        return tuple(values)

    def _start(self, node: tree.Variables, domain: Domain, scope: Scope) -> Value | None:
        if node.start is None:
            return domain[0]
        if isinstance(node.start, tree.Word):
            if not isinstance(domain, range) and "unknown" in domain:
                message = "`unknown` could be the value of that name, or mean any value"
                hint = "write `(unknown)` for the value, or rename it"
                raise self._report.error("ambiguous", message, node.start.span, hint=hint)
            return None
        value = self._evaluator.value(node.start, scope, CONSTANT, (constant(domain[0]).type,))
        if value not in domain:
            message = f"the starting value {value} is not in {show_domain(domain)}"
            raise self._report.error("out-of-range", message, node.start.span)
        return value

    def _setting(self, node: tree.Setting) -> None:
        value, allowed = node.value, _SETTINGS[node.key]
        if value.text not in allowed:
            hint = suggestion(value.text, allowed) or " or ".join(
                f"write `{node.key} {word}`" for word in allowed
            )
            raise self._report.error(
                "setting", f"there is no `{node.key} {value.text}`", value.span, hint=hint
            )
        first = self.found.settings.setdefault(node.key, value)
        if first.text != value.text:
            message = f"the {node.key} is both `{first.text}` and `{value.text}`"
            raise self._report.error("setting", message, value.span, Label(first.span, "first set here"))
