"""`Job`: answers a task's queries in turn, and keeps what it has found when a limit ends the work."""

from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager
from functools import partial

from attrs import evolve

from ..base.budget import OUT_OF_MEMORY, LimitError, checkpoint, stage, time_limit
from ..base.diagnostics import Diagnostic
from ..game.game import Game
from ..loading import reread
from ..logic.bdd import OutOfNodesError
from ..model.ir import Query, Task
from ..model.results import Options, Result, Verdict
from ..pipeline import pipeline
from .report import Report
from .supervisor import Limits, supervise

_SECONDS_FOR_ALL_EXPLANATIONS = 20


class Job:
    """The work calls its methods from its own thread, and each replaces the report in one step."""

    def __init__(self, goal: str | None) -> None:
        self._report = Report()
        self._asked: Sequence[str] = [goal or "goal"]  # Until the task has been read.
        self._answers: list[tuple[Query, Result]] = []  # Those that no limit cut short.

    def conduct(self, work: Callable[[], None], limits: Limits) -> Report:
        with time_limit(None) as budget:
            try:
                supervise(_within_memory()(work), limits)
                report = self._report
            except LimitError as error:
                report = self._report
                rest = [_unknown(name, error) for name in self._asked[len(report.results) :]]
                report = evolve(report, results=(*report.results, *rest))
        return evolve(report, seconds_by_stage=dict(budget.seconds_by_stage))

    def open(self, task: Task, queries: Sequence[Query], options: Options) -> Game:
        self._report, self._asked = evolve(self._report, task=task), [query.name for query in queries]
        self.warn(task.warnings)
        checkpoint()
        game = pipeline.open_game(task, options)
        if task.language == "ispl":
            from ..solve.checks import model_warnings

            self.warn(model_warnings(game))
            self._report = evolve(self._report, reachable_states=game.system.count(game.system.reachable))
        return game

    def answer(self, query: Query, solve: Callable[[], Result]) -> None:
        """A limit makes this query `unknown`, and the next one still has its try."""
        try:
            with stage("solving"), _within_memory():
                checkpoint()
                result = solve()
            self._answers.append((query, result))
        except LimitError as error:
            result = _unknown(query.name, error)
        self.warn(result.diagnostics)
        self._report = evolve(self._report, results=(*self._report.results, result))

    def warn(self, warnings: Iterable[Diagnostic]) -> None:
        self._report = evolve(self._report, diagnostics=(*self._report.diagnostics, *warnings))

    def advise(self, game: Game, options: Options, *, built: bool) -> None:
        """Explanations and lints. They come last, so that they never cost a verdict."""
        again = partial(reread, game.task)
        with time_limit(_SECONDS_FOR_ALL_EXPLANATIONS):
            for query, result in self._answers:
                if result.verdict is not Verdict.HOLDS:
                    from ..explain.explain import explain

                    if found := explain(game, query, options, result, reread=again, built=built):
                        explanations = {**self._report.explanations, query.name: found}
                        self._report = evolve(self._report, explanations=explanations)
        if game.task.language == "team":
            from ..explain.lints import lint

            self.warn(lint(game, self._answers, options, reread=again))


@contextmanager
def _within_memory() -> Generator[None]:
    try:
        yield
    except (MemoryError, OutOfNodesError):
        raise LimitError(OUT_OF_MEMORY) from None


def _unknown(name: str, error: LimitError) -> Result:
    return Result(name, Verdict.UNKNOWN, str(error))
