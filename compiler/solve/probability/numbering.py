"""`Numbering`: takes sets from diagrams to arrays and back, with no step in Python for each member.

Members are numbered in the order of their bits. So a member's number is the sum, over its true bits, of
how many members have the same bits before it and that bit false. In `a | b`, `a & b` has 1 + 1.
"""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from ...base.recursion import deeply_recursive
from ...logic.bdd import Bdd, Manager, split

Numbers = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Numbering:
    def __init__(self, manager: Manager, members: Bdd, bits: Collection[int]) -> None:
        """`members` reads no other bits."""
        self.members, self._manager, self._bits = members, manager, sorted(bits)
        self._nodes = [[members]]  # Before each bit, and after the last.
        self._children: list[Numbers] = []  # Of each node, with the bit false and with it true.
        for bit in self._bits:
            manager.checkpoint()
            later: dict[Bdd, int] = {}
            pairs = [
                [later.setdefault(n, len(later)) for n in split(node, bit)[::-1]] for node in self._nodes[-1]
            ]
            self._children.append(np.array(pairs, np.intp))
            self._nodes.append(list(later))
        self._counts: list[Numbers] = [np.array([node.valid() for node in self._nodes[-1]], np.intp)]
        for children in reversed(self._children):
            self._counts.insert(0, self._counts[0][children].sum(axis=1))

    def __len__(self) -> int:
        return int(self._counts[0][0])

    def numbers_in(self, other: "Numbering") -> Numbers:
        """For each member, the number of what it is on the other's bits. That must be a member there."""
        levels = {bit: level for level, bit in enumerate(other._bits)}
        nodes, theirs, numbers = (np.zeros(min(len(self), 1), np.intp) for _ in range(3))
        for bit, children, counts in zip(self._bits, self._children, self._counts[1:], strict=True):
            self._manager.checkpoint()
            taken = np.flatnonzero((counts[children] > 0).take(nodes, axis=0))
            values = taken & 1
            if len(taken) > len(nodes):
                nodes, theirs, numbers = (each[taken >> 1] for each in (nodes, theirs, numbers))
            nodes = children.ravel()[2 * nodes + values]
            if (level := levels.get(bit)) is not None:
                onward = other._children[level]
                numbers += values * other._counts[level + 1][onward[:, 0]][theirs]
                theirs = onward.ravel()[2 * theirs + values]
        return numbers

    def mask(self, some: Bdd) -> Mask:
        mask = np.zeros(len(self), np.bool_)
        mask[Numbering(self._manager, self.members & some, self._bits).numbers_in(self)] = True
        return mask

    def diagram(self, mask: Mask) -> Bdd:
        known: dict[tuple[int, int, bytes], Bdd] = {}

        @deeply_recursive
        def part(level: int, node: int, flags: bytes) -> Bdd:
            if 1 not in flags:
                return self._manager.false
            if 0 not in flags:
                return self._nodes[level][node]
            if (level, node, flags) not in known:
                self._manager.checkpoint()
                low, high = self._children[level][node].tolist()
                middle = int(self._counts[level + 1][low])
                halves = part(level + 1, high, flags[middle:]), part(level + 1, low, flags[:middle])
                known[level, node, flags] = self._manager.variable(self._bits[level]).ite(*halves)
            return known[level, node, flags]

        return part(0, 0, mask.tobytes())
