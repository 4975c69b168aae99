"""Deterministic parity automata over symbolic letters, as plain lists."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from ...base.budget import LimitError
from ...base.context import current
from .. import bdd
from ..bdd import Bdd

MOST_STATES = 50_000
MOST_MOVES = 500_000

State = TypeVar("State", bound=Hashable)
Key = TypeVar("Key", bound=Hashable)


class Move(NamedTuple):
    guard: Bdd
    target: int
    priority: int


# The moves of each state, whose guards partition the letters. A run starts in state 0, and is accepted
# when the least priority that it meets infinitely often is even.
Graph = Sequence[Sequence[Move]]

GOOD, BAD = 0, 1


def gather(guarded: Iterable[tuple[Key, Bdd]]) -> dict[Key, Bdd]:
    """Joins the guards of equal keys."""
    guards: dict[Key, Bdd] = {}
    for key, guard in guarded:
        guards[key] = guards[key] | guard if key in guards else guard
    return guards


def explore(start: State, moves: Callable[[State], Iterable[tuple[Bdd, State, int]]]) -> Graph:
    """Numbers the reachable states in the order found, and joins parallel moves.

    `moves` is called once for each, in that order.
    """
    manager = bdd.manager()
    numbers = {start: 0}
    states = [start]
    graph: list[list[Move]] = []
    size = 0
    for state in states:
        manager.checkpoint()
        guards = gather(((target, priority), guard) for guard, target, priority in moves(state))
        for target, _ in guards:
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
        graph.append([Move(guard, numbers[target], priority) for (target, priority), guard in guards.items()])
        size += len(guards)
        check_size(len(states), size)
    return graph


def check_size(states: int, moves: int = 0) -> None:
    room = current().effort.automaton_room
    if states > room * MOST_STATES or moves > room * MOST_MOVES:
        is_long = states > room * MOST_STATES
        limit = f"{room * MOST_STATES:,} states" if is_long else f"{room * MOST_MOVES:,} edges"
        raise LimitError(f"translating the formula takes more than {limit} (--effort)")
