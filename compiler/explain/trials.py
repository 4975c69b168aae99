"""`Trials`: asks a query again of a changed task, within the work that explanations have."""

from collections.abc import Callable, Generator, Iterable
from contextlib import contextmanager, suppress
from enum import Enum, auto
from itertools import islice

from attrs import define, evolve

from ..base.budget import LimitError, checkpoint, time_limit
from ..base.context import current
from ..base.diagnostics import InputError
from ..certify.violation import Guarantee
from ..game.game import Game
from ..logic.bdd import OutOfNodesError
from ..model.ir import Query, Task
from ..model.results import Options, Verdict
from ..pipeline import pipeline
from .records import Fix

# Lowers an edited text with the constants and the folder that the original had.
Reread = Callable[[str], Task]


class Standard(Enum):
    """What a trial must reach."""

    VERDICT = auto()
    MACHINES = auto()
    COMPLETE = auto()


@define
class Trials:
    query: Query
    options: Options
    reread: Reread | None
    standard: Standard
    work: float  # For one trial.
    is_complete: bool = True

    @contextmanager
    def within(self, work: float) -> Generator[None]:
        """Skips the rest of the block when a limit is reached."""
        try:
            with time_limit(None, work=work):
                yield
        except (LimitError, OutOfNodesError, MemoryError):
            self.is_complete = False

    def holds(self, game: Game) -> bool:
        """It leaves out the search through controllers with memory, which is slow to give up."""
        checkpoint()
        query = next(query for query in game.task.queries if query.name == self.query.name)
        answer = pipeline.decide if self.standard is Standard.VERDICT else pipeline.synthesise
        with self.within(self.work), suppress(InputError):  # A mend may leave an assumption no run.
            result = answer(game, query, evolve(self.options, max_memory=1, joint=()))
            if self.standard is Standard.COMPLETE:
                return Guarantee.COMPLETE in result.certified
            return result.verdict is Verdict.HOLDS
        return False

    def first_working(self, candidates: Iterable[Fix]) -> Fix | None:
        if self.reread:
            for mend in islice(candidates, current().effort.fixes_tried):
                try:
                    task = self.reread(mend.applied())
                except InputError:
                    continue
                if self.holds(pipeline.open_game(task, self.options)):
                    return mend
        return None
