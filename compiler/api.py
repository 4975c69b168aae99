"""What the commands do, as functions. Bad input raises `InputError`; every other outcome is a `Report`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..runtime.machine import Machine
from . import pipeline
from .budget import stage
from .inquiry import Inquiry
from .limits import Limits
from .loading import load, loads
from .model.ir import Task
from .queries import choose_coalitions, choose_goal, choose_queries
from .report import Report
from .results import Options, Verdict

Place = str | os.PathLike[str]


def check(
    task: Task | Place,
    *,
    goal: str | None = None,
    defines: Mapping[str, int] = {},
    format: str | None = None,
    max_memory: int = Options().max_memory,
    perfect_information: bool = False,
    uniform: bool = False,
    time_limit: float | Limits | None = None,
) -> Report:
    """A verdict for each goal and check, or for the one named `goal`.

    `task` is a path, the text of a task if it has a line break, or what `load` or `loads` returned.
    """
    inquiry = Inquiry(goal)
    options = Options(max_memory, perfect_information, uniform)

    def work() -> None:
        loaded = _read(task, defines, format)
        queries = choose_queries(loaded, goal)
        game = inquiry.open(loaded, queries, options)
        for query in queries:
            if result := inquiry.answer(game, query, partial(pipeline.decide, game, query, options)):
                inquiry.record(result)

    return inquiry.conduct(work, _limits(time_limit))


def build(
    task: Task | Place,
    output: Place | None = None,
    *,
    goal: str | None = None,
    defines: Mapping[str, int] = {},
    format: str | None = None,
    max_memory: int = Options().max_memory,
    perfect_information: bool = False,
    joint: Iterable[str | Sequence[str]] = (),
    tests: bool = False,
    time_limit: float | Limits | None = None,
) -> Report:
    """Certified machines for a goal, in `Report.machines`. If it holds, the package goes to `output`."""
    from .emit.package import package_files
    from .output import check_destination

    inquiry = Inquiry(goal)

    def work() -> None:
        loaded = _read(task, defines, format)
        query = choose_goal(loaded, goal)
        coalitions = choose_coalitions(loaded, query, [joint] if isinstance(joint, str) else joint)
        if output is not None:
            check_destination(Path(output))
        options = Options(max_memory, perfect_information, joint=coalitions)
        game = inquiry.open(loaded, [query], options)
        if result := inquiry.answer(game, query, partial(pipeline.synthesise, game, query, options)):
            files: Mapping[str, str] = {}
            if result.verdict is Verdict.HOLDS:
                with stage("writing"):
                    files = package_files(loaded, result, tests=tests, defines=defines)
            inquiry.record(result, files)

    report = inquiry.conduct(work, _limits(time_limit))
    if output is not None and report.files:
        report.write(output)
    return report


def verify(
    task: Task | Place,
    machines: Mapping[str, Machine] | Place | Iterable[Place],
    *,
    goal: str | None = None,
    defines: Mapping[str, int] = {},
    format: str | None = None,
    symbols: Mapping[str, str] = {},
    time_limit: float | Limits | None = None,
) -> Report:
    """Certifies machines, given by agent or as stored files. `fails` comes with a run that cheats them."""
    from .stored import load_machines

    inquiry = Inquiry(goal)

    def work() -> None:
        loaded = _read(task, defines, format)
        query = choose_goal(loaded, goal)
        places = [machines] if isinstance(machines, str | os.PathLike) else machines
        found, warnings = (
            (machines, ()) if isinstance(machines, Mapping) else load_machines(places, loaded, symbols)
        )
        inquiry.warn(warnings)
        game = inquiry.open(loaded, [query], Options())
        if result := inquiry.answer(game, query, partial(pipeline.verify, game, query, found)):
            inquiry.record(result)

    return inquiry.conduct(work, _limits(time_limit))


def _read(task: Task | Place, defines: Mapping[str, int], format: str | None) -> Task:
    if isinstance(task, Task):
        return task
    with stage("reading"):
        if isinstance(task, str) and "\n" in task:
            return loads(task, defines=defines, format=format or "team")
        return load(task, defines=defines, format=format)


def _limits(time_limit: float | Limits | None) -> Limits:
    return time_limit if isinstance(time_limit, Limits) else Limits(time_limit)
