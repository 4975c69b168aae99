"""What Icarte's and Neary's text formats share: lines of edges, and symbols that stand for conditions."""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from math import isinf
from typing import Any, get_args

from ..algebra import Domains, conjoin, negated
from ..guards import BOOLEAN, Guard, Term, Value, entries, is_boolean
from ..machine import FORMAT, FormatError, Kind, Machine, require_format
from ..observation import domain_text, suggestion
from .importing import Marks
from .json import parse
from .nodes import LARGEST, Located
from .package import parse_python
from .records import plain, read_domains, read_guard

_LEGEND = "# teamc "
_LITERAL = re.compile(r"(!*+)\s*+([^=!]++)(?:==?\s*+(\S+))?")  # Possessive, so it never backtracks far.


def first_line(machine: Machine, legend: Mapping[str, Guard], marks: Marks | None) -> str:
    """The starting state, and in a comment what the symbols stand for."""
    read = {name for guard in legend.values() for name, _ in entries(guard)}
    variables = {name: domain for name, domain in machine.variables.items() if name in read}
    about = {"format": FORMAT, "name": machine.name, "symbols": plain(legend), "variables": plain(variables)}
    return f"{machine.initial} {_LEGEND}{json.dumps(about | (marks._asdict() if marks else {}))}"


def lines_of(text: str) -> Iterator[tuple[int, ast.expr]]:
    """Each line that is more than a comment, as a Python expression, which is never evaluated."""
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        try:
            body = parse_python(line.strip()).body
        except FormatError as error:
            raise FormatError(error.problem, number) from None
        match body:
            case [ast.Expr(value)]:
                yield number, value
            case []:
                pass
            case _:
                raise FormatError("expected a state, a list of states or an edge", number)


def constant(node: ast.expr, line: int, what: str, *kinds: type) -> Any:
    match node:
        case ast.Constant(int(value)) | ast.UnaryOp(operand=ast.Constant(int(value))) if value > LARGEST:
            raise FormatError("the number is too large", line)
        case ast.Constant(float(value)) | ast.UnaryOp(operand=ast.Constant(float(value))) if isinf(value):
            raise FormatError("the number is too large", line)
        case ast.Constant(value) if type(value) in kinds:
            return value
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, ast.Constant(int(value) | float(value))) if (
            type(value) in kinds
        ):
            return -value if isinstance(sign, ast.USub) else value
        case _:
            raise FormatError(f"expected {what}", line)


def edge_parts(node: ast.expr, line: int, example: str) -> tuple[int, int, ast.expr, ast.expr]:
    match node:
        case ast.Tuple([source, target, label, reward]):
            states = [constant(state, line, "the number of a state", int) for state in (source, target)]
            return states[0], states[1], label, reward
        case _:
            raise FormatError(f"expected an edge such as {example}", line)


class Legend:
    """What the labels of one file mean: by the caller's word, else the file's legend, else as written."""

    def __init__(self, text: str, variables: Domains | None, meanings: Mapping[str, str]) -> None:
        self._is_open, self._meanings = variables is None, meanings
        self.domains = dict(variables or {})
        self.name: str | None = None
        self.marks: Marks | None = None
        self._legend: dict[str, Guard] = {}
        if found := re.search(f"{_LEGEND}({{.*}})", text):
            try:
                self._read_legend(Located(parse(found[1]), "legend"))
            except FormatError as error:
                raise FormatError(error.problem, text.count("\n", 0, found.start()) + 1) from None

    def _read_legend(self, node: Located) -> None:
        if version := node.members().get("format"):
            require_format(version.number(), "this file")
        readers = {
            "format": Located.number,
            "name": Located.text,
            "variables": read_domains,
            "symbols": Located.members,
        }
        marks = {"kind": _kind, "accepting": _states, "failed": _states}
        is_marked = not marks.keys().isdisjoint(node.members())
        about = node.record((*readers, *(marks if is_marked else ())), **readers, **marks)
        self.marks = Marks(*(about[key] for key in marks)) if is_marked else None
        self.name = about["name"]
        if self._is_open:
            self.domains = about["variables"]
        self._legend = {symbol: read_guard(guard, self.domains) for symbol, guard in about["symbols"].items()}

    def allow(self, name: str) -> None:
        """Lets an observation hold a symbol that no edge reads."""
        if self._is_open:
            self.domains.setdefault(name, BOOLEAN)

    def guard(self, symbol: str, line: int) -> Guard:
        if symbol in self._legend and symbol not in self._meanings:
            return self._legend[symbol]
        text = self._meanings.get(symbol, symbol)
        alternatives = ([self._literal(part, line) for part in term.split("&")] for term in text.split("|"))
        return [term for literals in alternatives for term in conjoin(literals)]

    def _literal(self, text: str, line: int) -> Guard:
        found = _LITERAL.fullmatch(text.strip())
        if not found:
            raise FormatError(f"`{text}` is not a condition such as `red`, `!red` or `at == door`", line)
        negations, name, written = found[1], found[2].rstrip(), found[3]
        if written is None:
            self.allow(name)
        if name not in self.domains:
            hint = suggestion(name, self.domains) or f"; say what it means, as in --map {name}=CONDITION"
            raise FormatError(f"the task has no variable `{name}`{hint}", line)
        domain = self.domains[name]
        value: Value = True if written is None else _value(written, domain)
        if type(value) is not type(domain[0]) or value not in domain:
            raise FormatError(
                f"`{text.strip()}` must compare `{name}` with one of {domain_text(domain)}", line
            )
        term: Term = {name: value}
        return negated([term], self.domains) if len(negations) % 2 else [term]


def _kind(node: Located) -> Kind:
    return node.one_of(get_args(Kind))


def _states(node: Located) -> frozenset[int]:
    return frozenset(node.each(Located.number))


def _value(written: str, domain: Sequence[Value]) -> Value:
    if is_boolean(domain):
        return {"true": True, "false": False}.get(written.lower(), written)
    return int(written) if isinstance(domain, range) and re.fullmatch(r"-?\d{1,18}", written) else written
