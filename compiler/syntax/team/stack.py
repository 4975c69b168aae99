"""Runs lark's LALR table on tokens, and builds each node, with its span, as soon as its rule is read.

This is the one module that uses lark's internals. Its public loop tracks positions through every level of
precedence for each operand, which makes a long file much slower to read. A test holds the two equal.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, cast

from lark import Lark, Token, Tree

from ...base.diagnostics import Source, Span

# Makes the node for a rule's name, span and children.
Build = Callable[[str, Span, list[Any]], Any]
States = tuple[int, ...]


def raw_tokens(parser: Lark, text: str) -> Iterator[Token]:
    """As lark's lexer gives them, in half the time. The grammar has a terminal for any character."""
    lexer = cast(Any, parser).parser.lexer
    (pattern,), ignored = lexer.scanner._mres, lexer.ignore_types
    types: dict[str, str] = {}
    line, line_end = 1, -1
    for found in pattern.finditer(text):
        word = found[0]
        if (kind := types.get(word)) is None:
            spelled = lexer.callback.get(kind := found.lastgroup)
            kind = types[word] = spelled(Token(kind, word)).type if spelled else kind
        if kind not in ignored:
            start, end = found.span()
            yield Token(kind, word, start, line, start - line_end, None, None, end)
        if "\n" in word:
            line, line_end = line + word.count("\n"), found.start() + word.rindex("\n")


def _passes_on(rule: Any) -> bool:
    """Whether it is a rule that only passes its child on."""
    return not isinstance(rule, int) and len(rule.expansion) == 1 and rule.options.expand1 and not rule.alias


class Mark(NamedTuple):
    """What a stack held at some moment."""

    states: States
    values: tuple[Any, ...]
    starts: tuple[int, ...]
    end: int
    lists: tuple[tuple[list[Any], int], ...]  # Lark extends the children of a repetition in place.


class Stack:
    def __init__(self, source: Source, parser: Lark, build: Build) -> None:
        setup = cast(Any, parser).parse_interactive("", "start").parser_state.parse_conf
        # For each state and symbol, the state to go to or the rule to apply.
        self._table: Mapping[int, Mapping[str, tuple[object, Any]]] = setup.states
        self.states: list[int] = [setup.start_state]
        self.values: list[Any] = []
        self._shape: Mapping[Any, Callable[[list[Any]], Any]] = setup.callbacks
        self._last: int = setup.end_state
        self._source = source
        self._build = build
        self._starts: list[int] = []  # Of each value, in the text.
        self._end = 0
        self._passed: dict[tuple[int, int, str], int] = {}

    def feed(self, token: Token) -> bool:
        """Whether the token can come next. After the end of the file, the one value left is the root."""
        table, states, terminal = self._table, self.states, token.type
        while move := table[states[-1]].get(terminal):
            target = move[1]
            if isinstance(target, int):
                states.append(target)
                self.values.append(token)
                self._starts.append(token.start_pos or 0)
                self._end = token.end_pos or 0
                return True
            size = len(target.expansion)
            if size == 1 and _passes_on(target):
                key = states[-2], states[-1], terminal
                states[-1] = self._passed.get(key) or self._passed.setdefault(key, self._past_levels(*key))
                continue
            self._reduce(target, len(self.values) - size)
            del states[len(states) - size :]
            states.append(table[states[-1]][target.origin.name][1])
            if states[-1] == self._last:
                return True
        return False

    def after(self, states: States, terminal: str) -> States | None:
        """What some stack's states become once it has taken a terminal, if it can."""
        while move := self._table[states[-1]].get(terminal):
            target = move[1]
            if isinstance(target, int):
                return (*states, target)
            states = states[: len(states) - len(target.expansion)]
            states = (*states, self._table[states[-1]][target.origin.name][1])
            if states[-1] == self._last:
                return states
        return None

    def expected(self, states: States) -> set[str]:
        return {
            symbol for symbol in self._table[states[-1]] if symbol.isupper() and self.after(states, symbol)
        }

    def mark(self) -> Mark:
        trees = (cast("Tree[Any]", value) for value in self.values if isinstance(value, Tree))
        lists = tuple((tree.children, len(tree.children)) for tree in trees)
        return Mark(tuple(self.states), tuple(self.values), tuple(self._starts), self._end, lists)

    def rewind(self, mark: Mark) -> None:
        self.states[:], self.values[:], self._starts[:], self._end, lists = mark
        for children, length in lists:
            del children[length:]

    def _past_levels(self, below: int, state: int, terminal: str) -> int:
        """The state after all the levels of precedence that have nothing to do with an operand."""
        while (move := self._table[state].get(terminal)) and _passes_on(move[1]):
            state = self._table[below][move[1].origin.name][1]
        return state

    def _reduce(self, rule: Any, first: int) -> None:
        start = self._starts[first] if rule.expansion else self._end
        value = self._shape[rule](self.values[first:])
        if isinstance(value, Tree) and not (made := cast("Tree[Any]", value)).data.startswith("_"):
            value = self._build(made.data, Span(self._source, start, self._end), made.children)
        self.values[first:], self._starts[first:] = (value,), (start,)
