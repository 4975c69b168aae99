"""`GoalCircuit`: a goal's automata as latches, which read each transition of a game.

A latch has no next bit. Its next value is a function, which is substituted for it. What a window needs of the
last state is in the transition itself, so `G (a -> X b)` takes no latch. Nor does a sink: one latch records
that some conjunct has been broken, however many there are.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property

from attrs import frozen

from ..base.recursion import deeply_recursive
from ..logic.bdd import Bdd, support
from ..logic.ltl.acceptance import ACCEPT, REJECT, both, either, substitute
from ..logic.ltl.automaton import Acceptance, Both, Fin, Inf
from ..logic.ltl.formulas import Connective, Formula
from ..logic.ltl.graph import GOOD, Graph, check_size, gather
from ..logic.ltl.lookback import Lookback
from ..logic.ltl.reduction import is_weak
from ..logic.ltl.translate import LatePart
from ..logic.transfer import composed
from .block import bits_for
from .game import Game


@frozen(slots=False)
class LatchTerm:
    start: int  # The first position that it reads.
    sets: Bdd  # The transitions on which it sets its latch.

    @cached_property
    def reads(self) -> frozenset[int]:
        return support(self.sets)


@frozen
class GoalCircuit:
    """Latches start false. A position is read in the transition that leads to it, and the first in any."""

    latches: Mapping[int, Sequence[LatchTerm]]
    groups: Sequence[Sequence[int]]  # The latches that belong side by side.
    acceptance: Acceptance
    marks: Sequence[Bdd]  # Sets of transitions.
    weak: frozenset[int]  # The marks that every run takes always or never, from some point on.
    sticky: frozenset[int]  # Those of them that are latches, and stay set.

    def reads(self, latches: Iterable[int]) -> frozenset[int]:
        return frozenset[int]().union(*(term.reads for bit in latches for term in self.latches[bit]))


def circuit_of(game: Game, goal: Lookback) -> GoalCircuit:
    return _Wiring(game, goal).circuit()


class _Wiring:
    def __init__(self, game: Game, goal: Lookback) -> None:
        self._game, self._manager = game, game.manager
        self._goal = goal
        self._first = max(game.system.step_bits | game.system.next, default=0) + 1
        self._latches: dict[int, list[LatchTerm]] = {}
        self._groups: list[Sequence[int]] = []
        self._marks: list[Bdd] = []
        self._weak: set[int] = set()
        self._sinking: dict[int, LatchTerm] = {}  # For the marks that only say that a part has met its sink.
        self._sticky: dict[frozenset[int], int] = {}
        self._history: dict[Bdd, Bdd] = {}
        self._letters = cache(self._new_letters)
        self._past = cache(self._new_past)

    def circuit(self) -> GoalCircuit:
        meanings = {number: self._wired(part) for number, part in enumerate(self._goal.parts)}
        acceptance = self._latched(substitute(self._goal.acceptance, meanings))
        sticky = frozenset(self._sticky.values())
        return GoalCircuit(self._latches, self._groups, acceptance, self._marks, sticky | self._weak, sticky)

    def _new_latches(self, count: int) -> range:
        numbers = range(self._first + len(self._latches), self._first + len(self._latches) + count)
        self._latches |= {number: [] for number in numbers}
        self._groups += [numbers] if count else []
        return numbers

    def _new_mark(self, transitions: Bdd) -> int:
        self._marks.append(transitions)
        return len(self._marks) - 1

    def _wired(self, part: LatePart) -> Acceptance:
        """What it means that the part accepts. Where it would enter its sink, it stays."""
        if part.is_universal:
            return self._wired_universal(part)
        graph, manager = part.graph, self._manager
        sink = _sink_of(graph)
        states = [state for state in range(len(graph)) if state != sink]
        codes = {state: code for code, state in enumerate(states)}
        bits = self._new_latches(bits_for(len(states)))

        def where(test: Callable[[int, int, int], bool]) -> Bdd:
            manager.checkpoint()
            cases = [
                manager.any_of(self._letters(0)(m.guard) for m in graph[s] if test(s, m.target, m.priority))
                for s in states
            ]
            for bit in map(manager.variable, reversed(bits)):  # A code with no state acts as a lower one.
                cases = [*map(bit.ite, cases[1::2], cases[::2]), *cases[len(cases) & ~1 :]]
            return cases[0]

        for weight, bit in enumerate(reversed(bits)):
            sets = where(lambda source, target, _, n=weight: bool(codes.get(target, codes[source]) >> n & 1))
            self._latches[bit].append(LatchTerm(part.start, sets))
        outcomes = {move.priority for state in states for move in graph[state] if move.target != sink}
        recurs = ACCEPT if outcomes == {GOOD} else REJECT
        if len(outcomes) > 1:
            recurs = Inf(self._new_mark(where(lambda _, __, priority: priority == GOOD)))
            self._weak |= {recurs.mark} if is_weak(graph) else set()
        if sink is None:
            return recurs
        sunk = self._new_mark(manager.false)
        self._sinking[sunk] = LatchTerm(part.start, where(lambda _, target, __: target == sink))
        return either([Inf(sunk), recurs]) if graph[sink][0].priority == GOOD else both([Fin(sunk), recurs])

    def _wired_universal(self, part: LatePart) -> Acceptance:
        """A latch for each state but the sinks. The first is never entered, so its latch says it was left."""
        manager, rows = self._manager, part.graph[:-2]
        bits = [self._new_latches(1)[0] for _ in rows]
        active = [~manager.variable(bits[0]), *map(manager.variable, bits[1:])]
        entering = gather(
            (move.target, here & self._letters(0)(move.guard))
            for here, row in zip(active, rows, strict=True)
            for move in row
        )
        for state, bit in enumerate(bits):
            self._latches[bit].append(LatchTerm(part.start, entering.get(state, manager.true)))
        sunk = self._new_mark(manager.false)
        self._sinking[sunk] = LatchTerm(part.start, entering[len(rows) + 1])
        if all(move.priority == GOOD for row in rows for move in row if move.target < len(rows)):
            return Fin(sunk)
        self._weak.add(paid := self._new_mark(~manager.any_of(active)))
        return both([Fin(sunk), Inf(paid)])

    @deeply_recursive
    def _latched(self, acceptance: Acceptance) -> Acceptance:
        """With one latch for all the sinks that decide a conjunction, or a disjunction."""
        if isinstance(acceptance, Inf | Fin):
            is_sink = acceptance.mark in self._sinking
            return type(acceptance)(self._any_sunk([acceptance.mark])) if is_sink else acceptance
        join, deciding = (both, Fin) if isinstance(acceptance, Both) else (either, Inf)
        sinks = {m: m.mark for m in acceptance.members if isinstance(m, deciding) and m.mark in self._sinking}
        others = [self._latched(member) for member in acceptance.members if member not in sinks]
        return join([deciding(self._any_sunk(list(sinks.values()))), *others] if sinks else others)

    def _any_sunk(self, sinks: Sequence[int]) -> int:
        if frozenset(sinks) not in self._sticky:
            (bit,) = self._new_latches(1)
            self._latches[bit] += [
                LatchTerm(0, self._manager.variable(bit)),
                *(self._sinking[n] for n in sinks),
            ]
            self._sticky[frozenset(sinks)] = self._new_mark(self._manager.variable(bit))
        return self._sticky[frozenset(sinks)]

    def _new_letters(self, lag: int) -> Callable[[Bdd], Bdd]:
        """Reads a set of letters at the end of a transition, or one step before."""
        atoms, windows, game = self._goal.atoms, self._goal.windows, self._game

        def meaning(number: int) -> Bdd:
            if number >= len(atoms):
                window = windows[number - len(atoms)]
                return self._past(window, lag + (window.reach or 0))
            states = game.encoder.condition(atoms[number])
            return states if lag else game.system.primed(states)

        return composed(self._manager, cache(meaning))

    @deeply_recursive
    def _new_past(self, formula: Formula, lag: int) -> Bdd:
        """Whether it held `lag` steps before the end of a transition, which is at least its reach."""
        reach = formula.reach or 0
        if formula.kind is Connective.NEXT:
            return self._past(formula.left, lag - formula.steps)
        if lag > reach + 1:
            return self._delayed(self._past(formula, reach + 1), lag - reach - 1)
        if formula.kind is Connective.LETTERS:
            return self._letters(lag)(formula.letters)
        if formula.kind is Connective.OR:
            return ~self._past(formula.negation, lag)
        # Members that are known early are joined at once, and wait in one line of latches.
        known, since = self._manager.true, 0
        for member in sorted(formula.operands, key=lambda member: member.reach or 0):
            ready = min(lag, (member.reach or 0) + 1)
            known, since = self._delayed(known, ready - since) & self._past(member, ready), ready
        return self._delayed(known, lag - since)

    def _delayed(self, transitions: Bdd, steps: int) -> Bdd:
        if transitions.valid() or not transitions.satisfiable():
            return transitions
        for _ in range(steps):
            if transitions not in self._history:
                check_size(len(self._latches))
                (bit,) = self._new_latches(1)
                self._latches[bit].append(LatchTerm(0, transitions))
                latch = self._manager.variable(bit)
                self._history |= {transitions: latch, ~transitions: ~latch}
            transitions = self._history[transitions]
        return transitions


def _sink_of(graph: Graph) -> int | None:
    """The rejecting one, if there are both."""
    sinks = [state for state, row in enumerate(graph) if len(row) == 1 and row[0].target == state]
    return max(sinks, key=lambda state: graph[state][0].priority, default=None)
