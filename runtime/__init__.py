"""Steps reward machines. Adapters, arrays and file formats are in modules of their own."""

from .display.text import guard_text
from .guards import BOOLEAN
from .machine import FORMAT, Edge, Event, FormatError, Machine, State, require_format
from .observation import ObservationError, Tick
from .rewards import Rewards
from .team import Experience, Outcome, Status, Team

__all__ = [
    "BOOLEAN",
    "FORMAT",
    "Edge",
    "Event",
    "Experience",
    "FormatError",
    "Machine",
    "ObservationError",
    "Outcome",
    "Rewards",
    "State",
    "Status",
    "Team",
    "Tick",
    "guard_text",
    "require_format",
]
