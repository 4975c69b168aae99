"""`Job`: answers a task's queries in turn, and keeps what it has found when a limit ends the work."""

import math
import time
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from attrs import Factory, evolve, frozen

from ..base.budget import OUT_OF_MEMORY, LimitError, checkpoint, stage, time_limit
from ..base.context import current
from ..base.diagnostics import Diagnostic
from ..game.game import Game
from ..loading import reread
from ..loading.frontends import frontend_of
from ..logic.bdd import OutOfNodesError
from ..model.ir import Query, Task
from ..model.results import Options, Result, Verdict
from ..pipeline import pipeline
from .report import Report
from .supervisor import Limits, supervise

if TYPE_CHECKING:
    from ..explain.records import Explanation


@frozen
class Standing:
    """What a job has found so far."""

    asked: tuple[str, ...]  # A guess, until the task has been read.
    report: Report = Factory(Report)
    drafts: tuple[Diagnostic, ...] = ()  # Warnings that advice may still add to, so they are not yet shown.

    @property
    def final(self) -> Report:
        return evolve(self.report, diagnostics=(*self.report.diagnostics, *self.drafts))

    def cut_short(self, reason: str) -> Report:
        rest = (Result(name, Verdict.UNKNOWN, reason) for name in self.asked[len(self.report.results) :])
        return evolve(self.final, results=(*self.report.results, *rest))


class Job:
    """The work calls its methods from its own thread, and each replaces `standing` in one step."""

    def __init__(self, standing: Standing, publish: Callable[[Standing], None] = lambda _: None) -> None:
        self.standing = standing
        self._publish = publish
        self._answers: list[tuple[Query, Result, int]] = []  # With their work, unless a limit cut them short.
        self._longest_step = math.inf  # In seconds, between two checkpoints.
        self._last_step = (0, 0.0, 0.0)  # The work that had been done, and since when on two clocks.

    def conduct(self, work: Callable[["Job"], None], limits: Limits) -> Report:
        try:
            supervise(_within_memory()(partial(work, self)), limits, self._is_overdue)
            report = self.standing.final
        except LimitError as error:
            report = self.standing.cut_short(str(error))
        return evolve(report, seconds_by_stage=dict(current().meter.seconds_by_stage))

    def open(self, task: Task, queries: Sequence[Query], options: Options) -> Game:
        self.standing = evolve(self.standing, asked=tuple(query.name for query in queries))
        self._note(task=task)
        self.warn(task.warnings)
        checkpoint()
        game = pipeline.open_game(task, options)
        if task.may_have_dead_ends:
            from ..solve.checks import is_vast, model_warnings

            if not is_vast(game):
                self.warn(model_warnings(game))
                self._note(reachable_states=game.system.count(game.system.reachable))
        return game

    def answer(self, query: Query, solve: Callable[[], Result], files: Mapping[str, str] = {}) -> None:
        """A limit makes this query `unknown`, and the next one still has its try. `solve` fills `files`."""
        meter, report = current().meter, self.standing.report
        before = meter.work
        try:
            with stage("solving"), _within_memory():
                checkpoint()
                result = solve()
            self._answers.append((query, result, meter.work - before))
        except LimitError as error:
            result = Result(query.name, Verdict.UNKNOWN, str(error))
        diagnostics = (*report.diagnostics, *result.diagnostics)
        self._note(results=(*report.results, result), diagnostics=diagnostics, files=dict(files))
        # With losers, the machines must fail a deviation, even one that meets the goal.
        if report.task and result.certificate and result.certificate.unpaid and not result.losers:
            from ..explain.unpaid import incomplete

            self._draft(incomplete(report.task, query, result.certificate))

    def warn(self, warnings: Iterable[Diagnostic]) -> None:
        self._note(diagnostics=(*self.standing.report.diagnostics, *warnings))

    def advise(self, game: Game, options: Options, *, built: bool) -> None:
        """Lints and explanations. They come last, so that they never cost a verdict."""
        context, again = current(), partial(reread, game.task)
        verdict_seconds = sum(context.meter.seconds_by_stage.values())
        self._longest_step = context.effort.advice_step_seconds + verdict_seconds
        with time_limit(context.effort.advice_seconds + verdict_seconds):
            if frontend_of(game.task).has_lints:
                from ..explain.lints import lint

                self.warn(lint(game, [answer[:2] for answer in self._answers], options, reread=again))
            for query, result, work in self._answers:
                if result.certificate and (drafts := self.standing.drafts):
                    from ..explain.completion import advised

                    self._draft(advised(drafts[0], game, query, options, result.certificate, again, work))
                if result.verdict is not Verdict.HOLDS and not result.as_mcmas:
                    from ..explain.explain import explain

                    keep = partial(self._explained, query.name)
                    keep(explain(game, query, options, result, again, built=built, cost=work, so_far=keep))

    def _draft(self, warning: Diagnostic) -> None:
        self.standing = evolve(self.standing, drafts=(warning,))
        self._publish(self.standing)

    def _explained(self, name: str, explanation: "Explanation | None") -> None:
        explanations = {**self.standing.report.explanations, name: explanation}
        self._note(explanations={name: found for name, found in explanations.items() if found})

    def _is_overdue(self) -> bool:
        """Work is counted between operations on diagrams, so only a clock can bound a single one."""
        step = work, wall, busy = current().meter.work, time.monotonic(), time.process_time()
        if work != self._last_step[0] or self._longest_step == math.inf:
            self._last_step = step
        # The first clock also counts the time of other processes, and the second that of other threads.
        return min(wall - self._last_step[1], busy - self._last_step[2]) > self._longest_step

    def _note(self, **found: object) -> None:
        report = evolve(
            self.standing.report, seconds_by_stage=dict(current().meter.seconds_by_stage), **found
        )
        self.standing = evolve(self.standing, report=report)
        self._publish(self.standing)


@contextmanager
def _within_memory() -> Generator[None]:
    try:
        yield
    except (MemoryError, OutOfNodesError):
        raise LimitError(OUT_OF_MEMORY) from None
