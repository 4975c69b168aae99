"""Holds work to its limits, even where it reaches no checkpoint.

One operation on decision diagrams can take minutes, and Python handles no signal meanwhile. So the
work runs in a thread of its own, and the caller's thread watches the clock, the memory and Ctrl-C.
"""

import math
import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from typing import TYPE_CHECKING, TypeVar

from attrs import frozen

from ..base.budget import OUT_OF_MEMORY, OUT_OF_TIME, LimitError, checkpoint, time_limit
from ..base.context import Budget, current
from ..base.memory import room, usable_memory

if TYPE_CHECKING:
    from .report import Report

WORKER = "teamc worker"
TICK = 0.1
_UNWEIGHED_SECONDS = 0.5  # Short work ends without loading psutil.
_GRACE = 0.3  # Seconds for stopped work to reach a checkpoint, before it is left behind.
_STACK_BYTES = 128 << 20  # Operations on diagrams recurse once for each variable.

_Value = TypeVar("_Value")

_starting = threading.Lock()  # The size of a new thread's stack is a setting of the whole process.


@frozen
class Limits:
    """The `seconds` that a call may take, and the bytes of `memory` that its process may hold.

    `progress` is called often, with the names of the current stages. `found` is called with what is known so
    far, as that grows.
    """

    seconds: float | None = None
    memory: int | None = None
    progress: Callable[[tuple[str, ...]], None] | None = None
    found: Callable[["Report"], None] = lambda _: None


@frozen
class CommandLimits(Limits):
    """Those of a command, which has the process and its context to itself, and so needs no child."""


def supervise(
    work: Callable[[], _Value], limits: Limits, is_overdue: Callable[[], bool] = lambda: False
) -> _Value:
    """The value of `work()`, or `LimitError` within a second of a limit or of `is_overdue()`.

    Work that is left behind ends at its next checkpoint. It must not write files.
    """
    if threading.current_thread().name == WORKER:
        with time_limit(limits.seconds):
            return work()
    values: list[_Value] = []
    errors: list[BaseException] = []
    done = threading.Event()

    def attempt() -> None:
        try:
            checkpoint()
            values.append(work())
        except MemoryError:
            errors.append(LimitError(OUT_OF_MEMORY))
        except BaseException as error:
            errors.append(error)
        finally:
            done.set()

    with time_limit(limits.seconds) as budget:
        try:
            _start(attempt)
            _watch(done, budget, limits, is_overdue)
        except BaseException:  # Such as Ctrl-C, or a closed pipe under `progress`.
            budget.stop(budget.stopped or "it was interrupted")
            raise
    if errors:
        raise errors.pop()
    return values[0]


def is_work_left_behind() -> bool:
    return any(thread.name == WORKER for thread in threading.enumerate())


def _start(target: Callable[[], None]) -> None:
    left = room()
    megabytes = (_STACK_BYTES if left is None else min(_STACK_BYTES, left // 8)) >> 20
    with _starting:
        usual = threading.stack_size(max(1, megabytes) << 20)
        try:
            threading.Thread(target=copy_context().run, args=(target,), name=WORKER, daemon=True).start()
        finally:
            threading.stack_size(usual)


def _watch(done: threading.Event, budget: Budget, limits: Limits, is_overdue: Callable[[], bool]) -> None:
    give_up, weigh_from = math.inf, time.monotonic() + _UNWEIGHED_SECONDS
    while not done.wait(TICK):
        now = time.monotonic()
        if budget.stopped:
            if now > give_up:
                raise LimitError(budget.stopped)
        elif now > budget.deadline or is_overdue():
            budget.stop(OUT_OF_TIME)
            give_up = now + _GRACE
        elif limits.memory and now > weigh_from and _resident_bytes() > usable_memory(limits.memory):
            budget.stop(OUT_OF_MEMORY)
            give_up = now + _GRACE
        elif limits.progress:
            limits.progress(tuple(current().meter.stages))


def _resident_bytes() -> int:
    import psutil

    return psutil.Process().memory_info().rss
