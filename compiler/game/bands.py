"""The order of a wide task: a *band* for each agent, and below them all that the agents share.

A band has the agent's action, the world's choices about it, and the variables that it alone writes.
A diagram in this order reads one agent after another, which lets `turns` cut it between them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from attrs import frozen

from ..logic.expr import Apply, Chose, Const, Expr, Op, Var, variables_of, walk
from ..model.ir import Task, parts_of
from .order import choice_of, linearise
from .width import actors

_CLOSE_TIE = 6  # An action or a value that concerns more shared variables does not hold them together.

Group = list[str]  # Names whose bits are interleaved.


@frozen
class Bands:
    own: Mapping[str, list[Group]]  # By agent, from first to last.
    shared: list[Group]

    @property
    def groups(self) -> list[Group]:
        return [*(group for band in self.own.values() for group in band), *self.shared]


def in_bands(task: Task, groups: Sequence[Group]) -> Bands:
    """Sorts the groups into bands, in each of which they keep their order."""
    agents = {choice_of(agent.name): agent.name for agent in task.agents}
    owner = agents | _choice_owners(task) | _variable_owners(task)
    owner = _draw_owners(task, owner) | owner
    draws = {chance.name for chance in task.chances}
    own: dict[str, list[Group]] = {agents[group[0]]: [] for group in groups if group[0] in agents}
    shared: list[Group] = []
    for group in groups:
        agent, *others = {owner.get(name) for name in group}
        (shared if agent is None or others else own[agent]).append(group)
    for band in own.values():
        band.sort(key=lambda group: (group[0] in task.variable, group[0] in draws, group[0] in agents))
    place = {name: number for number, group in enumerate(shared) for name in group}
    ties = (tuple(sorted({place[name] for name in tie if name in place})) for tie in _ties(task))
    edges = [edge for edge in dict.fromkeys(ties) if 1 < len(edge) <= _CLOSE_TIE]
    return Bands(own, [shared[number] for number in linearise(len(shared), edges, set())])


def _choice_owners(task: Task) -> dict[str, str]:
    """Each choice goes to the agent with whose actions it is most often read."""
    votes = {choice.name: Counter[str]() for choice in task.choices}
    completions = (action.completes for agent in task.agents for action in agent.actions)
    for parts in (*([each] for each in completions), *(parts_of([update]) for update in task.all_updates)):
        for name in votes.keys() & variables_of(*parts):
            votes[name].update(sorted(actors(*parts)))
    return {name: count.most_common(1)[0][0] for name, count in votes.items() if count}


def _draw_owners(task: Task, owner: Mapping[str, str]) -> dict[str, str]:
    """A rule's draw is one agent's if it bears only on that agent's variables."""
    found = {chance.name: set[str]() for chance in task.chances}
    for update in task.all_updates if found else ():
        for name in found.keys() & variables_of(*parts_of([update])):
            found[name].update(owner.get(written, "") for written, _ in update.assignments)
    return {name: min(agents) for name, agents in found.items() if len(agents) == 1 and "" not in agents}


def _variable_owners(task: Task) -> dict[str, str]:
    """A variable is one agent's if only its actions write it, or only rules that read its variables."""
    owner: dict[str, str] = {}
    for group in sorted(task.updates, key=lambda group: not actors(*parts_of(group))):
        written = {name for update in group for name, _ in update.assignments}
        parts = parts_of(group)
        agents = actors(*parts) or {
            owner.get(name, "")
            for name in variables_of(*parts)
            if name in task.variable and name not in written
        }
        if len(agents) == 1 and (agent := next(iter(agents))):
            owner |= dict.fromkeys(written, agent)
    return owner


def _ties(task: Task) -> Iterator[set[str]]:
    """The variables of each update, of each action, and of the actions that mention one value.

    `take` sets `load := 3` and `taken[3]`; `drop` needs `load == 3` and sets `delivered[3]`. Only the
    value says that `taken[3]` belongs beside `delivered[3]`.
    """
    facts = {
        Chose(agent.name, a.name): set(_facts(a.enabled)) for agent in task.agents for a in agent.actions
    }
    for update in task.all_updates:
        found = {fact for part in parts_of([update]) for fact in _facts(part)}
        for name, value in update.assignments:
            found |= {Var(name), Apply(Op.EQ, (Var(name), value))}
        yield {fact.name for fact in found if isinstance(fact, Var)}
        for node in walk(update.guard):
            if isinstance(node, Chose):
                facts[node] |= found
    by_value: defaultdict[Expr, set[str]] = defaultdict(set)
    for found in facts.values():
        names = {fact.name for fact in found if isinstance(fact, Var)}
        yield names
        for fact in sorted((fact for fact in found if not isinstance(fact, Var)), key=repr):
            by_value[fact] |= names
    yield from by_value.values()


def _facts(expr: Expr) -> Iterator[Expr]:
    for node in walk(expr):
        match node:
            case Var() | Apply(Op.EQ, (Var(), Const())):
                yield node
            case _:
                pass


def homes(task: Task, bands: Bands) -> list[str | None]:
    """For each constraint, the shared variable that its actions have most to do with, if there is one."""
    shared = {name for group in bands.shared for name in group}

    @cache
    def concerned(choice: Chose) -> list[str]:
        action = task.agent[choice.agent].action[choice.action]
        return [name for name in (*action.writes, *variables_of(action.enabled)) if name in shared]

    found: list[str | None] = []
    for constraint in task.constraints:
        names = Counter(name for n in walk(constraint) if isinstance(n, Chose) for name in concerned(n))
        found.append(max(names, key=names.__getitem__, default=None))
    return found
