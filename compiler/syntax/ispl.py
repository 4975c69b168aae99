"""Reads ISPL text into a tree. Names are resolved and types are checked in `model/ispl/`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

from lark import Token

from ..base.budget import checkpoint
from ..base.diagnostics import Source
from .parser_cache import parser
from .parsing import parse
from .terms import NAME, Term, TermBuilder, explaining, joined, leaf

NUMBER = "number"
SET = "set"
BOOLEAN = "boolean"
RANGE = ".."
SUM = "sum"  # Each operand that is subtracted stands under a `-`.
STRATEGIC = "<g>"  # Over the group's name and a temporal operator.
EXTENDED = "extended"  # Over a connective that CTL* has drawn into the operand of a temporal operator.
PACKED = "packed"  # Simple comparisons that were read as one token: see `packed_literals` and `unpack`.

RESERVED = frozenset(
    """Semantics MultiAssignment SingleAssignment MA SA Agent Environment Obsvars Lobsvars Vars RedStates
    GreenStates Actions Action Protocol Other Evolution Evaluation InitStates Groups Fairness Formulae end
    boolean true false if and or LTL A E X F G U K O GK GCK DK AG EG AX EX AF EF""".split()  # noqa: SIM905
)

_WORDS = {"CLAUSE": "a condition", "COMPARISON": "a condition"}
_HABITS = {
    "!=": "write `<>`",
    "==": "write `=`",
    ":=": "write `=`",
    "&&": "write `and`",
    "||": "write `or`",
    "<->": "write `(p -> q) and (q -> p)`",
    "//": "a comment starts with `--`",
    "/*": "a comment starts with `--`",
    "[": "ISPL 1.3 has neither arrays nor LDL formulas",
}
_AND = re.compile(r"(?<=[\w)])\s+and\s+")
_LITERAL = re.compile(r"(?P<negated>!\()?(?P<left>[\w.]+)\s*(?P<operator>[<>=]+)\s*(?P<right>\w+)\)?")


class Definition(NamedTuple):
    """A variable and its type, a proposition and its condition, or a group and its members."""

    name: Term
    body: Term


class Line(NamedTuple):
    """A line of a protocol, which gives a set of actions, or of an evolution, which gives assignments."""

    condition: Term
    result: Term


class AgentText(NamedTuple):
    name: Term
    lobsvars: Term | None
    obsvars: tuple[Definition, ...] | None
    vars: tuple[Definition, ...] | None
    red_states: Term | None
    actions: Term
    protocol: tuple[Line, ...]
    other: Term | None
    evolution: tuple[Line, ...]


class IsplFile(NamedTuple):
    semantics: Term | None
    agents: tuple[AgentText, ...]
    propositions: tuple[Definition, ...]
    initial: Term
    groups: tuple[Definition, ...] | None
    fairness: tuple[Term, ...] | None
    formulas: tuple[Term, ...]


def parse_ispl(source: Source) -> IsplFile:
    with explaining(_HABITS):
        return cast(IsplFile, parse(source, parser("ispl", transformer=_BUILDER), _WORDS))


def packed_literals(packed: Term) -> list[str]:
    """The conjuncts of a packed term, as they are written."""
    text = packed.text
    return _AND.split(text[1:-1].strip()) if text[0] == "(" else [text]


def unpack(packed: Term, source: Source) -> Iterator[Term]:
    """The trees of `packed_literals`."""
    position = packed.start
    for literal in packed_literals(packed):
        # The span may have grown by brackets and comments since the token was read.
        start = source.text.index(literal, position)
        position = start + len(literal)
        parts = cast(re.Match[str], _LITERAL.match(source.text, start, position))
        sides = [
            Term(NUMBER if parts[side].isdigit() else NAME, (), *parts.span(side), parts[side])
            for side in ("left", "right")
        ]
        comparison = joined(parts["operator"], sides)
        yield Term("!", (comparison,), start, position) if parts["negated"] else comparison


class _IsplBuilder(TermBuilder):
    def start(self, parts: list[Any]) -> IsplFile:
        return IsplFile(*parts)

    def agent(self, parts: list[Any]) -> AgentText:
        name, lobsvars, obsvars, variables, red_states, actions, (*lines, other), evolution = parts
        return AgentText(
            leaf(NAME, name), lobsvars, obsvars, variables, red_states, actions, (*lines,), other, evolution
        )

    def semantics(self, parts: list[Token]) -> Term:
        return leaf(NAME, parts[0])

    def _every(self, parts: list[Any]) -> tuple[Any, ...]:
        return tuple(parts)

    def _only(self, parts: list[Any]) -> Any:
        return parts[0]

    def _definition(self, parts: list[Any]) -> Definition:
        return Definition(leaf(NAME, parts[0]), parts[1])

    agents = obsvars = vars = protocol = evolution = evaluation = groups = fairness = formulae = _every
    lobsvars = red_states = actions = other_line = initial = _only
    enumeration = proposition = group = _definition

    def boolean(self, parts: list[Token]) -> Definition:
        return Definition(leaf(NAME, parts[0]), leaf(BOOLEAN, parts[0]))

    def bounded(self, parts: list[Any]) -> Definition:
        return Definition(leaf(NAME, parts[0]), joined(RANGE, parts[1:]))

    def names(self, parts: list[Any]) -> Term:
        opening, *names, closing = parts
        return Term(SET, tuple(leaf(NAME, name) for name in names), opening.start_pos, closing.end_pos)

    def protocol_line(self, parts: list[Term]) -> Line:
        return Line(condition=parts[0], result=parts[1])

    def evolution_line(self, parts: list[Term]) -> Line:
        return Line(condition=parts[1], result=parts[0])

    def packed(self, parts: list[Token]) -> Term:
        checkpoint()
        return leaf(PACKED, parts[0])

    def either(self, parts: list[Term]) -> Term:
        return joined("or", parts)

    def both(self, parts: list[Term]) -> Term:
        return joined("and", parts)

    def infix(self, parts: list[Any]) -> Term:
        left, operator, right = parts
        return joined(str(operator), (left, right))

    def extended(self, parts: list[Any]) -> Term:
        return joined(EXTENDED, [self.infix(parts)])

    def sum(self, parts: list[Any]) -> Term:
        signed = zip(parts[1::2], parts[2::2], strict=True)
        rest = [self.prefix([sign, term]) if sign == "-" else term for sign, term in signed]
        return joined(SUM, [parts[0], *rest])

    def integer(self, parts: list[Any]) -> Term:
        minus, digits = parts
        return Term(NUMBER, (), (minus or digits).start_pos, digits.end_pos, f"{minus or ''}{digits}")

    def name(self, parts: list[Any]) -> Term:
        checkpoint()
        return Term(NAME, (), parts[0].start_pos, parts[-1].end_pos, ".".join(parts))

    def knowledge(self, parts: list[Any]) -> Term:
        operator, who, body, closing = parts
        return Term(str(operator), (who, body), operator.start_pos, closing.end_pos)

    def quantified_until(self, parts: list[Any]) -> Term:
        quantifier, *until, closing = parts
        return Term(f"{quantifier}U", self.infix(until).args, quantifier.start_pos, closing.end_pos)

    def strategic(self, parts: list[Any]) -> Term:
        opening, group, _, *body = parts
        return Term(STRATEGIC, (group, self.prefix(body)), opening.start_pos, body[-1].end)

    def strategic_until(self, parts: list[Any]) -> Term:
        opening, group, _, *until, closing = parts
        return Term(STRATEGIC, (group, self.infix(until)), opening.start_pos, closing.end_pos)


_BUILDER = _IsplBuilder()
