"""The agents of an ISPL file, with their variables, actions and views."""

from collections.abc import Iterator

from ...logic.expr import Expr
from ...syntax.ispl import BOOLEAN, RANGE, SET, AgentText, Definition, IsplFile
from ...syntax.terms import Term
from .. import ir
from ..term_checks import TermChecks

ENVIRONMENT = "Environment"
MAX_INTEGER = 2**31 - 1


class IsplDeclarations:
    def __init__(self, file: IsplFile, findings: TermChecks) -> None:
        self.findings = findings
        self.agents: dict[str, AgentText] = {}
        self.variables: dict[str, ir.Variable] = {}  # By full name, such as `Sender.bit`.
        self.actions: dict[str, dict[str, Term]] = {}
        self._own: dict[str, list[str]] = {}
        self._shared: dict[Expr, Expr] = {}

        names: dict[str, Term] = {}
        for agent in file.agents:
            if findings.is_new("agent", agent.name, names):
                self._check_sections(agent)
                self._declare(agent)
        if list(self.agents) == [ENVIRONMENT]:
            findings.error("section", "a model needs an agent beside the Environment", file.agents[0].name)
        self.views = {name: dict.fromkeys(self._view(agent)) for name, agent in self.agents.items()}

    def share(self, expr: Expr) -> Expr:
        """One object for equal expressions, so that later passes compare them at a glance."""
        return self._shared.setdefault(expr, expr)

    def integer(self, number: Term) -> int:
        digits = number.text.lstrip("-0") or "0"
        if len(digits) > len(str(MAX_INTEGER)) or int(digits) > MAX_INTEGER:
            self.findings.error("limit", f"an integer must lie within ±{MAX_INTEGER}", number)
            self.findings.finish()
        return -int(digits) if number.text.startswith("-") else int(digits)

    def _check_sections(self, agent: AgentText) -> None:
        name, error = agent.name, self.findings.error
        if name.text == ENVIRONMENT:
            if self.agents:
                error("section", "the Environment must come before the other agents", name)
            if agent.lobsvars:
                error("section", "the Environment cannot have `Lobsvars`", agent.lobsvars)
            return
        self.findings.check_name(name)
        if agent.obsvars is not None:
            error("section", f"`{name.text}` cannot have `Obsvars`: only the Environment can", name)
        needs = {
            "variable": agent.vars or agent.obsvars,
            "action": agent.actions.args,
            "protocol line": agent.protocol or agent.other,
            "evolution line": agent.evolution,
        }
        for what, present in needs.items():
            if not present:
                error("section", f"`{name.text}` needs at least one {what}", name)

    def _declare(self, agent: AgentText) -> None:
        owner = agent.name.text
        self.agents[owner] = agent
        names: dict[str, Term] = {}
        for name, kind in (*self._distinct(agent.obsvars), *self._distinct(agent.vars)):
            self.findings.check_name(name)
            if self.findings.is_new("variable", name, names):
                full = f"{owner}.{name.text}"
                self.variables[full] = ir.Variable(full, self._domain(kind), self.findings.span(name))
        self._own[owner] = [f"{owner}.{name}" for name in names]
        self.actions[owner] = self._members(agent.actions)
        self._check_clashes(agent, names)

    def _check_clashes(self, agent: AgentText, variables: dict[str, Term]) -> None:
        """In `x = y`, the name `y` must not be both a variable and a value."""
        kinds = [kind for _, kind in (*self._public(), *(agent.vars or ())) if kind.kind == SET]
        for value in (value for kind in kinds for value in kind.args if value.text in variables):
            message = f"`{value.text}` is both a variable and the value of an enumeration"
            self.findings.error("duplicate", message, variables[value.text], "rename one of them")

    def _public(self) -> tuple[Definition, ...]:
        environment = self.agents.get(ENVIRONMENT)
        return (environment.obsvars or ()) if environment else ()

    def _distinct(self, section: tuple[Definition, ...] | None) -> Iterator[Definition]:
        """Published models repeat a declaration within a section, and MCMAS lets them."""
        seen: set[str] = set()
        for definition in section or ():
            name = definition.name
            if name.text in seen:
                message = f"the variable `{name.text}` is declared again; the first declaration counts"
                self.findings.warn("duplicate", message, name)
            else:
                seen.add(name.text)
                yield definition

    def _members(self, names: Term) -> dict[str, Term]:
        for name in names.args:
            self.findings.check_name(name)
        return {name.text: name for name in names.args}

    def _domain(self, kind: Term) -> ir.Domain:
        if kind.kind == BOOLEAN:
            return ir.BOOLEAN
        if kind.kind == RANGE:
            low, high = map(self.integer, kind.args)
            if low > high:
                self.findings.error("empty-type", f"the range {low}..{high} is empty", kind)
            return range(min(low, high), max(low, high) + 1)
        if not kind.args:
            self.findings.error("empty-type", "an enumeration needs at least one value", kind)
        return tuple(self._members(kind))

    def _view(self, agent: AgentText) -> list[str]:
        own = self._own[agent.name.text]
        if agent.name.text == ENVIRONMENT:
            return own
        public = {definition.name.text for definition in self._public()}
        candidates = {full.partition(".")[2]: full for full in self._own.get(ENVIRONMENT, [])}
        listed = agent.lobsvars.args if agent.lobsvars else ()
        for name in listed:
            if name.text in public:
                message = f"`{name.text}` is in `Obsvars`, so every agent sees it already"
                self.findings.error("duplicate", message, name, "take it out of `Lobsvars`")
            elif name.text not in candidates:
                self.findings.unknown("Environment variable", name, candidates)
        seen = public | {name.text for name in listed}
        return [*(full for name, full in candidates.items() if name in seen), *own]
