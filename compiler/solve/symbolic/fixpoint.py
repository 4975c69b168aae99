"""Solves a game in which the team sees everything, for any acceptance condition and any fairness.

Hausmann, Lehaut and Piterman, "Symbolic solution of Emerson-Lei games for reactive synthesis" (2024).
Each node of the condition's Zielonka tree is a fixpoint: greatest where its marks are accepted, and
least where they are not. A transition with a mark that a child lacks must lead into the parent's
set. A parity condition has one branch, and gives the usual nested fixpoint. For `Inf(a) & Inf(b)`
the root intersects "reach a, then the root's set" with the same for `b`, and a counter says which
of them the strategy is after.

Fairness is an assumption, `Fin(fair) | goal`. It adds children only below rejecting nodes, which
need no counter, so a strategy never has to see a delay.

With chance the team must win with probability 1. Within a least fixpoint, a step then also counts if one
draw leads into its set, and all stay in the greatest fixpoint round it: trying again and again succeeds.
Banerjee, Majumdar, Mallik, Schmuck and Soudjani, "Fast symbolic algorithms for omega-regular games under
strong transition fairness" (2023), do this for Rabin conditions.
"""

from collections.abc import Sequence

from ...game.block import Block
from ...game.goal_product import Goal, Memory, memory
from ...game.predecessor import Predecessor
from ...logic.bdd import Bdd
from ...logic.ltl.acceptance import either, marks_of
from ...logic.ltl.automaton import Acceptance, Fin
from ...logic.ltl.zielonka import Marks, accepts, children
from .arena import Arena, Plan

Counters = dict[Marks, tuple[Memory, list[Bdd]]]  # For each node that needs one, with each child's turn.


def solve(arena: Arena) -> Plan:
    solver = _Solver(arena.control, arena.moves, arena.goal.acceptance, arena.goal.marks, remembers=True)
    region, best = solver.solve()
    safe = arena.control.into(region, arena.moves & region)
    counters = [counter for counter, _ in solver.counters.values()]
    return Plan(arena.remembering(solver.system, counters), region, safe, best)


def winning_region(control: Predecessor, moves: Bdd, acceptance: Acceptance, marks: Sequence[Bdd]) -> Bdd:
    """Where the team, using only `moves`, can make every fair run accepted."""
    return _Solver(control, moves, acceptance, marks, remembers=False).solve()[0]


def with_counters(arena: Arena) -> tuple[Arena, Counters]:
    """Adds all the memory that winning any part of the game can need."""
    solver = _Solver(arena.control, arena.moves, arena.goal.acceptance, arena.goal.marks, remembers=True)
    solver.add_counters()
    counters = [counter for counter, _ in solver.counters.values()]
    return arena.remembering(solver.system, counters), solver.counters


def winning_moves(control: Predecessor, moves: Bdd, goal: Goal, counters: Counters) -> tuple[Bdd, Bdd]:
    """The winning states and moves, in a system that already has its counters."""
    solver = _Solver(control, moves, goal.acceptance, goal.marks, remembers=True)
    solver.counters = counters
    return solver.solve()


