"""Walks over shared trees that may be too deep for recursion."""

from collections.abc import Callable, Container, Hashable, Sequence
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def bottom_up(
    root: Node, children: Callable[[Node], Sequence[Node]], known: Container[Node] = ()
) -> list[Node]:
    """Each distinct node once, after its children, from left to right. It does not enter `known` nodes."""
    found: dict[Node, None] = {}
    pending = [(root, False)]
    while pending:
        node, leaving = pending.pop()
        if leaving:
            found[node] = None
        elif node not in found and node not in known:
            pending.append((node, True))
            pending.extend((child, False) for child in reversed(children(node)))
    return list(found)
