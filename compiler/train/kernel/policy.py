"""What the Q-learners share: `Tuning`, and a `Policy` with a value for each move in each cell and *stage*.

A stage is a machine state together with a view. A small machine may use one state for different times, as
before its agent steps on a plate and while it holds it, and a guarded machine has one state for many offers.
"""

from math import exp
from typing import NamedTuple

from .hashing import digest, mixed
from .jit import Floats, Ints, hot, inner
from .rng import uniform
from .rules import Rules


class Tuning(NamedTuple):
    rate: float
    discount: float
    beta: float
    limit: int  # Of an episode's steps.
    shaping: float  # The potential of a progress of 1.


class Policy(NamedTuple):
    values: Floats  # By stage, cell and move.
    by_state: Ints  # By machine state: the stage for any view that has none of its own.
    key_registers: Ints  # By agent: lists of registers whose digest may name a stage, the most telling first.
    by_key: Ints  # Each row is a `stage_key` and its stage, in the order of the keys.


@inner
def stage_key(registers: Ints, key_registers: Ints, agent: int, level: int) -> int:
    return mixed(digest(registers, key_registers[agent, level]), level)


@inner
def stage_of(rules: Rules, policy: Policy, registers: Ints, agent: int) -> int:
    """By a binary search for each key in turn."""
    for level in range(policy.key_registers.shape[1]):
        key, low, high = stage_key(registers, policy.key_registers, agent, level), 0, len(policy.by_key)
        while low < high:
            middle = (low + high) // 2
            if policy.by_key[middle, 0] == key:
                return policy.by_key[middle, 1]
            low, high = (middle + 1, high) if policy.by_key[middle, 0] < key else (low, middle)
    return policy.by_state[int(registers[rules.machine_at + agent])]


@hot
def highest(values: Floats, count: int) -> float:
    best = values[0]
    for index in range(1, count):
        if values[index] > best:
            best = values[index]
    return best


@hot
def softmax(values: Floats, count: int, beta: float, sums: Floats, dice: Ints) -> int:
    """One of the first `count` indices, each with weight `exp(beta * value)`. Infinity is greedy."""
    best = highest(values, count)
    total = 0.0
    for index in range(count):
        total += 1.0 if values[index] == best else exp(beta * (values[index] - best))
        sums[index] = total
    drawn = uniform(dice) * total
    chosen = 0
    for index in range(count - 1):
        chosen += 1 if sums[index] <= drawn else 0
    return chosen
