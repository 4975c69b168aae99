"""How to draw a task's starting state, evenly from all that its `init` and `assume` leave.

The bits of the variables are drawn in the order of their diagram, each by the share of the remaining starts
that have it set. With `assume a | b`, `a` is set in 2 of 3. If it is, so is `b` in 1 of 2.
"""

from typing import NamedTuple

from ..base.budget import checkpoint
from ..game.encoder import Encoder
from ..game.game import lay_out
from ..logic.bdd import Bdd, split
from ..model.ir import Task


class StartCase(NamedTuple):
    """What the earlier bits have left. The first bit has one case."""

    chance: float
    if_set: int  # The case of the next bit.
    if_clear: int


class StartBit(NamedTuple):
    variable: str
    amount: int  # What it adds to the position of the variable's value in its domain.
    cases: list[StartCase]


def start_bits(task: Task) -> list[StartBit]:
    manager, blocks = lay_out(task)
    state = [blocks[variable.name] for variable in task.variables]
    starts = Encoder(manager, blocks).condition(task.initial) & manager.all_of(each.valid for each in state)
    order = sorted(
        (number, block.name, 1 << weight) for block in state for weight, number in enumerate(block.now[::-1])
    )
    layers, splits = {starts: 0}, list[list[tuple[int, int]]]()
    for number, _, _ in order:
        checkpoint()
        earlier, layers = layers, dict[Bdd, int]()
        splits.append([_numbered(split(diagram, number), layers) for diagram in earlier])
    counts, bits = [1] * len(layers), list[StartBit]()
    for (_, name, amount), pairs in zip(order[::-1], splits[::-1], strict=True):
        halves = [[counts[case] if case >= 0 else 0 for case in pair] for pair in pairs]
        counts = list(map(sum, halves))
        cases = [StartCase(h[0] / (sum(h) or 1), *pair) for h, pair in zip(halves, pairs, strict=True)]
        bits.append(StartBit(name, amount, cases))
    return bits[::-1]


def _numbered(halves: tuple[Bdd, Bdd], layer: dict[Bdd, int]) -> tuple[int, int]:
    """A half with no start in it gets -1."""
    high, low = (layer.setdefault(half, len(layer)) if half.satisfiable() else -1 for half in halves)
    return high, low
