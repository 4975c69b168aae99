"""Runs a command under a CPU limit, and writes down its status, times and peak memory.

    python -I -S stopwatch.py REPORT SECONDS COMMAND...

A child's peak memory starts at that of its parent, so the parent is this small process.
"""

import os
import resource
import signal
import sys
import time

PATIENCE = 20  # A command that only waits is ended after this many times its limit.


def main(report: str, seconds: str, *command: str) -> None:
    limit = int(seconds)
    started = time.perf_counter()
    if (child := os.fork()) == 0:
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 1))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.alarm(limit * PATIENCE)
        os.execv(command[0], command)
    _, status, usage = os.wait4(child, 0)
    wall = time.perf_counter() - started
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    with open(report, "w", encoding="utf-8") as file:
        print(os.waitstatus_to_exitcode(status), wall, usage.ru_utime + usage.ru_stime, peak, file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
