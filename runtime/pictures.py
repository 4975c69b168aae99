"""The public entry to pictures of machines: `picture_of(machines)`."""

from .display.pictures import (
    ARROWS_PER_STATE,
    MOST_STATES,
    Arrow,
    Format,
    Node,
    Panel,
    Picture,
    picture_of,
    wrapped,
)

__all__ = [
    "ARROWS_PER_STATE",
    "MOST_STATES",
    "Arrow",
    "Format",
    "Node",
    "Panel",
    "Picture",
    "picture_of",
    "wrapped",
]
