"""Tasks with more runs than a given one, or with just the runs that take some actions."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from ...runtime.guards import Condition, names_read, terms_of
from ...runtime.machine import Machine, State
from ..game.encoder import Encoder
from ..game.game import Game, encode
from ..logic.bdd import Bdd
from ..logic.expr import (
    FALSE,
    TRUE,
    Apply,
    Chose,
    Const,
    Expr,
    Op,
    Var,
    any_of,
    negate,
    operands,
    rewrite,
    variables_of,
)
from ..logic.ltl.automaton import Monitor, Part
from ..model.folding import folded, folder
from ..model.ir import (
    BOOLEAN,
    WAIT,
    Action,
    Agent,
    ChoiceKind,
    Query,
    Question,
    Task,
    Update,
    Variable,
    parts_of,
)
from .tables import GuardEncoder

_CONNECTIVES = (Op.NOT, Op.AND, Op.OR, Op.IMPLIES, Op.IFF)


class Loosened(NamedTuple):
    task: Task
    monitor: Monitor
    machines: Sequence[Machine]  # They ask for nothing.
    sources: Mapping[str, Sequence[str]]  # The real variables on which each of the task's depends.


def loosened(task: Task, monitor: Monitor, machines: Collection[Machine]) -> Loosened:
    """It has only what the goal and the machines' edges read. In each step, each variable may keep its value
    or take any that an update could give it. A comparison of several variables becomes a proposition that may
    change at will, if a machine has a condition that means the same."""
    judges = [pruned(evolve(each, states=list(map(_silent, each.states)))) for each in machines]
    comparisons = list(dict.fromkeys(each for guard in _guards(monitor) for each in _comparisons(guard)))
    sources: dict[str, Sequence[str]] = {name: (name,) for name in task.variable}
    if comparisons:
        game = encode(_changing_freely(task, comparisons, judges))
        meanings = _Meanings(game, comparisons)
        judges = [pruned(meanings.put_into(each)) for each in judges]
        monitor = evolve(monitor, parts=tuple(_rewritten(part, meanings.stand_in) for part in monitor.parts))
        sources |= {name: variables_of(comparison) for name, comparison in meanings.used.items()}
    return Loosened(_changing_freely(task, _guards(monitor), judges), monitor, judges, sources)


def cut_down(task: Task, actions: Mapping[str, Collection[str]]) -> Task:
    """The agents that are named have only these actions, and those are always enabled, since one diagram of
    all their preconditions can be vast. The weights of its draws mean nothing."""
    shared = _shared_draws(task)

    def is_gone(agent: str, action: str) -> bool:
        return agent in actions and action not in actions[agent]

    def replaced(leaf: Expr) -> Expr:
        if isinstance(leaf, Var) and leaf.name in shared:
            return Var(shared[leaf.name])
        return FALSE if isinstance(leaf, Chose) and is_gone(leaf.agent, leaf.action) else leaf

    def narrowed(agent: Agent) -> Agent:
        kept = (each for each in agent.actions if not is_gone(agent.name, each.name))
        free = (evolve(each, enabled=TRUE) if agent.name in actions else each for each in kept)
        own = tuple(evolve(each, completes=fold(each.completes)) for each in free)
        return evolve(agent, actions=own, delayed=fold(agent.delayed))

    fold = folder(replaced)
    groups = ([folded(update, fold) for update in group] for group in task.updates)
    updates = tuple(filter(None, (tuple(u for u in group if u.guard != FALSE) for group in groups)))
    drawn: dict[str, list[Expr]] = {}
    for choice in task.choices:
        drawn.setdefault(shared.get(choice.name, choice.name), []).append(fold(choice.drawn))
    read = set(variables_of(*parts_of(update for group in updates for update in group)))
    kept = (each for each in task.choices if each.kind is ChoiceKind.DELAY or each.name in read)
    return evolve(
        task,
        agents=tuple(map(narrowed, task.agents)),
        updates=updates,
        queries=(),
        choices=tuple(evolve(each, drawn=any_of(drawn[each.name])) for each in kept),
        constraints=tuple(dict.fromkeys(each for each in map(fold, task.constraints) if each != TRUE)),
        fairness=tuple(evolve(each, condition=fold(each.condition)) for each in task.fairness),
    )


def _shared_draws(task: Task) -> dict[str, str]:
    """An agent takes one action in a step, so the draws of one can stand for those of the others."""
    earlier: Counter[Chose] = Counter()
    first: dict[tuple[str, int, int], str] = {}
    shared: dict[str, str] = {}
    for chance in task.chances:
        if choice := next((each for each in operands(Op.AND, chance.drawn) if isinstance(each, Chose)), None):
            earlier[choice] += 1
            shared[chance.name] = first.setdefault(
                (choice.agent, earlier[choice], len(chance.domain)), chance.name
            )
    return shared


def restless_variables(task: Task) -> set[str]:
    """Those that may change though every agent that can waits."""
    waiting = {agent.name for agent in task.agents if agent.may_wait}
    fold = folder(
        lambda leaf: Const(leaf.action == WAIT) if isinstance(leaf, Chose) and leaf.agent in waiting else leaf
    )
    return {
        name for update in task.all_updates if fold(update.guard) != FALSE for name, _ in update.assignments
    }


def pruned(machine: Machine) -> Machine:
    """With only the variables and conditions that its edges and offers read."""
    guards = (each.guard for state in machine.states for each in (*state.edges, *state.offers))
    read = set(names_read(machine.conditions, *guards))
    return evolve(
        machine,
        variables={name: values for name, values in machine.variables.items() if name in read},
        conditions={name: each for name, each in machine.conditions.items() if name in read},
    )


def _silent(state: State) -> State:
    return State("", state.accepting, state.failed, state.edges)


def _guards(monitor: Monitor) -> list[Expr]:
    return [edge.guard for part in monitor.parts for row in part.edges for edge in row]


def _rewritten(part: Part, replace: Callable[[Expr], Expr | None]) -> Part:
    return Part(
        tuple(tuple(evolve(edge, guard=rewrite(edge.guard, replace)) for edge in row) for row in part.edges)
    )


def _comparisons(condition: Expr) -> list[Expr]:
    found: list[Expr] = []

    def note(node: Expr) -> Expr | None:
        if isinstance(node, Apply) and node.op in _CONNECTIVES:
            return None
        found.extend([node] * (len(variables_of(node)) > 1))
        return node

    rewrite(condition, note)
    return found


def _changing_freely(task: Task, conditions: Sequence[Expr], machines: Collection[Machine]) -> Task:
    """Over what the conditions and the machines read. A name that the task lacks is a proposition."""
    read = dict.fromkeys(
        [*variables_of(*conditions), *(name for each in machines for name in _variables(each))]
    )
    written: dict[str, list[Expr]] = {}
    for name, value in (each for update in task.all_updates for each in update.assignments):
        written.setdefault(name, []).append(value)
    variables = [task.variable.get(name) or Variable(name, BOOLEAN) for name in read]

    def group(variable: Variable) -> Iterator[Update]:
        values = written.get(variable.name, ())
        if variable.name not in task.variable or not all(isinstance(value, Const) for value in values):
            values = list(map(Const, variable.domain))
        return (
            Update(TRUE, ((variable.name, value),)) for value in dict.fromkeys([Var(variable.name), *values])
        )

    # A machine lies beside the last of its agent's view. With all machines last, a relay is exponential.
    own = {each.name: tuple(_variables(each)) for each in machines if not each.members}
    agents = tuple(
        Agent(agent.name, (Action(WAIT, TRUE),), own.get(agent.name, tuple(read))) for agent in task.agents
    )
    queries = tuple(
        Query("", Question.STATE, each) for each in dict.fromkeys(conditions)
    )  # For the order of variables.
    return Task(
        task.source,
        task.language,
        tuple(variables),
        TRUE,
        agents,
        tuple(tuple(group(v)) for v in variables),
        queries,
    )


def _variables(machine: Machine) -> list[str]:
    guards = (edge.guard for state in machine.states for edge in state.edges)
    return [name for name in names_read(machine.conditions, *guards) if name not in machine.conditions]


class _Meanings:
    """Finds which of the machines' conditions mean the same as a comparison in the goal, or its opposite."""

    def __init__(self, game: Game, comparisons: Sequence[Expr]) -> None:
        self._game, self._encoder = game, Encoder(game.manager, game.blocks)
        self._valid = game.manager.all_of(block.valid for block in game.system.state)
        self._comparisons = {each: self._encoder.condition(each) for each in comparisons}
        self._known: dict[Bdd, tuple[str, bool, Expr]] = {}
        self.used: dict[str, Expr] = {}
        for number, (comparison, states) in enumerate(self._comparisons.items()):
            for truth, where in ((True, states), (False, ~states)):
                self._known.setdefault(where & self._valid, (f"comparison {number}", truth, comparison))

    def put_into(self, machine: Machine) -> Machine:
        encoder = GuardEncoder(self._game, machine.conditions)
        conditions: dict[str, Condition] = dict(machine.conditions)
        variables, above = dict(machine.variables), set[str]()  # A condition above a comparison may be vast.
        for name, condition in machine.conditions.items():
            if any(each in above for term in terms_of(condition) for each in term):
                above.add(name)
            elif found := self._known.get(encoder.named(name) & self._valid):
                proposition, truth, self.used[found[0]] = found
                conditions[name], variables[proposition] = [{proposition: truth}], BOOLEAN
                above.add(name)
        return evolve(machine, variables=variables, conditions=conditions)

    def stand_in(self, node: Expr) -> Expr | None:
        if node not in self._comparisons:
            return None
        name, truth, _ = self._known[self._comparisons[node] & self._valid]
        return node if name not in self.used else Var(name) if truth else negate(Var(name))
