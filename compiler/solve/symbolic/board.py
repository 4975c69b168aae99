"""`Board`: a game and a goal's circuit, in an order of the variables that suits both.

A *position* is a state of the game with the latches after reading it. It leaves out the bits that the world
sets as it likes and the goal does not read: those are as good as picked at the start of the next step.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache

from ...base.context import current
from ...game.block import now_bits
from ...game.circuit import GoalCircuit, circuit_of
from ...game.game import Game, Player
from ...game.goal_product import evaluate
from ...game.relation import Conjunct, Relation, by_place, clustered
from ...game.system import System
from ...game.weak_marks import folded
from ...logic import bdd
from ...logic.bdd import Bdd, and_exists, support, within
from ...logic.ltl.acceptance import either
from ...logic.ltl.automaton import Fin, Inf
from ...logic.ltl.lookback import Lookback
from ...logic.transfer import composed, substitution
from .regions import Regions, Subgame

_LOCAL_BITS = 12


class Board:
    def __init__(self, game: Game, team: Sequence[Player], goal: Lookback) -> None:
        system, effort, circuit = game.system, current().effort, circuit_of(game, goal)
        number = {old: new for new, old in enumerate(_order(system, circuit))}
        is_large = len(number) > effort.small_board_bits
        self._manager = manager = bdd.manager(large=True) if is_large else game.manager
        if manager is game.manager:
            moved = manager.renaming(number.items())
        else:
            moved = composed(manager, lambda old: manager.variable(number[old]))

        def bits(old: frozenset[int]) -> frozenset[int]:
            return frozenset(map(number.__getitem__, old))

        self._pairs = [(number[old], number[new]) for old, new in system.pairs]
        self._latches = {
            number[bit]: [(term.start, moved(term.sets)) for term in terms]
            for bit, terms in circuit.latches.items()
        }
        self._starts = sorted({0, *(start for terms in self._latches.values() for start, _ in terms)})
        self._reading = cache(self._new_reading)
        self._first = manager.renaming(self._pairs)(moved(system.initial))
        self._first &= manager.assignment(dict.fromkeys(self._latches, False))

        marks = (*circuit.marks, *system.fairness)
        read = bits(circuit.reads(circuit.latches).union(*map(support, marks)))
        actions = bits(now_bits(player.action for player in team))
        hidden = bits(system.input_bits) - actions - read
        own = {player.enabled for player in team}
        parts = (Conjunct(moved(p.diagram), bits(p.reads)) for p in system.conjuncts if p not in own)
        parts = clustered(manager, by_place(parts), hidden, effort.first_cluster_nodes)
        self._steps, self._replies = Relation(manager, parts, hidden), bits(system.outcome_bits) - actions
        self._enabled = manager.all_of(moved(player.enabled.diagram) for player in team)
        self._actions = manager.cube(actions)
        bound = read.union(*(support(part.diagram) for part in parts))
        self._free = manager.cube(old for old, new in self._pairs if old not in read and new not in bound)

        # Fairness is an assumption. It never takes memory, so a strategy need not see a delay.
        acceptance = either([circuit.acceptance, *map(Fin, range(len(circuit.marks), len(marks)))])
        marks = [moved(mark) for mark in marks]

        def settled(leaf: Inf | Fin, kind: type[Inf] | type[Fin]) -> Bdd:
            return (
                marks[leaf.mark] if isinstance(leaf, kind) and leaf.mark in circuit.sticky else manager.false
            )

        self._won = evaluate(manager, acceptance, lambda leaf: settled(leaf, Inf))
        hopeful = evaluate(manager, acceptance, lambda leaf: ~settled(leaf, Fin))
        region = moved(system.reachable).forall(self._free) & hopeful & ~self._won
        acceptance, marks = folded(manager, acceptance, marks, circuit.weak)
        self._game = Subgame(acceptance, region, self._into(self._won), manager.true)
        self._regions = Regions(manager, marks, self._into, self._force)

    def is_won(self) -> bool:
        """Whether a team that sees everything wins from every starting state."""
        lower, upper = self._manager.false, self._game.region
        for count, (won, hopeful) in enumerate(self._regions.bounds(self._game), 1):
            if won == hopeful:
                return self._leads_into(won)
            if count.bit_count() == 1:  # The start is often decided long before all positions are.
                if won != lower and self._leads_into(won):
                    return True
                if hopeful != upper and not self._leads_into(hopeful):
                    return False
                lower, upper = won, hopeful
        raise AssertionError("the last bounds are equal")

    def _leads_into(self, positions: Bdd) -> bool:
        """Whether the team can be there once all the automata have started."""
        positions |= self._won
        for time in range(self._starts[-1] - 1, 1, -1):
            positions = self._force(self._into(positions, time))
        # In a starting state, the world's bits need not be free.
        return within(self._first, self._into(self._force_in_states(self._into(positions, 1)), 0))

    def _new_reading(self, time: int) -> Callable[[Bdd], Bdd]:
        manager = self._manager
        updates = {
            bit: manager.any_of(sets for start, sets in terms if start <= time)
            for bit, terms in self._latches.items()
        }
        return substitution(updates | {old: manager.variable(new) for old, new in self._pairs})

    def _into(self, positions: Bdd, time: int | None = None) -> Bdd:
        """The transitions that lead there, at that time or else in the long run."""
        phase = 0 if time is None else bisect_right(self._starts, time)
        return self._reading(self._starts[phase - 1])(positions)

    def _force_in_states(self, transitions: Bdd) -> Bdd:
        return and_exists(self._enabled, ~self._steps.product(~transitions, self._replies), self._actions)

    def _force(self, transitions: Bdd) -> Bdd:
        return self._force_in_states(transitions).forall(self._free)


def _order(system: System, circuit: GoalCircuit) -> list[int]:
    """A latch goes among the bits that it reads, and one that reads very many goes first."""
    places = {bit: (bit, 0) for bit in system.step_bits | system.next}
    for group in circuit.groups:
        read = sorted(places[bit] for bit in circuit.reads(group) if bit in places)
        after = read[len(read) // 2][0] if 0 < len(read) <= _LOCAL_BITS else -1
        places |= {latch: (after, latch) for latch in group}
    return sorted(places, key=places.__getitem__)
