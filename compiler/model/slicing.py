"""Cuts a task down to what can bear on its queries.

The cone of influence (Clarke, Grumberg and Peled, "Model Checking", 1999), after folding constants. With
`props lit, spare` and `a sees lit, spare`, where nothing sets `spare`, the slice has only `lit`. Whatever
is seen and can change stays, since it may carry a signal. Formulas are left as they are, with all that
they name, so that a goal has the same automaton in both tasks.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain

from attrs import evolve

from ..logic.expr import (
    FALSE,
    TRUE,
    Apply,
    Chose,
    Const,
    Expr,
    Modal,
    Op,
    Value,
    Var,
    all_of,
    children,
    operands,
    variables_of,
    walk,
)
from .folding import folded, folder
from .ir import Agent, Query, Task, parts_of


def sliced(task: Task, spared: Collection[str] = ()) -> Task:
    """The task itself if nothing can go. `spared` agents stay even if they are idle."""
    pins = starting_values(task)
    part = _folded(task, pins)
    kept = _needed(part, pins)
    if len(kept) < len(task.variables):
        part = _without_idle_draws(_restricted(part, kept))
    idle = _idle_agents(part).difference(spared)
    if not idle:
        return part if len(kept) < len(task.variables) else task
    return evolve(
        part,
        agents=tuple(agent for agent in part.agents if agent.name not in idle),
        queries=tuple(_without(query, idle) for query in task.queries),
    )


def starting_values(task: Task) -> dict[str, Value]:
    """The variables that one conjunct of the starting condition fixes, and no other conjunct reads."""
    pins: dict[str, Value] = {}
    others: list[Expr] = []
    for part in operands(Op.AND, task.initial):
        pin = _pin(part)
        if pin and pin[0] not in pins and pin[1] in task.variable[pin[0]].domain:
            pins[pin[0]] = pin[1]
        else:
            others.append(part)
    tied = {node.name for node in walk(*others) if isinstance(node, Var)}
    return {name: value for name, value in pins.items() if name not in tied}


def _pin(condition: Expr) -> tuple[str, Value] | None:
    match condition:
        case Var(name):
            return name, True
        case Apply(Op.NOT, (Var(name),)):
            return name, False
        case Apply(Op.EQ, (Var(name), Const(value))):
            return name, value
        case _:
            return None


def _formulas(task: Task) -> Iterator[Expr]:
    yield from (query.formula for query in task.queries)
    yield from (agent.wants for agent in task.agents)
    yield from (fairness.condition for fairness in task.fairness)
    yield from task.constraints
    yield from (assumption.formula for assumption in task.assumptions)


def _changing(task: Task, pins: Mapping[str, Value]) -> set[str]:
    return {
        name
        for update in task.all_updates
        for name, value in update.assignments
        if not (isinstance(value, Const) and pins.get(name) == value.value) and value != Var(name)
    }


def _folded(task: Task, pins: Mapping[str, Value]) -> Task:
    """With values in place of the constants. An update that then never fires may leave more constants."""
    done: set[str] = set()
    while constants := pins.keys() - _changing(task, pins) - done:
        done |= constants
        fold = _folder({name: pins[name] for name in constants})
        updates = ([folded(update, fold) for update in group] for group in task.updates)
        agents = (
            evolve(agent, actions=tuple(evolve(each, enabled=fold(each.enabled)) for each in agent.actions))
            for agent in task.agents
        )
        task = evolve(
            task,
            agents=tuple(agents),
            choices=tuple(evolve(choice, drawn=fold(choice.drawn)) for choice in task.choices),
            updates=tuple(tuple(u for u in group if u.guard != FALSE) for group in updates),
        )
    return task


def _folder(constants: Mapping[str, Value]) -> Callable[[Expr], Expr]:
    values: dict[Expr, Expr] = {Var(name): Const(value) for name, value in constants.items()}
    return folder(lambda leaf: values.get(leaf, leaf))


def _needed(task: Task, pins: Mapping[str, Value]) -> set[str]:
    seen = set(chain.from_iterable(agent.view for agent in task.agents))
    signals = seen & _changing(task, pins)
    if len(signals) == len(task.variables):
        return signals
    groups = {name: group for group in task.updates for update in group for name, _ in update.assignments}
    pending: list[Expr] = [
        *map(Var, signals),
        *_formulas(task),
        *(action.enabled for agent in task.agents for action in agent.actions),
        *(part for part in operands(Op.AND, task.initial) if not (pin := _pin(part)) or pin[0] not in pins),
        *map(Var, _overflowing(task)),
    ]
    met: set[Expr] = set()
    kept: set[str] = set()
    while pending and len(kept) < len(task.variables):
        node = pending.pop()
        if node in met:
            continue
        met.add(node)
        pending += children(node)
        if isinstance(node, Var) and node.name in task.variable:
            kept.add(node.name)
            for update in groups.get(node.name, ()):
                pending += (update.guard, *(new for name, new in update.assignments if name == node.name))
    return kept


def _overflowing(task: Task) -> Iterator[str]:
    """A value outside its domain ends the run, whether or not anything reads it."""
    for update in task.all_updates if task.may_have_dead_ends else ():
        for name, value in update.assignments:
            if not isinstance(value, Const) or value.value not in task.variable[name].domain:
                yield name


def _restricted(task: Task, kept: Collection[str]) -> Task:
    def among(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in names if name in kept)

    def narrowed(agent: Agent) -> Agent:
        actions = tuple(evolve(action, writes=among(action.writes)) for action in agent.actions)
        return evolve(agent, actions=actions, view=among(agent.view), unseen=among(agent.unseen))

    # An update that is left with no assignment stays in its group, as it may fire in place of another.
    groups = (
        tuple(evolve(u, assignments=tuple(each for each in u.assignments if each[0] in kept)) for u in group)
        for group in task.updates
    )
    start = (part for part in operands(Op.AND, task.initial) if not (pin := _pin(part)) or pin[0] in kept)
    return evolve(
        task,
        variables=tuple(variable for variable in task.variables if variable.name in kept),
        initial=all_of(start),
        agents=tuple(map(narrowed, task.agents)),
        updates=tuple(group for group in groups if any(update.assignments for update in group)),
    )


def _without_idle_draws(task: Task) -> Task:
    if not task.chances:
        return task
    read = variables_of(*parts_of(task.all_updates))
    idle = {chance.name for chance in task.chances}.difference(read)
    names = {*task.variable, *(choice.name for choice in task.choices)} - idle
    choices = (
        choice if names.issuperset(variables_of(choice.drawn)) else evolve(choice, drawn=TRUE)
        for choice in task.choices
        if choice.name in names
    )
    return evolve(task, choices=tuple(choices))


def _idle_agents(task: Task) -> set[str]:
    idle = {
        agent.name
        for agent in task.agents
        if not agent.view and agent.wants == TRUE and [each.enabled for each in agent.actions] == [TRUE]
    }
    if not idle:
        return idle
    idle -= {fairness.agent for fairness in task.fairness}
    for node in walk(*_formulas(task), *parts_of(task.all_updates)):
        if isinstance(node, Chose):
            idle.discard(node.agent)
        elif isinstance(node, Modal):
            idle.difference_update(node.agents)
    # A team that does nothing still has machines, where an empty one has none.
    for team in (*(query.team for query in task.queries), tuple(task.agent)):
        if team and idle.issuperset(team):
            idle.remove(team[0])
    return idle


def _without(query: Query, agents: Collection[str]) -> Query:
    return evolve(query, team=tuple(name for name in query.team if name not in agents))
