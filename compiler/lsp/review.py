"""`Review`: the work that follows an edit or a save. It has a thread of its own, and the next edit ends it.

Errors are shown at once, lints after a pause, and verdicts only after a save. Lints need a whole task, so the
last ones stay until there is one again. Solving runs in a child process, since only that can be ended in the
middle of an operation on diagrams.
"""

import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from attrs import frozen

from ..base.budget import LimitError, checkpoint
from ..base.context import Context
from ..base.diagnostics import Diagnostic, InputError
from ..base.effort import Effort
from ..driver.api import check
from ..driver.report import Report
from ..driver.supervisor import TICK, Limits, supervise
from ..explain.lints import lint
from ..logic.bdd import OutOfNodesError
from ..model.ir import Task
from ..model.results import Options
from ..pipeline.pipeline import open_game
from .analysis import Analysis
from .document import Document
from .findings import Notice, problems, still_in_place, verdicts

_PAUSE = 0.2  # Seconds without an edit, before the lints start.
_LINT_SECONDS = 5


@frozen
class Resources:
    """What the reviews of one server share."""

    effort: Effort
    seconds: float | None
    memory: int
    linting: threading.Semaphore  # A lint that cannot be stopped then holds up only other lints.
    solving: threading.Semaphore

    def context(self) -> Context:
        return Context(self.effort, self.memory)


class Review:
    def __init__(
        self,
        document: Document,
        resources: Resources,
        show: Callable[["Review"], None],
        earlier: "Review | None",
        *,
        solves: bool,
    ) -> None:
        """`show` is called from the review's thread, whenever `notices` has changed."""
        self.notices: Sequence[Notice] = ()
        self.analysis: Analysis | None = None
        self.task: Task | None = None
        self.solves = solves
        self._lints: Sequence[Diagnostic] = earlier._lints if earlier else ()
        self._document = document
        self._resources = resources
        self._show = show
        self._context = resources.context()
        self._cancelled = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def cancel(self) -> None:
        self._context.budget.stop("the file was edited")
        self._cancelled.set()

    def may_read(self, path: Path) -> bool:
        return not (self.analysis and self.analysis.is_whole) or path in self.analysis.sources

    def has_read(self, path: Path, text: str) -> bool:
        source = self.analysis.sources.get(path) if self.analysis else None
        return source is not None and source.text == text

    def _run(self) -> None:
        with self._context.entered():
            try:
                self._review()
            except InputError as error:
                self._add(error.diagnostics)
            except LimitError as error:
                if not self._cancelled.is_set():
                    self._add([Diagnostic("limit", str(error), severity="warning")])
            except Exception as error:
                traceback.print_exc()
                self._add([Diagnostic("bug", f"a bug in teamc stopped the checks: {error!r}")])

    def _review(self) -> None:
        self.analysis = analysis = self._document.analysis
        self.task, diagnostics = supervise(analysis.lowered, Limits(self._resources.seconds))
        self._lints = tuple(still_in_place(self._lints, analysis))
        self._add((*diagnostics, *self._lints))
        if self.task is None or self._cancelled.wait(0 if self.solves else _PAUSE):
            return
        lints: Sequence[Diagnostic] = ()
        with suppress(LimitError, InputError):  # Those are for solving to report.
            lints = supervise(partial(self._lint, self.task), Limits(_LINT_SECONDS, self._resources.memory))
        checkpoint()
        self._lints = lints
        self._replace(problems(self._document, (*diagnostics, *lints)))
        # A file that is only part of another's task shows no verdicts but its own.
        is_main, source = self._document.source is analysis.source, self._document.source
        if self.solves and any(is_main or (q.span and q.span.source is source) for q in self.task.queries):
            self._solve(self.task)

    def _add(self, diagnostics: Iterable[Diagnostic]) -> None:
        kept = (notice for notice in self.notices if notice.diagnostic.code != "solving")
        self.notices = (*kept, *problems(self._document, diagnostics))
        self._show(self)

    def _replace(self, notices: Iterable[Notice]) -> None:
        if (notices := tuple(notices)) != self.notices:
            self.notices = notices
            self._show(self)

    def _lint(self, task: Task) -> Sequence[Diagnostic]:
        with _turn(self._resources.linting), suppress(OutOfNodesError):
            return lint(open_game(task, Options()), (), Options())
        return ()

    def _solve(self, task: Task) -> None:
        earlier = self.notices

        def show(report: Report) -> None:
            warnings = (each for each in problems(self._document, report.diagnostics) if each not in earlier)
            self._replace((*earlier, *warnings, *verdicts(self._document, task.queries, report)))

        show(Report())
        with _turn(self._resources.solving):
            # A checkpoint raises once the review is cancelled, and that kills the child.
            limits = Limits(self._resources.seconds, self._resources.memory, lambda _: checkpoint(), show)
            show(check(task, time_limit=limits))


@contextmanager
def _turn(semaphore: threading.Semaphore) -> Generator[None]:
    while not semaphore.acquire(timeout=TICK):
        checkpoint()
    try:
        checkpoint()
        yield
    finally:
        semaphore.release()
