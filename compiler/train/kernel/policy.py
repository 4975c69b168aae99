"""`Policy`: a value for each move, in each cell and *stage*.

A stage is a machine state, or a part of one. A small machine may use one waiting state for different times,
as before it steps on a plate and while it holds it. The agent can tell those by its enabled actions.
"""

from typing import NamedTuple

from .jit import Floats, Ints, inner


class Policy(NamedTuple):
    values: Floats  # By stage, cell and move.
    stages: Ints  # By machine state: the stage for the whole of it, and how many for its parts follow.
    signatures: Ints  # By stage, for those that are parts.
    sharpness: float  # Of the softmax in tests.


@inner
def signature(senses: Ints, waits: Ints, agent: int) -> int:
    """Stands for the agent's enabled actions."""
    bits = 0
    for action in range(waits[agent], waits[agent + 1]):
        bits ^= senses[action] << (action - waits[agent]) % 62
    return bits


@inner
def stage_of(policy: Policy, senses: Ints, waits: Ints, agent: int, state: int) -> int:
    whole = policy.stages[state, 0]
    for part in range(whole + 1, whole + 1 + policy.stages[state, 1]):
        if policy.signatures[part] == signature(senses, waits, agent):
            return part
    return whole
