"""Fills in what each state tells its learner. None of it changes how a machine steps.

Guards say little by themselves: `yellow & !red` may be waiting for `yellow` or for `!red`. So a small
abstract interpretation first finds, for each state, the values that each variable can have on arrival.
What a guard asks beyond those must be brought about, and the events say by whom.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from attrs import evolve

from ...runtime.algebra import common, complement
from ...runtime.guards import Term, Value, Values, allowed, pack
from ...runtime.machine import Cause, Edge, Event, Machine, Offer, State
from ...runtime.rewards import distances
from ..base.budget import checkpoint
from ..model.ir import WAIT, Task
from .events import Events, start_values
from .openings import Openings
from .value_sets import MOST_VALUES, Box, beyond, hull, may_hold, narrowed, widen

_Asking = TypeVar("_Asking", State, Offer)


def describe(task: Task, machines: Mapping[str, Machine]) -> dict[str, Machine]:
    """The same machines, with their events, and their states' partners, changes, duties and expectations."""
    events = Events(task, machines)
    start = start_values(task)
    names = tuple(task.variable)
    order = {agent.name: index for index, agent in enumerate(task.agents)}
    groups: dict[frozenset[str], tuple[str, ...]] = {}

    def with_action(agent: str, asking: _Asking) -> _Asking:
        action = task.agent[agent].action.get(asking.action) if agent in order else None
        if not action:
            return asking
        group = frozenset((agent, *action.partners) if action.partners else ())
        if group not in groups:  # All the members share one tuple.
            groups[group] = tuple(sorted(group, key=order.__getitem__))
        return evolve(asking, together=groups[group], changes=action.writes)

    def with_actions(agent: str, state: State) -> State:
        if state.offers:
            state = evolve(state, offers=[with_action(agent, offer) for offer in state.offers])
        return with_action(agent, state)

    described: dict[str, Machine] = {}
    for name, machine in machines.items():
        is_agent = name in order and not machine.members
        machine = evolve(
            machine,
            ignored=names,
            actions=tuple(each for each in task.agent[name].action if each != WAIT) if is_agent else (),
            start={variable: start[variable] for variable in machine.variables if variable in start},
            events=events.seen_by(machine.members or (name,), machine.variables),
        )
        describer = _Describer(machine)
        states = [
            describer.described(number, with_actions(name, state))
            for number, state in enumerate(machine.states)
        ]
        described[name] = evolve(machine, states=states)
    return described


class _Move(NamedTuple):
    event: Event
    is_own: bool
    writes: Term


class _Makers(NamedTuple):
    """The moves that can give a variable some values."""

    own: list[_Move]
    others: list[_Move]


_Need = tuple[str, Values, _Makers]
_Needs = Callable[[Term], list[_Need]]  # What a term asks that need not hold on arrival.


class _Scene(NamedTuple):
    """What is known of one state."""

    number: int
    state: State
    asked: frozenset[str]
    arrival: Box
    later: Box


