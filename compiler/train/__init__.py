"""Learns a task in a grid world.

reader                a `World`, from a TOML `document` with its `grid_map`, and the task
grid_arrays           the world as arrays for the kernel, with the task's `program` and the `machine_arrays`
feasibility           whether a plan remains where some offers cannot be done
kernel/               the simulator and the learners' inner loops, with a list of the words that all use
explorer              the default learner, which lists its own modules, and whose maps are `saved_ways`
learners, solo_model  the Q-learners, and what an agent meets when it trains alone
runs                  one learner for each seed, trained and tested in turn
session               all of that for the command, ending in `results`, `curves` and `pictures`
output                which files in a folder are those of an earlier run
environment           the same simulator for PettingZoo
"""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..model.ir import Task
    from .environment import GridEnv
    from .world import World

__all__ = ["GridEnv", "load_world"]


def load_world(path: str | os.PathLike[str], task: "Task") -> "World":
    """The world in a TOML file, for this task. A mistake in it raises `InputError`, with its place."""
    from ..loading import read_source
    from .reader import read_world

    return read_world(read_source(path), task)


def __getattr__(name: str) -> object:
    if name != "GridEnv":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .environment import GridEnv  # It needs PettingZoo, which training does not.

    return GridEnv
