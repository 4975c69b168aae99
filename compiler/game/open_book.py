"""Tells when the game with a full view is the real one."""

from collections.abc import Iterable

from ..model.ir import Task


def is_open_book(task: Task, team: Iterable[str]) -> bool:
    """Whether each member sees everything and may remember it. All can then follow one plan."""
    return not task.memoryless and all(len(task.agent[name].view) == len(task.variables) for name in team)