class _Describer:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._to_go = distances(machine)
        self._openings = Openings(machine)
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
        scene = _Scene(number, state, _asked(state), arrival, self._later(state, arrival, obedient=True))

        @cache
        def needed(name: str, values: Values) -> _Makers | None:
            """None if it holds on arrival, or nothing can bring it about."""
            if name in arrival and all(value in allowed(values) for value in arrival[name]):
                return None
            makers = self._makers(name, values)
            return makers if makers.own or makers.others else None

        def needs(term: Term) -> list[_Need]:
            entries = self._openings.helping(term)
            return [(name, values, makers) for name, values in entries if (makers := needed(name, values))]

        return evolve(
            state,
            edges=[Edge(e.guard, e.target, self._cause(scene, e, needs), e.reward) for e in state.edges],
            offers=[
                evolve(offer, changes=self._changes(offer)) if not offer.changes else offer
                for offer in state.offers
            ],
            changes=state.changes or self._changes(state),
            keep=self._kept(scene),
            expects=self._expected(scene, needs),
        )

    def _changes(self, asking: State | Offer) -> tuple[str, ...]:
        """For an action that has no effects of its own."""
        moves = (move for move in self._moves if _is_asked({asking.action} - {WAIT}, move))
        return tuple(dict.fromkeys(name for move in moves for name in move.writes))

    def _find_arrivals(self, *, obedient: bool) -> dict[int, Box]:
        machine = self._machine
        arrivals = {machine.initial: narrowed({}, machine.start) or {}}
        pending = {machine.initial: None}
        while pending:
            checkpoint()
            number = min(pending)  # Most edges lead to higher numbers, so few states are taken twice.
            del pending[number]
            later = self._later(machine.states[number], arrivals[number], obedient=obedient)
            for edge in machine.states[number].usual_edges:
                for box in (narrowed(later, self._openings.forced(term)) for term in edge.guard):
                    if box is None or machine.states[edge.target].failed:
                        continue
                    old = arrivals.get(edge.target)
                    new = box if old is None else hull(old, box)
                    if new != old:
                        arrivals[edge.target], pending[edge.target] = new, None
        return arrivals

    def _later(self, state: State, arrival: Box, *, obedient: bool) -> Box:
        """The values that can come about while the machine makes this state's offers."""
        box, asked = dict(arrival), _asked(state)
        waiting = [
            move
            for move in self._moves
            if not obedient or (move.event.action in asked if move.is_own else move.event.planned)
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

    def _find_makers(self, name: str, values: Values) -> _Makers:
        moves = [move for move in self._writers.get(name, ()) if common(move.writes[name], values)]
        return _Makers([move for move in moves if move.is_own], [move for move in moves if not move.is_own])

    def _cause(self, scene: _Scene, edge: Edge, needs: _Needs) -> Cause:
        if edge.cause == "several":
            return edge.cause
        likely = [term for term in edge.guard if self._openings.may_hold(scene.later, term)]
        # An edge that no obedient run takes is the doing of whoever can bring about the unlikely part.
        terms = likely or [beyond(scene.later, term) or term for term in edge.guard]
        causes = (move for term in terms for _, _, makers in needs(term) for move in makers.own)
        own = [move for move in causes if not likely or move.event.action in scene.asked]
        if not own:
            return "others"
        return "joint" if all(len(move.event.by) > 1 for move in own) else "own"

    def _expected(self, scene: _Scene, needs: _Needs) -> Term:
        expected: dict[str, list[Values]] = {}
        for (name, values), moves in dict(self._awaited(scene, needs)).items():
            for move in moves:
                if move.event.planned and may_hold(scene.later, move.event.when):
                    expected.setdefault(name, []).append(pack(common(move.writes[name], values)))
        return {name: self._union(name, parts) for name, parts in expected.items()}

    def _awaited(self, scene: _Scene, needs: _Needs) -> Iterator[tuple[tuple[str, Values], list[_Move]]]:
        """What would move it on, but for what is left to the agent. With one offer, that is all it can do."""
        number, state, asked, _, later = scene
        edges = (
            e for e in state.usual_edges if e.target != number and not self._machine.states[e.target].failed
        )
        guards = [edge.guard for edge in edges if (edge.reward or 0) >= 0]
        guards += [share.guard for share in state.shares if share.amount > 0]
        guards += [offer.guard for offer in state.offers if offer.action != WAIT]
        offers = state.fixed_offers

        def is_left_to_it(makers: _Makers) -> bool:
            is_alone = offers is not None and (len(offers) == 1 or not makers.others)
            return is_alone and any(move.event.action in asked for move in makers.own)

        terms: Iterable[Term] = (t for guard in guards for t in guard if self._openings.may_hold(later, t))
        if offers is None:  # Nothing is left to it, so a condition that many terms read is opened once.
            terms = ({name: values} for name, values in dict.fromkeys(e for t in terms for e in t.items()))
        for found in map(needs, terms):
            if not any(is_left_to_it(makers) for _, _, makers in found):
                yield from (((name, values), makers.others) for name, values, makers in found)

    def _is_setback(self, number: int, edge: Edge) -> bool:
        old, new = self._machine.states[number], self._machine.states[edge.target]
        if new.failed or (edge.reward or 0) < 0:
            return True
        if old.progress is None or new.progress is None:
            far = len(self._machine.states)
            return self._to_go.get(edge.target, far) > self._to_go.get(number, far)
        if new.accepting or isinstance(old.progress, Sequence) or isinstance(new.progress, Sequence):
            return False
        return new.progress < old.progress

    def _kept(self, scene: _Scene) -> Term:
        """What an action of its own, done unasked, would change so that the machine fails or falls back."""
        number, state, asked, _, later = scene
        setbacks = [term for e in state.usual_edges if self._is_setback(number, e) for term in e.guard]
        written = {name for move in self._moves if _is_asked(asked, move) for name in move.writes}
        spoilt: dict[str, list[Value]] = {}
        for move in self._moves if setbacks else ():
            if not move.is_own or _is_asked(asked, move) or not may_hold(later, move.event.when):
                continue
            fixed = {n: allowed(v)[0] for n, v in move.event.sets.items() if len(allowed(v)) == 1}
            new = {n: v for n, v in fixed.items() if n not in written and v not in later.get(n, ())}
            after = {n: box for n, box in later.items() if n not in move.writes}
            after |= {name: frozenset([value]) for name, value in fixed.items()}
            for term in (term for term in setbacks if new and self._openings.may_hold(after, term)):
                for name, values in self._openings.helping(term):
                    if name in new and new[name] in allowed(values):
                        spoilt.setdefault(name, []).append(new[name])
        kept = {n: complement(tuple(dict.fromkeys(v)), self._machine.variables[n]) for n, v in spoilt.items()}
        return {name: self._union(name, pieces) for name, pieces in kept.items() if pieces}

    def _union(self, name: str, parts: Sequence[Values]) -> Values:
        domain = self._machine.variables[name]
        if len(parts) == 1 or len(domain) > MOST_VALUES:
            return parts[0] if len(set(parts)) == 1 else pack(domain)
        return pack([value for value in domain if any(value in allowed(part) for part in parts)])


def _asked(state: State) -> frozenset[str]:
    return frozenset(offer.action for offer in state.candidates) - {WAIT}


def _is_asked(asked: Container[str], move: _Move) -> bool:
    return move.is_own and move.event.action in asked
