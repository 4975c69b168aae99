"""`PlanPolicy`: what a plan offers in each phase of the goal, and how far it has come, as guards."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from ...logic.expr import Value
from .circuit import Cover, Cube
from .goals import Phase
from .model import PlanMove


class Prompt(NamedTuple):
    """The move is offered where the cover holds, which reads only what its agents see."""

    move: PlanMove
    cover: Cover


class PlanPolicy(Protocol):
    @property
    def prompts(self) -> Mapping[Phase, Sequence[Prompt]]:
        """Best first, for each phase that following can lead to."""
        ...

    @property
    def visited(self) -> Mapping[int, frozenset[Value]]:
        """The values that following can lead to, of the variables that it keeps track of."""
        ...

    def progress(self, phase: Phase, view: frozenset[int]) -> Sequence[tuple[float, Cube]]:
        """Shares, which add up to less than 1."""
        ...
