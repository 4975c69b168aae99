"""Resolves names in ISPL's conditions and assignments, and checks their types."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import reduce
from typing import cast

from ...base.budget import checkpoint
from ...base.findings import AbandonedError
from ...base.recursion import deeply_recursive
from ...base.suggest import suggestion
from ...logic.expr import FALSE, TRUE, Chose, Const, Expr, Op, Var, all_of, any_of, apply, negate
from ...syntax.ispl import NUMBER, PACKED, SUM, packed_literals, unpack
from ...syntax.terms import NAME, Term, flatten
from ..ir import BOOLEAN, Variable
from . import arithmetic
from .arithmetic import Number
from .declarations import ENVIRONMENT, IsplDeclarations

MAX_FRACTION_STEPS = 12

_COMPARISONS = {"=": Op.EQ, "<>": Op.NE, "<": Op.LT, "<=": Op.LE, ">": Op.GT, ">=": Op.GE}
_LITERALS = {"true": TRUE, "false": FALSE}
_BIT_OPERATORS = ("~", "&", "|", "^")


class Section(Enum):
    PROTOCOL = auto()  # Also `RedStates`: both read the agent's view.
    EVOLUTION = auto()
    EVALUATION = auto()
    INITIAL = auto()


class Conditions:
    """Lowers the conditions of one section, of `agent` if the section belongs to one."""

    def __init__(self, declared: IsplDeclarations, section: Section, agent: str | None = None) -> None:
        self.declared = declared
        self.findings = declared.findings
        self.section = section
        self.agent = agent
        self._by_text: dict[str, Expr] = {}

    @deeply_recursive
    def condition(self, term: Term, depth: int = 0) -> Expr:
        if term.kind == PACKED:
            return self._by_text.get(term.text) or self._packed(term)
        self.findings.check_nesting(depth, term)
        if term.kind in ("and", "or"):
            parts = [self.condition(part, depth + 1) for part in flatten(term)]
            return self.declared.share(all_of(parts) if term.kind == "and" else any_of(parts))
        if term.kind == "!":
            return self.declared.share(negate(self.condition(term.args[0], depth + 1)))
        try:
            return self.declared.share(self._comparison(term, depth))
        except AbandonedError:
            return FALSE

    def _packed(self, term: Term) -> Expr:
        checkpoint()
        known, literals = self._by_text, packed_literals(term)
        if not all(map(known.__contains__, literals)):
            for text, literal in zip(literals, unpack(term, self.findings.source), strict=True):
                if text not in known:
                    known[text] = self.condition(literal)
        known[term.text] = self.declared.share(all_of(map(known.__getitem__, literals)))
        return known[term.text]

    def assignments(self, result: Term) -> dict[str, Expr]:
        """The left side of an evolution line."""
        values: dict[str, Expr] = {}
        targets: dict[str, Term] = {}
        for part in self._conjuncts(result):
            try:
                name, value = self._assignment(part)
            except AbandonedError:
                continue
            if values.setdefault(name, value) != value:
                message = f"this line gives `{part.args[0].text}` two values"
                self.findings.error("duplicate", message, part, earlier=targets[name])
            targets.setdefault(name, part)
        return values

    def _conjuncts(self, term: Term) -> Iterator[Term]:
        for part in flatten(term) if term.kind == "and" else [term]:
            yield from unpack(part, self.findings.source) if part.kind == PACKED else [part]

    def _assignment(self, term: Term) -> tuple[str, Expr]:
        if term.kind != "=" or term.args[0].kind != NAME:
            raise self.findings.error(
                "syntax", "expected assignments such as `x = 1 and y = true` before `if`", term
            )
        target, value = term.args
        if "." in target.text:
            hint = "write the name without an agent"
            raise self.findings.error(
                "not-owner", f"`{self.agent}` can only assign its own variables", target, hint
            )
        variable = self._variable(target)
        domain = variable.domain
        if isinstance(domain, range):
            self._check_bounds(variable, value)
            return variable.name, arithmetic.stored(self._number(value, 0), domain)
        if domain == BOOLEAN:
            return variable.name, self._boolean(value, 0)
        other = self._find(value)
        if other and set(other.domain if isinstance(other.domain, tuple) else ()) != set(domain):
            raise self.findings.error(
                "type", f"`{value.text}` and `{target.text}` must have the same values", value
            )
        return variable.name, self._member(value, variable)

    def _comparison(self, term: Term, depth: int) -> Expr:
        op, (left, right) = _COMPARISONS[term.kind], term.args
        if left.text.rpartition(".")[2] == "Action":
            return self._action_test(term)
        if self.section is Section.INITIAL:
            self._check_initial(term)
        variable = self._find(left) or self._find(right)
        if variable and isinstance(variable.domain, range):
            self._check_bounds(variable, left)
            self._check_bounds(variable, right)
        if variable and not isinstance(variable.domain, range) and variable.domain != BOOLEAN:
            equal = apply(Op.EQ, self._member(left, variable), self._member(right, variable))
        elif variable.domain == BOOLEAN if variable else _looks_boolean(left) or _looks_boolean(right):
            equal = _same(self._boolean(left, depth), self._boolean(right, depth))
        else:
            return arithmetic.compare(op, self._number(left, depth), self._number(right, depth))
        if op not in (Op.EQ, Op.NE):
            raise self.findings.error(
                "type", f"`{term.kind}` compares only integers", term, "use `=` or `<>`"
            )
        return equal if op is Op.EQ else negate(equal)

    def _check_initial(self, term: Term) -> None:
        left, right = term.args
        if term.kind != "=" or left.kind != NAME or right.kind not in (NAME, NUMBER):
            message = "`InitStates` can only say that a variable equals a constant or another variable"
            raise self.findings.error("section", message, term)
        self._variable(left)

    def _check_bounds(self, variable: Variable, term: Term) -> None:
        domain = cast(range, variable.domain)
        if term.kind == NUMBER and self.declared.integer(term) not in domain:
            message = f"{term.text} is outside the range {domain[0]}..{domain[-1]} of `{variable.name}`"
            raise self.findings.error("out-of-range", message, term)

    def _action_test(self, term: Term) -> Expr:
        left, right = term.args
        agent = left.text.rpartition(".")[0] or self.agent or ""
        if self.section is not Section.EVOLUTION:
            raise self.findings.error("section", "only an evolution line can test an action", left)
        if term.kind != "=" or right.kind != NAME:
            hint = "for any other action, write `!(Action = name)`"
            raise self.findings.error(
                "type", "an action can only be tested with `=` and its name", term, hint
            )
        if agent not in self.declared.agents:
            self.findings.unknown("agent", left._replace(text=agent), self.declared.agents)
            raise AbandonedError
        if right.text not in self.declared.actions[agent]:
            hint = suggestion(right.text, self.declared.actions[agent])
            raise self.findings.error("unknown-name", f"`{agent}` has no action `{right.text}`", right, hint)
        return Chose(agent, right.text)

    def _member(self, term: Term, like: Variable) -> Expr:
        """A value of the enumeration `like`, or a variable that can be compared with it."""
        values = cast(tuple[str, ...], like.domain)
        if other := self._find(term):
            own = set(values)
            if isinstance(other.domain, range) or not (
                own.issuperset(other.domain) or own.issubset(other.domain)
            ):
                raise self.findings.error(
                    "type", f"`{other.name}` and `{like.name}` have different types", term
                )
            return Var(other.name)
        if "." in term.text:
            self._variable(term)
        if term.kind != NAME or term.text not in values:
            hint = suggestion(term.text, values)
            raise self.findings.error("type", f"this is not a value of `{like.name}`", term, hint)
        return Const(term.text)

    @deeply_recursive
    def _boolean(self, term: Term, depth: int) -> Expr:
        self.findings.check_nesting(depth, term)
        if term.text in _LITERALS:
            return _LITERALS[term.text]
        if term.kind == NAME and (variable := self._variable(term)).domain == BOOLEAN:
            return Var(variable.name)
        if term.kind not in _BIT_OPERATORS:
            raise self.findings.error("type", "expected a Boolean value here", term)
        parts = [
            self._boolean(part, depth + 1) for part in (flatten(term) if term.kind in "&|" else term.args)
        ]
        if term.kind in "&|":
            return all_of(parts) if term.kind == "&" else any_of(parts)
        return negate(parts[0] if term.kind == "~" else _same(*parts))

    @deeply_recursive
    def _number(self, term: Term, depth: int) -> Number:
        self.findings.check_nesting(depth, term)
        if term.kind == NUMBER:
            return Number(Const(self.declared.integer(term)))
        if term.kind == SUM:
            return self._sum(term, depth)
        if term.kind in ("*", "/"):
            left, right = (self._number(part, depth + 1) for part in term.args)
            operation = arithmetic.multiply if term.kind == "*" else arithmetic.divide
            return self._kept(operation(left, right), term)
        if not _looks_boolean(term) and isinstance((variable := self._variable(term)).domain, range):
            return Number(Var(variable.name))
        raise self.findings.error("type", "expected an integer here", term)

    def _sum(self, term: Term, depth: int) -> Number:
        parts = [
            (part.kind == "-", self._number(part.args[0] if part.kind == "-" else part, depth + 1))
            for part in term.args
        ]
        if all(number.is_whole for _, number in parts):
            added = [number for minus, number in parts if not minus]
            return arithmetic.total(added, [number for minus, number in parts if minus])

        def step(left: Number, part: tuple[bool, Number]) -> Number:
            minus, right = part
            return self._kept((arithmetic.subtract if minus else arithmetic.add)(left, right), term)

        return reduce(step, parts[1:], parts[0][1])

    def _kept(self, number: Number, term: Term) -> Number:
        if number.steps > MAX_FRACTION_STEPS:
            raise self.findings.error(
                "limit", f"this takes more than {MAX_FRACTION_STEPS} steps with fractions", term
            )
        # A fraction uses its operands many times, so comparing unshared copies would take exponential time.
        return Number(
            self.declared.share(number.numerator), self.declared.share(number.denominator), number.steps
        )

    def _find(self, term: Term) -> Variable | None:
        """The variable that `term` names, if it is a name and the variable can be read here."""
        if term.kind != NAME:
            return None
        if self.agent is None:
            return self.declared.variables.get(term.text)
        owner, dot, _ = term.text.partition(".")
        name = term.text if dot else f"{self.agent}.{term.text}"
        is_readable = name in self.declared.views[self.agent] and (
            not dot or owner == ENVIRONMENT != self.agent
        )
        return self.declared.variables[name] if is_readable else None

    def _variable(self, term: Term) -> Variable:
        if variable := self._find(term):
            return variable
        owner, _, name = term.text.rpartition(".")
        if self.agent is None:
            self.findings.unknown("variable", term, self.declared.variables)
        elif term.text not in self.declared.variables:
            view = self.declared.views[self.agent]
            self.findings.unknown("variable", term, (full.removeprefix(f"{self.agent}.") for full in view))
        elif owner == self.agent:
            self.findings.error("syntax", f"inside `{owner}`, write `{name}` alone", term)
        else:
            hint = f"add `{name}` to its `Lobsvars`" if owner == ENVIRONMENT else None
            self.findings.error("not-seen", f"`{self.agent}` does not see `{term.text}`", term, hint)
        raise AbandonedError


def _looks_boolean(term: Term) -> bool:
    return term.text in _LITERALS or term.kind in _BIT_OPERATORS


def _same(left: Expr, right: Expr) -> Expr:
    for constant, other in ((right, left), (left, right)):
        if isinstance(constant, Const):
            return other if constant.value else negate(other)
    return apply(Op.IFF, left, right)
