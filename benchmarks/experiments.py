"""Runs the training experiments, and writes docs/experiments.md and its pictures.

    python benchmarks/experiments.py [--dqprm CHECKOUT]

The page's text is in experiments.md.in. With a checkout of cyrusneary/rm-cooperative-marl, the authors'
code runs beside ours.
"""

import argparse
import csv
import json
import platform
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from random import Random

import choices
import numpy as np
from matplotlib.figure import Figure
from teamc.compiler import build, load
from teamc.compiler.base.diagnostics import Source
from teamc.compiler.loading import read_source
from teamc.compiler.train.curves import draw_curves, png_bytes
from teamc.compiler.train.grid_arrays import GridArrays
from teamc.compiler.train.kernel.rules import IS_FAILED
from teamc.compiler.train.pictures import animation
from teamc.compiler.train.reader import read_world
from teamc.compiler.train.results import curve_of
from teamc.compiler.train.runs import accepting, film, test, train
from teamc.compiler.train.settings import TEST_RULES, Settings

HERE = Path(__file__).resolve().parent
STANDARD, OWN, DOCS = HERE.parent / "stdlib" / "tasks", HERE / "tasks", HERE.parent / "docs"
WORLDS = HERE / "worlds"

EARLY = {"buttons": 10_000, "rendezvous": 15_000}
LATE = {"buttons": 100_000, "rendezvous": 60_000}
MANY_SEEDS, FEW_SEEDS, PEER_SEEDS, TRIALS, RANDOM_WORLDS = 50, 3, 2, 2000, 5
EXPLORER_STEPS, SMALL_STEPS, LARGE_STEPS = 50_000, 500_000, 1_000_000
LARGE_TUNING = {"discount": 0.98, "temperature": 0.0005, "rate": 0.5}
OFFERS_TUNING = {"discount": 0.95, "temperature": 0.002}


@cache
def grid_of(name, world=None, joint=False, one_plan=False, **defines):
    file = next(file for folder in (STANDARD, WORLDS, OWN) if (file := folder / f"{name}.team").exists())
    task = load(file, defines=defines)
    report = build(task, joint=["all"] * joint, one_plan=one_plan, explain=False)
    places = read_world(
        world if isinstance(world, Source) else read_source(world or file.with_suffix(".toml")), task
    )
    return GridArrays(places, report.machines, *report.results[0].joint.values())


@cache
def runs_of(grid, **settings):
    print(Path(grid.world.source.name).stem, len(grid.walkers), settings, file=sys.stderr)
    return [run for run, _ in train(grid, Settings(**settings))]


def spread(values):
    low, high = min(values), max(values)
    return f"{low:g}" if low == high else f"{np.median(values):g} ({low:g}–{high:g})"


def final(grid, runs, step=None):
    """Each seed's median score over its last ten tests, or its score in the test at the step."""

    def score(each):
        if grid.rules.finishing:
            return each.length if each.completed else grid.world.episode
        return each.reward

    tests = ([each for each in run.tests if step in (None, each.step)][-10:] for run in runs)
    return spread([np.median(list(map(score, own))) for own in tests])


def table(*rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def picture(name, panels, columns, *, logarithmic_from=None):
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(3.9 * columns, 3.3 * rows), layout="constrained")
    for index, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, index, title=title)
        if logarithmic_from:
            axes.set_xscale("symlog", linthresh=logarithmic_from, linscale=0.4)
        draw_curves(axes, curves)
        if logarithmic_from:
            ticks = (logarithmic_from * 10**power for power in range(5))
            axes.set_xticks([0, *(tick for tick in ticks if tick < axes.get_xlim()[1])])
    (DOCS / "images" / f"{name}.png").write_bytes(png_bytes(figure))


def flags(settings):
    return f"`{' '.join(f'--{name} {value}' for name, value in settings.items())}`"


def offers():
    rows = [
        (
            "World",
            "Shortest",
            *(f"`{each}`{plan}" for each in ("explorer", "dqprm") for plan in ("", ", one plan")),
        )
    ]
    with (WORLDS / "shortest.tsv").open(encoding="utf-8") as file:
        _, *worlds = csv.reader(file, delimiter="\t")
    for task, world, shortest in worlds:
        grids = [grid_of(Path(task).stem, WORLDS / world, one_plan=each) for each in (False, True)]
        figures = (
            final(grid, runs_of(grid, seeds=range(FEW_SEEDS), **settings))
            for settings in ({}, {"learner": "dqprm", "test_every": 5000, **OFFERS_TUNING})
            for grid in grids
        )
        rows.append((Path(world).stem.replace("_", " "), shortest, *figures))
    return table(*rows)


