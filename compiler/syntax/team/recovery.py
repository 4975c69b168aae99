"""Finishes a statement that has a syntax error, and tells such statements from the sound ones.

`action go by a { pre x &` becomes `action go by a { pre x & ? }`. The made-up tokens have no width.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from lark import Lark, Token

from ...base.diagnostics import Span
from ...base.recursion import deeply_recursive
from . import tree
from .stack import Stack, States
from .tokens import spelled_terminals

MADE_UP = "?"

# Taking the first of these that fits, again and again, ends every statement. Those that open come last.
_ENDINGS = ") ] } _CLOSE_QUOTE >> then else : by in sees act = equilibrium { .. NAME ( ["


def is_finished(stack: Stack, states: States) -> bool:
    """Whether another statement could start."""
    return stack.after(states, "AGENTS") is not None


def finish_statement(stack: Stack, parser: Lark, place: int) -> None:
    terminals = [spelled_terminals(parser).get(each, each) for each in _ENDINGS.split()]
    while not is_finished(stack, states := tuple(stack.states)):
        terminal = next(each for each in terminals if stack.after(states, each))
        stack.feed(Token(terminal, MADE_UP, place, end_pos=place))


def open_loops(stack: Stack) -> int:
    """Of a stack that is at the end of a statement."""
    count, states = 0, tuple(stack.states)
    while states := stack.after(states, "RBRACE"):
        count += 1
    return count


def close_loops(stack: Stack, place: int, *, leaving: int) -> None:
    for _ in range(leaving, open_loops(stack)):
        stack.feed(Token("RBRACE", MADE_UP, place, end_pos=place))


@deeply_recursive
def sound(statements: tuple[tree.Statement, ...], skipped: Sequence[Span]) -> tuple[tree.Statement, ...]:
    """Without the broken ones. A `use` stays, since its file is worth reading whatever follows it."""
    if not skipped:
        return statements
    return tuple(
        each._replace(body=sound(each.body, skipped)) if isinstance(each, tree.Loop) else each
        for each in statements
        if isinstance(each, tree.Use) or not _is_broken(each, skipped)
    )


def broken(statements: Sequence[tree.Statement], skipped: Sequence[Span]) -> Iterator[tree.Statement]:
    pending = list(statements) if skipped else []
    for statement in pending:  # The list grows as loops are opened.
        if _is_broken(statement, skipped):
            yield statement
        elif isinstance(statement, tree.Loop):
            pending += statement.body


def broken_words(
    statements: Sequence[tree.Statement], skipped: Sequence[Span], tokens: Sequence[Token]
) -> Iterator[str]:
    """Those of the broken statements, and of the text that was skipped."""
    for span in (*skipped, *(statement.span for statement in broken(statements, skipped))):
        first, last = (
            bisect_left(tokens, end, key=lambda t: t.start_pos or 0) for end in (span.start, span.end)
        )
        yield from (unicodedata.normalize("NFC", token) for token in tokens[first:last])


def _is_broken(statement: tree.Statement, skipped: Sequence[Span]) -> bool:
    """A loop is broken by an error in its head, or by a lack of its brace."""
    whole = statement.span
    head = statement.binders.span if isinstance(statement, tree.Loop) else whole
    return any(whole.start < each.start <= head.end or each.start == whole.end for each in skipped)
