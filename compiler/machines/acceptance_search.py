"""Searches for where machines of an ongoing goal can accept, when the first guess is not honest.

Every fair run that follows the machines must meet an accepting node of each, and no run that misses
the goal may. The certifier supplies runs that break either rule, and SAT picks nodes that respect all
so far. In `tests/cases/soup.team` the cooks must never both be accepting, or they could stop there.
"""

from collections.abc import Sequence

from ..certify.product import Accepting, Product
from ..certify.tables import Row, Table
from ..game.cycles import FairHull
from ..logic.sat import Sat
from .observers import Observer
from .quotient import QuotientState


def table_of_quotient(observer: Observer, nodes: Sequence[QuotientState]) -> Table:
    rows = [
        Row(
            node.action,
            (*node.edges, (~observer.manager.any_of(views for views, _ in node.edges), len(nodes))),
        )
        for node in nodes
    ]
    return Table(observer.name, observer.members, observer.view, (*rows, Row("", (), failed=True)))


class LapSearch:
    """Chooses for the last tables of `following`, which are all those of `free`. Others keep their own."""

    def __init__(self, following: Product, free: Product | None, guess: Sequence[set[int]]) -> None:
        self._following, self._free, self._guess = following, free, guess
        self._fixed = following.accepting[: len(following.tables) - len(guess)]
        self._sat = Sat()
        self._literals = [
            [self._sat.variable(node in liked) for node in range(len(table.rows))]
            for table, liked in zip(following.tables[len(self._fixed) :], guess, strict=True)
        ]

    def within_guess(self, bound: Sequence[bool], rounds: int) -> list[set[int]] | None:
        """Those who are `bound` by duties accept only where those are done."""
        early = [
            -literal
            for row, liked, is_bound in zip(self._literals, self._guess, bound, strict=True)
            for node, literal in enumerate(row)
            if is_bound and node not in liked
        ]
        found = self._search(early, rounds)
        return found and self._thinned(found, self._guess)

    def anywhere(self, bound: Sequence[bool], rounds: int) -> list[set[int]] | None:
        found = self._search([], rounds)
        spared = [
            set[int]() if is_bound else liked for liked, is_bound in zip(self._guess, bound, strict=True)
        ]
        return found and self._thinned(found, spared)

    def _search(self, assumed: Sequence[int], rounds: int) -> list[set[int]] | None:
        sat, literals, free = self._sat, self._literals, self._free
        for _ in range(rounds):
            chosen = sat.solve(assumed)
            if chosen is None:
                return None
            accepting = [{node for node, literal in enumerate(row) if literal in chosen} for row in literals]
            if free and (hull := free.false_acceptance(accepting)):
                refusals = [sat.variable(False) for _ in literals]
                sat.add(refusals)
                for refusal, row, cycle in zip(refusals, literals, free.visited(hull), strict=True):
                    for node in sorted(cycle):
                        sat.add([-refusal, -row[node]])
            elif hull := self._unpaid(accepting):
                cycles = self._following.visited(hull)[len(self._fixed) :]
                for row, cycle in zip(literals, cycles, strict=True):
                    sat.add(row[node] for node in sorted(cycle))
            else:
                return accepting
        return None

    def _unpaid(self, accepting: Accepting) -> FairHull | None:
        return self._following.unpaid([*self._fixed, *accepting])

    def _thinned(self, accepting: list[set[int]], spared: Sequence[set[int]]) -> list[set[int]]:
        """Drops the nodes that are not needed, so that a lap pays once."""
        for paid, kept in zip(accepting, spared, strict=True):
            for node in sorted(paid - kept):
                paid.remove(node)
                if self._unpaid(accepting):
                    paid.add(node)
        return accepting
