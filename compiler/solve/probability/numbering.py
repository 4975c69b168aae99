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
        self._children: list[list[list[int]]] = []  # Of each node, with the bit false and with it true.
        for bit in self._bits:
            manager.checkpoint()
            later: dict[Bdd, int] = {}
            pairs = [
                [later.setdefault(n, len(later)) for n in split(node, bit)[::-1]] for node in self._nodes[-1]
            ]
            self._children.append(pairs)
            self._nodes.append(list(later))
        self._counts = [[int(node.valid()) for node in self._nodes[-1]]]
        for children in reversed(self._children):
            self._counts.insert(0, [self._counts[0][low] + self._counts[0][high] for low, high in children])

    def __len__(self) -> int:
        return self._counts[0][0]

    def numbers_in(self, other: "Numbering") -> Numbers:
        """For each member, the number of what it is on the other's bits. That must be a member there."""
        if not len(self):
            return np.zeros(0, np.intp)
        # Members that end alike share the work. Each array comes with a number that is yet to be added.
        found = [(np.zeros(1, np.intp), 0)]
        for rows in reversed(self._paths_with(other)):
            self._manager.checkpoint()
            parts = ([(found[pair][0], found[pair][1] + skipped) for pair, skipped in row] for row in rows)
            found = [some[0] if len(some) == 1 else (_joined(*some), 0) for some in parts]
        return found[0][0] + found[0][1]

    def _paths_with(self, other: "Numbering") -> list[list[list[tuple[int, int]]]]:
        """By bit and pair of nodes: the next pairs, and how many of the other's members each skips."""
        levels = {bit: level for level, bit in enumerate(other._bits)}
        pairs, found = {(0, 0): 0}, list[list[list[tuple[int, int]]]]()
        for bit, children, counts in zip(self._bits, self._children, self._counts[1:], strict=True):
            self._manager.checkpoint()
            level, later = levels.get(bit), dict[tuple[int, int], int]()
            found.append([])
            for node, theirs in pairs:
                onward = (theirs, theirs) if level is None else other._children[level][theirs]
                skipped = (0, 0 if level is None else other._counts[level + 1][onward[0]])
                ways = zip(children[node], onward, skipped, strict=True)
                found[-1].append([(later.setdefault((a, b), len(later)), n) for a, b, n in ways if counts[a]])
            pairs = later
        return found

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
                low, high = self._children[level][node]
                middle = self._counts[level + 1][low]
                halves = part(level + 1, high, flags[middle:]), part(level + 1, low, flags[:middle])
                known[level, node, flags] = self._manager.variable(self._bits[level]).ite(*halves)
            return known[level, node, flags]

        return part(0, 0, mask.tobytes())


def _joined(*parts: tuple[Numbers, int]) -> Numbers:
    return np.concatenate([numbers + added for numbers, added in parts])
