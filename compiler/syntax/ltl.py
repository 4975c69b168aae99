"""Reads a plain LTL formula, as Spot's tools print it or as a `.team` file spells it."""

import re
import unicodedata

from attrs import evolve
from lark import Token, Tree

from ..base.diagnostics import Diagnostic, InputError, Label, Source, Span
from ..logic.expr import FALSE, TRUE, Apply, Expr, Op, Var, apply, bounded, negate, strong_release
from . import parsing
from .bounds import bounds_fault
from .parser_cache import parser
from .past import is_past_binary, is_past_unary, past_hint

MOST_NESTED = 100

_WORDS = {
    **dict.fromkeys(("NAME", "QUOTED", "TRUE", "FALSE", "LPAR"), "a formula"),
    **dict.fromkeys(("NOT", "NEXT", "EVENTUALLY", "ALWAYS", "BOUNDS"), "a formula"),
    **dict.fromkeys(("IFF", "IMPLIES", "XOR", "OR", "AND", "OVERLINE"), "a binary operator"),
    **dict.fromkeys(("UNTIL", "RELEASE", "WEAK_UNTIL", "STRONG_RELEASE"), "a binary operator"),
}
_QUOTING_HINT = 'put any other proposition in quotes, as in "x == 3"'


def parse_ltl(source: Source) -> Expr:
    """Each proposition becomes a `Var`."""
    root = _tree(source)
    built: dict[int, tuple[Expr, int]] = {}
    for tree in root.iter_subtrees():
        token, *others = (child for child in tree.children if isinstance(child, Token))
        operands = [built[id(child)] for child in tree.children if isinstance(child, Tree)]
        depth = max((depth + 1 for _, depth in operands), default=0)
        if depth > MOST_NESTED:
            message = f"operators are nested more than {MOST_NESTED} deep"
            raise InputError(Diagnostic("limit", message, (Label(parsing.token_span(source, token)),)))
        if others and others[0].type == "BOUNDS":
            formula = _bounded(Op[token.type], parsing.token_span(source, others[0]), operands[0][0])
        else:
            formula = _operation(token, [operand for operand, _ in operands]) if operands else _atom(token)
        built[id(tree)] = formula, depth
    return built[id(root)][0]


def _tree(source: Source) -> Tree[Token]:
    try:
        return parsing.parse(source, parser("ltl", lexer="basic"), _WORDS)
    except InputError as error:
        (found,) = error.diagnostics
        message = found.message.replace("the end of the file", "the end of the formula")
        raise InputError(evolve(found, message=message, hint=_hint(found.labels[0].span))) from None


def _hint(stuck: Span) -> str | None:
    if stuck.text in tuple("=<>+-*/%"):
        return _QUOTING_HINT
    if stuck.text.startswith("[") and stuck.text != "[]":
        return "bounds are written `X[3] f`, `F[2:5] f` or `G[2:5] f`"
    before = re.split(r"\W", stuck.source.text[: stuck.start].rstrip())[-1]
    if is_past_binary(stuck.text):
        return past_hint(stuck.text)
    return past_hint(before) if stuck.text and is_past_unary(before) else None


def _atom(token: Token) -> Expr:
    if token.type == "QUOTED":
        return Var(re.sub(r'\\([\\"])', r"\1", token[1:-1]))
    if token.type == "NAME":
        return Var(unicodedata.normalize("NFC", token.replace(" ", "")))
    return TRUE if token.type == "TRUE" else FALSE


def _bounded(op: Op, bounds: Span, body: Expr) -> Expr:
    # Twenty digits are past the limit already, and Python refuses to read thousands.
    low, *rest = (int(sign + digits[:20]) for sign, digits in re.findall(r"(-?)0*([0-9]+)", bounds.text))
    is_range = ":" in bounds.text or ".." in bounds.text
    high = next(iter(rest), None) if is_range else low
    if fault := bounds_fault(op, low, high, is_range=is_range):
        raise InputError(Diagnostic("bounds", fault[0], (Label(bounds),), hint=fault[1]))
    return bounded(op, low, high, body)


def _operation(operator: Token, operands: list[Expr]) -> Expr:
    match operator.type:
        case "OVERLINE":
            return negate(*operands)
        case "XOR":
            return negate(apply(Op.IFF, *operands))
        case "STRONG_RELEASE":
            return strong_release(*operands)
        case name:
            return Apply(Op[name], tuple(operands))
