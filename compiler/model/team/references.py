"""Resolves indices, slices and binders to the agents, variables and actions that they name."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

from ...base.diagnostics import Span
from ...base.findings import AbandonedError, each
from ...base.suggest import suggestion
from ...logic.expr import Value
from ...syntax.team import tree
from . import errors
from .errors import ErrorLog
from .limits import MOST_STATEMENT_SIZE
from .names import Index, Meaning, NameKind, Names, indices, member_name
from .scopes import CONSTANT, INDEX, Argument, Position, Scope
from .symbols import Meter
from .terms import Type, TypedExpr, constant

# The value of a constant expression, which must have one of the types.
Calculator = Callable[[tree.Expression, Scope, Position, tuple[Type, ...]], Value]

INDEX_TYPES = (Type.INTEGER, Type.ENUMERATION)


class References:
    def __init__(self, names: Names, report: ErrorLog, meter: Meter, calculate: Calculator) -> None:
        self._names = names
        self._report = report
        self._meter = meter
        self._calculate = calculate

    def numbers(self, values: tree.Range, scope: Scope, place: Position = CONSTANT) -> range:
        ends = (values.low, values.high)
        low, high = each(lambda end: int(self._calculate(end, scope, place, (Type.INTEGER,))), ends)
        return range(low, high + 1)

    def values(
        self, index: tree.Expression | tree.Range | tree.Set, scope: Scope, place: Position
    ) -> Sequence[Value]:
        """What one index, or the range of one binder, runs over."""
        if isinstance(index, tree.Range):
            numbers = self.numbers(index, scope, place)
            if (count := numbers.stop - numbers.start) > MOST_STATEMENT_SIZE:
                raise self._report.stop(errors.HUGE_RANGE, index.span, count=count)
            return numbers
        if not isinstance(index, tree.Set):
            return (self._calculate(index, scope, place, INDEX_TYPES),)
        return tuple(
            dict.fromkeys(each(lambda e: self._calculate(e, scope, place, INDEX_TYPES), index.elements))
        )

    def indices(self, name: tree.Name, scope: Scope, place: Position = CONSTANT) -> list[Index]:
        ranges = each(lambda index: self.values(index, scope, place.enter(INDEX)), name.indices)
        self._meter.add(math.prod(map(len, ranges)))
        return list(product(*ranges)) if all(ranges) else []

    def bindings(self, binders: tree.Binders, scope: Scope, place: Position = CONSTANT) -> Iterator[Scope]:
        """The scope of each round of a loop or quantifier. A range may use the indices before it."""
        rounds: Iterable[Scope] = (scope,)
        for binder in binders.each[:-1]:
            rounds = [inner for outer in rounds for inner in self._rounds(binder, outer, place)]
        for outer in rounds:
            for inner in self._rounds(binders.each[-1], outer, place):
                if binders.where is None or self._calculate(binders.where, inner, place, (Type.BOOLEAN,)):
                    yield inner

    def _rounds(self, binder: tree.Binder, scope: Scope, place: Position) -> Iterator[Scope]:
        values = self.values(binder.values, scope, place)
        self._meter.add(len(values) * (1 + len(scope) // 16))  # Each round copies the scope.
        return ({**scope, binder.variable.text: constant(value)} for value in values)

    def select_all(
        self, names: Iterable[tree.Name], kind: NameKind, scope: Scope, place: Position = CONSTANT
    ) -> tuple[str, ...]:
        selections = each(lambda name: self.select(name, kind, scope, place), names)
        return tuple(dict.fromkeys(member for selection in selections for member in selection))

    def select_one(self, node: tree.Expression, kind: NameKind, scope: Scope, place: Position) -> str:
        members = self.select(node, kind, scope, place)
        if len(members) != 1:
            raise self._report.error(errors.NOT_ONE, node.span, kind=kind, count=len(members))
        return members[0]

    def name(self, node: tree.Expression, kind: NameKind, scope: Scope) -> tuple[tree.Name, Scope]:
        """The name itself or, for a parameter, the one that was given for it."""
        while isinstance(node, tree.Name):
            if node.indices or not isinstance(argument := scope.get(node.text), Argument):
                return node, scope
            node, scope = argument
        raise self._report.error(errors.NOT_A_NAME, node.span, kind=kind)

    def select(self, node: tree.Expression, kind: NameKind, scope: Scope, place: Position) -> list[str]:
        """The members that a name stands for in a list: one, a slice, or its whole family."""
        node, scope = self.name(node, kind, scope)
        family = self.family(node, kind, scope)
        meaning = self.meaning(family, kind, node.span)
        if not node.indices:
            self._meter.add(len(meaning.members))
            return list(meaning.members.values())
        self.check_arity(family, meaning, node)
        wanted = self.indices(node, scope, place)
        found = [index for index in wanted if index in meaning.members]
        if len(found) < len(wanted):
            # A slice may cross the holes that a `where` left in a family, but not its edges.
            edges = [set(values) for values in zip(*meaning.members, strict=True)] if found else []
            self._meter.add(len(edges) * len(meaning.members))
            for index in wanted:
                if not found or not all(value in edge for value, edge in zip(index, edges, strict=True)):
                    raise self.no_member(family, meaning, index, node.span, place)
        return [meaning.members[index] for index in found]

    def family(self, name: tree.Name, kind: NameKind, scope: Scope) -> str:
        """The declared name behind one that may be a parameter, or an index that runs over agents."""
        text = name.text
        while (local := scope.get(text)) is not None:
            if isinstance(local, TypedExpr) and local.values:
                return local.values[0]
            if isinstance(local, TypedExpr) or not isinstance(local.expression, tree.Name):
                raise self._report.error(errors.WRONG_KIND, name.span, kind=kind, name=text, actual="a value")
            if local.expression.indices:
                raise self._report.error(errors.INDEXED_TWICE, name.span, name=text)
            text, scope = local.expression.text, local.scope
        return text

    def meaning(self, family: str, kind: NameKind, span: Span) -> Meaning:
        meaning = self._names.meanings.get(family)
        if meaning is None and family in self._names.defs:
            raise self._report.error(errors.WRONG_KIND, span, kind=kind, name=family, actual=NameKind.DEF)
        if meaning is None and not self._report.has_errors:
            # It was not found unknown, so a loop binds it further on.
            raise self._report.error(errors.TOO_EARLY, span, name=family)
        if meaning is None or meaning.is_broken:
            raise AbandonedError
        if meaning.kind is kind:
            return meaning
        if self._report.has(errors.WRONG_KIND, span):
            raise AbandonedError
        hint = suggestion(
            family, (name for name, rival in self._names.meanings.items() if rival.kind is kind)
        )
        raise self._report.error(
            errors.WRONG_KIND,
            span,
            other=meaning.span,
            hint=hint,
            kind=kind,
            name=family,
            actual=meaning.kind,
        )

    def check_arity(self, family: str, meaning: Meaning, name: tree.Name) -> None:
        if not name.indices and meaning.arity:
            raise self._report.error(errors.WHOLE_FAMILY, name.span)
        if len(name.indices) != meaning.arity:
            wanted, given = indices(meaning.arity), indices(len(name.indices))
            raise self._report.error(errors.ARITY, name.span, name=family, wanted=wanted, given=given)

    def no_member(
        self, family: str, meaning: Meaning, index: Index, span: Span, place: Position
    ) -> AbandonedError:
        if place.is_dead or self._report.has(errors.NO_MEMBER, span):
            return AbandonedError()
        members = list(meaning.members.values())
        shown = ", ".join(members if len(members) <= 4 else [*members[:2], "...", members[-1]])
        note = f"the family has {shown or 'no members'}"
        return self._report.error(errors.NO_MEMBER, span, note=note, name=member_name(family, index))
