"""The Zielonka tree of an acceptance condition, one node at a time.

Zielonka, "Infinite games on finitely coloured graphs" (1998). A node is a set of marks, and its
children are its maximal subsets with the opposite outcome. Under `Fin(0) | Inf(1)` the root {0, 1}
accepts, its one child {0} rejects, and that one's child {} accepts.

The whole tree can be factorial, so it is never built, and children come from the shape of the
condition, not from trying subsets.
"""

from collections.abc import Iterable
from functools import lru_cache

from ...base import budget
from .automaton import Acceptance, Both, Either, Fin, Inf

Marks = frozenset[int]


def accepts(acceptance: Acceptance, marks: Marks) -> bool:
    """Whether a run that sees exactly `marks` infinitely often is accepted."""
    match acceptance:
        case Inf():
            return acceptance.mark in marks
        case Fin():
            return acceptance.mark not in marks
        case Both():
            return all(accepts(member, marks) for member in acceptance.members)
        case Either():
            return any(accepts(member, marks) for member in acceptance.members)


@lru_cache(maxsize=4096)
def children(acceptance: Acceptance, marks: Marks) -> tuple[Marks, ...]:
    """The maximal subsets of `marks` with the opposite outcome, ordered by the marks that they lack."""
    lacking = _least_removals(acceptance, marks, not accepts(acceptance, marks))
    return tuple(marks - removed for removed in sorted(lacking, key=sorted))


def _least_removals(acceptance: Acceptance, marks: Marks, outcome: bool) -> list[Marks]:
    """The minimal sets whose removal from `marks` gives the outcome."""
    if accepts(acceptance, marks) == outcome:
        return [frozenset()]
    if isinstance(acceptance, Inf | Fin):
        return [frozenset((acceptance.mark,))] if acceptance.mark in marks else []
    if isinstance(acceptance, Either) == outcome:
        return _minimal(
            removed for member in acceptance.members for removed in _least_removals(member, marks, outcome)
        )
    return _least_removals_for_all(acceptance.members, marks, outcome)


def _least_removals_for_all(members: tuple[Acceptance, ...], marks: Marks, outcome: bool) -> list[Marks]:
    """Mending one member can break an earlier one, so this goes round until nothing changes."""
    removals: list[Marks] = [frozenset()]
    while True:
        before = removals
        for member in members:
            budget.checkpoint()
            removals = _minimal(
                removed | more
                for removed in removals
                for more in _least_removals(member, marks - removed, outcome)
            )
        if removals == before:
            return removals


def _minimal(sets: Iterable[Marks]) -> list[Marks]:
    kept: list[Marks] = []
    for candidate in sorted(sets, key=len):
        budget.checkpoint()
        if not any(map(candidate.issuperset, kept)):
            kept.append(candidate)
    return kept