class _Solver:
    def __init__(
        self,
        control: Predecessor,
        moves: Bdd,
        acceptance: Acceptance,
        marks: Sequence[Bdd],
        *,
        remembers: bool,
    ) -> None:
        self.system = control.system
        self.counters: Counters = {}
        self._control = control
        self._manager = control.system.manager
        self._moves = moves
        self._region = control.states(moves)
        self._marks = (*marks, *control.system.fairness)
        self._acceptance = either([acceptance, *map(Fin, range(len(marks), len(self._marks)))])
        self._remembers = remembers
        self._solved: dict[tuple[Marks, Bdd, Bdd | None], tuple[Bdd, Bdd]] = {}

    def solve(self) -> tuple[Bdd, Bdd]:
        """The winning states, and moves that win from them."""
        root, outer = marks_of(self._acceptance), self._region
        while True:
            states, moves = self._node(root, self._manager.true, self._manager.false, outer)
            if states == outer or not self._retries(root):
                return states, moves
            outer = states

    def add_counters(self) -> None:
        labels = [marks_of(self._acceptance)]
        for label in labels:
            below = children(self._acceptance, label)
            if len(below) > 1 and accepts(self._acceptance, label):
                self._counter(label)
            labels += [child for child in below if child not in labels]

    def _retries(self, label: Marks) -> bool:
        return bool(self.system.draws) and not accepts(self._acceptance, label)

    def _node(self, label: Marks, inside: Bdd, escapes: Bdd, outer: Bdd) -> tuple[Bdd, Bdd]:
        """`inside` are the steps with no mark beyond `label`, and `escapes` are known to be good.

        `outer` is the parent's set.
        """
        key = label, escapes, outer if self._retries(label) else None
        if key not in self._solved:
            # Different orders of dropping marks often meet here, and would otherwise be factorial.
            if accepts(self._acceptance, label):
                solved = self._greatest(label, inside, escapes)
            else:
                solved = self._least(label, inside, escapes, outer)
            if not children(self._acceptance, label):
                return solved
            self._solved[key] = solved
        return self._solved[key]

    def _branch(
        self, label: Marks, child: Marks | None, inside: Bdd, escapes: Bdd, states: Bdd
    ) -> tuple[Bdd, Bdd]:
        target = self._into(states)
        if child is None:
            moves = self._control.ensuring(escapes | (inside & target), self._moves)
            return self._control.states(moves), moves
        leaves = self._any(label - child)
        return self._node(child, inside & ~leaves, escapes | (inside & leaves & target), states)

    def _greatest(self, label: Marks, inside: Bdd, escapes: Bdd) -> tuple[Bdd, Bdd]:
        branches = children(self._acceptance, label) or (None,)
        states = self._region
        while True:
            before = states
            moves: list[Bdd] = []
            for child in branches:
                won, child_moves = self._branch(label, child, inside, escapes, states)
                states &= won
                moves.append(child_moves)
            if states == before:
                break
        if len(moves) > 1 and self._remembers:
            return states, states & self._manager.any_of(map(Bdd.__and__, self._counter(label), moves))
        return states, states & moves[0]

    def _least(self, label: Marks, inside: Bdd, escapes: Bdd, outer: Bdd) -> tuple[Bdd, Bdd]:
        system = self._control.system
        states = moves = self._manager.false
        harmless = inside & self._into(outer) if system.draws else None
        while True:
            before = states
            if harmless and states.satisfiable():
                escapes |= harmless & ~system.unlucky(states)
            for child in children(self._acceptance, label) or (None,):
                won, child_moves = self._branch(label, child, inside, escapes, states)
                if self._remembers:
                    moves |= child_moves & ~states
                states |= won
                if states == self._region:
                    return states, moves
            if states == before:
                return states, moves

    def _into(self, states: Bdd) -> Bdd:
        """With chance as a set of steps, since a set of transitions would pair two hard sets of states."""
        system = self._control.system
        if not system.draws:
            return system.primed(states)
        return ~system.steps.product(system.primed(~states), system.next | system.draw_bits)

    def _any(self, marks: Marks) -> Bdd:
        return self._manager.any_of(self._marks[mark] for mark in sorted(marks))

    def _counter(self, label: Marks) -> list[Bdd]:
        """For each child, the states in which it is the child's turn."""
        if label not in self.counters:
            served = [self._any(label - child) for child in children(self._acceptance, label)]
            self.system, (block,) = self.system.with_blocks([(f"turn {len(self.counters)}", len(served), -1)])
            turns = _turns(block, served)
            self.counters[label] = memory(block, enumerate(turns)), turns
        return self.counters[label][1]


def _turns(counter: Block, served: Sequence[Bdd]) -> list[Bdd]:
    """The turn passes over every child that this state serves, so that staying in it changes nothing."""
    turns = [counter.manager.false] * len(served)
    for turn in range(len(served)):
        passing = counter.at(turn)
        for later in (*range(turn, len(served)), *range(turn)):
            turns[later] |= passing & ~served[later]
            passing &= served[later]
        turns[turn] |= passing
    return turns
