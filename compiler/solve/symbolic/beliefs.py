"""The subset construction: what an observer can tell from the views that it has had."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from attrs import frozen

from ...base.budget import checkpoint
from ...game.block import Edges
from ...game.goal_product import Memory, memory
from ...game.system import System
from ...logic.bdd import Bdd

Node = TypeVar("Node", bound=Hashable)
Successors = Iterable[tuple[Bdd, Node]]  # Each view that may come next, and the node for it.


@frozen(eq=False, repr=False)
class Beliefs(Generic[Node]):
    """`nodes[n]` is state `n + 1` of `edges`. State 0 is before the first view."""

    nodes: tuple[Node, ...]
    edges: tuple[Edges, ...]


def explore(
    start: Successors[Node], expand: Callable[[Node], Successors[Node]], limit: int
) -> Beliefs[Node] | None:
    """None when there are more than `limit` nodes."""
    numbers: dict[Node, int] = {}
    nodes: list[Node] = []
    edges: list[Edges] = []
    while len(edges) <= len(nodes):
        checkpoint()
        row: list[tuple[Bdd, int]] = []
        for view, node in expand(nodes[len(edges) - 1]) if edges else start:
            if node not in numbers:
                if len(nodes) == limit:
                    return None
                nodes.append(node)
                numbers[node] = len(nodes)
            row.append((view, numbers[node]))
        edges.append(tuple(row))
    return Beliefs(tuple(nodes), tuple(edges))


def as_memory(system: System, edges: Sequence[Edges], place: int, owner: str | None) -> tuple[System, Memory]:
    """A variable that follows the edges, and stays on any other view."""
    system, (block,) = system.with_blocks([(f"belief {len(system.state)}", len(edges), place)])
    becomes = [(target, block.at(state) & view) for state, row in enumerate(edges) for view, target in row]
    for state, row in enumerate(edges):
        becomes.append((state, block.at(state) & ~system.manager.any_of(view for view, _ in row)))
    return system, memory(block, becomes, owner)
