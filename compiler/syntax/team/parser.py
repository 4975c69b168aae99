"""Parses a `.team` file into the nodes of `tree`."""

import unicodedata
from typing import Any, Literal

from lark import Lark, Token

from ...base.diagnostics import InputError, Source, Span
from ..parser_cache import parser
from ..parsing import token_span
from . import tree
from .feeder import Parsed, parse_tokens
from .spellings import MAIN_SPELLING, joined_operators
from .tree import Binders, Effect, Expression, Name, Statement, Word

_Names = tuple[Name, ...]
_Effects = tuple[Effect, ...]


def parse_team(source: Source) -> tuple[Statement, ...]:
    parsed = parse_partly(source)
    if parsed.errors:
        raise InputError(parsed.errors)
    return parsed.root


def parse_partly(source: Source, cursor: int = -1) -> Parsed:
    """Its root is the statements, with the broken ones finished as `recovery` says."""
    return parse_tokens(source, team_parser(), TeamBuilder(source).node, cursor)


def team_parser() -> Lark:
    return parser("team", "stray", lexer="basic")


class TeamBuilder:
    """Has a method for each rule of the grammar, which gets the rule's span and its children."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def node(self, rule: str, span: Span, children: list[Any]) -> Any:
        return getattr(self, rule)(span, *children)

    def _word(self, token: Token) -> Word:
        # An accent may be typed as part of its letter or after it.
        return Word(token_span(self._source, token), unicodedata.normalize("NFC", str(token)))

    def _operator(self, token: Token) -> Word:
        text = MAIN_SPELLING.get(token) or joined_operators(token) or str(token)
        return Word(token_span(self._source, token), text)

    def _list(self, _: Span, *items: object) -> tuple[object, ...]:
        return items

    start = names = effects = _list

    def const(self, span: Span, name: Token, value: Expression) -> tree.Const:
        return tree.Const(span, self._word(name), value)

    def props(self, span: Span, names: _Names) -> tree.Variables:
        return tree.Variables(span, names, None, None)

    def events(self, span: Span, names: _Names) -> tree.Variables:
        return tree.Variables(span, names, None, None, are_events=True)

    def var(
        self, span: Span, names: _Names, kind: Token | tree.Range | tree.Set, start: Token | Expression | None
    ) -> tree.Variables:
        value = self._word(start) if isinstance(start, Token) else start
        return tree.Variables(span, names, None if isinstance(kind, Token) else kind, value)

    def define(
        self, span: Span, name: Token, parameters: tuple[Word, ...] | None, body: Expression
    ) -> tree.Def:
        return tree.Def(span, self._word(name), parameters or (), body)

    def parameters(self, _: Span, *names: Token) -> tuple[Word, ...]:
        return tuple(map(self._word, names))

    def action(
        self,
        span: Span,
        name: Name,
        who: _Names,
        together: Token | None,
        pre: Expression | None,
        post: _Effects | None,
    ) -> tree.Action:
        return tree.Action(span, name, who, together is not None, pre, post or ())

    def rule(self, span: Span, when: Expression | None, post: _Effects | None) -> tree.Rule:
        return tree.Rule(span, when, post or ())

    def sees(self, span: Span, who: _Names, what: Token | _Names) -> tree.Sees:
        return tree.Sees(span, who, self._word(what) if isinstance(what, Token) else what)

    def loop(self, span: Span, binders: Binders, *body: Statement) -> tree.Loop:
        return tree.Loop(span, binders, body)

    def use(self, span: Span, target: Token) -> tree.Use:
        word = Word(token_span(self._source, target), target.strip('"'))
        return tree.Use(span, word, is_file=target.type == "STRING")

    def timing(self, span: Span, value: Token) -> tree.Setting:
        return tree.Setting(span, "timing", self._word(value))

    def memory(self, span: Span, value: Token) -> tree.Setting:
        return tree.Setting(span, "memory", self._word(value))

    def query(
        self,
        span: Span,
        keyword: Token,
        name: Token | None,
        tried: Token | None,
        equilibria: Literal["some", "every"] | None,
        formula: Expression,
    ) -> tree.Query:
        try_word = token_span(self._source, tried) if tried else None
        return tree.Query(span, keyword == "goal", self._word(name or keyword), equilibria, formula, try_word)

    def equilibrium(self, _: Span, first: Token, *_rest: Token) -> Literal["some", "every"]:
        return "every" if first == "every" else "some"

    def name(self, span: Span, name: Token, *indices: Expression | tree.Range | tree.Set) -> Name:
        return Name(span, self._word(name).text, indices)

    def set(self, span: Span, *elements: Expression) -> tree.Set:
        return tree.Set(span, elements)

    def binders(self, span: Span, *parts: Any) -> Binders:
        return Binders(span, parts[:-1], where=parts[-1])

    def binder(self, _: Span, variable: Token, values: tree.Range | tree.Set) -> tree.Binder:
        return tree.Binder(self._word(variable), values)

    def make_true(self, span: Span, target: Name) -> tree.Assign:
        return tree.Assign(span, target, tree.Truth(span, True))

    def make_false(self, span: Span, _: Token, target: Name) -> tree.Assign:
        return tree.Assign(span, target, tree.Truth(span, False))

    def increase(self, span: Span, target: Name, operator: Token, value: Expression) -> tree.Increase:
        return tree.Increase(span, target, self._word(operator), value)

    def chance(self, span: Span, *branches: tree.Branch) -> tree.Chance:
        return tree.Chance(span, branches)

    def coalition(self, span: Span, who: _Names | None, body: Expression) -> tree.Coalition:
        return tree.Coalition(span, who or (), body)

    def _infix(self, span: Span, *parts: Any) -> tree.Infix:
        return tree.Infix(span, tuple(map(self._operator, parts[1::2])), parts[::2])

    iff = implies = disjunction = xor = conjunction = until = comparison = sum = product = _infix

    def prefix(self, span: Span, operator: Token, operand: Expression) -> tree.Prefix:
        return tree.Prefix(span, self._operator(operator), operand)

    def bounds(
        self, span: Span, low: Expression, through: Token | None = None, high: Expression | None = None
    ) -> tree.Window:
        return tree.Window(span, low, through is not None, high)

    def bounded(self, span: Span, operator: Token, bounds: tree.Window, operand: Expression) -> Expression:
        """The bounds of `GF[0:3]` are those of its last letter."""
        word = self._operator(operator)
        inner = tree.Bounded(span, word._replace(text=word.text[-1]), bounds, operand)
        return tree.Prefix(span, word._replace(text=word.text[:-1]), inner) if word.text[1:] else inner

    def barred(self, span: Span, operand: Expression, bar: Token) -> tree.Prefix:
        return tree.Prefix(
            span, Word(token_span(self._source, bar), "!" * len("".join(bar.split()))), operand
        )

    def number(self, span: Span, digits: Token) -> tree.Number:
        return tree.Number(span, str(digits))

    def decimal(self, span: Span, digits: Token) -> tree.Decimal:
        return tree.Decimal(span, str(digits))

    def truth(self, span: Span, word: Token) -> tree.Truth:
        return tree.Truth(span, word in ("true", "⊤"))

    def call(self, span: Span, function: Token, *arguments: Expression) -> tree.Call:
        return tree.Call(span, self._word(function), arguments)

    def quantified(
        self, span: Span, quantifier: Token, binders: Binders, body: Expression
    ) -> tree.Quantified:
        return tree.Quantified(span, self._word(quantifier), binders, body)

    def bracketed(self, _: Span, inner: Expression) -> Expression:
        return inner

    # These nodes take the children just as the grammar gives them.
    agents, init, exclusive, must_act, wants = (
        tree.Agents,
        tree.Init,
        tree.Exclusive,
        tree.MustAct,
        tree.Wants,
    )
    range, assign, each, conditional = tree.Range, tree.Assign, tree.Each, tree.Conditional
    assume, branch = tree.Assume, tree.Branch
