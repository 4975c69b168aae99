"""Problems of the synthesis competition, against Spot's `ltlsynt` if that is on the `PATH`.

Each folder `syntcomp*` of the models has an `expected.tsv` with names and verdicts, and for each name a
`.team` file and an `.ltl` file: a line `ins: a b`, a line `outs: x y`, and the formula. Machines are built
only for the folder `syntcomp`.
"""

import csv
import shutil
from collections.abc import Iterator
from pathlib import Path

from . import tables
from .bench import Bench
from .tables import Row
from .timing import Answer, Command, Timing
from .tools import teamc

_VERDICTS = {"REALIZABLE": ("holds",), "UNREALIZABLE": ("fails",)}


def synthesis(bench: Bench) -> Iterator[Row]:
    for listing in sorted(bench.models.glob("syntcomp*/expected.tsv")) if bench.models else ():
        with listing.open(encoding="utf-8") as lines:
            known = [row for row in csv.DictReader(lines, delimiter="\t") if bench.wants(row["name"])]
        for row in known:
            yield _compared(bench, listing.with_name(f"{row['name']}.team"), row["verdict"])


def _compared(bench: Bench, task: Path, verdict: str) -> Row:
    commands = {
        "teamc s": teamc("check", task, "--no-explain"),
        "ltlsynt s": ltlsynt(task.with_suffix(".ltl"), "--realizability"),
    }
    if verdict == "holds" and task.parent.name == "syntcomp":
        commands["teamc build s"] = teamc("build", task, "--no-explain", "-o", bench.timer.folder / task.stem)
        commands["ltlsynt --aiger s"] = ltlsynt(task.with_suffix(".ltl"), "--aiger")
    asked = {header: command for header, command in commands.items() if command}
    timings = dict(zip(asked, bench.timer.measure(*asked.values()), strict=True))
    for header, timing in timings.items():
        bench.expect(f"{task.stem}, {header.removesuffix(' s')}", timing, verdict)
    cells = {header: _cell(timing) for header, timing in timings.items()}
    return {"Input": task.stem, "Set": task.parent.name, "Verdict": verdict, **cells}


def ltlsynt(problem: Path, flag: str) -> Command | None:
    program = shutil.which("ltlsynt")
    _, outputs, formula = problem.read_text(encoding="utf-8").strip().split("\n", 2)
    words = (flag, f"--outs={','.join(outputs.split()[1:])}", "-f", formula)
    return Command((program, *words), _read_ltlsynt) if program else None


def _read_ltlsynt(status: int, output: str) -> Answer:
    """It ends with 2 at a limit of its own, such as on the number of acceptance sets."""
    return Answer(("unknown",) if status == 2 else _VERDICTS.get(output.partition("\n")[0], ()))


def _cell(timing: Timing) -> str:
    return tables.seconds(timing) if timing.is_measured else tables.NOTHING