def random_worlds():
    *_, (_, shortest, _, worst) = choices.rows(RANDOM_WORLDS)
    return f"It finds the shortest episode in {shortest}, and at worst takes {worst} times as long."


def crowd():
    cells = [[row, column] for row in range(40) for column in range(40)]
    Random(0).shuffle(cells)
    floor = "\n".join(["." * 40] * 40)
    text = f'map = """\n{floor}"""\n[starts]\nrobot = {cells[:10]}\n[places]\nchore = {cells[10:40]}'
    rows = [("Machines", "Episode length", "CPU seconds of training for each seed")]
    for title, one_plan in (("offers", False), ("one plan", True)):
        grid = grid_of("chores", Source("crowd.toml", text), one_plan=one_plan, R=10, N=30)
        runs = runs_of(grid, seeds=range(FEW_SEEDS))
        rows.append((title, final(grid, runs), spread([round(run.seconds, 1) for run in runs])))
    return table(*rows)


def learners():
    rows, panels = [("Task", "Steps", "Tests", "`explorer`", "`dqprm`")], {}
    for name, steps in LATE.items():
        grid = grid_of(name)
        for step in (EARLY[name], steps):
            for rule in TEST_RULES:
                both = (runs_of(grid, learner=each, steps=steps, test=rule) for each in ("explorer", "dqprm"))
                rows.append((name, f"{step:,}", rule, *(final(grid, runs, step) for runs in both)))
        panels[f"{name}, softmax tests"] = {
            each: curve_of(grid, runs_of(grid, learner=each, steps=20_000, test="softmax", test_every=50))
            for each in ("explorer", "dqprm")
        }
    picture("learners", panels, 2, logarithmic_from=100)
    ((run, learner),) = train(grid_of("buttons"), Settings(steps=10_000, seeds=range(1)))
    (DOCS / "images" / "buttons.gif").write_bytes(animation(learner.grid, film(learner, run, 100)))
    return table(*rows)


def office():
    rows = [("Learner", "Steps", "Of the last ten tests of each seed, completed")]
    for learner, steps, more in (
        ("explorer", (10_000, 50_000), {}),
        ("dqprm", (50_000, 500_000, 1_250_000), {"rate": 0.5, "test_every": 5000}),
    ):
        runs = runs_of(grid_of("office"), learner=learner, steps=steps[-1], **more)
        for step in steps:
            last = [each.completed for run in runs for each in [t for t in run.tests if t.step <= step][-10:]]
            rate = f", rate {more['rate']}" if more else ""
            rows.append((f"`{learner}`{rate}", f"{step:,}", f"{sum(last)} of {len(last)}"))
    return table(*rows)


def run_peer(checkout, name):
    command = [sys.executable, HERE / "dqprm_peer.py", checkout, name, str(LATE[name]), str(PEER_SEEDS)]
    return json.loads(subprocess.check_output(command))


def peer(checkout):
    rows = [("Task", "Code", "Seeds", "Episode length", "Moves a second")]
    for name, steps in LATE.items():
        theirs = None
        if checkout:
            theirs = run_peer(checkout, name)
            lengths = spread([np.median(own[-10:]) for own in theirs["lengths"]])
            rows.append(
                (f"{name}, {steps:,} steps", "the authors'", PEER_SEEDS, lengths, f"{theirs['speed']:,.0f}")
            )
        grid = grid_of(name)
        runs = runs_of(grid, learner="dqprm", steps=steps, seeds=range(MANY_SEEDS))
        speed = sum(run.moves for run in runs) / sum(run.seconds for run in runs)
        ratio = f", {speed / theirs['speed']:.0f} times as many" if theirs else ""
        rows.append(
            (
                f"{name}, {steps:,} steps",
                "`dqprm`",
                MANY_SEEDS,
                final(grid, runs),
                f"{round(speed, -5):,.0f}{ratio}",
            )
        )
    return table(*rows)


def reliable_from(run):
    streaks = (run.tests[start : start + 5] for start in range(len(run.tests) - 4))
    return next((own[0].step for own in streaks if all(each.completed for each in own)), np.inf)


def machines():
    rows, panels = [("Task", "Machines", "States", "Reliable from step", "Last episode length")], {}
    for name, steps in LATE.items():
        panels[name] = {}
        for kind, grid in (("synthesised", grid_of(name)), ("hand-style", grid_of(f"{name}_by_hand"))):
            runs = runs_of(grid, learner="dqprm", steps=steps, seeds=range(MANY_SEEDS))
            sizes = [len(machine.states) for machine in grid.machines]
            states = f"{sizes[0]} each" if len(set(sizes)) == 1 else ", ".join(map(str, sizes))
            rows.append((name, kind, states, spread(list(map(reliable_from, runs))), final(grid, runs)))
            panels[name][kind] = curve_of(grid, runs)
    picture("machines", panels, 2)
    return table(*rows)


