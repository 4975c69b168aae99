"""What a set of runs comes to: quartiles, CSV, JSON and saved policies."""

import io
import zipfile
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .grid_arrays import GridArrays
from .kernel.jit import Floats
from .learners import Learner
from .runs import Test, TrainingRun


class Curve(NamedTuple):
    """Across the seeds, before training and then at each test."""

    measure: str
    steps: list[int]
    quartiles: Floats  # Three rows.
    completed: Floats  # The share of seeds.


def curve_of(grid: GridArrays, runs: Sequence[TrainingRun]) -> Curve:
    """A finishing task is measured by length, where a failure counts as the limit. Others are by reward."""
    tests = np.array([(run.untrained, *run.tests) for run in runs], np.int64)
    steps, lengths, completed, rewards = tests.transpose(2, 0, 1)
    if grid.rules.finishing:
        measure, scores = "episode length", np.where(completed, lengths, grid.world.episode)
    else:
        measure, scores = "reward" if grid.rules.safety else "laps", rewards
    return Curve(
        measure, steps[0].tolist(), np.percentile(scores, (25, 50, 75), axis=0), completed.mean(axis=0)
    )


def csv_text(runs: Sequence[TrainingRun]) -> str:
    rows = [("seed", *Test._fields), *((run.seed, *map(int, test)) for run in runs for test in run.tests)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def runs_json(runs: Sequence[TrainingRun]) -> dict[str, object]:
    return {
        "runs": [{"seed": run.seed, "tests": [test._asdict() for test in run.tests]} for run in runs],
        "moves": sum(run.moves for run in runs),
        "seconds": round(sum(run.seconds for run in runs), 6),
        "test_seconds": round(sum(run.test_seconds for run in runs), 6),
    }


class Policies:
    """An archive for `numpy.load`. It is filled seed by seed, so only one learner need be held at a time."""

    def __init__(self, grid: GridArrays) -> None:
        self._buffer = io.BytesIO()
        self._archive = zipfile.ZipFile(self._buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        self._add("agents", np.array(grid.walkers))
        for agent, moves in grid.moves.items():
            self._add(f"moves/{agent}", np.array(moves))

    def add(self, seed: int, learner: Learner) -> None:
        for name, array in learner.policy().items():
            self._add(f"{seed}/{name}", array)

    def finish(self, comment: bytes) -> bytes:
        self._archive.comment = comment
        self._archive.close()
        return self._buffer.getvalue()

    def _add(self, name: str, array: ArrayLike) -> None:
        with self._archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.save(member, array)
