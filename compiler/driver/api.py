"""What the commands do, as functions. Bad input raises `InputError`; every other outcome is a `Report`."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import cast

from attrs import evolve

from ...runtime.machine import Machine
from ..base.budget import stage
from ..base.context import current
from ..base.diagnostics import Diagnostic, InputError
from ..base.effort import Effort
from ..loading import load, loads
from ..loading.frontends import frontend_of
from ..model.ir import Task
from ..model.queries import choose_coalitions, choose_goal, choose_queries
from ..model.results import Options, Result, Verdict
from ..pipeline import parts, pipeline
from .calls import call
from .job import Job
from .report import Report
from .supervisor import Limits

Place = str | os.PathLike[str]
_Reader = Callable[[], Task]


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
    as_mcmas: bool = False,
    effort: float | Effort | None = None,
    time_limit: float | Limits | None = None,
) -> Report:
    """A verdict for each goal and check, or for the one named `goal`.

    `task` is a path, the text of a task if it has a line break, or what `load` or `loads` returned. The
    keywords are the command's options, with `defines` for `-D`. `effort` is a factor, or an `Effort` that
    sets each bound. `time_limit` is in seconds, or is a `Limits`.
    """
    options = Options(max_memory, perfect_information, uniform, as_mcmas=as_mcmas)
    return call(
        partial(_check, _reader(task, defines, format), goal, options, explain), goal, time_limit, effort
    )


def _check(read: _Reader, goal: str | None, options: Options, explain: bool, job: Job) -> None:
    task = read()
    queries = choose_queries(task, goal)
    game = job.open(task, queries, options)
    for query in queries:
        job.answer(query, partial(parts.decide, game, query, options))
    # Explaining one formula of such a list can cost more than all the verdicts.
    is_costly = (
        frontend_of(task).lists_formulas and len(game.system.now) > current().effort.bits_explained_unasked
    )
    if explain and (goal or not is_costly):
        job.advise(game, options, built=False)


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
    one_plan: bool = False,
    tests: bool = False,
    explain: bool = True,
    as_mcmas: bool = False,
    effort: float | Effort | None = None,
    time_limit: float | Limits | None = None,
) -> Report:
    """Certified machines for a goal, in `Report.machines`. If it holds, the package goes to `output`."""
    coalitions = [joint] if isinstance(joint, str) else [c if isinstance(c, str) else tuple(c) for c in joint]
    options = Options(max_memory, perfect_information, one_plan=one_plan, as_mcmas=as_mcmas)
    folder = None if output is None else Path(output)
    work = partial(_build, _reader(task, defines, format), folder, goal, options, coalitions, tests, explain)
    report = call(work, goal, time_limit, effort)
    if report.verdict is Verdict.HOLDS and folder:
        report.write(folder)
    return report


def _build(
    read: _Reader,
    folder: Path | None,
    goal: str | None,
    options: Options,
    coalitions: Sequence[str | Sequence[str]],
    tests: bool,
    explain: bool,
    job: Job,
) -> None:
    from ..emit.output import check_destination
    from ..emit.package import package_files

    task = read()
    query = choose_goal(task, goal)
    options = evolve(options, joint=choose_coalitions(query, coalitions))
    if folder:
        check_destination(folder, task.source.name)
    game = job.open(task, [query], options)
    files: dict[str, str] = {}

    def solve() -> Result:
        result = _owning_up(task, parts.synthesise(game, query, options))
        if result.verdict is Verdict.HOLDS:
            with stage("writing"):
                files.update(package_files(task, result, tests=tests))
        return result

    job.answer(query, solve, files)
    if explain:
        job.advise(game, options, built=True)


def verify(
    task: Task | Place,
    machines: Mapping[str, Machine] | Place | Iterable[Place],
    *,
    goal: str | None = None,
    defines: Mapping[str, int] = {},
    format: str | None = None,
    symbols: Mapping[str, str] = {},
    as_mcmas: bool = False,
    effort: float | Effort | None = None,
    time_limit: float | Limits | None = None,
) -> Report:
    """Certifies machines, given by agent or as stored files. `fails` comes with a run that cheats them.

    `symbols` is the command's `--map`.
    """
    if isinstance(machines, Mapping):
        given = dict(cast("Mapping[str, Machine]", machines))
    else:
        given = [
            os.fspath(each) for each in ([machines] if isinstance(machines, str | os.PathLike) else machines)
        ]
    options = Options(as_mcmas=as_mcmas)
    work = partial(_verify, _reader(task, defines, format), given, goal, dict(symbols), options)
    return call(work, goal, time_limit, effort)


def _verify(
    read: _Reader,
    machines: dict[str, Machine] | list[str],
    goal: str | None,
    symbols: Mapping[str, str],
    options: Options,
    job: Job,
) -> None:
    from ..loading.machine_files import load_machines
    from .external_machines import for_team, verified

    task = read()
    query = choose_goal(task, goal)
    if isinstance(machines, dict):
        found, notes = machines, ()
    else:
        with stage("reading"):
            found, notes = load_machines(machines, task, symbols)
    found, gaps = for_team(query, found)
    job.warn((*notes, *gaps))
    game = job.open(task, [query], options)
    job.answer(query, lambda: pipeline.unless_vacuous(game, verified(game, query, found), options))


def _reader(task: Task | Place, defines: Mapping[str, int], format: str | None) -> _Reader:
    if isinstance(task, Task) and (defines or format):
        raise TypeError("this task is already loaded; give `defines` and `format` to `load` or `loads`")
    return partial(_read, task if isinstance(task, Task | str) else Path(task), dict(defines), format)


def _read(task: Task | Place, defines: Mapping[str, int], format: str | None) -> Task:
    if isinstance(task, Task):
        return task
    with stage("reading"):
        if isinstance(task, str) and "\n" in task:
            return loads(task, defines=defines, format=format or "team")
        if isinstance(task, str) and re.search(r"\b(goal|check)\b.*:", task) and not os.path.exists(task):
            hint = "a text without a line break is taken for a path; end it with one, or use `loads`"
            raise InputError(Diagnostic("file", "there is no such file", hint=hint))
        return load(task, defines=defines, format=format)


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
                diagnostics=(*result.diagnostics, warning),
            )
    return result
