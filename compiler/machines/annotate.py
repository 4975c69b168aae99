"""Fills in what each state tells its learner. None of it changes how a machine steps.

Guards say little by themselves: `yellow & !red` may be waiting for `yellow` or for `!red`. So a small
abstract interpretation first finds, for each state, the values that each variable can have on arrival.
What a guard asks beyond those must be brought about, and the events say by whom.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from attrs import evolve

from ...runtime.algebra import common, complement
from ...runtime.guards import Term, Value, Values, allowed, entries, names_read, pack
from ...runtime.machine import Cause, Edge, Event, Machine, State
from ...runtime.rewards import distances
from ..base.budget import checkpoint
from ..model.ir import WAIT, Task
from .events import Events, start_values
from .value_sets import MOST_VALUES, Box, beyond, hull, may_hold, narrowed, widen


def describe(task: Task, machines: Mapping[str, Machine]) -> dict[str, Machine]:
    """The same machines, with each state's partners, changes, duties and expectations, and the events."""
    events = Events(task, machines)
    start = start_values(task)
    names = tuple(task.variable)
    order = {agent.name: index for index, agent in enumerate(task.agents)}
    groups: dict[frozenset[str], tuple[str, ...]] = {}

    def with_action(agent: str, state: State) -> State:
        action = task.agent[agent].action.get(state.action) if agent in order else None
        if not action:
            return state
        group = frozenset((agent, *action.partners) if action.partners else ())
        if group not in groups:  # All the members share one tuple.
            groups[group] = tuple(sorted(group, key=order.__getitem__))
        return evolve(state, together=groups[group], changes=action.writes)

    described: dict[str, Machine] = {}
    for name, machine in machines.items():
        machine = evolve(
            machine,
            ignored=names,
            start={variable: start[variable] for variable in machine.variables if variable in start},
            events=events.seen_by(machine.members or (name,), machine.variables),
        )
        describer = _Describer(machine)
        states = [
            describer.described(number, with_action(name, state))
            for number, state in enumerate(machine.states)
        ]
        described[name] = evolve(machine, states=states)
    return described


class _Move(NamedTuple):
    event: Event
    is_own: bool
    writes: Term


