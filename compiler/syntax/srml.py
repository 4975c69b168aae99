"""Reads SRML text into a tree. Names are resolved in `model/srml.py`."""

from typing import Any, NamedTuple, cast

from lark import Token

from ..base.budget import checkpoint
from ..base.diagnostics import Source
from .parser_cache import parser
from .parsing import parse
from .terms import NAME, Term, TermBuilder, explaining, joined, leaf

CHAIN = "chain"  # Operands, with an operator leaf between each two.
OPERATOR = "operator"
LIST = ","  # A guard of several parts, with a leaf for each comma.

RESERVED = frozenset(
    "module controls init update goal property environment guard true false and or G F X U".split()  # noqa: SIM905
)

_HABITS = {
    "&": "write `and`",
    "|": "write `or`",
    "[]": "write `G`",
    "<>": "write `F`",
    "//": "a comment starts with `--`",
    "#": "a comment starts with `--`",
}


class Command(NamedTuple):
    guard: Term
    assignments: tuple[tuple[Term, Term], ...]


class Module(NamedTuple):
    name: Term
    controls: tuple[Term, ...]
    init: tuple[Command, ...]
    update: tuple[Command, ...]
    goal: Term | None


class SrmlFile(NamedTuple):
    modules: tuple[Module, ...]
    properties: tuple[Term, ...]


def parse_srml(source: Source) -> SrmlFile:
    with explaining(_HABITS):
        return cast(SrmlFile, parse(source, parser("srml", lexer="basic", transformer=_BUILDER)))


class _SrmlBuilder(TermBuilder):
    def start(self, parts: list[Any]) -> SrmlFile:
        modules = tuple(part for part in parts if isinstance(part, Module))
        return SrmlFile(modules, tuple(parts[len(modules) :]))

    def module(self, parts: list[Any]) -> Module:
        return Module(leaf(NAME, parts[0]), *parts[1:])

    def names(self, parts: list[Token]) -> tuple[Term, ...]:
        return tuple(leaf(NAME, name) for name in parts)

    def commands(self, parts: list[Command]) -> tuple[Command, ...]:
        return tuple(parts)

    def command(self, parts: list[Any]) -> Command:
        return Command(parts[0], tuple(parts[1:]))

    def assignment(self, parts: list[Any]) -> tuple[Term, Term]:
        return leaf(NAME, parts[0]), parts[1]

    def goal(self, parts: list[Term]) -> Term:
        return parts[0]

    property = goal

    def chain(self, parts: list[Term | Token]) -> Term:
        return joined(CHAIN, [leaf(OPERATOR, part) if isinstance(part, Token) else part for part in parts])

    def guard(self, parts: list[Term | Token]) -> Term:
        return self.chain(parts)._replace(kind=LIST)

    def name(self, parts: list[Token]) -> Term:
        checkpoint()
        return leaf(NAME, parts[0])


_BUILDER = _SrmlBuilder()
