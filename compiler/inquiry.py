"""`Inquiry`: answers a task's queries in turn, and keeps what it has found when a limit ends the work."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from attrs import evolve

from . import pipeline
from .budget import OUT_OF_MEMORY, LimitError, checkpoint, stage, time_limit
from .diagnostics import Diagnostic
from .game.game import Game
from .limits import Limits, supervise
from .logic.bdd import OutOfNodesError
from .model.ir import Query, Task
from .report import Report
from .results import Options, Result, Verdict

Answer = Callable[[Game, Query], Result]


class Inquiry:
    """The work calls its methods from its own thread, and each replaces the report in one step."""

    def __init__(self, goal: str | None) -> None:
        self._report = Report()
        self._unanswered: Sequence[str] = [goal or "goal"]  # Until the task has been read.

    def conduct(self, work: Callable[[], None], limits: Limits) -> Report:
        with time_limit(None) as budget:
            try:
                supervise(lambda: _within_memory(work), limits)
                report = self._report
            except LimitError as error:
                report = self._report
                answered = {result.name for result in report.results}
                rest = [_unknown(name, error) for name in self._unanswered if name not in answered]
                report = evolve(report, results=(*report.results, *rest))
        return evolve(report, seconds_by_stage=dict(budget.seconds_by_stage))

    def open(self, task: Task, queries: Sequence[Query], options: Options) -> Game:
        self._report, self._unanswered = evolve(self._report, task=task), [query.name for query in queries]
        self.warn(task.warnings)
        checkpoint()
        return pipeline.open_game(task, options)

    def answer(self, game: Game, query: Query, answer: Callable[[], Result]) -> Result | None:
        """None if a limit was reached, which makes this query `unknown` and lets the next one try."""
        results: list[Result] = []
        try:
            checkpoint()
            with stage("solving"):
                _within_memory(lambda: results.append(answer()))
        except LimitError as error:
            self.record(_unknown(query.name, error))
            return None
        return results[0]

    def record(self, result: Result, files: Mapping[str, str] = {}) -> None:
        self.warn(result.diagnostics)
        report = self._report
        counted = report.reachable_states if result.reachable_states is None else result.reachable_states
        self._report = evolve(
            report, results=(*report.results, result), files=files, reachable_states=counted
        )

    def warn(self, warnings: Iterable[Diagnostic]) -> None:
        self._report = evolve(self._report, diagnostics=(*self._report.diagnostics, *warnings))


def _within_memory(work: Callable[[], None]) -> None:
    try:
        work()
    except (MemoryError, OutOfNodesError):
        raise LimitError(OUT_OF_MEMORY) from None


def _unknown(name: str, error: LimitError) -> Result:
    return Result(name, Verdict.UNKNOWN, str(error))
