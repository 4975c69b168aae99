"""The `teamc` process: its streams, its last resorts and its exit. It loads in very little memory."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ..base.memory import room

_BAD_INPUT, _UNKNOWN, _OUR_BUG = 2, 3, 70
_INTERRUPTED, _BROKEN_PIPE = 130, 141  # As a shell reports these signals.
_OBJECTS_BETWEEN_COLLECTIONS = 400_000  # Trees and formulas are many small objects, and have no cycles.
_LARGEST_LIBRARY = 256 << 20
_TOO_TIGHT = "the memory limit was reached: `ulimit -v` or `ulimit -d` leaves too little"


def main(words: Sequence[str]) -> int:
    """Runs `teamc WORDS`, and returns the exit status."""
    from .dispatch import dispatch

    return dispatch(words)


def run() -> NoReturn:
    """The `teamc` program."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal shows only what it can. Files and pipes get the same bytes in any locale.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    if room() is not None:
        os._exit(_confined_status())
    # This runs after the handlers of any library, and spares tearing down each module.
    atexit.register(lambda: os._exit(status))
    status = _status()
    from ..driver.supervisor import is_work_left_behind

    # A normal exit would flush a broken stream again, or tear down a library around work that is inside it.
    if status in (_BAD_INPUT, _INTERRUPTED, _BROKEN_PIPE) or is_work_left_behind():
        os._exit(status)
    sys.exit(status)


def _status() -> int:
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr, flush=True)
        return _INTERRUPTED
    except BrokenPipeError:
        return _BROKEN_PIPE
    except SystemExit:  # After `--help`.
        sys.stdout.flush()
        return 0
    except BaseException as error:  # Python's own status, 1, would read as the verdict `fails`.
        if (left := room()) is not None and left < _LARGEST_LIBRARY:
            raise MemoryError from error  # It has many guises, such as a library that cannot be loaded.
        if isinstance(error, OSError):  # Such as a full disk under standard output.
            print(f"error: {error}", file=sys.stderr, flush=True)
            return _BAD_INPUT
        sys.excepthook(type(error), error, error.__traceback__)
        return _OUR_BUG
    return status


def _confined_status() -> int:
    try:
        from .confinement import run_confined

        if (status := run_confined(_status)) is not None:
            return status
        from .dispatch import report_limit

        report_limit(sys.argv[1:], _TOO_TIGHT)
        sys.stdout.flush()
    except Exception:  # There is no room even for the code that would say so.
        os.write(2, f"unknown: {_TOO_TIGHT}\n".encode())
    return _UNKNOWN
