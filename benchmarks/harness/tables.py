"""Markdown tables, their cells, and the marked sections of a page that hold them."""

import math
import os
import platform
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import psutil

from .timing import Timer, Timing

Row = Mapping[str, str]
NOTHING = "–"
_SMALLEST_SHARE = 0.05


def markdown(rows: Sequence[Row]) -> str:
    headers = list(dict.fromkeys(header for row in rows for header in row))
    cells = [[row.get(header, NOTHING).replace("|", r"\|") for header in headers] for row in rows]
    head, *body = ("| " + " | ".join(line) + " |" for line in (headers, *cells))
    return "\n".join((head, "|---" * len(headers) + "|", *body))


def figure(value: float) -> str:
    """Two significant digits, or more before the point."""
    return f"{value:.{max(0, 1 - math.floor(math.log10(value)))}f}"


def seconds(timing: Timing) -> str:
    if timing.timed_out:
        return f"over {timing.seconds:g}"
    return figure(timing.seconds) if timing.answer.verdicts else "error"


def megabytes(timing: Timing) -> str:
    return f"{timing.peak_bytes / 1e6:.0f}"


def ratio(above: Timing, below: Timing) -> str:
    """A timeout gives a bound, and a run that ended without a proof gives nothing."""
    if not (above.is_measured and below.is_measured) or (above.timed_out and below.timed_out):
        return NOTHING
    bound = "over " if above.timed_out else "under " if below.timed_out else ""
    return bound + figure(above.seconds / below.seconds)


def stages(timing: Timing) -> str:
    spent = timing.answer.stages
    least = _SMALLEST_SHARE * sum(spent.values())
    return ", ".join(f"{name} {time:.2f}" for name, time in spent.items() if time >= least) or NOTHING


def verdicts(timing: Timing) -> str:
    counts = Counter(sorted(timing.answer.verdicts))
    if len(timing.answer.verdicts) == 1:
        return timing.answer.verdicts[0]
    return ", ".join(f"{verdict} × {count}" for verdict, count in counts.items()) or NOTHING


def costs(timing: Timing) -> Row:
    return {"Seconds": seconds(timing), "MB": megabytes(timing), "Stages, s": stages(timing)}


def hardware(timer: Timer) -> str:
    description = Path("/proc/cpuinfo")
    named = description.exists() and re.search(r"model name\s*: (.*)", description.read_text("utf-8"))
    clock = "CPU time" if timer.clock == "cpu" else "wall time"
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; {platform.system()}, "
        f"Python {platform.python_version()}, oxidd {version('oxidd')}. "
        f"Times are {clock}, with `--repeats {timer.repeats} --timeout {timer.timeout}`."
    )


def section(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)", re.DOTALL)


def replace_section(page: Path, name: str, text: str) -> None:
    changed = section(name).sub(lambda _: f"\n{text}\n\n", page.read_text(encoding="utf-8"))
    page.write_text(changed, encoding="utf-8")
