"""Checks the types of an expression and writes it out: no quantifier, `def` or index is left."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...diagnostics import Label, Span
from ...logic.expr import FALSE, TRUE, Const, Expr, Modal, Modality, Op, Value, all_of, any_of, negate
from ...syntax import team_tree as tree
from ..suggest import suggestion
from . import terms
from .limits import LARGEST_INTEGER, MOST_DEPTH
from .names import ENVIRONMENT, Kind
from .references import References
from .report import AbandonedError, Report, each
from .scopes import CONSTANT, DEAD_CONSTANT, Argument, Place, Scope
from .symbols import Meter, Symbols
from .terms import Term, Type, constant

_Operand = tuple[tree.Expression, Scope]

_OPS = {op.value: op for op in Op}
_QUANTIFIERS = ("all", "any", "count", "sum")
_COMPARISONS = frozenset({Op.EQ, Op.NE, Op.LT, Op.LE, Op.GT, Op.GE})
_ARITIES = {"abs": 1, "did": 2, "knows": 2}
_MOST_DIGITS = len(str(LARGEST_INTEGER))


def _for_constants(place: Place) -> Place:
    return DEAD_CONSTANT if place.is_dead else CONSTANT


def _without_time(place: Place, name: str) -> Place:
    return place._replace(name=name, temporal=False) if place.temporal else place


def _parameters(definition: tree.Def, arguments: Sequence[tree.Expression], scope: Scope) -> Scope:
    return {
        name.text: Argument(given, scope)
        for name, given in zip(definition.parameters, arguments, strict=True)
    }


class Evaluator:
    def __init__(self, symbols: Symbols, report: Report, meter: Meter) -> None:
        self.references = References(symbols.names, report, meter, self.value)
        self.mentioned: set[str] = set()  # The variables in this statement, even those that fold away.
        self.divisions: dict[Expr, Span] = {}  # Those in this statement whose divisor may be zero.
        self._symbols = symbols
        self._names = symbols.names
        self._report = report
        self._meter = meter
        self._position = 0
        self._depth = 0
        self._by_node: dict[type, Callable[[Any, Scope, Place], Term]] = {
            tree.Number: self._number,
            tree.Truth: lambda node, _scope, _place: constant(node.value),
            tree.Name: self._name,
            tree.Call: self._call,
            tree.Prefix: self._prefix,
            tree.Infix: self._infix,
            tree.Conditional: self._conditional,
            tree.Coalition: self._coalition,
            tree.Quantified: self._quantified,
        }

    def begin_statement(self, span: Span, position: int) -> None:
        """The statement may use the constants whose position is before its own."""
        self._meter.begin_statement(span)
        self._position = position
        self.mentioned, self.divisions = set(), {}

    def term(self, node: tree.Expression, scope: Scope, place: Place) -> Term:
        self._meter.add(1)
        self._descend(1, node.span)
        try:
            return self._by_node[type(node)](node, scope, place)
        finally:
            self._depth -= 1

    def typed(self, node: tree.Expression, scope: Scope, place: Place, *types: Type) -> Term:
        term = self.term(node, scope, place)
        if term.type not in types:
            raise self._report.error(
                "type", f"expected {' or '.join(types)}, but this is {term.type}", node.span
            )
        return term

    def condition(self, node: tree.Expression, scope: Scope, place: Place) -> Expr:
        return self.typed(node, scope, place, Type.BOOLEAN).expr

    def value(self, node: tree.Expression, scope: Scope, place: Place, types: tuple[Type, ...]) -> Value:
        expr = self.typed(node, scope, _for_constants(place), *types).expr
        assert isinstance(expr, Const), "without variables, everything folds"
        return expr.value

    def team(self, who: Iterable[tree.Name], scope: Scope, place: Place, span: Span) -> tuple[str, ...]:
        agents = self.references.select_all(who, Kind.AGENT, scope, place)
        if ENVIRONMENT in agents:
            raise self._report.error("environment", "the environment is never in a team", span)
        return agents

    def is_coalition(self, node: tree.Expression, scope: Scope) -> bool:
        """Whether a sound formula is `<<WHO>> f` as written or through `def`s, and not just once it is folded."""
        while isinstance(node, tree.Name | tree.Call):
            name, arguments = (
                (node.text, ()) if isinstance(node, tree.Name) else (node.function.text, node.arguments)
            )
            if isinstance(node, tree.Name) and isinstance(local := scope.get(name), Argument):
                node, scope = local
            elif definition := self._names.defs.get(name):
                node, scope = definition.body, _parameters(definition, arguments, scope)
            else:
                break
        return isinstance(node, tree.Coalition)

    def _descend(self, levels: int, span: Span) -> None:
        self._depth += levels
        if self._depth > MOST_DEPTH:
            raise self._report.limit(f"this expression is nested more than {MOST_DEPTH} deep", span)

    def _number(self, node: tree.Number, _scope: Scope, _place: Place) -> Term:
        digits = node.digits.lstrip("0")[: _MOST_DIGITS + 1]
        return self._bounded(constant(int(digits or "0")), node.span)

    def _bounded(self, term: Term, span: Span) -> Term:
        if term.bounds[0] < -LARGEST_INTEGER or term.bounds[1] > LARGEST_INTEGER:
            raise self._report.error(
                "limit", "numbers must stay between -2^62 and 2^62, and this may not", span
            )
        return term

    def _name(self, node: tree.Name, scope: Scope, place: Place) -> Term:
        if node.indices:
            return self._variable(self.references.family(node, scope), node, scope, place)
        if (local := scope.get(node.text)) is not None:
            return local if isinstance(local, Term) else self.term(local.expression, local.scope, place)
        if node.text in self._names.values:
            return self._enumeration_value(node.text)
        meaning = self._names.meanings.get(node.text)
        if meaning and meaning.kind is Kind.CONST:
            return self._constant(node)
        if node.text in self._names.defs and (meaning is None or meaning.kind is Kind.DEF):
            return self._expand(self._names.defs[node.text], (), node.span, scope, place)
        return self._variable(node.text, node, scope, place)

    def _enumeration_value(self, name: str) -> Term:
        if self._names.meanings[name].is_broken:
            raise AbandonedError
        return constant(name)

    def _constant(self, node: tree.Name) -> Term:
        meaning = self.references.meaning(node.text, Kind.CONST, node.span)
        term, position = self._symbols.constants.get(node.text, (None, 0))
        if term is None or position >= self._position:
            declared = Label(meaning.span or node.span, "declared here")
            message = f"`{node.text}` is used before its declaration"
            raise self._report.error("const-order", message, node.span, declared, hint="move the `const` up")
        return term

    def _variable(self, family: str, node: tree.Name, scope: Scope, place: Place) -> Term:
        meaning = self.references.meaning(family, Kind.VARIABLE, node.span)
        if not place.variables:
            message = f"`{family}` is a variable, but this must be known at compile time"
            hint = "to pick a member by a variable, write `any(i in 1..N: x == i & p[i])`"
            raise self._report.error(
                "not-constant", message, node.span, hint=hint if self._depth > 1 else None
            )
        self.references.check_arity(family, meaning, node)
        index = tuple(each(lambda part: self._index(part, scope, place), node.indices))
        if (member := meaning.members.get(index)) is None:
            raise self.references.no_member(family, meaning, index, node.span, place)
        self.mentioned.add(member)
        return self._symbols.readings[member]

    def _index(self, node: tree.Expression | tree.Range | tree.Set, scope: Scope, place: Place) -> Value:
        if isinstance(node, tree.Range | tree.Set):
            hint = "range over the members with `all`, `any` or `count`"
            raise self._report.error("family", "a slice has no single value", node.span, hint=hint)
        return self.value(node, scope, place, (Type.INTEGER, Type.ENUMERATION))

    def _call(self, node: tree.Call, scope: Scope, place: Place) -> Term:
        name, arguments = node.function.text, node.arguments
        if name in ("min", "max", "abs", "did", "knows"):
            self._check_arguments(name, _ARITIES.get(name, len(arguments) or 2), len(arguments), node.span)
            if name == "did":
                return self._did(node, scope, place)
            if name == "knows":
                return self._knows(node, scope, place)
            return self._arithmetic(_OPS[name], self._integers(arguments, scope, place), node.span)
        if name not in self._names.defs:
            raise AbandonedError
        return self._expand(self._names.defs[name], arguments, node.span, scope, place)

    def _check_arguments(self, name: str, wanted: int, given: int, span: Span) -> None:
        if wanted != given:
            message = f"`{name}` takes {wanted} argument{'' if wanted == 1 else 's'}, but has {given} here"
            raise self._report.error("arguments", message, span)

    def _expand(
        self,
        definition: tree.Def,
        arguments: Sequence[tree.Expression],
        use: Span,
        scope: Scope,
        place: Place,
    ) -> Term:
        name = definition.name.text
        if name in self._names.meanings and self._names.meanings[name].is_broken:
            raise AbandonedError
        self._check_arguments(name, len(definition.parameters), len(arguments), use)
        self._meter.add(len(arguments))
        self._report.expansions.append(use)
        try:
            return self.term(definition.body, _parameters(definition, arguments, scope), place)
        finally:
            self._report.expansions.pop()

    def _did(self, node: tree.Call, scope: Scope, place: Place) -> Term:
        if not place.did:
            hint = "let a rule record it in a variable"
            raise self._report.error(
                "misplaced", f"only a rule may use `did`, not {place.name}", node.span, hint=hint
            )
        agent = self.references.select_one(node.arguments[0], Kind.AGENT, scope, place)
        actions = self.references.select(node.arguments[1], Kind.ACTION, scope, place)
        completes = self._symbols.completes
        own = [completes[agent, action] for action in actions if (agent, action) in completes]
        if actions and not own and not place.is_dead:
            wanted = actions[0] if len(actions) == 1 else node.arguments[1].span.text
            raise self._report.error("not-its-action", f"`{wanted}` is no action of `{agent}`", node.span)
        return Term(any_of(own))

    def _knows(self, node: tree.Call, scope: Scope, place: Place) -> Term:
        self._check_modal("`knows`", node.span, place)
        agent = self.references.select_one(node.arguments[0], Kind.AGENT, scope, place)
        if agent == ENVIRONMENT:
            raise self._report.error(
                "environment", "the environment has no view to know by", node.arguments[0].span
            )
        body = self.condition(node.arguments[1], scope, place._replace(name="`knows`", temporal=False))
        return Term(Modal(Modality.KNOWS, (agent,), body))

    def _coalition(self, node: tree.Coalition, scope: Scope, place: Place) -> Term:
        self._check_modal("`<<...>>`", node.span, place)
        body = self.condition(node.body, scope, place._replace(temporal=True))
        return Term(Modal(Modality.CAN, self.team(node.who, scope, place, node.span), body))

    def _check_modal(self, operator: str, span: Span, place: Place) -> None:
        if not place.modal:
            hint = "it belongs in a check, or in a goal for a team"
            raise self._report.error("misplaced", f"{operator} cannot stand in {place.name}", span, hint=hint)

    def _check_temporal(self, operator: tree.Word, place: Place) -> None:
        if not place.temporal:
            message = f"`{operator.span.text}` speaks of a run, but {place.name} is about one state"
            hint = "put `<<>>` before it for every fair run, or `<<WHO>>` for what WHO can enforce"
            raise self._report.error("misplaced", message, operator.span, hint=hint if place.modal else None)

    def _prefix(self, node: tree.Prefix, scope: Scope, place: Place) -> Term:
        operator = node.operator
        if operator.text == "-":
            operand = self.typed(node.operand, scope, place, Type.INTEGER)
            return terms.arithmetic(Op.SUB, (constant(0), operand))
        if operator.text != "!":
            self._check_unambiguous(node, scope)
            self._check_temporal(operator, place)
        expr = self.condition(node.operand, scope, place)
        for letter in reversed(operator.text):  # `GF` and `FG` are two operators.
            expr = terms.logical(_OPS[letter], (expr,))
        return Term(expr)

    def _check_unambiguous(self, node: tree.Prefix, scope: Scope) -> None:
        """`X - 1 > 0` and `next(i)` parse as temporal, even where the word is also a name."""
        word = node.operator.span.text
        if word in scope or word in self._names.meanings:
            following = node.span.text[len(word) :].lstrip()
            if following.startswith("-") or (word in self._names.defs and following.startswith("(")):
                message = f"`{word}` could be your name or the temporal operator here"
                raise self._report.error("ambiguous", message, node.operator.span, hint="choose another name")

    def _infix(self, node: tree.Infix, scope: Scope, place: Place) -> Term:
        op = _OPS[node.operators[0].text]
        if op in _COMPARISONS:
            return self._comparison(op, node, scope, place)
        if op in (Op.AND, Op.OR, Op.IMPLIES):
            return self._short_circuit(op, [(operand, scope) for operand in node.operands], place)
        if op in (Op.ADD, Op.SUB):
            return self._sum(node, scope, place)
        if op in (Op.MUL, Op.DIV, Op.MOD):
            return self._product(node, scope, place)
        if op is not Op.IFF:
            self._check_temporal(node.operators[0], place)
        return Term(
            terms.logical(op, each(lambda operand: self.condition(operand, scope, place), node.operands))
        )

    def _short_circuit(self, op: Op, operands: Iterable[_Operand], place: Place) -> Term:
        deciding = TRUE if op is Op.OR else FALSE
        parts: list[Expr] = []

        def add(operand: _Operand) -> None:
            if parts and parts[-1] is deciding:
                self._pass_over(*operand, place, Type.BOOLEAN)
            else:
                part = self.condition(*operand, place)
                parts.append(constant(part.value).expr if isinstance(part, Const) else part)

        each(add, operands)
        if op is Op.IMPLIES and len(parts) == 1:
            return constant(True)
        return Term(terms.logical(op, parts))

    def _pass_over(self, node: tree.Expression, scope: Scope, place: Place, *types: Type) -> None:
        """Checks an operand whose value is not needed. It may name members that do not exist."""
        try:
            self.typed(node, scope, place.dead(), *types)
        except AbandonedError:
            return

    def _comparison(self, op: Op, node: tree.Infix, scope: Scope, place: Place) -> Term:
        types = Type if op in (Op.EQ, Op.NE) else (Type.INTEGER,)
        left, right = each(lambda operand: self.typed(operand, scope, place, *types), node.operands)
        if left.type is not right.type:
            raise self._report.error("type", f"this compares {left.type} with {right.type}", node.span)
        result = terms.comparison(op, left, right)
        if left.values and not isinstance(result.expr, Const) and not place.is_dead:
            self.check_overlap(*((right, left) if isinstance(left.expr, Const) else (left, right)), node.span)
        return result

    def check_overlap(self, holder: Term, value: Term, span: Span) -> None:
        """Refuses to compare or assign between enumerations that have no value in common."""
        if not any(name in holder.values for name in value.values):
            message = f"`{'` or `'.join(value.values[:8])}` is not among {{{', '.join(holder.values[:20])}}}"
            raise self._report.error("type", message, span, hint=suggestion(value.values[0], holder.values))

    def _integers(self, nodes: Iterable[tree.Expression], scope: Scope, place: Place) -> list[Term]:
        return each(lambda node: self.typed(node, scope, place, Type.INTEGER), nodes)

    def _arithmetic(self, op: Op, parts: Sequence[Term], span: Span) -> Term:
        return self._bounded(terms.arithmetic(op, parts), span)

    def _sum(self, node: tree.Infix, scope: Scope, place: Place) -> Term:
        first, *rest = self._integers(node.operands, scope, place)
        by_sign: dict[str, list[Term]] = {"+": [first], "-": []}
        for operator, term in zip(node.operators, rest, strict=True):
            by_sign[operator.text].append(term)
        totals = [self._arithmetic(Op.ADD, parts, node.span) for parts in by_sign.values()]
        return self._arithmetic(Op.SUB, totals, node.span)

    def _product(self, node: tree.Infix, scope: Scope, place: Place) -> Term:
        levels = len(node.operators) - 1  # The chain becomes a tree that leans left.
        self._descend(levels, node.span)
        try:
            result, *rest = self._integers(node.operands, scope, place)
        finally:
            self._depth -= levels
        for operator, right, operand in zip(node.operators, rest, node.operands[1:], strict=True):
            op = _OPS[operator.text]
            result = self._arithmetic(op, (result, right), node.span)
            if op is not Op.MUL and right.bounds[0] <= 0 <= right.bounds[1] and not place.is_dead:
                if isinstance(result.expr, Const):
                    raise self._report.error("division-by-zero", "this divisor is zero", operand.span)
                self.divisions.setdefault(result.expr, operand.span)
        return result

    def _conditional(self, node: tree.Conditional, scope: Scope, place: Place) -> Term:
        condition = self.condition(node.condition, scope, place)
        if isinstance(condition, Const):
            taken, other = (node.then, node.otherwise) if condition.value else (node.otherwise, node.then)
            result = self.term(taken, scope, place)
            self._pass_over(other, scope, place, result.type)
            return result
        then = self.term(node.then, scope, place)
        otherwise = self.typed(node.otherwise, scope, place, then.type)
        result = terms.choice(condition, then, otherwise)
        if not (place.temporal and terms.is_temporal(result.expr)):
            return result
        if then.type is not Type.BOOLEAN:
            raise self._report.error(
                "misplaced", f"{then.type} cannot depend on the future", node.condition.span
            )
        # Formulas have only Boolean operators above temporal ones. The second copy counts towards the limits.
        again = self.condition(node.condition, scope, place)
        return Term(any_of((all_of((condition, then.expr)), all_of((negate(again), otherwise.expr)))))

    def _quantified(self, node: tree.Quantified, scope: Scope, place: Place) -> Term:
        quantifier = node.quantifier.text
        if quantifier not in _QUANTIFIERS:
            hint = (
                suggestion(quantifier, _QUANTIFIERS) or "the quantifiers are `all`, `any`, `count` and `sum`"
            )
            raise self._report.error(
                "unknown-name", f"`{quantifier}` is no quantifier", node.quantifier.span, hint=hint
            )
        rounds = self.references.bindings(node.binders, scope, place)
        if quantifier in ("all", "any"):
            op = Op.AND if quantifier == "all" else Op.OR
            return self._short_circuit(op, ((node.body, inner) for inner in rounds), place)
        place = _without_time(place, f"`{quantifier}`")
        if quantifier == "count":
            parts = [terms.indicator(self.condition(node.body, inner, place)) for inner in rounds]
        else:
            parts = [self.typed(node.body, inner, place, Type.INTEGER) for inner in rounds]
        return self._arithmetic(Op.ADD, parts, node.span)
