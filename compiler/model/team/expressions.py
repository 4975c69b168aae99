"""Checks the types of an expression and writes it out: no quantifier, `def` or index is left."""

from collections.abc import Callable, Sequence
from typing import Any

from ...base.diagnostics import Span
from ...base.findings import AbandonedError, independent
from ...base.recursion import deeply_recursive
from ...base.suggest import suggestion
from ...logic.expr import Const, Expr, Modal, Modality, Op, Value, all_of, any_of
from ...syntax.team import tree
from ..printing import show_domain
from . import errors
from .errors import ErrorLog
from .indexing import Indexer
from .limits import LARGEST_INTEGER, MOST_DEPTH
from .names import ENVIRONMENT, FUNCTIONS, NameKind
from .operators import Operators
from .references import INDEX_TYPES, References
from .scopes import CONSTANT, INDEX, Argument, Position, Scope
from .symbols import Meter, Symbols
from .terms import Type, TypedExpr, constant

_ARITIES = {"abs": 1, "did": 2, "knows": 2}
_MOST_DIGITS = len(str(LARGEST_INTEGER))


class Evaluator:
    """Handles names and calls, and leaves the rest to `Operators`."""

    def __init__(self, symbols: Symbols, report: ErrorLog, meter: Meter) -> None:
        self.references = References(symbols.names, report, meter, self.value)
        self.indexer = Indexer(symbols, self.references, report, meter, self._index)
        self.mentioned: set[str] = set()  # The variables in this statement, even those that fold away.
        self.divisions: dict[Expr, Span] = {}  # Those in this statement whose divisor may be zero.
        self.depth = 0
        self._symbols = symbols
        self._names = symbols.names
        self._report = report
        self._meter = meter
        self._position = 0
        self._operators = Operators(self, symbols.names, report)
        self._by_node: dict[type, Callable[[Any, Scope, Position], TypedExpr]] = {
            tree.Number: self._number,
            tree.Decimal: self._decimal,
            tree.Truth: lambda node, _scope, _place: constant(node.value),
            tree.Name: self._name,
            tree.Call: self._call,
            tree.Coalition: self._coalition,
            tree.Prefix: self._operators.prefix,
            tree.Bounded: self._operators.bounded,
            tree.Infix: self._operators.infix,
            tree.Conditional: self._operators.conditional,
            tree.Quantified: self._operators.quantified,
        }

    def begin_statement(self, span: Span, position: int) -> None:
        """The statement may use the constants whose position is before its own."""
        self._meter.begin_statement(span)
        self._position = position
        self.mentioned, self.divisions, self.indexer.marks = set(), {}, {}

    @deeply_recursive
    def term(self, node: tree.Expression, scope: Scope, place: Position) -> TypedExpr:
        size = self._meter.size
        self._meter.add(1)
        if self.depth >= MOST_DEPTH:
            raise self._report.stop(errors.TOO_DEEP, node.span)
        self.depth += 1
        try:
            return self._by_node[type(node)](node, scope, place)
        except RecursionError:  # The call will be made again, and must count once.
            self._meter.size = size
            raise
        finally:
            self.depth -= 1

    def typed(self, node: tree.Expression, scope: Scope, place: Position, *types: Type) -> TypedExpr:
        term = self.term(node, scope, place)
        if term.type not in types:
            is_bit = isinstance(node, tree.Number) and node.digits in ("0", "1")
            if is_bit and Type.BOOLEAN in types and (place.temporal or place.modal):  # As Spot prints them.
                return constant(term.expr == Const(1))
            raise self._report.error(
                errors.WRONG_TYPE, node.span, wanted=" or ".join(types), actual=term.type
            )
        return term

    def condition(self, node: tree.Expression, scope: Scope, place: Position) -> Expr:
        return self.typed(node, scope, place, Type.BOOLEAN).expr

    def value(self, node: tree.Expression, scope: Scope, place: Position, types: tuple[Type, ...]) -> Value:
        """The value of an expression that must be known at compile time."""
        expr = self.typed(node, scope, place.enter(CONSTANT) if place.variables else place, *types).expr
        assert isinstance(expr, Const), "without variables, everything folds"
        return expr.value

    def check_overlap(self, holder: TypedExpr, value: TypedExpr, span: Span, place: Position) -> None:
        """Refuses to compare or assign between enumerations that have no value in common."""
        if holder.values and not place.is_dead and not any(name in holder.values for name in value.values):
            name, values = value.values[0], show_domain(holder.values)
            hint = None if self._report.has(errors.FOREIGN_VALUE, span) else suggestion(name, holder.values)
            raise self._report.error(errors.FOREIGN_VALUE, span, hint=hint, value=name, values=values)

    @deeply_recursive
    def is_coalition(self, node: tree.Expression, scope: Scope) -> bool:
        """Whether a sound formula is `<<WHO>> f` as written or through `def`s, and not only once folded."""
        match node:
            case tree.Name(text=name) if isinstance(local := scope.get(name), Argument):
                return self.is_coalition(*local)
            case tree.Name(text=name) | tree.Call(function=tree.Word(text=name)) if name in self._names.defs:
                definition = self._names.defs[name]
                arguments = node.arguments if isinstance(node, tree.Call) else ()
                return self.is_coalition(definition.body, parameters_of(definition, arguments, scope))
            case _:
                return isinstance(node, tree.Coalition)

    def _number(self, node: tree.Number, _scope: Scope, _place: Position) -> TypedExpr:
        value = int(node.digits.lstrip("0")[: _MOST_DIGITS + 1] or "0")
        if value > LARGEST_INTEGER:
            raise self._report.error(errors.HUGE_NUMBER, node.span)
        return constant(value)

    def _decimal(self, node: tree.Decimal, _scope: Scope, _place: Position) -> TypedExpr:
        raise self._report.error(errors.NOT_WHOLE, node.span)

    def _name(self, node: tree.Name, scope: Scope, place: Position) -> TypedExpr:
        name = node.text
        if name not in self._names.meanings and not self._names.is_declared(name, scope):
            if spelled := self._names.spell_out(node, scope):
                return self._by_node[type(spelled)](spelled, scope, place)
        elif place.temporal and name[0] in "XFG":
            self._check_spot_agrees(node, scope)
        if node.indices:
            return self._variable(self.references.family(node, NameKind.VARIABLE, scope), node, scope, place)
        if (local := scope.get(name)) is not None:
            return local if isinstance(local, TypedExpr) else self.term(local.expression, local.scope, place)
        meaning = self._names.meanings.get(name)
        if meaning and meaning.is_broken:
            raise AbandonedError
        if name in self._names.values:
            return constant(name)
        if meaning and meaning.kind is NameKind.CONST:
            term, position = self._symbols.constants.get(name, (None, 0))
            if term is None or position >= self._position:
                raise self._report.error(errors.TOO_EARLY, node.span, other=meaning.span, name=name)
            return term
        if name in self._names.defs and (meaning is None or meaning.kind is NameKind.DEF):
            return self._expand(self._names.defs[name], (), node.span, scope, place)
        return self._variable(name, node, scope, place)

    def _check_spot_agrees(self, node: tree.Name, scope: Scope) -> None:
        """Warns of `Fa` where both it and `a` are conditions."""
        spelled, span = self._names.spell_out(node, scope), node.span
        if isinstance(spelled, tree.Prefix) and isinstance(operand := spelled.operand, tree.Name):
            meanings = [self._names.meanings.get(name) for name in (node.text, operand.text)]
            is_quoted = span.source.text[span.start - 1] == '"'
            if not is_quoted and all(
                found and found.kind in (NameKind.VARIABLE, NameKind.DEF) for found in meanings
            ):
                self._report.error(
                    errors.NAME_OR_OPERATOR,
                    span,
                    name=span.text,
                    operator=spelled.operator.text,
                    operand=operand.span.text,
                )

    def _variable(self, family: str, node: tree.Name, scope: Scope, place: Position) -> TypedExpr:
        meaning = self.references.meaning(family, NameKind.VARIABLE, node.span)
        if not place.variables:
            problem = errors.VARIABLE_INDEX if place.name == INDEX.name else errors.NOT_CONSTANT
            raise self._report.error(problem, node.span, name=family)
        self.references.check_arity(family, meaning, node)
        if node.indices:
            term, members = self.indexer.read(family, node, scope, place)
            self.mentioned.update(members)
            return term
        if (member := meaning.members.get(())) is None:
            raise self.references.no_member(family, meaning, (), node.span, place)
        self.mentioned.add(member)
        return self._symbols.readings[member]

    def _index(self, node: tree.Expression, scope: Scope, place: Position) -> TypedExpr:
        return self.typed(node, scope, place, *INDEX_TYPES)

    def _call(self, node: tree.Call, scope: Scope, place: Position) -> TypedExpr:
        name, arguments = node.function.text, node.arguments
        if name in FUNCTIONS:
            self._check_arguments(name, _ARITIES.get(name, len(arguments) or 2), len(arguments), node.span)
            if name == "did":
                return self._did(node, scope, place)
            if name == "knows":
                return self._knows(node, scope, place)
            return self._operators.function(Op(name), node, scope, place)
        if name in self._names.defs:
            return self._expand(self._names.defs[name], arguments, node.span, scope, place)
        if isinstance(spelled := self._names.spell_out(node, scope), tree.Prefix):
            return self._operators.prefix(spelled, scope, place)
        raise AbandonedError

    def _check_arguments(self, name: str, wanted: int, given: int, span: Span) -> None:
        if wanted != given:
            counted = f"{wanted} argument{'' if wanted == 1 else 's'}"
            raise self._report.error(errors.ARGUMENTS, span, name=name, wanted=counted, given=given)

    def _expand(
        self, definition: tree.Def, given: Sequence[tree.Expression], use: Span, scope: Scope, place: Position
    ) -> TypedExpr:
        name = definition.name.text
        if name in self._names.meanings and self._names.meanings[name].is_broken:
            raise AbandonedError
        self._check_arguments(name, len(definition.parameters), len(given), use)
        self._meter.add(len(given))
        self._report.expansions.append(use)
        try:
            return self.term(definition.body, parameters_of(definition, given, scope), place)
        finally:
            self._report.expansions.pop()

    def _did(self, node: tree.Call, scope: Scope, place: Position) -> TypedExpr:
        if not place.did:
            problem = errors.DID_IN_FORMULA if place.temporal or place.modal else errors.MISPLACED_DID
            raise self._report.error(problem, node.span, place=place.name)
        who, what = node.arguments
        agents = self.indexer.select(who, NameKind.AGENT, scope, place)
        if (count := len(agents.picks)) != 1 and not agents.indices:
            raise self._report.error(errors.NOT_ONE, who.span, kind=NameKind.AGENT, count=count)
        actions = self.indexer.select(what, NameKind.ACTION, scope, place)
        self._meter.add((count - 1) * len(actions.picks))
        completes = self._symbols.completes
        own = [
            all_of((agent.guard, action.guard, completes[agent.member, action.member]))
            for agent in agents.picks
            for action in actions.picks
            if (agent.member, action.member) in completes
        ]
        if agents.picks and actions.picks and not own and not place.is_dead:
            action = actions.picks[0].member if len(actions.picks) == 1 else what.span.text
            agent = agents.picks[0].member if count == 1 else who.span.text
            raise self._report.error(errors.NOT_ITS_ACTION, node.span, action=action, agent=agent)
        return TypedExpr(self.indexer.marked(any_of(own), [*agents.lookups, *actions.lookups]))

    def _knows(self, node: tree.Call, scope: Scope, place: Position) -> TypedExpr:
        if not place.modal:
            raise self._report.error(errors.MISPLACED_MODAL, node.span, operator="`knows`", place=place.name)
        who, what = node.arguments
        agent = self.references.select_one(who, NameKind.AGENT, scope, place)
        if agent == ENVIRONMENT:
            raise self._report.error(errors.ENVIRONMENT, who.span, role="know anything")
        body = self.condition(what, scope, place._replace(name="`knows`", temporal=False))
        return TypedExpr(Modal(Modality.KNOWS, (agent,), body))

    def _coalition(self, node: tree.Coalition, scope: Scope, place: Position) -> TypedExpr:
        if not place.modal:
            raise self._report.error(
                errors.MISPLACED_MODAL, node.span, operator="`<<...>>`", place=place.name
            )
        team: set[str] | None = None
        with independent:
            team = set(self.references.select_all(node.who, NameKind.AGENT, scope, place))
        body = self.condition(node.body, scope, place._replace(temporal=True))
        if team is None:
            raise AbandonedError
        if ENVIRONMENT in team:
            raise self._report.error(errors.ENVIRONMENT, node.span, role="be in a team")
        return TypedExpr(Modal(Modality.CAN, tuple(filter(team.__contains__, self._symbols.agents)), body))


def parameters_of(definition: tree.Def, arguments: Sequence[tree.Expression], scope: Scope) -> Scope:
    pairs = zip(definition.parameters, arguments, strict=True)
    return {parameter.text: Argument(argument, scope) for parameter, argument in pairs}
