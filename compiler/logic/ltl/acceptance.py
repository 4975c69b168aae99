"""Building and simplifying Emerson-Lei acceptance conditions."""

from collections.abc import Iterable, Mapping

from ...base.recursion import deeply_recursive
from .automaton import Acceptance, Both, Either, Fin, Inf

ACCEPT = Both(())
REJECT = Either(())


def _join(kind: type[Both] | type[Either], zero: Acceptance, members: Iterable[Acceptance]) -> Acceptance:
    flat = dict.fromkeys(
        inner for member in members for inner in (member.members if isinstance(member, kind) else (member,))
    )
    if zero in flat or any(isinstance(member, Fin) and Inf(member.mark) in flat for member in flat):
        return zero
    return next(iter(flat)) if len(flat) == 1 else kind(tuple(flat))


def both(members: Iterable[Acceptance]) -> Acceptance:
    """The conjunction, flat and without repeats or constants. With no members it is `ACCEPT`."""
    return _join(Both, REJECT, members)


def either(members: Iterable[Acceptance]) -> Acceptance:
    """The disjunction, flat and without repeats or constants. With no members it is `REJECT`."""
    return _join(Either, ACCEPT, members)


@deeply_recursive
def complement(acceptance: Acceptance) -> Acceptance:
    match acceptance:
        case Inf(mark):
            return Fin(mark)
        case Fin(mark):
            return Inf(mark)
        case Both(members):
            return either(map(complement, members))
        case Either(members):
            return both(map(complement, members))


def clauses_of(acceptance: Acceptance) -> tuple[Acceptance, ...]:
    """The conditions that must all hold, which may be this one alone."""
    return acceptance.members if isinstance(acceptance, Both) else (acceptance,)


@deeply_recursive
def leaves_of(acceptance: Acceptance) -> list[Inf | Fin]:
    if isinstance(acceptance, Inf | Fin):
        return [acceptance]
    return [leaf for member in acceptance.members for leaf in leaves_of(member)]


def marks_of(acceptance: Acceptance) -> frozenset[int]:
    return frozenset(leaf.mark for leaf in leaves_of(acceptance))


@deeply_recursive
def substitute(acceptance: Acceptance, meanings: Mapping[int, Acceptance]) -> Acceptance:
    """Puts `meanings[m]` for `Inf(m)`, and its complement for `Fin(m)`. Other marks stay."""
    match acceptance:
        case Inf(mark):
            return meanings.get(mark, acceptance)
        case Fin(mark):
            return complement(meanings[mark]) if mark in meanings else acceptance
        case Both(members):
            return both(substitute(member, meanings) for member in members)
        case Either(members):
            return either(substitute(member, meanings) for member in members)


def assume(acceptance: Acceptance, seen_infinitely_often: Mapping[int, bool]) -> Acceptance:
    """What is left of the condition once the fate of some marks is known."""
    meanings = {mark: ACCEPT if seen else REJECT for mark, seen in seen_infinitely_often.items()}
    return substitute(acceptance, meanings)
