"""Holds work to its limits, even where it reaches no checkpoint.

One operation on decision diagrams can take minutes, and Python handles no signal meanwhile. So the
work runs in a thread of its own, and the caller's thread watches the clock, the memory and Ctrl-C.
"""

import math
import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from typing import TypeVar

from attrs import frozen

from ..base.budget import OUT_OF_MEMORY, OUT_OF_TIME, Budget, LimitError, checkpoint, time_limit

WORKER = "teamc worker"
_TICK = 0.1
_UNWEIGHED_SECONDS = 0.5  # Short work ends without loading psutil.
_GRACE = 0.3  # Seconds for stopped work to reach a checkpoint, before it is left behind.
_STACK_BYTES = 128 << 20  # Operations on diagrams recurse once for each variable.

_Value = TypeVar("_Value")

# Work takes turns. Two threads in the library of diagrams can block with the interpreter's lock held,
# which would stop the watching too.
_turn = threading.Lock()


@frozen
class Limits:
    seconds: float | None = None
    memory: int | None = None  # Bytes that the whole process may hold.
    progress: Callable[[tuple[str, ...]], None] | None = None  # Called often, with the current stages.


def supervise(work: Callable[[], _Value], limits: Limits) -> _Value:
    """The value of `work()`, or `LimitError` within a second of a limit.

    Work that is left behind ends at its next checkpoint. It must not write files.
    """
    if threading.current_thread().name == WORKER:
        with time_limit(limits.seconds):
            return work()
    if limits.memory:
        from ..logic.bdd import limit_memory

        limit_memory(limits.memory)
    values: list[_Value] = []
    errors: list[BaseException] = []
    done = threading.Event()

    def attempt() -> None:
        try:
            with _turn:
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
            _watch(done, budget, limits)
        except KeyboardInterrupt:
            budget.stop("it was interrupted")
            raise
    if errors:
        raise errors.pop()
    return values[0]


def is_work_left_behind() -> bool:
    return any(thread.name == WORKER for thread in threading.enumerate())


def _start(target: Callable[[], None]) -> None:
    usual = threading.stack_size(_STACK_BYTES)
    try:
        threading.Thread(target=copy_context().run, args=(target,), name=WORKER, daemon=True).start()
    finally:
        threading.stack_size(usual)


def _watch(done: threading.Event, budget: Budget, limits: Limits) -> None:
    give_up, weigh_from = math.inf, time.monotonic() + _UNWEIGHED_SECONDS
    while not done.wait(_TICK):
        now = time.monotonic()
        if budget.stopped:
            if now > give_up:
                raise LimitError(budget.stopped)
        elif now > budget.deadline or (
            limits.memory and now > weigh_from and _resident_bytes() > limits.memory
        ):
            budget.stop(OUT_OF_TIME if now > budget.deadline else OUT_OF_MEMORY)
            give_up = now + _GRACE
        elif limits.progress:
            limits.progress(tuple(budget.stages))


def _resident_bytes() -> int:
    import psutil

    return psutil.Process().memory_info().rss
