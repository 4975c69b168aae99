"""What the ISPL and SRML parsers share, above all the expression tree that they build as they go."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

from attrs import evolve
from lark import Token

from ..base.diagnostics import InputError

NAME = "name"


class Term(NamedTuple):
    """An operator, as it is spelt, over `args`; or a leaf of some kind, with its `text`."""

    kind: str
    args: tuple["Term", ...]
    start: int
    end: int
    text: str = ""


def leaf(kind: str, token: Token) -> Term:
    return Term(kind, (), cast(int, token.start_pos), cast(int, token.end_pos), str(token))


def joined(kind: str, args: Sequence[Term]) -> Term:
    return Term(kind, tuple(args), args[0].start, args[-1].end)


def flatten(term: Term) -> list[Term]:
    """The operands of an associative operator, however they are bracketed."""
    found: list[Term] = []
    pending = [term]
    while pending:
        part = pending.pop()
        if part.kind == term.kind:
            pending.extend(reversed(part.args))
        else:
            found.append(part)
    return found


class TermBuilder:
    """Lark calls the method that is named after a rule as soon as it has read that rule."""

    def prefix(self, parts: list[Any]) -> Term:
        operator, operand = parts
        return Term(str(operator), (operand,), operator.start_pos, operand.end)

    def bracketed(self, parts: list[Any]) -> Term:
        opening, inner, closing = parts
        return Term(inner.kind, inner.args, opening.start_pos, closing.end_pos, inner.text)


@contextmanager
def explaining(habits: Mapping[str, str]) -> Generator[None]:
    """Where the parser stops at a spelling from another language, says what to write in its place."""
    try:
        yield
    except InputError as error:
        (found,) = error.diagnostics
        at = found.labels[0].span
        for habit, hint in habits.items():
            if habit in at.source.text[max(at.start - len(habit) + 1, 0) : at.start + len(habit)]:
                raise InputError(evolve(found, message=f"`{habit}` cannot stand here", hint=hint)) from None
        if at.text == "\ufffd":
            message = "the text here is not UTF-8"
            raise InputError(evolve(found, message=message, hint="save the file as UTF-8")) from None
        if at.text.isalpha() and not at.text.isascii():
            hint = "names in this language have only ASCII letters, digits and `_`; a comment may have any"
            raise InputError(evolve(found, hint=hint)) from None
        raise