class _Describer:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._to_go = distances(machine)
        agents = machine.members or (machine.name,)
        self._moves = [
            _Move(
                event,
                bool(event.action) and any(agent in event.by for agent in agents),
                {**event.sets, **{name: pack(machine.variables[name]) for name in event.adds}},
            )
            for event in machine.events or ()
        ]
        self._writers: dict[str, list[_Move]] = {}
        for move in self._moves:
            for name in move.writes:
                self._writers.setdefault(name, []).append(move)
        self._makers = cache(self._find_makers)
        self._arrivals = self._find_arrivals(obedient=True)
        if any(not state.failed and n not in self._arrivals for n, state in enumerate(machine.states)):
            self._arrivals = self._find_arrivals(obedient=False) | self._arrivals

    def described(self, number: int, state: State) -> State:
        if state.failed:
            return state
        arrival = self._arrivals.get(number, {})
        later = self._later(state, arrival, obedient=True)
        asked = [move for move in self._moves if _is_asked(state, move)]
        return evolve(
            state,
            edges=[evolve(edge, cause=self._cause(state, edge, arrival, later)) for edge in state.edges],
            changes=state.changes or tuple(dict.fromkeys(name for move in asked for name in move.writes)),
            keep=self._kept(number, state, later),
            expects=self._expected(number, state, arrival, later),
        )

    def _find_arrivals(self, *, obedient: bool) -> dict[int, Box]:
        machine = self._machine
        arrivals = {machine.initial: narrowed({}, machine.start) or {}}
        pending = {machine.initial: None}
        while pending:
            checkpoint()
            number, _ = pending.popitem()
            later = self._later(machine.states[number], arrivals[number], obedient=obedient)
            for edge in machine.states[number].usual_edges:
                for box in (narrowed(later, term) for term in edge.guard):
                    if box is None or machine.states[edge.target].failed:
                        continue
                    old = arrivals.get(edge.target)
                    new = box if old is None else hull(old, box)
                    if new != old:
                        arrivals[edge.target], pending[edge.target] = new, None
        return arrivals

    def _later(self, state: State, arrival: Box, *, obedient: bool) -> Box:
        """The values that can come about while the machine asks for this state's action."""
        box = dict(arrival)
        waiting = [
            move
            for move in self._moves
            if not obedient or (_is_asked(state, move) if move.is_own else move.event.planned)
        ]
        while True:
            blocked: list[_Move] = []
            for move in waiting:
                if may_hold(box, move.event.when):
                    widen(box, move.writes)
                else:
                    blocked.append(move)
            if len(blocked) == len(waiting):
                return box
            waiting = blocked

    def _needs(self, term: Term, arrival: Box) -> Iterator[tuple[str, Values, list[_Move]]]:
        """What the term asks that need not hold on arrival, each with the moves that can bring it about."""
        for name, values in self._opened(term):
            is_given = name in arrival and all(value in allowed(values) for value in arrival[name])
            if not is_given and (moves := self._makers(name, values)):
                yield name, values, moves

    def _find_makers(self, name: str, values: Values) -> list[_Move]:
        return [move for move in self._writers.get(name, ()) if common(move.writes[name], values)]

    def _opened(self, term: Term) -> Iterable[tuple[str, Values]]:
        """The entries of a term. A named condition stands for any value of the variables beneath it."""
        machine = self._machine
        if not any(name in machine.conditions for name in term):
            return term.items()
        names = [name for name in names_read(machine.conditions, [term]) if name in machine.variables]
        return [(name, term.get(name, pack(machine.variables[name]))) for name in names]

    def _cause(self, state: State, edge: Edge, arrival: Box, later: Box) -> Cause:
        if edge.cause == "several":
            return edge.cause
        likely = [term for term in edge.guard if may_hold(later, [term])]
        # An edge that no obedient run takes is the doing of whoever can bring about the unlikely part.
        terms = likely or [beyond(later, term) for term in edge.guard]
        causes = (move for term in terms for _, _, moves in self._needs(term, arrival) for move in moves)
        own = [move for move in causes if (_is_asked(state, move) if likely else move.is_own)]
        if not own:
            return "others"
        return "joint" if all(len(move.event.by) > 1 for move in own) else "own"

    def _expected(self, number: int, state: State, arrival: Box, later: Box) -> Term:
        expected: dict[str, list[Values]] = {}
        for edge in state.usual_edges:
            if edge.target == number or self._machine.states[edge.target].failed:
                continue
            for term in edge.guard:
                needs = list(self._needs(term, arrival)) if may_hold(later, [term]) else []
                if any(_is_asked(state, move) for _, _, moves in needs for move in moves):
                    continue
                for name, values, moves in needs:
                    for move in moves:
                        if not move.is_own and move.event.planned and may_hold(later, move.event.when):
                            expected.setdefault(name, []).append(pack(common(move.writes[name], values)))
        return {name: self._union(name, parts) for name, parts in expected.items()}

    def _kept(self, number: int, state: State, later: Box) -> Term:
        """What an action of its own, done unasked, would change so that the machine fails or falls back."""
        far = len(self._machine.states)
        setbacks = [
            term
            for edge in state.usual_edges
            if self._to_go.get(edge.target, far) > self._to_go.get(number, far)
            for term in edge.guard
        ]
        asked = {name for move in self._moves if _is_asked(state, move) for name in move.writes}
        spoilt: dict[str, list[Value]] = {}
        for move in self._moves if setbacks else ():
            if not move.is_own or _is_asked(state, move) or not may_hold(later, move.event.when):
                continue
            fixed = {n: allowed(v)[0] for n, v in move.event.sets.items() if len(allowed(v)) == 1}
            after = {n: box for n, box in later.items() if n not in move.writes}
            after |= {name: frozenset([value]) for name, value in fixed.items()}
            for name, _ in entries([term for term in setbacks if may_hold(after, [term])]):
                if name in fixed and name not in asked and fixed[name] not in later.get(name, ()):
                    spoilt.setdefault(name, []).append(fixed[name])
        kept = {n: complement(tuple(dict.fromkeys(v)), self._machine.variables[n]) for n, v in spoilt.items()}
        return {name: self._union(name, pieces) for name, pieces in kept.items() if pieces}

    def _union(self, name: str, parts: Sequence[Values]) -> Values:
        domain = self._machine.variables[name]
        if len(parts) == 1 or len(domain) > MOST_VALUES:
            return parts[0] if len(set(parts)) == 1 else pack(domain)
        return pack([value for value in domain if any(value in allowed(part) for part in parts)])


def _is_asked(state: State, move: _Move) -> bool:
    return move.is_own and state.action != WAIT and move.event.action == state.action
