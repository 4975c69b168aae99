"""What the commands do, as functions. Bad input raises `InputError`; every other outcome is a `Report`."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import cast

from attrs import evolve

from ...runtime.machine import Machine
from ..base.budget import stage
from ..base.diagnostics import Diagnostic, InputError
from ..loading import load, loads
from ..model.ir import Task
from ..model.queries import choose_coalitions, choose_goal, choose_queries
from ..model.results import Options, Result, Verdict
from ..pipeline import pipeline
from .job import Job
from .report import Report
from .supervisor import Limits

Place = str | os.PathLike[str]

_MOST_BITS_EXPLAINED_UNASKED = 24


def check(
    task: Task | Place,
    *,
    goal: str | None = None,
    defines: Mapping[str, int] = {},
    format: str | None = None,
    max_memory: int = Options().max_memory,
    perfect_information: bool = False,
    uniform: bool = False,
    explain: bool = True,
    time_limit: float | Limits | None = None,
) -> Report:
    """A verdict for each goal and check, or for the one named `goal`.

    `task` is a path, the text of a task if it has a line break, or what `load` or `loads` returned.
    """
    job = Job(goal)
    options = Options(max_memory, perfect_information, uniform)

    def work() -> None:
        loaded = _read(task, defines, format)
        queries = choose_queries(loaded, goal)
        game = job.open(loaded, queries, options)
        for query in queries:
            job.answer(query, partial(pipeline.decide, game, query, options))
        # Failing formulas are normal in ISPL files, and explaining one can cost more than all the verdicts.
        is_costly = loaded.language == "ispl" and len(game.system.now) > _MOST_BITS_EXPLAINED_UNASKED
        if explain and (goal or not is_costly):
            job.advise(game, options, built=False)

    return job.conduct(work, _limits(time_limit))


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
    explain: bool = True,
    time_limit: float | Limits | None = None,
) -> Report:
    """Certified machines for a goal, in `Report.machines`. If it holds, the package goes to `output`."""
    from ..emit.output import check_destination
    from ..emit.package import package_files

    job = Job(goal)
    files: dict[str, str] = {}

    def work() -> None:
        loaded = _read(task, defines, format)
        query = choose_goal(loaded, goal)
        coalitions = choose_coalitions(query, [joint] if isinstance(joint, str) else joint)
        if output is not None:
            check_destination(Path(output))
        options = Options(max_memory, perfect_information, joint=coalitions)
        game = job.open(loaded, [query], options)

        def solve() -> Result:
            result = _owning_up(loaded, pipeline.synthesise(game, query, options))
            if result.verdict is Verdict.HOLDS:
                with stage("writing"):
                    files.update(package_files(loaded, result, tests=tests))
            return result

        job.answer(query, solve)
        if explain:
            job.advise(game, options, built=True)

    report = job.conduct(work, _limits(time_limit))
    if report.verdict is Verdict.HOLDS:
        report = evolve(report, files=files)
        if output is not None:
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
    from ..loading.machine_files import load_machines
    from .external_machines import for_team, verified

    job = Job(goal)

    def work() -> None:
        loaded = _read(task, defines, format)
        query = choose_goal(loaded, goal)
        if isinstance(machines, Mapping):
            found, notes = cast("Mapping[str, Machine]", machines), ()
        else:
            places = [machines] if isinstance(machines, str | os.PathLike) else machines
            with stage("reading"):
                found, notes = load_machines(places, loaded, symbols)
        found, gaps = for_team(query, found)
        job.warn((*notes, *gaps))
        game = job.open(loaded, [query], Options())
        job.answer(query, partial(verified, game, query, found))

    return job.conduct(work, _limits(time_limit))


def _read(task: Task | Place, defines: Mapping[str, int], format: str | None) -> Task:
    if isinstance(task, Task):
        if defines or format:
            raise TypeError("this task is already loaded; give `defines` and `format` to `load` or `loads`")
        return task
    with stage("reading"):
        if isinstance(task, str) and "\n" in task:
            return loads(task, defines=defines, format=format or "team")
        if isinstance(task, str) and re.search(r"\b(goal|check)\b.*:", task) and not os.path.exists(task):
            hint = "a text without a line break is taken for a path; end it with one, or use `loads`"
            raise InputError(Diagnostic("file", "there is no such file", hint=hint))
        return load(task, defines=defines, format=format)


def _limits(time_limit: float | Limits | None) -> Limits:
    return time_limit if isinstance(time_limit, Limits) else Limits(time_limit)


def _owning_up(task: Task, result: Result) -> Result:
    """Machines built under perfect information read more than the task's agents see, so are not local."""
    for agent, machine in result.machines.items():
        seen = set(task.agent[agent].view)
        if unseen := [name for name in machine.variables if name not in seen]:
            warning = Diagnostic(
                "not-local",
                f"these machines need perfect information: that of `{agent}` reads `{unseen[0]}`, "
                f"which `{agent}` does not see",
                hint="give each the whole state; `teamc verify` refuses them for the task as written",
                severity="warning",
            )
            return evolve(
                result,
                reason="built as if every agent saw everything, so each machine needs the whole state",
                certified=tuple(name for name in result.certified if name != "local"),
                diagnostics=(*result.diagnostics, warning),
            )
    return result