def coop():
    small, large = OWN / "coop_small.toml", [STANDARD / f"coop{suffix}.toml" for suffix in ("", "_2", "_3")]
    cases = [("5×5", small, size) for size in (2, 3, 5)] + [
        ("40×40, map 1", large[0], size) for size in (2, 3, 5)
    ]
    cases += [(f"40×40, map {number}", large[number - 1], 3) for number in (2, 3)]
    rows, panels = [("Map", "Agents", "`explorer`", "`dqprm`", "`dqprm`, shaped", "`centralised`")], {}
    for title, world, size in cases:
        grid = grid_of("coop", world, joint=True, N=size)
        steps, tuning = (SMALL_STEPS, {}) if world == small else (LARGE_STEPS, LARGE_TUNING)
        seeds = range(FEW_SEEDS)
        runs = {"explorer": runs_of(grid, steps=EXPLORER_STEPS, seeds=seeds)} | {
            name: runs_of(
                grid,
                learner=name.split(",")[0],
                shaping="shaped" in name,
                steps=steps,
                test_every=steps // 100,
                seeds=seeds,
                **tuning,
            )
            for name in ("dqprm", "dqprm, shaped", "centralised")
        }
        rows.append((title, size, *(final(grid, own) for own in runs.values())))
        panels[f"{title}, {size} agents"] = {learner: curve_of(grid, own) for learner, own in runs.items()}
    picture("coop", panels, 3, logarithmic_from=1000)
    return table(*rows)


def bounds():
    rows = [("Task", "Learner", "Within steps", "Lower bound", "Measured", "Upper bound")]
    for name, kind, steps, limits in (
        ("buttons", "dqprm", 100_000, (22, 26, 40)),
        ("rendezvous", "dqprm", 60_000, (30, 40, 60)),
        ("rendezvous", "explorer", 15_000, (22, 23, 25)),
        ("office", "explorer", 50_000, (22, 100)),
    ):
        grid = grid_of(name)
        ((_, learner),) = train(grid, Settings(learner=kind, steps=steps, seeds=range(1)))
        for limit in limits:
            play = grid.new_play(limit)
            trials = [
                (test(learner, play, limit=limit).completed, *accepting(grid, play)) for _ in range(TRIALS)
            ]
            team, *own = np.mean(trials, axis=0)
            figures = max(0, sum(own) - len(own) + 1), team, min(own)
            rows.append((name, f"`{kind}`", limit, *(f"{figure:.3f}" for figure in figures)))
    return table(*rows)


def failures():
    rows = [("A trip is seen by", "Within steps", "Lower bound", "Measured", "Upper bound")]
    for title, shared in (("the walker", 0), ("all", 1)):
        grid = grid_of("ledge", SHARED=shared)
        ((_, learner),) = train(grid, Settings(learner="dqprm", steps=50_000, seeds=range(1)))
        has_failed = grid.rules.states[:, IS_FAILED].copy()
        grid.rules.states[:, IS_FAILED] = 0  # So that one machine's failure does not hide another's.
        for limit in (100, 300, 1000):
            play, trials = grid.new_play(limit), []
            for _ in range(TRIALS):
                test(learner, play, limit=limit)
                failed = has_failed[play.registers[grid.rules.machine_at :][: len(grid.walkers)]]
                trials.append((failed.any(), *failed))
            team, *own = np.mean(trials, axis=0)
            rows.append((title, limit, *(f"{figure:.3f}" for figure in (max(own), team, min(1, sum(own))))))
    return table(*rows)


def hardware():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return (
        f"one core of {model[1] if model else platform.processor()}, with Python {platform.python_version()}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dqprm", metavar="CHECKOUT")
    checkout = parser.parse_args().dqprm
    page = (
        (HERE / "experiments.md.in")
        .read_text(encoding="utf-8")
        .format(
            learners=learners(),
            office=office(),
            machines=machines(),
            coop=coop(),
            bounds=bounds(),
            failures=failures(),
            offers=offers(),
            random_worlds=random_worlds(),
            crowd=crowd(),
            peer=peer(checkout),
            offers_settings=flags(OFFERS_TUNING),
            hardware=hardware(),
            many=MANY_SEEDS,
            few=FEW_SEEDS,
            trials=f"{TRIALS:,}",
            explorer_steps=f"{EXPLORER_STEPS:,}",
            small_steps=f"{SMALL_STEPS:,}",
            large_steps=f"{LARGE_STEPS:,}",
            large_settings=flags(LARGE_TUNING),
        )
    )
    (DOCS / "experiments.md").write_text(page, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
