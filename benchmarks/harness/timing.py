"""Times whole processes in turn, with warm caches."""

import os
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from attrs import field, frozen

STOPWATCH = Path(__file__).with_name("stopwatch.py")
SLOW = 5.0  # A run of more seconds is not repeated.


@frozen
class Answer:
    verdicts: tuple[str, ...]
    states: int | None = None
    stages: Mapping[str, float] = field(factory=dict[str, float], eq=False)
    reason: str = ""


@frozen
class Command:
    """`read` turns the exit status and the output into an answer, which has no verdicts if there is none."""

    words: tuple[str, ...]
    read: Callable[[int, str], Answer]


@frozen
class Timing:
    seconds: float
    peak_bytes: int
    answer: Answer
    timed_out: bool = False

    @property
    def is_decided(self) -> bool:
        return bool(self.answer.verdicts) and "unknown" not in self.answer.verdicts

    @property
    def is_measured(self) -> bool:
        """Whether `seconds` is the time that a proof takes, or a bound on it."""
        return self.is_decided or self.timed_out


@frozen
class Timer:
    """Commands run in `folder`. Each is measured once, however many tables show it."""

    folder: Path
    repeats: int
    timeout: int
    clock: str
    _known: dict[Command, Timing] = field(factory=dict[Command, Timing], init=False)

    def measure(self, *commands: Command) -> list[Timing]:
        """The median run of each command. They take turns, so that all meet the same noise."""
        runs: dict[Command, list[Timing]] = {each: [] for each in commands if each not in self._known}
        for _ in range(self.repeats):
            for command, earlier in runs.items():
                if not any(run.timed_out or run.seconds > SLOW for run in earlier):
                    earlier.append(self.run(command))
        self._known.update({command: _median(each) for command, each in runs.items()})
        return [self._known[command] for command in commands]

    def run(self, command: Command) -> Timing:
        """One run. If it had to compile bytecode or a parser, the next one counts instead."""
        before = self._last_cached()
        timing = self._run(command)
        return timing if timing.timed_out or self._last_cached() == before else self._run(command)

    def _last_cached(self) -> float:
        return max((path.stat().st_mtime for path in (self.folder / "caches").rglob("*")), default=0)

    def _run(self, command: Command) -> Timing:
        report, caches = self.folder / "stopwatch.txt", str(self.folder / "caches")
        environment = os.environ | {"PYTHONPYCACHEPREFIX": caches, "XDG_CACHE_HOME": caches}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        process = subprocess.run(
            [sys.executable, "-I", "-S", STOPWATCH, report, str(self.timeout), *command.words],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=True,
        )
        status, wall, cpu, peak = map(float, report.read_text(encoding="utf-8").split())
        if -status in (signal.SIGXCPU, signal.SIGALRM):
            return Timing(self.timeout, int(peak), Answer(()), timed_out=True)
        answer = command.read(int(status), process.stdout)
        if not answer.verdicts and not answer.reason:
            last_words = process.stderr.strip().rpartition("\n")[2]
            answer = Answer((), reason=f"exit status {status:.0f} {last_words}".strip())
        return Timing(cpu if self.clock == "cpu" else wall, int(peak), answer)


def _median(runs: list[Timing]) -> Timing:
    """A run that gave no verdict is not hidden behind those that did."""
    middle = statistics.median_high(run.seconds for run in runs)
    return min(runs, key=lambda run: (bool(run.answer.verdicts), run.seconds != middle))
