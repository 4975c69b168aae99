"""Random numbers from xorshift64 (Marsaglia, 2003), whose state is an array of one integer."""

import numpy as np

from .jit import Ints, hot

TRAINING, TESTING, SETUP = range(3)  # The streams that one seed gives.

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
