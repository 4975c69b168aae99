"""Finds the actions that work towards a goal, by chaining backward from what it still lacks.

This is the backchaining of Nebel, Dimopoulos and Koehler, "Ignoring irrelevant facts and operators in
plan generation" (1997), for all states at once. `F gold` lacks `gold`, which `get_gold` brings about. That
lacks `bridge`, which the factory or the shed brings about, and so on. An action is *useful* in the states
where it is enabled and brings about something that is lacking. That one action may spoil another is
ignored, so the result is a hope, which others check.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import Factory, define

from ...base.budget import checkpoint
from ...base.context import current
from ...game.block import Block, now_bits
from ...game.game import Game
from ...logic.bdd import Bdd, and_exists, meets, support
from ...logic.expr import (
    TRUE,
    Apply,
    Chose,
    Const,
    Expr,
    Op,
    Var,
    all_of,
    any_of,
    negate,
    negation_inwards,
    variables_of,
    walk,
)


class Usefulness(NamedTuple):
    states: Bdd
    depth: int  # How many other things lie between the action and the goal.


class Uses(NamedTuple):
    by_choice: Mapping[Chose, Usefulness]
    is_whole: bool  # False if effort ran out.


@define(eq=False, repr=False)
class _Condition:
    """One that reads the agents' choices `holds` where they can make it true in this step."""

    holds: Bdd
    parts: list[tuple["_Condition", Bdd]] = Factory(list[tuple["_Condition", Bdd]])  # And where each helps.
    needs_all: bool = False
    reads_choices: bool = False
    choice: Chose | None = None
    variable: str | None = None  # Set for a fact, whose parts are the ways to bring it about.
    wholes: list["_Condition"] = Factory(list["_Condition"])


def useful_actions(game: Game, wanted: Iterable[tuple[Expr, Bdd]]) -> Uses:
    """Each condition is wanted in some states."""
    graph = _Conditions(game)
    roots = [(graph.of(condition), states) for condition, states in wanted]
    graph.add_causes()
    hope = _within_reach(game, graph.conditions)
    false = game.manager.false
    lacking: dict[_Condition, Bdd] = {}
    uses: dict[Chose, dict[_Condition, Bdd]] = {}  # By the fact that it brings about.
    depths: dict[Chose, int] = {}
    depth = spent = 0

    def choose(condition: _Condition, states: Bdd, fact: _Condition) -> None:
        if condition.reads_choices and (states := states & condition.holds).satisfiable():
            if condition.choice:
                depths.setdefault(condition.choice, depth)
                by_fact = uses.setdefault(condition.choice, {})
                by_fact[fact] = by_fact.get(fact, false) | states
            else:
                for part, _ in condition.parts:
                    choose(part, states, fact)

    while roots and spent < current().effort.chained_nodes:
        pending, roots = _gathered(roots), []
        while pending and spent < current().effort.chained_nodes:
            game.manager.checkpoint()
            condition, states = pending.pop()
            known = lacking.get(condition, false)
            # The parts of a conjunction are lacking only where it is, and are simpler.
            is_masked = not (condition.reads_choices or condition.needs_all)
            states &= hope[condition] & ~condition.holds if is_masked else hope[condition]
            if (grown := known | states) == known:
                continue
            lacking[condition] = grown
            spent += grown.node_count()
            for part, helps in condition.parts:
                if condition.variable:
                    choose(part, grown, condition)
                (roots if condition.variable else pending).append((part, grown & helps))
        depth += 1
    found = {choice: Usefulness(states, depths[choice]) for choice, states in _undominated(game, uses)}
    return Uses(found, graph.is_whole and spent < current().effort.chained_nodes)


def _undominated(game: Game, uses: Mapping[Chose, Mapping[_Condition, Bdd]]) -> Iterator[tuple[Chose, Bdd]]:
    """Putting soup down frees a hand, but so does serving it, which would no longer be possible."""
    manager = game.manager
    rivals: dict[tuple[str, _Condition], list[Chose]] = {}
    for choice, by_fact in uses.items():
        reads = variables_of(game.task.agent[choice.agent].action[choice.action].enabled)
        for fact in by_fact:
            if fact.variable in reads:
                rivals.setdefault((choice.agent, fact), []).append(choice)
    for choice, by_fact in uses.items():
        checkpoint()
        better = (
            states
            for rival in dict.fromkeys(
                each for fact in by_fact for each in rivals.get((choice.agent, fact), ())
            )
            if uses[rival].keys() > by_fact.keys()
            for fact, states in uses[rival].items()
            if fact not in by_fact
        )
        yield choice, manager.any_of(by_fact.values()) & ~manager.any_of(better)


def _gathered(wants: Iterable[tuple[_Condition, Bdd]]) -> list[tuple[_Condition, Bdd]]:
    merged: dict[_Condition, Bdd] = {}
    for condition, states in wants:
        merged[condition] = merged.get(condition, states) | states
    return list(merged.items())


def _within_reach(game: Game, conditions: Sequence[_Condition]) -> dict[_Condition, Bdd]:
    """Where each could come about if nothing were ever undone. Work towards any other is needless."""
    manager = game.manager
    hope = {condition: condition.holds for condition in conditions}
    pending = dict.fromkeys(conditions)
    while pending:
        checkpoint()
        condition, _ = pending.popitem()
        combine = manager.all_of if condition.needs_all else manager.any_of
        states = hope[condition] | combine(hope[part] for part, _ in condition.parts)
        if states != hope[condition]:
            hope[condition] = states if states.node_count() <= current().effort.reach_nodes else manager.true
            pending |= dict.fromkeys(condition.wholes)
    return hope


