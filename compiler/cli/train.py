"""`teamc train`: learns a task in a grid world, and writes the curves, the policies and an animation."""

import math
import os
import sys
import tempfile
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from ..base.diagnostics import Diagnostic, InputError
from ..driver.supervisor import supervise
from ..train.settings import LEARNER_STEPS, TEST_RULES, Settings
from .arguments import (
    add_json_argument,
    add_solver_arguments,
    add_task_arguments,
    load_task,
    number_or_nan,
    positive_integer,
    solver_settings,
)
from .diagnostics import diagnostic_json
from .progress import command_limits, limited
from .reports import print_warnings, show_report
from .terminal import console, print_json, say, say_table

if TYPE_CHECKING:
    from ..train.grid_arrays import GridArrays
    from ..train.results import Curve
    from ..train.session import Session
    from ..train.world import World

_MOST_TESTS = 10**6  # Over all seeds.
_SUMMARY_ROWS = 7  # Between the first and the last.


def add_arguments(parser: ArgumentParser) -> None:
    usual = Settings()
    add_task_arguments(parser)
    add = parser.add_argument
    add("--world", metavar="FILE", help="by default, STEM.toml beside the task")
    add("--learner", choices=LEARNER_STEPS, default=usual.learner, help="by default, %(default)s")
    add("--steps", type=positive_integer, metavar="N", help="by default, 50,000; for Q-learners, 250,000")
    add("--seeds", type=positive_integer, default=len(usual.seeds), metavar="N", help="runs; by default, 10")
    add("--seed", type=_seed, default=0, metavar="N", help="that of the first run; by default, 0")
    add("--test-every", type=positive_integer, default=usual.test_every, metavar="N", help="by default, 1000")
    add("--test", choices=TEST_RULES, help="how tests pick moves; by default, softmax for the Q-learners")
    for name in ("rate", "discount", "temperature"):
        default = getattr(usual, name)
        summary = f"of Q-learning; by default, {default}"
        add(f"--{name}", type=_fraction, default=default, metavar="X", help=summary)
    add("-o", "--output", type=Path, metavar="DIR", help="by default, ./STEM_training, after the world")
    add("--no-pictures", dest="pictures", action="store_false", help="skip the curve and the animation")
    add_solver_arguments(parser)
    add_json_argument(parser)


def run(arguments: Namespace) -> int:
    from ..driver.api import build
    from ..train.grid_arrays import GridArrays

    settings = _settings(arguments)
    world = limited(arguments, lambda: _read_world(arguments))
    folder: Path = arguments.output or Path(f"{Path(world.source.name).stem}_training")
    _check_folder(folder)
    joint = ["all"] if settings.learner == "centralised" else []
    with command_limits(arguments) as limits:
        report = build(
            world.task, goal=arguments.goal, joint=joint, **solver_settings(arguments), time_limit=limits
        )
    if not report:
        return show_report(report, arguments.json, runs=[])
    if not report.machines:
        raise InputError(Diagnostic("goal", "the goal's team is empty, so there is nobody to train"))
    arena = limited(arguments, lambda: GridArrays(world, report.machines, *report.results[0].joint.values()))
    session, files = _train(arguments, arena, settings)
    paths = _write(folder, {f"{settings.learner}.{suffix}": content for suffix, content in files.items()})

    warnings = (*report.diagnostics, *world.warnings, *session.warnings)
    if arguments.json:
        diagnostics = list(map(diagnostic_json, warnings))
        print_json({**session.json(), "files": list(map(str, paths)), "diagnostics": diagnostics})
    else:
        _print_summary(session, settings)
        say(f"wrote {', '.join(map(str, paths))}")
        print_warnings(warnings)
    return 0


def _settings(arguments: Namespace) -> Settings:
    names = ("learner", "steps", "test_every", "test", "rate", "discount", "temperature")
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    settings = Settings(seeds=seeds, **{name: getattr(arguments, name) for name in names})
    if len(seeds) * math.ceil(settings.total_steps / settings.test_every) > _MOST_TESTS:
        hint = "raise --test-every, or lower --steps or --seeds"
        raise InputError(Diagnostic("limit", f"that would be more than {_MOST_TESTS:,} tests", hint=hint))
    return settings


def _read_world(arguments: Namespace) -> "World":
    from ..loading import read_source
    from ..train.reader import read_world

    task = load_task(arguments)
    beside = Path(arguments.file).with_suffix(".toml")
    if arguments.world is None and not beside.exists():
        hint = "write one, or name one with --world; `teamc example buttons` copies a sample"
        raise InputError(
            Diagnostic("file", f"training needs a world, and there is no file {beside}", hint=hint)
        )
    return read_world(read_source(beside if arguments.world is None else arguments.world), task)


def _train(
    arguments: Namespace, arena: "GridArrays", settings: Settings
) -> tuple["Session", dict[str, bytes]]:
    from ..train.session import Session

    session = Session(arena, settings)
    with command_limits(arguments) as limits, _progress_bar(session) as show:
        files = supervise(
            lambda: session.conduct(pictures=arguments.pictures),
            evolve(limits, progress=show or limits.progress),
        )
    return session, files


@contextmanager
def _progress_bar(session: "Session") -> Generator[Callable[[tuple[str, ...]], None] | None]:
    """In a terminal, what draws the bar anew."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import Progress

    with Progress(console=console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda stages: bar.update(
            task, completed=session.progress, description="".join(stages[-1:]), refresh=True
        )


def _print_summary(session: "Session", settings: Settings) -> None:
    curve, seeds = session.curve, len(settings.seeds)
    say((settings.learner, "bold"), f" on {session.arena.world.source.name}, {seeds} seed{'s' * (seeds > 1)}")
    rows = [
        [
            f"{curve.steps[index]:,}",
            f"{round(curve.completed[index] * seeds)} of {seeds}",
            f"{curve.quartiles[1, index]:g}",
            f"{curve.quartiles[0, index]:g} to {curve.quartiles[2, index]:g}",
        ]
        for index in _milestones(curve)
    ]
    say_table(["steps", "completed", f"median {curve.measure}", "quartiles"], rows)
    moves, seconds = sum(run.moves for run in session.runs), sum(run.seconds for run in session.runs)
    say(f"{moves:,} moves in {seconds:.2f} s")


def _milestones(curve: "Curve") -> Sequence[int]:
    """The test before training, those numbered 1, 2, 5, 10, 20 and so on, and the last."""
    count = len(curve.steps) - 1
    rounds = [digit * 10**power for power in range(7) for digit in (1, 2, 5) if digit * 10**power < count]
    return [0, *rounds[-_SUMMARY_ROWS:], count]


def _check_folder(folder: Path) -> None:
    """Before the training, which would otherwise be lost."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise _unwritable(folder, f"{existing} is not a writable folder")


def _write(folder: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Earlier results give way only once all the new ones are on disk."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".teamc-", dir=folder) as scratch:
            for name, content in files.items():
                Path(scratch, name).write_bytes(content)
            return [Path(scratch, name).replace(folder / name) for name in files]
    except OSError as error:
        raise _unwritable(folder, error.strerror or str(error)) from None


def _unwritable(folder: Path, cause: str) -> InputError:
    hint = "choose another folder with -o"
    return InputError(Diagnostic("output", f"cannot write the results to {folder}: {cause}", hint=hint))


def _seed(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise ArgumentTypeError(f"expected a whole number from 0 up, found `{text}`")
    return int(text)


def _fraction(text: str) -> float:
    number = number_or_nan(text)
    if not 0 < number <= 1:
        raise ArgumentTypeError(f"expected a number above 0 and at most 1, found `{text}`")
    return number
