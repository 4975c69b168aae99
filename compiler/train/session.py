"""`Session`: all that one `teamc train` does, from the grid's arrays to the contents of its files."""

import os
import threading
from functools import cached_property
from importlib.util import find_spec
from pathlib import PurePath

from ..base.budget import stage
from ..base.diagnostics import Diagnostic, Label
from .grid_arrays import GridArrays
from .kernel.following import HAS_HELD
from .kernel.jit import HAS_NUMBA, Ints
from .kernel.rules import FIRST_DOOR
from .output import checksums
from .results import Curve, Policies, csv_text, curve_of, runs_json
from .runs import TrainingRun, film, train
from .settings import Settings

_MOST_FRAMES = 300
_INSTALL = "install teamc with its `train` extra"


class Session:
    """While one thread conducts it, another may read `progress`, which goes from 0 to 1, or `finish` it."""

    def __init__(self, grid: GridArrays, settings: Settings) -> None:
        self.grid, self._settings = grid, settings
        self.progress = 0.0
        self.runs: list[TrainingRun] = []
        self.warnings: list[Diagnostic] = []
        self._policies = Policies(grid)
        self._pictures: dict[str, bytes] = {}
        self._lock, self._is_finished = threading.Lock(), False

    @cached_property
    def curve(self) -> Curve:
        return curve_of(self.grid, self.runs)

    def conduct(self, *, pictures: bool) -> None:
        shown = None
        for run, learner in train(self.grid, self._settings, self._advance):
            # The animation is of the first seed that completes its last test, or else of the last seed.
            if not any(earlier.tests[-1].completed for earlier in self.runs):
                shown = film(learner, run, _MOST_FRAMES)
            with self._lock:
                if self._is_finished:
                    return
                self._policies.add(run.seed, learner)
                self.runs.append(run)
        if not HAS_NUMBA:
            self._warn("numba is not installed, which makes training about 200 times as slow", _INSTALL)
        if not self.curve.completed[-1]:
            self._explain_failure()
        if pictures and shown is not None:
            self._pictures = self._drawn(shown)

    def finish(self) -> dict[str, bytes]:
        """The contents of the files by their suffixes, for the seeds that are done. No more are added."""
        with self._lock:
            self._is_finished = True
        files = {**self._pictures, "csv": csv_text(self.runs).encode()}
        files["npz"] = self._policies.finish(checksums(files))
        return files if self.runs else {}

    def json(self) -> dict[str, object]:
        return {"learner": self._settings.learner, **runs_json(self.runs)}

    def _explain_failure(self) -> None:
        episode = self.grid.world.episode
        hint = f"try more --steps, and check the doors, the hazards and `episode = {episode}`"
        self._warn("no seed completed its last test", hint)
        has_held, doors = self.grid.notes[HAS_HELD], self.grid.world.doors
        for door in (door for gate, door in enumerate(doors, FIRST_DOOR) if not has_held[gate]):
            message = "this door did not open while the team followed its machines"
            hint = (
                "machines know only the task, so put the condition in the `pre` of the action behind the door"
            )
            self._warn(message, hint, Label(door.span))

    def _drawn(self, shown: Ints) -> dict[str, bytes]:
        if not find_spec("matplotlib"):
            self._warn("matplotlib is not installed, so there are no pictures", _INSTALL)
            return {}
        with stage("drawing"):
            from .curves import curve_picture
            from .pictures import animation

            # A file's name need not be text, but a title must.
            title = os.fsencode(PurePath(self.grid.world.source.name).stem).decode(errors="replace")
            curves = {f"{self._settings.learner}, seeds: {len(self.runs)}": self.curve}
            return {"png": curve_picture(title, curves), "gif": animation(self.grid, shown)}

    def _advance(self, steps: int) -> None:
        total = self._settings.total_steps
        self.progress += (steps / total if total else 1) / len(self._settings.seeds)

    def _warn(self, message: str, hint: str, *labels: Label) -> None:
        self.warnings.append(Diagnostic("training", message, labels, hint=hint, severity="warning"))
