"""The suite that times certified builds of planning problems, beside Fast Downward.

Each problem is `planning*/NAME.team` and `NAME.pddl`, with `NAME-domain.pddl`, or the like for the start of
its name.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from attrs import evolve
from teamc.compiler import load
from teamc.compiler.loading.machine_files import load_machines
from teamc.compiler.simulate.stepper import Decision, Stepper
from teamc.runtime import Team

from . import tables
from .bench import Bench
from .tables import Row
from .timing import Answer, Command, Timing
from .tools import teamc

SEARCHES = {"LAMA": "lama-first", "Optimal": "seq-opt-lmcut"}


def planning(bench: Bench) -> Iterator[Row]:
    problems = sorted(bench.models.glob("planning*/*.team")) if bench.models else ()
    for path in (each for each in problems if bench.wants(each.stem)):
        package = bench.timer.folder / re.sub(r"\W", "_", f"planned_{path.stem}")
        peers = {
            name: _downward(bench.peers.downward, alias, path)
            for name, alias in SEARCHES.items()
            if bench.peers.downward
        }
        ours, *theirs = bench.timer.measure(teamc("build", path, "-o", package), *peers.values())
        bench.expect(path.stem, ours, "holds")
        row = {
            "Input": path.stem,
            "teamc s": tables.seconds(ours) if ours.is_measured else tables.NOTHING,
            "teamc MB": tables.megabytes(ours),
            "teamc steps": str(_steps(path, package)) if ours.is_decided else tables.NOTHING,
        }
        for name, timing in zip(peers, theirs, strict=True):
            row |= {
                f"{name} s": tables.seconds(_within(timing, bench.timer.timeout)),
                f"{name} steps": str(timing.answer.states or tables.NOTHING),
            }
        yield {**row, "Set": path.parent.name}


def _downward(program: Path, alias: str, task: Path) -> Command:
    domains = (task.with_name(f"{stem}-domain.pddl") for stem in (task.stem, task.stem.partition("-")[0]))
    words = (program, "--alias", alias, next(filter(Path.exists, domains)), task.with_suffix(".pddl"))
    return Command(tuple(map(str, words)), _read_plan)


def _read_plan(_: int, output: str) -> Answer:
    """The plan's length stands in place of a count of states."""
    length = re.search(r"Plan length: (\d+) step", output)
    return Answer(("holds",), int(length[1])) if length else Answer(())


def _within(timing: Timing, timeout: int) -> Timing:
    """The limit ends the search's own process, so the driver exits as usual."""
    is_over = not timing.answer.verdicts and timing.seconds > timeout - 1
    return evolve(timing, seconds=timeout, timed_out=True) if is_over else timing


def _steps(path: Path, package: Path) -> int:
    """Everyone takes its first offer, and contests are drawn."""
    task, random = load(path), Random(0)
    team, stepper = Team(load_machines([package], task).machines), Stepper(task)

    def choose(decision: Decision) -> str:
        return team.actions[decision.who] if decision.kind == "action" else random.choice(decision.options)

    team.reset(state := stepper.start(choose, random))
    steps = 0
    while team.status == "running" and (taken := stepper.step(state, choose, random)):
        team.step(state := taken[1])
        steps += 1
    assert team.status == "succeeded", f"the machines for {path} do not win"
    return steps
