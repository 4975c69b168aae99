"""Decides where a sketch accepts and where it fails."""

from collections.abc import Collection, Iterator, Sequence

from attrs import evolve, frozen

from ...runtime.machine import Kind
from ..certify.tables import Row
from ..game.block import Edges
from ..logic.bdd import Bdd, meets, within
from ..model.ir import WAIT
from ..solve.beliefs import explore
from .sketch import Node


@frozen(eq=False)
class Draft:
    """State 0 is before the first view, and the last is failed. No view outside a state's edges can occur."""

    rows: tuple[Row, ...]


def first_guess(nodes: Sequence[Node], kind: Kind, *, has_duties: bool) -> set[int]:
    """The nodes at which the reader's part is done: for good, or for this lap."""
    live = range(1, len(nodes))
    if kind == "safety":
        return set(live)
    if kind == "ongoing":
        return {n for n in live if (nodes[n].is_lap if has_duties else nodes[n].is_idle)}
    done = {n for n in live if nodes[n].is_finished}
    # A clocked reader need not sit out the steps in which it would only wait and see the same.
    for n in reversed(live):
        node = nodes[n]
        later = [(views, target) for views, target in node.edges if meets(views, node.followed)]
        if (
            node.is_idle
            and later
            and all(t in done and within(v, node.views) and nodes[t].is_idle for v, t in later)
        ):
            done.add(n)
    return done


def resting_once_paid(draft: Draft) -> Draft:
    """An agent that cannot see the goal may be asked to go on working, when once was enough."""
    return Draft(tuple(evolve(row, action=WAIT) if row.accepting else row for row in draft.rows))


def draft(nodes: Sequence[Node], kind: Kind, done: Collection[int]) -> Draft:
    """A reader that undoes its own work fails. So does one whose teammate would earn it a lap that way."""

    def expand(state: tuple[int, bool]) -> Iterator[tuple[Bdd, tuple[int, bool]]]:
        node, is_paid = nodes[state[0]], state[1]
        is_at_rest = is_paid and (kind == "finishing" or node.is_idle)
        moves_on = kind == "finishing" or any(
            t not in done and meets(v, node.followed) for v, t in node.edges
        )
        for views, target in node.edges:
            if is_at_rest and target not in done and target != state[0]:
                views &= node.excused if moves_on else node.followed
            if views.satisfiable():
                yield views, (target, target in done or (is_paid and kind == "finishing"))

    graph = explore(expand((0, False)), expand, 2 * len(nodes))
    assert graph
    failed = len(graph.edges)

    def completed(node: Node, edges: Edges) -> Edges:
        unexpected = node.possible
        for views, _ in edges:
            unexpected &= ~views
        return (*edges, (unexpected, failed)) if unexpected.satisfiable() else edges

    rows = [
        Row(nodes[n].action, completed(nodes[n], edges), is_paid)
        for (n, is_paid), edges in zip(graph.nodes, graph.edges[1:], strict=True)
    ]
    firsts = [rows[target - 1] for _, target in graph.edges[0]]
    if kind == "finishing":
        has_work = not all(nodes[n].is_idle for n, _ in graph.nodes)
        starts_paid = not has_work and all(row.accepting for row in firsts)
    else:
        starts_paid = kind == "safety" or any(row.accepting for row in firsts)
    # Sharing a later state's action lets the two be merged.
    action = next((row.action for row in firsts if row.accepting == starts_paid), nodes[0].action)
    return Draft((Row(action, graph.edges[0], starts_paid), *rows, Row(nodes[0].action, (), failed=True)))
