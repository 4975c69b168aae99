"""Searches for where machines of an ongoing goal can accept, when the first guess is not honest.

Every fair run that follows the machines must meet an accepting node of each, and no run that misses
the goal may. The certifier supplies runs that break either rule, and SAT picks nodes that respect all
so far. In `cases/soup.team` the cooks must never both be accepting, or they could stop there.
"""

from collections.abc import Callable, Sequence

from ..certify.product import Accepting, Product
from ..certify.tables import Row, Table
from ..certify.violation import Violation
from ..logic.sat import Sat
from .readers import Reader
from .sketch import Node


def table_of_sketch(reader: Reader, nodes: Sequence[Node]) -> Table:
    rows = [
        Row(
            node.action, (*node.edges, (~reader.manager.any_of(views for views, _ in node.edges), len(nodes)))
        )
        for node in nodes
    ]
    return Table(reader.name, reader.members, (*rows, Row("", (), failed=True)))


def search_laps(
    following: Product,
    free: Product | None,
    guess: Sequence[set[int]],
    has_duties: Sequence[bool],
    rounds: int,
    *,
    may_pay_early: bool,
) -> list[set[int]] | None:
    """Chooses for the last tables of `following`, which are all those of `free`. Others keep their own."""
    fixed = following.accepting[: len(following.tables) - len(guess)]
    sat = Sat()
    literals = [
        [sat.variable(node in liked) for node in range(len(table.rows))]
        for table, liked in zip(following.tables[len(fixed) :], guess, strict=True)
    ]

    def neglect(accepting: Accepting) -> Violation | None:
        return following.neglect([*fixed, *accepting])

    # While it can be helped, nobody with duties is paid before they are done.
    early = [
        -literal
        for row, liked, is_bound in zip(literals, guess, has_duties, strict=True)
        for node, literal in enumerate(row)
        if is_bound and node not in liked
    ]
    for _ in range(rounds):
        chosen = sat.solve(early)
        if chosen is None and may_pay_early:
            early, guess = (
                [],
                [set[int]() if bound else liked for liked, bound in zip(guess, has_duties, strict=True)],
            )
            chosen = sat.solve()
        if chosen is None:
            return None
        accepting = [{node for node, literal in enumerate(row) if literal in chosen} for row in literals]
        if (missed := neglect(accepting)) and missed.trace:
            cycles = following.visited(missed.trace)[len(fixed) :]
            unpaid = [
                (row, c) for row, c, paid in zip(literals, cycles, accepting, strict=True) if not c & paid
            ]
            if not unpaid:
                return None
            for row, cycle in unpaid:
                sat.add(row[node] for node in sorted(cycle))
        elif free and (cheat := free.cheat(accepting)) and cheat.trace:
            refuses = [sat.variable(False) for _ in literals]
            sat.add(refuses)
            for refusal, row, cycle in zip(refuses, literals, free.visited(cheat.trace), strict=True):
                for node in sorted(cycle):
                    sat.add([-refusal, -row[node]])
        else:
            return _thinned(accepting, guess, neglect)
    return None


def _thinned(
    accepting: list[set[int]], guess: Sequence[set[int]], neglect: Callable[[Accepting], Violation | None]
) -> list[set[int]]:
    """Drops the nodes that were neither guessed nor needed, so that a lap pays once."""
    for paid, liked in zip(accepting, guess, strict=True):
        for node in sorted(paid - liked):
            paid.remove(node)
            if neglect(accepting):
                paid.add(node)
    return accepting
