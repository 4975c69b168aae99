"""Hashes of registers, which stand for views in tables. They stay below 2**46, so nothing overflows."""

from .jit import Ints, hot

_MASK = 2**46 - 1


@hot
def mixed(key: int, number: int) -> int:
    """A hash of a hash and a number."""
    key = (key * 92821 + (number & _MASK) + 1) & _MASK
    return key ^ (key >> 19)


@hot
def digest(registers: Ints, listed: Ints) -> int:
    """A hash of the listed registers, up to the first negative entry."""
    key = _MASK // 3
    for register in listed:
        if register < 0:
            break
        key = mixed(key, int(registers[register]))
    return key
