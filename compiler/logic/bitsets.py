"""Sets of small numbers, as the bits of an integer."""

from collections.abc import Iterator


def members(bits: int) -> Iterator[int]:
    """From the lowest up."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
