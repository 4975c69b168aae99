"""Pure Nash equilibria of the agents' own goals."""

from .deviations import Deviation, deviation
from .verdicts import decide

__all__ = ["Deviation", "decide", "deviation"]
