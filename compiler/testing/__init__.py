"""Property-based tests of a task, its machines and an environment. It needs Hypothesis."""

from .environment import Agreement
from .spec import Replay, Spec

__all__ = ["Agreement", "Replay", "Spec"]
