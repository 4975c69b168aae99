"""Under `ulimit -v` or `-d`, any allocation may fail, and most libraries then end the process.

So the command runs in a fork, and the first process is there to say what happened.
"""

import ctypes
import mmap
import os
import signal
from collections.abc import Callable
from contextlib import suppress

_PR_SET_PDEATHSIG, _M_ARENA_MAX = 1, -8
_BY_A_SIGNAL = 128


def run_confined(command: Callable[[], int]) -> int | None:
    """The status that `command()` returns, or None if it raises or dies unasked."""
    outcome = mmap.mmap(-1, 2)  # Whether there is a status, and the status.
    system = ctypes.CDLL(None)
    if hasattr(system, "mallopt"):
        system.mallopt(_M_ARENA_MAX, 1)  # Each thread would otherwise reserve 64 MB.
    requests = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    child = os.fork()
    if not child:
        try:
            system.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            outcome[:] = bytes([True, command()])
        finally:
            os._exit(0)
    heard: list[int] = []

    def pass_on(number: int, _: object) -> None:
        heard.append(number)
        with suppress(ProcessLookupError):
            os.kill(child, number)

    for number in requests:
        signal.signal(number, pass_on)
    os.waitpid(child, 0)
    if outcome[0]:
        return outcome[1]
    return _BY_A_SIGNAL + heard[0] if heard else None