class _Conditions:
    """A graph of conditions, whose leaves are *facts*: that one variable has one of some values."""

    def __init__(self, game: Game) -> None:
        self.conditions: list[_Condition] = []
        self.is_whole = True
        self._game, self._manager = game, game.manager
        self._inputs = self._manager.cube(game.system.input_bits)
        self._block_of = {bit: block for block in game.system.state for bit in block.now}
        self._known: dict[Expr | Bdd, _Condition] = {}
        self._facts: list[tuple[Block, _Condition]] = []
        self._writes: dict[str, list[tuple[Expr, Expr]]] = {}
        for update in game.task.all_updates:
            for name, value in update.assignments:
                self._writes.setdefault(name, []).append((update.guard, value))

    def of(self, expr: Expr) -> _Condition:
        if expr not in self._known:
            self._known[expr] = self._of(negation_inwards(expr))
        return self._known[expr]

    def add_causes(self) -> None:
        for block, fact in self._facts:  # The list grows.
            checkpoint()
            if len(self.conditions) > current().effort.chained_conditions:
                self.is_whole = False
                return
            for guard, value in self._writes.get(block.name, ()):
                if (outcome := self._outcome(block, fact.holds, value)).holds.satisfiable():
                    self._link(fact, self._joined([self.of(guard), outcome], needs_all=True))

    def _of(self, expr: Expr) -> _Condition:
        match expr:
            case Apply(Op.AND | Op.OR as op, members):
                return self._joined(list(map(self.of, members)), needs_all=op is Op.AND)
            case Apply(Op.IMPLIES, (cause, effect)):
                return self.of(any_of([negate(cause), effect]))
            case Apply(Op.NOT, (Apply(Op.IMPLIES, (cause, effect)),)):
                return self.of(all_of([cause, negate(effect)]))
            case Chose(agent, action):
                enabled = self.of(self._game.task.agent[agent].action[action].enabled)
                choice = self._new(_Condition(enabled.holds, reads_choices=True, choice=expr))
                self._link(choice, enabled)
                return choice
            case Apply(Op.NOT, (Chose(),)):
                return self.of(TRUE)
            case _:
                atom = self._atom(self._game.encoder.condition(expr).exists(self._inputs))
                choices = [self.of(node) for node in walk(expr) if isinstance(node, Chose)]
                if not choices:
                    return atom
                return self._joined([atom, self._joined(choices, needs_all=False)], needs_all=True)

    def _outcome(self, block: Block, values: Bdd, value: Expr) -> _Condition:
        """That the expression has one of the block's values."""
        if isinstance(value, Const):
            return self.of(Const(meets(values, block.equals(value.value))))
        if isinstance(block.values[0], bool):
            return self.of(value if meets(values, block.equals(True)) else negate(value))
        wanted = and_exists(values, block.unchanged, self._manager.cube(block.now))
        before = and_exists(
            self._game.encoder.assignment(block.name, value), wanted, self._manager.cube(block.next)
        )
        return self.of(Const(False)) if value == Var(block.name) else self._atom(before.exists(self._inputs))

    def _atom(self, states: Bdd) -> _Condition:
        """A condition on several variables is helped by each change of one that could make it true."""
        if states in self._known:
            return self._known[states]
        blocks = list(dict.fromkeys(self._block_of[bit] for bit in sorted(support(states))))
        atom = self._known[states] = self._new(
            _Condition(states, variable=blocks[0].name if len(blocks) == 1 else None)
        )
        if atom.variable:
            self._facts.append((blocks[0], atom))
        else:
            for values, helps in self._changes(states, blocks):
                self._link(atom, self._atom(values), helps)
        return atom

    def _changes(self, states: Bdd, blocks: Sequence[Block]) -> Iterator[tuple[Bdd, Bdd]]:
        """Each new value of a variable, with the old values from which it can help."""
        manager = self._manager
        untrue = ~states & manager.all_of(block.valid for block in blocks)
        for block in blocks:
            if len(block.values) > current().effort.chained_values:
                self.is_whole = False
                continue
            own, others = manager.cube(block.now), manager.cube(now_bits(blocks).difference(block.now))
            for value in map(block.at, range(len(block.values))):
                if (helps := and_exists(untrue, and_exists(states, value, own), others)).satisfiable():
                    yield value, helps

    def _joined(self, parts: Sequence[_Condition], *, needs_all: bool) -> _Condition:
        combine = self._manager.all_of if needs_all else self._manager.any_of
        whole = _Condition(
            combine(part.holds for part in parts),
            needs_all=needs_all,
            reads_choices=any(part.reads_choices for part in parts),
        )
        for part in parts:
            self._link(whole, part)
        return self._new(whole)

    def _link(self, whole: _Condition, part: _Condition, helps: Bdd | None = None) -> None:
        whole.parts.append((part, helps or self._manager.true))
        part.wholes.append(whole)

    def _new(self, condition: _Condition) -> _Condition:
        self.conditions.append(condition)
        return condition
