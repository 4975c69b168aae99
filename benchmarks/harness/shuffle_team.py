"""Writes a `.team` task out without families, loops or definitions, renamed and in a random order.

Renaming a family would leave its members in their order. So `props open[1..2]` becomes `props kq_zab`
and `props ce_wpl`, which land anywhere in the file. Enumerations and `use` are not handled.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import product
from random import Random

from teamc.compiler.base.diagnostics import Source
from teamc.compiler.syntax.team import tree
from teamc.compiler.syntax.team.parser import parse_team

from .names import fresh_names

Value = int | str  # A constant, or the text of an expression.
Scope = Mapping[str, Value]

_ON_CONSTANTS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": int.__floordiv__,
    "%": operator.mod,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_QUANTIFIERS = {"all": (" & ", "true"), "any": (" | ", "false"), "count": (" + ", "0"), "sum": (" + ", "0")}


def shuffle_team(text: str, random: Random, defines: Mapping[str, int]) -> str:
    lines = list(_Writer(random, defines).lines(parse_team(Source("task", text))))
    random.shuffle(lines)
    return "\n".join(lines) + "\n"


def _text(value: Value) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _combine(left: Value, step: tuple[tree.Word, Value]) -> Value:
    sign, right = step[0].text, step[1]
    if isinstance(left, int) and isinstance(right, int) and sign in _ON_CONSTANTS:
        return _ON_CONSTANTS[sign](left, right)
    return f"({_text(left)} {sign} {_text(right)})"


class _Writer:
    def __init__(self, random: Random, defines: Mapping[str, int]) -> None:
        names = fresh_names(random)
        self._defines = defines
        self._constants: dict[str, Value] = {}
        self._definitions: dict[str, tree.Def] = {}
        self._families = defaultdict[str, dict[tuple[Value, ...], str]](lambda: defaultdict(names.__next__))
        self._families["environment"][()] = "environment"

    def lines(self, statements: Iterable[tree.Statement]) -> Iterator[str]:
        # A family's bare name means all its members, so all are declared before any is used.
        for statement, scope in list(self._declare(statements, self._constants)):
            yield from self._write(statement, scope)

    def _declare(
        self, statements: Iterable[tree.Statement], scope: Scope
    ) -> Iterator[tuple[tree.Statement, Scope]]:
        for statement in statements:
            match statement:
                case tree.Const(_, name, value):
                    self._constants[name.text] = self._defines.get(name.text, self._value(value, scope))
                case tree.Def():
                    self._definitions[statement.name.text] = statement
                case tree.Loop(_, binders, body):
                    for inner in self._scopes(binders, scope):
                        yield from self._declare(body, inner)
                case tree.Agents() | tree.Variables():
                    self._members(statement.names, scope)
                    yield statement, scope
                case _:
                    yield statement, scope

    def _write(self, statement: tree.Statement, scope: Scope) -> list[str]:
        listed = partial(self._listed, scope=scope)

        def term(node: tree.Expression | tree.Word | None, default: str = "true") -> str:
            return default if node is None else self._written(node, scope)

        match statement:
            case tree.Agents(_, names):
                return [f"agents {member}" for member in self._members(names, scope)]
            case tree.Variables(_, names, tree.Range() | None as values, start):
                kind = f"{term(values.low)}..{term(values.high)}" if values else "bool"
                first = term(start, term(values.low) if values else "false")
                return [f"var {member}: {kind} = {first}" for member in self._members(names, scope)]
            case tree.Init(_, effects):
                return [f"init {effect}" for effect in self._effects(effects, scope)]
            case tree.Action(_, name, who, together, pre, effects):
                head = f"action {listed([name])} by {listed(who)}{' together' * together}"
                return [f"{head} {{ pre {term(pre)}{self._post(effects, scope)} }}"]
            case tree.Rule(_, when, effects):
                return [f"rule {{ when {term(when)}{self._post(effects, scope)} }}"]
            case tree.Sees(_, who, what):
                return [f"{listed(who)} sees {what.text if isinstance(what, tree.Word) else listed(what)}"]
            case tree.MustAct(_, who):
                return [f"{listed(who)} must act"]
            case tree.Wants(_, who, formula):
                return [f"{listed(who)} wants {term(formula)}"]
            case tree.Setting(_, key, value):
                return [f"{key} {value.text}"]
            case tree.Query(is_goal=True):
                return [f"goal: {'equilibrium ' * bool(statement.equilibria)}{term(statement.formula)}"]
            case _:
                raise ValueError(f"cannot shuffle `{statement.span.text}`")

    def _listed(self, names: Iterable[tree.Name], scope: Scope) -> str:
        return ", ".join(self._members(names, scope))

    def _post(self, effects: Iterable[tree.Effect], scope: Scope) -> str:
        return " post " + ", ".join(self._effects(effects, scope)) if effects else ""

    def _effects(self, effects: Iterable[tree.Effect], scope: Scope) -> Iterator[str]:
        for effect in effects:
            if isinstance(effect, tree.Each):
                for inner in self._scopes(effect.binders, scope):
                    yield from self._effects(effect.body, inner)
            else:
                yield f"{self._value(effect.target, scope)} := {self._written(effect.value, scope)}"

    def _written(self, node: tree.Expression | tree.Word, scope: Scope) -> str:
        return _text(self._value(node, scope))

    def _value(self, node: tree.Expression | tree.Word, scope: Scope) -> Value:
        text = partial(self._written, scope=scope)
        match node:
            case tree.Word():
                return node.text
            case tree.Number(_, digits):
                return int(digits)
            case tree.Truth(_, value):
                return value
            case tree.Name():
                return self._named(node, scope)
            case tree.Call(_, function, arguments) if function.text in self._definitions:
                return self._expand(function.text, [self._value(each, scope) for each in arguments])
            case tree.Call(_, function, arguments):
                return f"{function.text}({', '.join(map(text, arguments))})"
            case tree.Prefix(_, sign, operand):
                return f"({sign.text} {text(operand)})"
            case tree.Infix(_, signs, operands):
                first, *rest = (self._value(each, scope) for each in operands)
                return reduce(_combine, zip(signs, rest, strict=True), first)
            case tree.Conditional(_, condition, then, otherwise):
                return f"(if {text(condition)} then {text(then)} else {text(otherwise)})"
            case tree.Coalition(_, who, body):
                return f"(<<{self._listed(who, scope)}>> {text(body)})"
            case tree.Quantified(_, quantifier, binders, body):
                form = "(if {} then 1 else 0)" if quantifier.text == "count" else "{}"
                terms = [form.format(self._written(body, each)) for each in self._scopes(binders, scope)]
                joint, empty = _QUANTIFIERS[quantifier.text]
                return f"({joint.join(terms) or empty})"

    def _named(self, name: tree.Name, scope: Scope) -> Value:
        if name.text in scope:
            return scope[name.text]
        if name.text in self._definitions:
            return self._expand(name.text, [])
        return self._members([name], scope)[0]

    def _expand(self, name: str, arguments: list[Value]) -> Value:
        definition = self._definitions[name]
        given = {word.text: value for word, value in zip(definition.parameters, arguments, strict=True)}
        return self._value(definition.body, self._constants | given)

    def _members(self, names: Iterable[tree.Name], scope: Scope) -> list[str]:
        members: list[str] = []
        for name in names:
            family = self._families[name.text]
            indices = product(*(self._span(index, scope) for index in name.indices))
            members += family.values() if family and not name.indices else [family[each] for each in indices]
        return members

    def _span(self, index: tree.Expression | tree.Range | tree.Set, scope: Scope) -> Iterable[int]:
        if isinstance(index, tree.Set):
            raise ValueError(f"cannot shuffle `{index.span.text}`")
        low, high = (index.low, index.high) if isinstance(index, tree.Range) else (index, index)
        return range(int(self._value(low, scope)), int(self._value(high, scope)) + 1)

    def _scopes(self, binders: tree.Binders, scope: Scope) -> Sequence[Scope]:
        scopes = [scope]
        for variable, values in binders.each:
            scopes = [
                {**outer, variable.text: value} for outer in scopes for value in self._span(values, outer)
            ]
        if binders.where is None:
            return scopes
        return [each for each in scopes if int(self._value(binders.where, each))]
