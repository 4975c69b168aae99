"""`Session`: all that one `teamc train` does, from the arena to the contents of its files."""

from functools import cached_property
from importlib.util import find_spec
from pathlib import PurePath

from ..base.budget import stage
from ..base.diagnostics import Diagnostic, Label
from .grid_arrays import GridArrays
from .kernel.jit import HAS_NUMBA, Ints
from .results import Curve, Policies, csv_text, curve_of, runs_json
from .runs import TrainingRun, film, train
from .settings import Settings
from .solo_model import survey_of

_MOST_FRAMES = 300
_INSTALL = "install teamc with its `train` extra"


class Session:
    """Another thread may read `progress`, which goes from 0 to 1."""

    def __init__(self, arena: GridArrays, settings: Settings) -> None:
        self.arena, self._settings = arena, settings
        self.progress = 0.0
        self.runs: list[TrainingRun] = []
        self.warnings: list[Diagnostic] = []

    @cached_property
    def curve(self) -> Curve:
        return curve_of(self.arena, self.runs)

    def conduct(self, *, pictures: bool) -> dict[str, bytes]:
        """Trains, and gives the contents of the files by their suffixes."""
        policies, shown = Policies(self.arena), None
        for run, learner in train(self.arena, self._settings, self._advance):
            policies.add(run.seed, learner)
            # The animation is of the first seed that completes its last test, or else of the last seed.
            if not any(earlier.tests[-1].completed for earlier in self.runs):
                shown = film(learner, run, _MOST_FRAMES)
            self.runs.append(run)
        files = {"csv": csv_text(self.runs).encode(), "npz": policies.finish()}
        if not HAS_NUMBA:
            self._warn("numba is not installed, which makes training about 200 times as slow", _INSTALL)
        if not self.curve.completed[-1]:
            self._explain_failure()
        return (self._pictures(shown) if pictures and shown is not None else {}) | files

    def json(self) -> dict[str, object]:
        return {"learner": self._settings.learner, **runs_json(self.runs)}

    def _explain_failure(self) -> None:
        episode = self.arena.world.episode
        hint = f"try more --steps, and check the doors, the hazards and `episode = {episode}`"
        self._warn("no seed completed its last test", hint)
        for door in survey_of(self.arena).doors_never_opened():
            message = "this door did not open while the team followed its machines"
            hint = (
                "machines know only the task, so put the condition in the `pre` of the action behind the door"
            )
            self._warn(message, hint, Label(door.span))

    def _pictures(self, shown: Ints) -> dict[str, bytes]:
        if not find_spec("matplotlib"):
            self._warn("matplotlib is not installed, so there are no pictures", _INSTALL)
            return {}
        with stage("drawing"):
            from .curves import curve_picture
            from .pictures import animation

            title = PurePath(self.arena.world.source.name).stem
            curves = {f"{self._settings.learner}, seeds: {len(self.runs)}": self.curve}
            return {"png": curve_picture(title, curves), "gif": animation(self.arena, shown)}

    def _advance(self, steps: int) -> None:
        self.progress += steps / (self._settings.total_steps * len(self._settings.seeds))

    def _warn(self, message: str, hint: str, *labels: Label) -> None:
        self.warnings.append(Diagnostic("training", message, labels, hint=hint, severity="warning"))
