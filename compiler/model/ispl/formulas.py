"""Lowers ISPL's CTL, ATL, LTL, CTL*, epistemic and deontic formulas to state formulas."""

from collections.abc import Mapping
from typing import Literal

from ...base.budget import checkpoint
from ...base.recursion import deeply_recursive
from ...logic.expr import FALSE, Apply, Expr, Modal, Modality, Op, all_of, any_of, apply, negate
from ...syntax.ispl import EXTENDED, STRATEGIC
from ...syntax.terms import NAME, Term, flatten
from ..term_checks import TermChecks

Logic = Literal["ATL", "Fairness", "LTL", "CTL*"]

_TEMPORAL = ("X", "F", "G", "U")
_CTL = {quantifier + operator for quantifier in "AE" for operator in _TEMPORAL}
_KNOWLEDGE = ("K", "GK", "DK", "GCK", "O")
_CONNECTIVES = ("!", "and", "or", "->", EXTENDED)


class IsplFormulas:
    def __init__(
        self,
        findings: TermChecks,
        propositions: Mapping[str, Expr],
        red_states: Mapping[str, Expr],
        groups: Mapping[str, tuple[str, ...]],
    ) -> None:
        self.findings = findings
        self.red_states = red_states
        self.groups = groups
        self.atoms = dict(propositions)
        for agent, red in red_states.items():
            self.atoms |= {f"{agent}.RedStates": red, f"{agent}.GreenStates": negate(red)}

    def query(self, term: Term) -> Expr:
        if term.kind == "LTL":
            return self._on_paths("A", term.args[0], "LTL", 0)
        if term.kind == "CTL*":
            return self._state(term.args[0], "CTL*", 0)
        return self._lower(term, "ATL", 0)

    def fairness(self, term: Term) -> Expr:
        return self._lower(term, "Fairness", 0)

    @deeply_recursive
    def _lower(self, term: Term, logic: Logic, depth: int) -> Expr:
        checkpoint()
        self.findings.check_nesting(depth, term)
        kind, depth = term.kind, depth + 1
        if kind == NAME:
            return self._atom(term)
        if kind in _KNOWLEDGE:
            return self._knowledge(term, logic, depth)
        if kind in ("A", "E"):
            return self._on_paths(kind, term.args[0], logic, depth)
        if kind == STRATEGIC:
            if logic == "Fairness":
                self.findings.error("section", "a fairness condition cannot use `<group>`", term)
            return Modal(Modality.CAN, self._group(term.args[0]), self._lower(term.args[1], logic, depth))
        parts = flatten(term) if kind in ("and", "or") else term.args
        return self._operator(term, tuple(self._lower(part, logic, depth) for part in parts))

    def _operator(self, term: Term, operands: tuple[Expr, ...]) -> Expr:
        kind = term.kind
        if kind in _CTL:
            return Modal(Modality(kind[0]), (), Apply(Op(kind[1]), operands))
        if kind in ("and", "or"):
            return all_of(operands) if kind == "and" else any_of(operands)
        if kind == EXTENDED:
            word = term.args[0].kind
            message = f"in a CTL* formula, the operator before this applies to the whole `{word}`"
            hint = f"`F p {word} q` is read as `F (p {word} q)`; add brackets to say which you mean"
            self.findings.warn("precedence", message, term, hint)
            return operands[0]
        return negate(operands[0]) if kind == "!" else Apply(Op(kind), operands)

    def _atom(self, name: Term) -> Expr:
        if name.text in ("true", "false"):
            hint = "define a proposition in `Evaluation`"
            self.findings.error("syntax", f"`{name.text}` is a value in ISPL, and not a formula", name, hint)
        elif name.text not in self.atoms:
            self.findings.unknown("proposition", name, self.atoms)
        return self.atoms.get(name.text, FALSE)

    def _on_paths(self, quantifier: str, body: Term, logic: Logic, depth: int) -> Expr:
        formula = self._lower(body, logic, depth)
        # MCMAS drops a quantifier that has nothing to look ahead for, which matters at a dead end.
        if not _outermost(body, (*_TEMPORAL, "A", "E")):
            return formula
        if quantifier == "A":
            return Modal(Modality.CAN, (), formula)
        return negate(Modal(Modality.CAN, (), negate(formula)))

    def _state(self, term: Term, logic: Logic, depth: int) -> Expr:
        if logic == "LTL":
            return self._on_paths("A", term, logic, depth)
        formula = self._lower(term, logic, depth)
        if bare := _outermost(term, _TEMPORAL):
            self.findings.error("syntax", f"in CTL*, `{bare.kind}` needs an `A` or an `E` around it", bare)
        return formula

    def _knowledge(self, term: Term, logic: Logic, depth: int) -> Expr:
        who, body = term.args[0], self._state(term.args[1], logic, depth)
        if term.kind in ("K", "O") and who.text not in self.red_states:
            self.findings.unknown("agent", who, self.red_states)
        match term.kind:
            case "K":
                return Modal(Modality.KNOWS, (who.text,), body)
            case "O":
                if logic in ("LTL", "CTL*"):
                    self.findings.error("syntax", f"{logic} has no operator `O`", term)
                green = negate(self.red_states.get(who.text, FALSE))
                return Modal(Modality.KNOWS, (), apply(Op.IMPLIES, green, body))
            case "GK":
                return all_of(Modal(Modality.KNOWS, (agent,), body) for agent in self._group(who))
            case kind:
                return Modal(Modality.KNOWS if kind == "DK" else Modality.COMMON, self._group(who), body)

    def _group(self, name: Term) -> tuple[str, ...]:
        if name.text not in self.groups:
            self.findings.unknown("group", name, self.groups)
        return self.groups.get(name.text, ())


def _outermost(term: Term, kinds: tuple[str, ...]) -> Term | None:
    """An operator of one of these kinds that has only connectives above it."""
    pending = [term]
    while pending:
        part = pending.pop()
        if part.kind in kinds:
            return part
        if part.kind in _CONNECTIVES:
            pending.extend(reversed(part.args))
    return None
