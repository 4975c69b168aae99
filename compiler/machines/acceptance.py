"""Decides where a quotient accepts and where it fails."""

from collections.abc import Collection, Iterator, Sequence

from attrs import evolve, frozen

from ...runtime.digraphs import reaching
from ...runtime.machine import Kind
from ..certify.tables import Row
from ..game.block import Edges
from ..logic.bdd import Bdd, meets
from ..model.ir import WAIT
from ..solve.symbolic.beliefs import explore
from .quotient import QuotientState


@frozen(eq=False)
class Draft:
    """State 0 is before the first view, and the last is failed. No view outside a state's edges can occur."""

    rows: tuple[Row, ...]


def first_guess(nodes: Sequence[QuotientState], kind: Kind, *, has_duties: bool) -> set[int]:
    """The nodes at which the observer's part is done: for good, or for this lap."""
    live = range(1, len(nodes))
    if kind == "safety":
        return set(live)
    if kind == "ongoing":
        return {n for n in live if (nodes[n].is_lap if has_duties else nodes[n].is_idle)}
    return {n for n in live if nodes[n].is_finished}


def resting_once_paid(draft: Draft) -> Draft:
    """An agent that cannot see the goal may be asked to go on working, when once was enough."""
    return Draft(tuple(evolve(row, action=WAIT) if row.accepting else row for row in draft.rows))


def draft(nodes: Sequence[QuotientState], kind: Kind, done: Collection[int]) -> Draft:
    """An observer that undoes its own work fails. So does one whose teammate would earn it a lap that way."""

    is_paid_once = kind == "ongoing" and not _laps_again(nodes, done)

    def unpunished(node: QuotientState, views: Bdd) -> Bdd | None:
        """Those of the views on which a paid observer may find its work undone."""
        if kind == "finishing":
            return views & node.excused
        if is_paid_once:
            return None
        if not node.is_idle:
            return views
        return views & (node.excused if any(t not in done for t in _followed(node)) else node.followed)

    def expand(state: tuple[int, bool]) -> Iterator[tuple[Bdd, tuple[int, bool]]]:
        node, is_paid = nodes[state[0]], state[1]
        for views, target in node.edges:
            is_undone = is_paid and target not in done and target != state[0]
            kept = unpunished(node, views) if is_undone else views
            if kept and kept.satisfiable():
                yield kept, (target, target in done or (is_paid and kind == "finishing"))

    graph = explore(expand((0, False)), expand, 2 * len(nodes))
    assert graph
    failed = len(graph.edges)

    def completed(node: QuotientState, edges: Edges) -> Edges:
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


def _followed(node: QuotientState) -> list[int]:
    return [target for views, target in node.edges if meets(views, node.followed)]


def _laps_again(nodes: Sequence[QuotientState], done: Collection[int]) -> bool:
    """Whether an observer that does as asked can ever leave acceptance."""
    steps = [(source, target) for source, node in enumerate(nodes) for target in _followed(node)]
    return 0 in reaching(steps, (source for source, target in steps if source in done and target not in done))
