"""Puts off the signals that ask a program to end."""

import signal
import threading
from collections.abc import Generator, Sequence
from contextlib import contextmanager

_ENDING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def held_signals() -> Generator[Sequence[int]]:
    """Gives those that have come so far. They take effect when the block ends."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()  # No other may set a handler.
    usual = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in _ENDING
        if is_main and signal.getsignal(number) not in (None, signal.SIG_IGN)
    }
    try:
        yield caught
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        for number in dict.fromkeys(caught):
            signal.raise_signal(number)
