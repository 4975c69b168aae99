"""The stable text of a `Task`, for `--emit ir` and for tests."""

from collections.abc import Iterator

from ..logic.expr import FALSE, TRUE
from ..logic.printing import show
from .ir import BOOLEAN, WAIT, Agent, Choice, ChoiceKind, Domain, Query, Question, Task, Update


def show_task(task: Task) -> str:
    settings = [
        f"language {task.language}",
        f"timing {'lockstep' if task.lockstep else 'async'}",
        *(["memory none"] if task.memoryless else []),
    ]
    variables = [f"var {variable.name}: {show_domain(variable.domain)}" for variable in task.variables]
    world = [
        *map(_choice, task.choices),
        *(f"constraint {show(constraint)}" for constraint in task.constraints),
        *(
            f"fair{f' to {fair.agent}' if fair.agent else ''}: {show(fair.condition)}"
            for fair in task.fairness
        ),
    ]
    sections = [
        settings,
        [*variables, f"initial {show(task.initial)}"],
        *(list(_agent(agent)) for agent in task.agents),
        world,
        [line for group in task.updates for line in _group(group)],
        [*(f"assume {show(each.formula)}" for each in task.assumptions), *map(_query, task.queries)],
    ]
    return "\n\n".join("\n".join(section) for section in sections if section) + "\n"


def show_domain(domain: Domain) -> str:
    if isinstance(domain, range):
        return f"{domain.start}..{domain.stop - 1}"
    return "bool" if domain == BOOLEAN else f"{{{', '.join(map(str, domain))}}}"


def _choice(choice: Choice) -> str:
    if choice.kind is ChoiceKind.DELAY:
        return f"choice {choice.name}: {show_domain(choice.domain)}"
    weights = ", ".join(map(str, choice.weights))
    return f"chance {choice.name}: {show_domain(choice.domain)} with {weights} when {show(choice.drawn)}"


def _agent(agent: Agent) -> Iterator[str]:
    yield f"agent {agent.name}" + (" (no player)" if agent.is_environment else "")
    yield f"  sees {', '.join(agent.view) or 'nothing'}"
    for action in agent.actions:
        partners = f" with {', '.join(action.partners)}" if action.partners else ""
        yield f"  action {action.name}{partners}: {show(action.enabled)}"
        if action.completes != TRUE and action.name != WAIT:
            yield f"    completes {show(action.completes)}"
    if agent.delayed != FALSE:
        yield f"  delayed {show(agent.delayed)}"
    if agent.wants != TRUE:
        yield f"  wants {show(agent.wants)}"


def _group(group: tuple[Update, ...]) -> Iterator[str]:
    names = dict.fromkeys(name for update in group for name, _ in update.assignments)
    yield f"update {', '.join(names) or 'nothing'}"
    for update in group:
        effects = ", ".join(f"{name} := {show(value)}" for name, value in update.assignments)
        yield f"  when {show(update.guard)}: {effects or 'nothing'}"


def _query(query: Query) -> str:
    opening = {Question.STATE: "", Question.STRATEGY: f"<<{', '.join(query.team)}>> "}
    question = opening.get(query.question, f"{query.question} ")
    question = f"try {question}" if query.is_try else question
    return f"{'goal' if query.is_goal else 'check'} {query.name}: {question}{show(query.formula)}"
