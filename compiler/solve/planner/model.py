"""`PlanningModel`: a task and its goal, as moves between tuples of values.

A *move* is one attempt that completes. Its effects are found by folding the task's updates with just that
attempt made, so rules, `did`, sums of `+=` and draws need no cases of their own. A state has the task's
variables, and then the goal's phase.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from functools import cache, cached_property
from itertools import product
from math import prod
from typing import NamedTuple

from attrs import frozen

from ...base.budget import checkpoint
from ...base.context import current
from ...logic.expr import (
    FALSE,
    TRUE,
    Chose,
    Const,
    Expr,
    Op,
    Value,
    Var,
    all_of,
    operands,
    variables_of,
    walk,
)
from ...logic.ltl.automaton import Inf, Monitor
from ...logic.ltl.targets import awaiting
from ...model.folding import folded, folder
from ...model.interpret import evaluate
from ...model.ir import WAIT, ChoiceKind, Task, Update, parts_of
from ...model.slicing import starting_values
from .circuit import GuardCircuit, UnsuitedError
from .functions import Function, Functions, Valuation
from .goals import Objective, Phase

_Assignments = tuple[tuple[int, Value], ...]
_Group = Sequence[tuple[Function, Sequence[tuple[int, Function]]]]


class _Branch(NamedTuple):
    """The effects of a step for one way in which its draws fall."""

    sets: _Assignments  # Those that read nothing.
    groups: Sequence[_Group]


@frozen(eq=False, repr=False)
class Effects:
    updates: Sequence[Sequence[Update]]  # By group. They read the state and the draws.
    branches: Sequence[_Branch]  # The likeliest first.
    parts: Sequence[int]  # The automata that may move.


@frozen(eq=False, repr=False)
class PlanMove:
    number: int
    choices: tuple[Chose, ...]  # Empty for a step in which everyone waits.
    agents: frozenset[str]
    enabled: Expr
    is_enabled: Function
    is_sure: bool  # Whether it completes whenever it is chosen.
    effects: Effects
    # Of its own effects and its precondition, without the rules that fire anyway.
    reads: frozenset[int]
    writes: frozenset[int]


class PlanningModel:
    """Raises `UnsuitedError` if the task's values are too many to list."""

    def __init__(self, task: Task, team: Collection[str], formula: Expr, monitor: Monitor) -> None:
        if sum(len(variable.domain) for variable in task.variables) > current().effort.planner_facts:
            raise UnsuitedError
        self.task, self.team, self.size = task, frozenset(team), len(task.variables)
        self.domains: dict[str, Sequence[Value]] = {
            variable.name: variable.domain for variable in task.variables
        }
        all_domains = self.domains | {chance.name: chance.domain for chance in task.chances}
        self.circuit = GuardCircuit(all_domains)
        goal = Objective(task, formula, monitor, self.circuit)
        self.domains |= {
            name: range(len(part.edges)) for name, part in zip(goal.names, goal.parts, strict=True)
        }
        all_domains |= self.domains
        self.names = list(self.domains)
        self.place = {name: place for place, name in enumerate(self.names)}
        self._function = Functions(self.place).of
        self._pursue(goal)
        self._delays = {choice.name for choice in task.choices if choice.kind is ChoiceKind.DELAY}
        self._chances = {chance.name: chance for chance in task.chances}
        self._mentions: dict[
            Chose, list[tuple[int, int]]
        ] = {}  # Each update, by its group and its place there.
        for group, updates in enumerate(task.updates):
            for at, update in enumerate(updates):
                for node in walk(*parts_of([update])):
                    if isinstance(node, Chose):
                        self._mentions.setdefault(node, []).append((group, at))
        everything = [(group, at) for group, updates in enumerate(task.updates) for at in range(len(updates))]
        # What fires while everyone waits.
        self._rules = {key: rule for key, rule in self._folded((), everything).items() if rule.guard != FALSE}
        self._effects = cache(self._effects_of)
        self.moves = [self._move(number, choices) for number, choices in enumerate(self._attempts())]
        self.waiting = self.moves[0]
        self.others = [move for move in self.moves if not move.agents <= self.team]
        # Those that a plan may count on.
        self.usable: Sequence[PlanMove] = [
            move
            for move in self.moves[0 if self._rules or goal.counts_steps else 1 :]
            if not any(task.agent[name].may_wait for name in move.agents - self.team)
        ]

    @cached_property
    def restless(self) -> frozenset[int]:
        """The variables that can change while the team waits."""
        ruled = self.places(name for rule in self._rules.values() for name, _ in rule.assignments)
        return ruled.union(*(move.writes for move in self.others))

    def is_separable(self) -> bool:
        """Whether each update waits for one attempt or none, and reads nothing else that is chosen.

        Then moves that complete at once write only what each would write alone.
        """

        def is_chosen(node: Expr) -> bool:
            return isinstance(node, Chose) or (isinstance(node, Var) and node.name in self._delays)

        for update in self.task.all_updates:
            parts = operands(Op.AND, update.guard)
            read = [part for part in parts if not is_chosen(part)] + [new for _, new in update.assignments]
            if any(map(is_chosen, walk(*read))):
                return False
            if choices := [part for part in parts if isinstance(part, Chose)]:
                first, *others = choices
                partners = self.task.agent[first.agent].action[first.action].partners
                if first.action == WAIT or not {Chose(name, first.action) for name in partners} >= {*others}:
                    return False
        return True

    def narrowed(self, moves: Sequence[PlanMove], target: Expr) -> "PlanningModel":
        """With only these moves, for a part of a goal that has a `target`."""
        narrow = copy(self)
        narrow.usable = moves
        narrow._pursue(Objective(self.task, target, Monitor((awaiting(target),), Inf(0)), self.circuit))
        return narrow

    def places(self, names: Iterable[str]) -> frozenset[int]:
        return frozenset(self.place[name] for name in names if name in self.place)

    def seen_by(self, agents: Iterable[str]) -> frozenset[int]:
        """The variables that every one of them sees."""
        return frozenset(range(self.size)).intersection(*map(self._views.__getitem__, agents))

    @cached_property
    def _views(self) -> dict[str, frozenset[int]]:
        return {agent.name: self.places(agent.view) for agent in self.task.agents}

    def phase(self, state: Valuation) -> Phase:
        return state[self.size :]

    def starts(self) -> list[Valuation | None]:
        """None stands for one in which the goal is lost."""
        pins = starting_values(self.task)
        ranges = [[pins[v.name]] if v.name in pins else v.domain for v in self.task.variables]
        if prod(map(len, ranges)) > current().effort.policy_states:
            raise UnsuitedError
        return [
            self._read([*values, *(0 for _ in self._automata)], range(len(self._automata)))
            for values in product(*ranges)
            if evaluate(self.task.initial, dict(zip(self.names, values, strict=False)))
        ]

    def after(self, state: Valuation, effects: Effects) -> list[Valuation | None]:
        """Each way in which the step can end, the likeliest first. None stands for losing the goal."""
        found: list[Valuation | None] = []
        for sets, groups in effects.branches:
            for changes in product(*(_changes(group, state) for group in groups)) if groups else ((),):
                values = list(state)
                for change in (sets, *changes):
                    for place, value in change:
                        values[place] = value
                found.append(self._read(values, effects.parts))
        return found

    def together(self, moves: Iterable[PlanMove]) -> Effects:
        """Of a step in which just these complete."""
        return self._effects(frozenset(choice for move in moves for choice in move.choices))

    def _pursue(self, goal: Objective) -> None:
        self.goal = goal
        self.goal_reads = self.places(name for names in goal.reads for name in names)
        self.is_achieved, self._is_alive = self._function(goal.achieved), self._function(goal.alive)
        self._automata = [
            [[(self._function(edge.guard), edge.target) for edge in row] for row in part.edges]
            for part in goal.parts
        ]

    def _read(self, values: list[Value], parts: Iterable[int]) -> Valuation | None:
        state, has_moved = tuple(values), False
        for part in parts:
            at = values[self.size + part]
            for holds, target in self._automata[part][int(at)]:
                if holds(state):
                    values[self.size + part], has_moved = target, has_moved or target != at
                    break
        if not has_moved:
            return state
        return state if self._is_alive(state := tuple(values)) else None

    def _attempts(self) -> list[tuple[Chose, ...]]:
        """Waiting, each action with its partners, and the actions that one rule asks for at once."""
        found: dict[frozenset[Chose], tuple[Chose, ...]] = {frozenset(): ()}
        for agent in self.task.agents:
            for action in agent.actions:
                choices = tuple(Chose(name, action.name) for name in (agent.name, *action.partners))
                if action.name != WAIT and action.enabled != FALSE:
                    found.setdefault(frozenset(choices), choices)
        for update in self.task.all_updates if self.task.lockstep else ():
            choices = tuple(part for part in operands(Op.AND, update.guard) if isinstance(part, Chose))
            if len({each.agent for each in choices if each.action != WAIT}) == len(choices) > 1:
                found.setdefault(frozenset(choices), choices)
        return list(found.values())

    def _move(self, number: int, choices: tuple[Chose, ...]) -> PlanMove:
        checkpoint(200)
        actions = [self.task.agent[each.agent].action[each.action] for each in choices]
        enabled = all_of(action.enabled for action in actions)
        keys = [key for choice in choices for key in self._mentions.get(choice, ())]
        own = [self.task.updates[group][at] for group, at in keys]
        return PlanMove(
            number,
            choices,
            frozenset(each.agent for each in choices),
            enabled,
            self._function(enabled),
            len(choices) < 2 and all(isinstance(action.completes, Chose) for action in actions),
            self._effects(frozenset(choices)),
            self.places(variables_of(enabled, *parts_of(own))),
            self.places(name for update in own for name, _ in update.assignments),
        )

    def _folded(
        self, choices: Collection[Chose], keys: Iterable[tuple[int, int]]
    ) -> dict[tuple[int, int], Update]:
        busy = {choice.agent for choice in choices}

        def known(leaf: Expr) -> Expr:
            if isinstance(leaf, Chose):
                is_chosen = leaf.agent not in busy if leaf.action == WAIT else leaf in choices
                return TRUE if is_chosen else FALSE
            return TRUE if isinstance(leaf, Var) and leaf.name in self._delays else leaf

        fold = folder(known)
        return {(group, at): folded(self.task.updates[group][at], fold) for group, at in keys}

    def _effects_of(self, choices: frozenset[Chose]) -> Effects:
        asked = (*choices, *(Chose(choice.agent, WAIT) for choice in choices))
        updates = self._rules | self._folded(
            choices, (key for c in asked for key in self._mentions.get(c, ()))
        )
        groups: dict[int, list[Update]] = {}
        for key in sorted(updates):
            if updates[key].guard != FALSE:
                groups.setdefault(key[0], []).append(updates[key])
        written = {name for group in groups.values() for update in group for name, _ in update.assignments}
        parts = [
            n
            for n, reads in enumerate(self.goal.reads)
            if self.goal.counts_steps or written.intersection(reads)
        ]
        return Effects(
            list(groups.values()), list(dict.fromkeys(self._branches(list(groups.values())))), parts
        )

    def _branches(self, groups: Sequence[Sequence[Update]]) -> Iterator[_Branch]:
        read = variables_of(*(update.guard for group in groups for update in group)) if self._chances else ()
        draws = [self._chances[name] for name in read if name in self._chances]
        if not draws:
            yield self._branch(groups)
            return
        if prod(len(draw.domain) for draw in draws) > current().effort.planner_outcomes:
            raise UnsuitedError
        cases = product(*(zip(draw.domain, draw.weights, strict=True) for draw in draws))
        for case in sorted(cases, key=lambda case: -prod(weight for _, weight in case)):
            drawn: dict[Expr, Expr] = {
                Var(d.name): Const(value) for d, (value, _) in zip(draws, case, strict=True)
            }
            fold = folder(lambda leaf, drawn=drawn: drawn.get(leaf, leaf))
            yield self._branch([[folded(update, fold) for update in group] for group in groups])

    def _branch(self, groups: Iterable[Sequence[Update]]) -> _Branch:
        sets: list[tuple[int, Value]] = []
        general: list[_Group] = []
        for group in filter(None, ([update for update in each if update.guard != FALSE] for each in groups)):
            (first, *rivals), place = group, self.place
            fixed = [(place[name], new.value) for name, new in first.assignments if isinstance(new, Const)]
            if not rivals and first.guard == TRUE and len(fixed) == len(first.assignments):
                sets += fixed
            else:
                general.append(
                    tuple(
                        (
                            self._function(u.guard),
                            tuple((place[n], self._function(new)) for n, new in u.assignments),
                        )
                        for u in group
                    )
                )
        return _Branch(tuple(sets), tuple(general))


def _changes(group: _Group, state: Valuation) -> Collection[_Assignments]:
    fired = (tuple((place, new(state)) for place, new in writes) for guard, writes in group if guard(state))
    return dict.fromkeys(fired) or ((),)
