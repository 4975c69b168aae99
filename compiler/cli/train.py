"""`teamc train`: learns a task in a grid world, and writes the curves, the policies and an animation."""

import math
import os
import sys
import tempfile
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from ..base.budget import LimitError
from ..base.diagnostics import Diagnostic, InputError
from ..base.signals import held_signals
from ..base.writing import OutputFolder
from ..driver.supervisor import supervise
from ..model.results import Verdict
from ..train.output import DATA, PICTURES, results_folder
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
from .reports import EXIT_STATUS, print_warnings, show_report
from .terminal import console, print_json, say, say_table

if TYPE_CHECKING:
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
    add("--shaping", action="store_true", help="Q-learners are also paid for their machines' progress")
    add("--ways", type=Path, metavar="FILE", help="start from the ways in an explorer.npz of this world")
    add("-o", "--output", type=Path, metavar="DIR", help="by default, ./STEM_training, after the world")
    add("--no-pictures", dest="pictures", action="store_false", help="skip the curve and the animation")
    add_solver_arguments(parser)
    add_json_argument(parser)


def run(arguments: Namespace) -> int:
    from ..driver.api import build
    from ..train.grid_arrays import GridArrays
    from ..train.saved_ways import read_ways
    from ..train.session import Session

    settings = _settings(arguments)
    world = limited(arguments, lambda: _read_world(arguments))
    path: Path = arguments.output or Path(f"{Path(world.source.name).stem}_training")
    folder = results_folder(path, settings.learner)
    folder.check(f"{settings.learner}.{suffix}" for suffix in DATA + PICTURES * arguments.pictures)
    joint = ["all"] if settings.learner == "centralised" else []
    with command_limits(arguments) as limits:
        report = build(
            world.task, goal=arguments.goal, joint=joint, **solver_settings(arguments), time_limit=limits
        )
    if not report:
        return show_report(report, arguments.json, runs=[])
    if not report.machines:
        raise InputError(Diagnostic("goal", "the goal's team is empty, so there is nobody to train"))
    (result,) = report.results
    grid = limited(
        arguments, lambda: GridArrays(world, result.machines, result.joint.get("all"), goal=result.name)
    )
    if arguments.ways:
        settings = evolve(settings, ways=read_ways(arguments.ways, grid))
    session = Session(grid, settings)
    with held_signals() as signals:
        ending = _train(arguments, session, signals)
        files = {f"{settings.learner}.{suffix}": content for suffix, content in session.finish().items()}
        if files:
            _write(folder, files)
            warnings = [*report.diagnostics, *world.warnings, *session.warnings]
            if ending:
                warnings.append(_cut_short(ending, len(session.runs), settings))
            _show(arguments, session, [path / name for name in files], warnings)
    if ending and not (files and isinstance(ending, LimitError)):
        raise ending
    return EXIT_STATUS[Verdict.UNKNOWN] if ending else 0


def _settings(arguments: Namespace) -> Settings:
    names = ("learner", "steps", "test_every", "test", "rate", "discount", "temperature", "shaping")
    seeds = range(arguments.seed, arguments.seed + arguments.seeds)
    settings = Settings(seeds=seeds, **{name: getattr(arguments, name) for name in names})
    if arguments.ways and settings.learner != "explorer":
        raise InputError(
            Diagnostic("usage", f"--ways is for `explorer`, and `{settings.learner}` learns no ways")
        )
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


def _train(arguments: Namespace, session: "Session", signals: Sequence[int]) -> BaseException | None:
    """Gives what ended it early, if anything did, so that the finished seeds can be saved first."""
    try:
        with command_limits(arguments) as limits, _progress_bar(session) as bar:

            def watch(stages: tuple[str, ...]) -> None:
                if signals:
                    raise KeyboardInterrupt
                if show := bar or limits.progress:
                    show(stages)

            supervise(lambda: session.conduct(pictures=arguments.pictures), evolve(limits, progress=watch))
    except (Exception, KeyboardInterrupt) as error:
        return error
    return None


def _cut_short(ending: BaseException, done: int, settings: Settings) -> Diagnostic:
    cause = ending if isinstance(ending, LimitError) else "the training was interrupted"
    message = f"{cause}, so these are the results of {done} of {len(settings.seeds)} seeds, without pictures"
    rest = settings.seeds[done:]
    hint = f"for the others, give --seed {rest[0]} --seeds {len(rest)} and another -o" if rest else None
    return Diagnostic("limit", message, hint=hint, severity="warning")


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


def _show(
    arguments: Namespace, session: "Session", paths: Sequence[Path], warnings: Sequence[Diagnostic]
) -> None:
    if arguments.json:
        diagnostics = list(map(diagnostic_json, warnings))
        print_json({**session.json(), "files": list(map(str, paths)), "diagnostics": diagnostics})
    else:
        _print_summary(session, arguments.learner)
        say(f"wrote {', '.join(map(str, paths))}")
        print_warnings(warnings)
    sys.stdout.flush()  # A signal may be about to end the process.


def _print_summary(session: "Session", learner: str) -> None:
    curve, seeds = session.curve, len(session.runs)
    say((learner, "bold"), f" on {session.grid.world.source.name}, {seeds} seed{'s' * (seeds > 1)}")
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
    return [0, *rounds[-_SUMMARY_ROWS:], count] if curve.steps[-1] else [count]


def _write(folder: OutputFolder, files: Mapping[str, bytes]) -> None:
    """If the folder has become unfit during the training, the error says where the results are instead."""
    try:
        folder.write(files)
    except InputError as error:
        found = error.diagnostics[0]
        with suppress(InputError, OSError):
            spare = Path(tempfile.gettempdir(), f"teamc-results-{os.urandom(4).hex()}")
            OutputFolder(spare, folder.what).write(files)
            found = evolve(found, hint=f"nothing there was changed; the results are in {spare}")
        raise InputError(found) from None


def _seed(text: str) -> int:
    if not text.isdecimal() or len(text) > 18:
        raise ArgumentTypeError(f"expected a whole number from 0 up, found `{text}`")
    return int(text)


def _fraction(text: str) -> float:
    number = number_or_nan(text)
    if not 0 < number <= 1:
        raise ArgumentTypeError(f"expected a number above 0 and at most 1, found `{text}`")
    return number
