"""Refuses a statement that is sure to be too large, without writing it out.

`for i in 1..100 { rule { when all(j in 1..N: p[j]) } }` comes to at least 100 * N * 2 nodes. What cannot be
told from the text and the constants, such as the rounds that a `where` keeps, counts as nothing here, and
is left to the `Meter`.
"""

import math
from collections.abc import Iterable, Mapping

from ...base.findings import independent
from ...base.recursion import deeply_recursive
from ...syntax.team import tree
from .errors import TOO_LARGE, ErrorLog
from .limits import MOST_DEPTH, MOST_SIZE, MOST_STATEMENT_SIZE
from .names import NameKind
from .references import References
from .symbols import Symbols

# What each local name adds where it stands: the size of its argument, or nothing for an index.
_Locals = Mapping[str, int]

_MOST_EFFORT = 100_000  # Nodes visited, after which no new `def` is entered.


class Forecast:
    def __init__(self, symbols: Symbols, references: References, report: ErrorLog) -> None:
        self._symbols = symbols
        self._references = references
        self._report = report
        self._total = 0
        self._effort = 0
        self._expansions: dict[tuple[str, tuple[int, ...]], int] = {}

    def check(self, statement: tree.Statement) -> None:
        """Takes the statements outside loops in order, each once the constants before it are known."""
        self._total += self._statement(statement, {})
        if self._total > MOST_SIZE:
            raise self._report.stop(TOO_LARGE, statement.span, what="the task", most=MOST_SIZE)

    @deeply_recursive
    def _statement(self, node: tree.Statement, local: _Locals) -> int:
        copies = 1
        match node:
            case tree.Loop():
                setup, rounds, local = self._rounds(node.binders, local, 0)
                local = {**local, **{part.name.text: 0 for part in node.body if isinstance(part, tree.Const)}}
                return setup + (rounds and rounds * sum(self._statement(part, local) for part in node.body))
            case tree.Action():
                copies = math.prod(self._count(index, local) for index in node.name.indices)
                parts = (node.pre, *node.post) if copies else ()
            case tree.Rule():
                parts = (node.when, *node.post)
            case tree.Init():
                parts = node.effects
            case tree.Wants() | tree.Assume() | tree.Query():
                parts = (node.formula,)
            case tree.Const():
                parts = (node.value,)
            case _:
                parts = ()
        size = self._sizes(parts, local, 0)
        if size > MOST_STATEMENT_SIZE:
            raise self._report.stop(TOO_LARGE, node.span, what="this statement", most=MOST_STATEMENT_SIZE)
        return 1 + copies * size

    @deeply_recursive
    def _sizes(self, nodes: Iterable[object], local: _Locals, depth: int) -> int:
        if depth >= MOST_DEPTH:  # That has an error of its own.
            return 0
        return min(sum([self._size(node, local, depth + 1) for node in nodes]), MOST_SIZE)

    def _size(self, node: object, local: _Locals, depth: int) -> int:
        self._effort += 1
        match node:
            case tree.Name(text=name, indices=()):
                return 1 + (local[name] if name in local else self._expansion(name, (), local, depth))
            case tree.Name(indices=parts) | tree.Infix(operands=parts):
                return 1 + self._sizes(parts, local, depth)
            case tree.Prefix(operand=part) | tree.Bounded(operand=part) | tree.Coalition(body=part):
                return 1 + self._sizes((part,), local, depth)
            case tree.Conditional():
                return 1 + self._sizes((node.condition, node.then, node.otherwise), local, depth)
            case tree.Call():
                return 1 + self._expansion(node.function.text, node.arguments, local, depth)
            case tree.Assign() | tree.Increase():
                return self._sizes((node.value,), local, depth)
            case tree.Chance():
                return self._sizes(
                    (each for branch in node.branches for each in branch.effects), local, depth
                )
            case tree.Quantified() | tree.Each():
                setup, rounds, local = self._rounds(node.binders, local, depth)
                body = node.body if isinstance(node, tree.Each) else (node.body,)
                return setup + (rounds and rounds * self._sizes(body, local, depth))
            case _:
                return int(isinstance(node, tree.Number | tree.Truth))

    def _expansion(self, name: str, arguments: Iterable[object], local: _Locals, depth: int) -> int:
        names = self._symbols.names
        meaning = names.meanings.get(name)
        if name not in names.defs or (meaning and (meaning.is_broken or meaning.kind is not NameKind.DEF)):
            return 0
        definition = names.defs[name]
        sizes = tuple(self._sizes((argument,), local, depth) for argument in arguments)
        if (name, sizes) not in self._expansions and self._effort < _MOST_EFFORT:
            parameters = dict(zip((word.text for word in definition.parameters), sizes, strict=False))
            self._expansions[name, sizes] = self._sizes((definition.body,), parameters, depth)
        return self._expansions.get((name, sizes), 0)

    def _rounds(self, binders: tree.Binders, local: _Locals, depth: int) -> tuple[int, int, _Locals]:
        """The size of finding the rounds, how many there surely are, and the names that they bind."""
        rounds = 1
        for variable, values in binders.each:
            rounds *= self._count(values, local)
            local = {**local, variable.text: 0}
        setup = rounds * (1 + self._sizes((binders.where,), local, depth))
        return setup, rounds if binders.where is None else 0, local

    def _count(self, values: tree.Expression | tree.Range | tree.Set, local: _Locals) -> int:
        if not isinstance(values, tree.Range):
            return 1
        if all(self._is_known(node, local) for node, _ in tree.walk(values)):
            with independent:
                numbers = self._references.numbers(values, {})
                if numbers.stop - numbers.start <= MOST_STATEMENT_SIZE:  # More has an error of its own.
                    return len(numbers)
        return 0

    def _is_known(self, node: object, local: _Locals) -> bool:
        """Whether the node can be part of plain arithmetic on constants."""
        match node:
            case tree.Name():
                return not node.indices and node.text in self._symbols.constants and node.text not in local
            case tree.Word():
                return node.text in ("+", "-", "*")
            case _:
                return not isinstance(node, tree.Truth | tree.Decimal | tree.Conditional | tree.Coalition)
