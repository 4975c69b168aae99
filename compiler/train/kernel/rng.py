"""Random numbers from xorshift64 (Marsaglia, 2003), whose state is an array of one integer."""

from math import exp

import numpy as np

from .jit import Floats, Ints, hot

_FRACTION = 2**53


def new_dice(*seed: int) -> Ints:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).view(np.int64) | 1


@hot
def uniform(dice: Ints) -> float:
    state = dice[0]
    state ^= state << 13
    state ^= (state >> 7) & (2**57 - 1)
    state ^= state << 17
    dice[0] = state
    return ((state >> 11) & (_FRACTION - 1)) / _FRACTION


@hot
def below(dice: Ints, count: int) -> int:
    """A draw with one outcome leaves the dice as they are, so they show whether an episode had any luck."""
    return int(uniform(dice) * count) if count > 1 else 0


@hot
def highest(values: Floats, count: int) -> float:
    best = values[0]
    for index in range(1, count):
        if values[index] > best:
            best = values[index]
    return best


@hot
def softmax(values: Floats, count: int, sharpness: float, sums: Floats, dice: Ints) -> int:
    """One of the first `count` indices, each with weight `exp(sharpness * value)`. Infinity is greedy."""
    best = highest(values, count)
    total = 0.0
    for index in range(count):
        total += 1.0 if values[index] == best else exp(sharpness * (values[index] - best))
        sums[index] = total
    drawn = uniform(dice) * total
    chosen = 0
    for index in range(count - 1):
        chosen += 1 if sums[index] <= drawn else 0
    return chosen
