"""Lowers an ISPL file to a `Task`, with the meaning that MCMAS gives it."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from ...base.diagnostics import Source
from ...base.suggest import suggestion
from ...logic.expr import FALSE, TRUE, Expr, Modal, any_of, negate
from ...syntax.ispl import RESERVED, STRATEGIC, AgentText, Definition, parse_ispl
from ...syntax.terms import Term
from ..ir import WAIT, Action, Agent, Fairness, Query, Question, Task, Update
from ..term_checks import TermChecks
from .conditions import Conditions, Section
from .declarations import ENVIRONMENT, IsplDeclarations
from .formulas import IsplFormulas

_IS_SINGLE = {"MultiAssignment": False, "MA": False, "SingleAssignment": True, "SA": True}

T = TypeVar("T")


def lower_ispl(source: Source) -> Task:
    file = parse_ispl(source)
    findings = TermChecks(source, RESERVED)
    declared = IsplDeclarations(file, findings)
    is_single = _is_single_assignment(file.semantics, findings)

    agents: list[Agent] = []
    updates: list[tuple[Update, ...]] = []
    red_states: dict[str, Expr] = {}
    for name, text in declared.agents.items():
        local = Conditions(declared, Section.PROTOCOL, name)
        red_states[name] = local.condition(text.red_states) if text.red_states else FALSE
        actions, view = _actions(text, local), tuple(declared.views[name])
        agents.append(
            Agent(name, actions, view, is_environment=name == ENVIRONMENT, span=findings.span(text.name))
        )
        updates += _updates(text, Conditions(declared, Section.EVOLUTION, name), is_single)

    evaluation = Conditions(declared, Section.EVALUATION)
    propositions = _define("proposition", file.propositions, evaluation.condition, findings)
    groups = _define("group", file.groups or (), lambda members: _group(members, declared), findings)
    formulas = IsplFormulas(findings, propositions, red_states, groups)
    return Task(
        source,
        "ispl",
        tuple(declared.variables.values()),
        Conditions(declared, Section.INITIAL).condition(file.initial),
        tuple(agents),
        tuple(updates),
        tuple(_queries(file.formulas, formulas)),
        fairness=tuple(Fairness(formulas.fairness(entry)) for entry in file.fairness or ()),
        memoryless=True,
        may_have_dead_ends=True,
        uniform_by_default=False,
        warnings=findings.finish(),
    )


def _is_single_assignment(semantics: Term | None, findings: TermChecks) -> bool:
    if semantics and semantics.text not in _IS_SINGLE:
        findings.unknown("semantics", semantics, _IS_SINGLE)
    return _IS_SINGLE.get(semantics.text, False) if semantics else False


def _actions(text: AgentText, conditions: Conditions) -> tuple[Action, ...]:
    """Every line whose condition holds enables its actions. `Other` applies where no line does."""
    findings, names = conditions.findings, conditions.declared.actions[text.name.text]
    lines = [(conditions.condition(line.condition), line.result) for line in text.protocol]
    if text.other:
        lines.append((negate(any_of(condition for condition, _ in lines)), text.other))

    enabling: dict[str, list[Expr]] = {name: [] if lines else [TRUE] for name in names}
    for condition, listed in lines:
        if not listed.args:
            findings.error("section", "a protocol line needs at least one action", listed)
        for action in listed.args:
            if action.text in enabling:
                enabling[action.text].append(condition)
            else:
                message = f"`{text.name.text}` has no action `{action.text}`"
                findings.error("unknown-name", message, action, suggestion(action.text, names))
    actions = [Action(name, any_of(enabling[name]), span=findings.span(at)) for name, at in names.items()]
    return tuple(actions) or (Action(WAIT, TRUE),)


def _updates(text: AgentText, conditions: Conditions, is_single: bool) -> Iterator[tuple[Update, ...]]:
    findings = conditions.findings
    groups: dict[str, list[Update]] = {}
    for line in text.evolution:
        values = conditions.assignments(line.result)
        if is_single and len(values) > 1:
            message = "under SingleAssignment, a line can assign only one variable"
            findings.error("single-assignment", message, line.result, "write a line for each")
        span = findings.span(line.result, line.condition)
        update = Update(conditions.condition(line.condition), tuple(values.items()), span)
        groups.setdefault(next(iter(values), "") if is_single else "", []).append(update)
    return map(tuple, groups.values())


def _define(
    what: str, definitions: Iterable[Definition], lower: Callable[[Term], T], findings: TermChecks
) -> dict[str, T]:
    meanings: dict[str, T] = {}
    for name, body in definitions:
        findings.check_name(name)
        if name.text in meanings:
            findings.warn(
                "duplicate", f"the {what} `{name.text}` is defined again; the last one counts", name
            )
        meanings[name.text] = lower(body)
    return meanings


def _group(members: Term, declared: IsplDeclarations) -> tuple[str, ...]:
    if not members.args:
        declared.findings.error("section", "a group needs at least one agent", members)
    for member in members.args:
        if member.text not in declared.agents:
            declared.findings.unknown("agent", member, declared.agents)
    return tuple(dict.fromkeys(member.text for member in members.args))


def _queries(terms: Iterable[Term], formulas: IsplFormulas) -> Iterator[Query]:
    for number, term in enumerate(terms, 1):
        formula, is_goal = formulas.query(term), term.kind == STRATEGIC
        team = formula.agents if is_goal and isinstance(formula, Modal) else ()
        yield Query(str(number), Question.STATE, formula, team, is_goal, formulas.findings.span(term))
