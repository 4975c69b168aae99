"""Writes out the loops of a program, and declares its constants, agents, variables and actions."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from attrs import Factory, define

from ...base.diagnostics import Span
from ...base.findings import AbandonedError, independent
from ...base.suggest import suggestion
from ...logic.expr import Value, Var
from ...syntax.team import tree
from ..ir import BOOLEAN, Domain, Variable
from ..printing import show_domain
from . import errors
from .errors import ErrorLog
from .expressions import Evaluator
from .forecast import Forecast
from .limits import MOST_AGENTS, MOST_DECLARATIONS, MOST_VALUES
from .names import member_name
from .scopes import CONSTANT, Scope
from .symbols import Symbols
from .terms import Type, any_value, constant

_SETTINGS = {"timing": ("async", "lockstep"), "memory": ("none",)}


class Placed(NamedTuple):
    """A statement in one round of the loops around it."""

    statement: tree.Statement
    scope: Scope
    position: int
    member: str = ""  # The action that it declares.


@define
class Declarations:
    starts: dict[str, Value | None] = Factory(dict[str, Value | None])  # `None` is `unknown`.
    settings: dict[str, tree.Word] = Factory(dict[str, tree.Word])
    rest: list[Placed] = Factory(list[Placed])  # What can be lowered only once all names are declared.


def declare(
    statements: Iterable[tree.Statement],
    defines: Mapping[str, int],
    symbols: Symbols,
    evaluator: Evaluator,
    report: ErrorLog,
) -> Declarations:
    declarer = _Declarer(defines, symbols, evaluator, report)
    forecast = Forecast(symbols, evaluator.references, report)
    for position, statement in enumerate(statements):
        evaluator.begin_statement(statement.span, position)
        forecast.check(statement)
        declarer.statement(Placed(statement, {}, position))
    return declarer.found


class _Declarer:
    def __init__(
        self, defines: Mapping[str, int], symbols: Symbols, evaluator: Evaluator, report: ErrorLog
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

    def statement(self, outermost: Placed) -> None:
        """Loops may nest deeper than Python's calls."""
        unfinished = [self._begin(outermost)]
        while unfinished:
            if inner := next(unfinished[-1], None):
                unfinished.append(self._begin(inner))
            else:
                unfinished.pop()

    def _begin(self, placed: Placed) -> Iterator[Placed]:
        """Declares a statement or, if it is a loop, gives the statements of each round."""
        self._evaluator.begin_statement(placed.statement.span, placed.position)
        try:
            if isinstance(placed.statement, tree.Loop):
                yield from self._loop(placed.statement, placed)
            else:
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
                members = self._members(node.name, scope)
                self.found.rest.extend(placed._replace(member=member) for member in members)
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
                case tree.Action(name=name):
                    self._meanings[name.text].is_broken = True
                case tree.Const(name=name) if name.text not in bound:
                    self._meanings[name.text].is_broken = True
                case _:
                    pass

    def _reserve(self, count: int, span: Span) -> None:
        self._count += count
        if self._count > MOST_DECLARATIONS:
            raise self._report.stop(errors.TOO_MANY_DECLARATIONS, span)

    def _loop(self, loop: tree.Loop, placed: Placed) -> Iterator[Placed]:
        for node in loop.body:
            if isinstance(node, tree.Def | tree.Use):
                self._report.error(
                    errors.DEF_IN_LOOP if isinstance(node, tree.Def) else errors.USE_IN_LOOP, node.span
                )
        for scope in list(self._references.bindings(loop.binders, placed.scope)):
            for node in loop.body:
                if isinstance(node, tree.Const):  # It lasts for the rest of this round.
                    self._evaluator.begin_statement(node.span, placed.position)
                    value = self._evaluator.value(node.value, scope, CONSTANT, (Type.INTEGER,))
                    scope = {**scope, node.name.text: constant(value)}
                else:
                    yield Placed(node, scope, placed.position)

    def _members(self, name: tree.Name, scope: Scope) -> list[str]:
        meaning = self._meanings[name.text]
        if meaning.is_broken:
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
        if self._spans[member] == span:
            return self._report.error(errors.DECLARED_EACH_ROUND, span, name=member)
        return self._report.error(errors.DECLARED_TWICE, span, other=self._spans[member], name=member)

    def _agents(self, node: tree.Agents, scope: Scope) -> None:
        for name in node.names:
            self._symbols.agents.update(dict.fromkeys(self._members(name, scope), name.span))
            if len(self._symbols.agents) > MOST_AGENTS:
                raise self._report.stop(errors.TOO_MANY_AGENTS, name.span)

    def _variables(self, node: tree.Variables, scope: Scope) -> None:
        domain = self._domain(node.type, scope)
        shape = any_value(domain)
        start: Value | None = domain[0]
        with independent:
            start = self._start(node, domain, scope)
        for name in node.names:
            for member in self._members(name, scope):
                self._symbols.variables[member] = Variable(member, domain, name.span)
                self._symbols.readings[member] = shape._replace(expr=Var(member))
                self.found.starts[member] = start
                if node.are_events:
                    self._symbols.events.append(member)

    def _domain(self, node: tree.Range | tree.Set | None, scope: Scope) -> Domain:
        if node is None:
            return BOOLEAN
        if isinstance(node, tree.Range):
            numbers = self._references.numbers(node, scope)
            if not numbers:
                raise self._report.error(errors.EMPTY_RANGE, node.span, domain=show_domain(numbers))
            if numbers.stop - numbers.start > MOST_VALUES:
                raise self._report.error(errors.HUGE_DOMAIN, node.span)
            return numbers
        values: dict[str, Span] = {}
        for element in node.elements:
            if not isinstance(element, tree.Name) or element.indices:
                raise self._report.error(errors.NOT_AN_ENUMERATION, element.span)
            value = str(self._evaluator.value(element, scope, CONSTANT, (Type.ENUMERATION,)))
            if value in values:
                raise self._report.error(errors.DECLARED_TWICE, element.span, other=values[value], name=value)
            values[value] = element.span
        return tuple(values)

    def _start(self, node: tree.Variables, domain: Domain, scope: Scope) -> Value | None:
        if node.start is None:
            return domain[0]
        if isinstance(node.start, tree.Word):
            if not isinstance(domain, range) and "unknown" in domain:
                hint = "write `(unknown)` to start at that value, or rename it"
                raise self._report.error(errors.AMBIGUOUS, node.start.span, hint=hint, name="unknown")
            return None
        value = self._evaluator.value(node.start, scope, CONSTANT, (constant(domain[0]).type,))
        if value not in domain:
            raise self._report.error(
                errors.BAD_START, node.start.span, value=value, domain=show_domain(domain)
            )
        return value

    def _setting(self, node: tree.Setting) -> None:
        key, (span, value) = node.key, node.value
        if value not in _SETTINGS[key]:
            hint = suggestion(value, _SETTINGS[key])
            allowed = " or ".join(f"`{key} {word}`" for word in _SETTINGS[key])
            raise self._report.error(
                errors.UNKNOWN_SETTING, span, hint=hint, key=key, value=value, allowed=allowed
            )
        first = self.found.settings.setdefault(key, node.value)
        if first.text != value:
            self._report.error(
                errors.TWO_SETTINGS, span, other=first.span, key=key, value=value, first=first.text
            )
