"""Runs a command's work under its limits, and shows what long work is doing."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable, Generator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TypeVar

from ..driver.supervisor import CommandLimits, Limits, supervise
from .terminal import console

if TYPE_CHECKING:
    from rich.status import Status

    from ..driver.report import Report

_QUIET_SECONDS = 1
_FIRST_LOG_SECONDS = 10

_Value = TypeVar("_Value")


@contextmanager
def command_limits(arguments: Namespace) -> Generator[Limits]:
    """The limits to give the functions of `teamc.compiler`. Print nothing until the block has ended."""
    with ExitStack() as cleanup:
        progress = _Progress(cleanup)
        is_shown = "shows_verdicts" in arguments and not arguments.json
        # The time limit is already running: `dispatch` starts it for the whole command.
        yield CommandLimits(
            None,
            arguments.memory_limit,
            progress.show,
            progress.show_verdicts if is_shown else lambda _: None,
        )


def limited(arguments: Namespace, work: Callable[[], _Value]) -> _Value:
    """The value of `work()`, which must not print or write files. A limit raises `LimitError`."""
    with command_limits(arguments) as limits:
        return supervise(work, limits)


class _Progress:
    """A spinner in a terminal; in a log, a line at ever longer intervals."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._started = time.monotonic()
        self._next_log = _FIRST_LOG_SECONDS
        self._spinner: Status | None = None

    def show_verdicts(self, report: "Report") -> None:
        from .reports import report_printer

        printer = report_printer()
        if printer.has_news(report):
            self._cleanup.close()  # The spinner comes back below the new lines.
            self._spinner = None
            printer.print_verdicts(report)

    def show(self, stages: tuple[str, ...]) -> None:
        seconds = time.monotonic() - self._started
        text = f"{stages[-1] if stages else 'working'} ({seconds:.0f} s so far)"
        if self._spinner:
            self._spinner.update(text)
        elif sys.stderr.isatty() and seconds > _QUIET_SECONDS:
            self._spinner = self._cleanup.enter_context(console(stderr=True).status(text, spinner="line"))
        elif seconds > self._next_log:
            self._next_log *= 2
            print(text, file=sys.stderr)
