"""Searches for where machines of an ongoing goal can accept, when nobody can tell that a duty is met.

Every fair run that follows the machines must meet an accepting node of each, and no run that misses
the goal may. The certifier supplies runs that break either rule, and SAT picks nodes that respect all
so far. An agent that cannot see `p` in `G F p` may so be paid for a change of view that only comes with it.
"""

from collections.abc import Mapping, Sequence

from ..base.context import current
from ..certify.certifier import Claim
from ..certify.product import Product
from ..certify.tables import Row, Table
from ..logic.bdd import Bdd, meets
from ..logic.sat import Sat
from .observers import Observer
from .outputs import Output
from .quotient import QuotientState


def searched_acceptance(
    claim: Claim, graphs: Mapping[Observer, tuple[Sequence[QuotientState], Output, Bdd]]
) -> list[Bdd] | None:
    """The local states that accept, for observers that come with their nodes, their output and a guess."""
    if sum(len(nodes) for nodes, _, _ in graphs.values()) > current().effort.acceptance_nodes:
        return None
    tables = [_table(observer, nodes, output) for observer, (nodes, output, _) in graphs.items()]
    product = Product(claim.game, claim.monitor, tables)
    if next(product.safety_violations(), None):
        return None
    guess = [
        {n for n, node in enumerate(nodes) if meets(node.states, done)} for nodes, _, done in graphs.values()
    ]
    found = _search(product, guess)
    if found is None:
        return None
    return [
        claim.game.manager.any_of(nodes[number].states for number in sorted(paid))
        for paid, (nodes, _, _) in zip(_thinned(product, found), graphs.values(), strict=True)
    ]


def _table(observer: Observer, nodes: Sequence[QuotientState], output: Output) -> Table:
    rows = [
        Row(
            output.given(node.memory, observer.new).offers,
            (*node.edges, (~observer.manager.any_of(views for views, _ in node.edges), len(nodes))),
        )
        for node in nodes
    ]
    return Table(observer.name, observer.members, observer.view, (*rows, Row((), (), failed=True)))


def _search(product: Product, guess: Sequence[set[int]]) -> list[set[int]] | None:
    sat = Sat()
    literals = [
        [sat.variable(node in liked) for node in range(len(table.rows) - 1)]
        for table, liked in zip(product.tables, guess, strict=True)
    ]
    for _ in range(current().effort.acceptance_rounds // len(literals)):
        chosen = sat.solve([])
        if chosen is None:
            return None
        accepting = [{node for node, literal in enumerate(row) if literal in chosen} for row in literals]
        if hull := product.false_acceptance(accepting):
            refusals = [sat.variable(False) for _ in literals]
            sat.add(refusals)
            for refusal, row, cycle in zip(refusals, literals, product.visited(hull), strict=True):
                for node in sorted(cycle):
                    sat.add([-refusal, -row[node]])
        elif hull := product.unpaid(accepting):
            for row, cycle in zip(literals, product.visited(hull), strict=True):
                sat.add(row[node] for node in sorted(cycle))
        else:
            return accepting
    return None


def _thinned(product: Product, accepting: list[set[int]]) -> list[set[int]]:
    """Drops the nodes that are not needed, so that a lap pays once."""
    for paid in accepting:
        for node in sorted(paid):
            paid.remove(node)
            if product.unpaid(accepting):
                paid.add(node)
    return accepting
