"""Steps reward machines. Adapters, arrays and file formats are in modules of their own."""

from .display.text import guard_text
from .guards import BOOLEAN, AtLeast
from .machine import FORMAT, Edge, Event, FormatError, Machine, Offer, Share, State, require_format
from .observation import ObservationError, Tick
from .rewards import Rewards
from .team import Experience, Outcome, Status, Team

__all__ = [
    "BOOLEAN",
    "FORMAT",
    "AtLeast",
    "Edge",
    "Event",
    "Experience",
    "FormatError",
    "Machine",
    "ObservationError",
    "Offer",
    "Outcome",
    "Rewards",
    "Share",
    "State",
    "Status",
    "Team",
    "Tick",
    "guard_text",
    "require_format",
]
