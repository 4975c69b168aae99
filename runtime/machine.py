"""`Machine`: one agent's reward machine."""

from collections.abc import Mapping, Sequence
from typing import Literal

from attrs import Factory, frozen

Value = bool | int | str
Kind = Literal["safety", "finishing", "ongoing"]

# Each name must have the given value, or one of the given values: {"red": True, "x": range(2, 5)}.
Term = Mapping[str, Value | tuple[Value, ...] | range]
# True when any of its terms is.
Guard = Sequence[Term]


@frozen
class Edge:
    guard: Guard
    target: int


@frozen
class State:
    action: str = "wait"
    accepting: bool = False
    failed: bool = False
    edges: Sequence[Edge] = ()


@frozen
class Machine:
    name: str
    kind: Kind
    variables: Mapping[str, Sequence[Value]]  # What it reads, each with its values.
    states: Sequence[State]
    initial: int = 0
    clocked: bool = False
    # Named guards that terms and later conditions read like Boolean variables, so that a guard such as
    # "ten of these thirty" stays small. Their names start with "#".
    conditions: Mapping[str, Guard] = Factory(dict[str, Guard])
    ignored: Sequence[str] = ()  # The task's other variables.
    members: Sequence[str] = ()  # The coalition, for a joint machine.
