"""`Policy`: a Q-learner's value for each move, in each cell and *stage*.

A stage is a machine state together with a view. A small machine may use one state for different times, as
before its agent steps on a plate and while it holds it, and a guarded machine has one state for many offers.
"""

from typing import NamedTuple

from .jit import Floats, Ints, inner
from .rules import Rules, digest, mixed


class Policy(NamedTuple):
    values: Floats  # By stage, cell and move.
    stages: Ints  # By machine state: the stage for any view that has none of its own.
    signs: Ints  # By agent: lists of registers whose digest may name a stage, the most telling first.
    named: Ints  # Each row is a `stage_key` and its stage, in the order of the keys.
    sharpness: float  # Of the softmax in tests.


@inner
def stage_key(registers: Ints, signs: Ints, agent: int, level: int) -> int:
    return mixed(digest(registers, signs[agent, level]), level)


@inner
def stage_of(rules: Rules, policy: Policy, registers: Ints, agent: int) -> int:
    for level in range(policy.signs.shape[1]):
        key, low, high = stage_key(registers, policy.signs, agent, level), 0, len(policy.named)
        while low < high:
            middle = (low + high) // 2
            if policy.named[middle, 0] == key:
                return policy.named[middle, 1]
            low, high = (middle + 1, high) if policy.named[middle, 0] < key else (low, middle)
    return policy.stages[int(registers[rules.machine_at + agent])]
