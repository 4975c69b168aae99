"""Makes the arrays of integers that the kernel takes."""

from collections.abc import Iterable, Sequence

import numpy as np

from .kernel.grid import NOTHING
from .kernel.jit import Ints


def zeros(*shape: int) -> Ints:
    return np.zeros(shape, np.int64)


def padded(rows: Iterable[Sequence[int]]) -> Ints:
    """The rows in one array, each filled up with `NOTHING`."""
    listed = list(rows)
    width = max(1, *map(len, listed))
    return np.array([[*row, *[NOTHING] * (width - len(row))] for row in listed], np.int64)


# The kernel has no optional arguments. It records nothing in an array that has no room.
NO_ROW, NO_ROWS = zeros(0), zeros(0, 0)
