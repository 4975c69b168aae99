"""Times teamc, beside whichever peers it is given, and prints Markdown tables.

    python benchmarks/run.py [SUITE...] [--models FOLDER] [--mcmas PATH] [--stv CHECKOUT] [--eve PATH]

With `--write`, it stores the results in benchmarks/results/, and sums up all that are stored in
docs/performance.md and README.md. The suite `none` runs nothing. Exits with 1 if a verdict differs from a
peer's or from the known one, or if a run breaks.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import (
    against_peers,
    builds,
    commands,
    extremes,
    planning,
    results,
    shuffled,
    summaries,
    synthesis,
    tables,
)
from harness.bench import Bench
from harness.families import ROOT
from harness.timing import SLOW, Timer
from harness.tools import Peers
from teamc.compiler.cli.arguments import positive_integer

SUITES: dict[str, Callable[[Bench], Iterator[tables.Row]]] = {
    "start-up": commands.start_up,
    "full-view": against_peers.full_view,
    "uniform": against_peers.uniform,
    "stv": against_peers.stv,
    "equilibria": against_peers.equilibria,
    "release": against_peers.release,
    "extremes": extremes.extremes,
    "builds": builds.large,
    "shapes": builds.shapes,
    "shuffled": shuffled.shuffled,
    "commands": commands.commands,
    "stops": builds.stops,
    "synthesis": synthesis.synthesis,
    "planning": planning.planning,
}
SLOWEST = ("stops", "synthesis", "planning")
DEFAULT = [name for name in SUITES if name not in SLOWEST]
# These print their own figures, which stand on their own pages.
SCRIPTS = ("ltl", "runtime", "matea")


def existing(text: str) -> Path:
    path = Path(text).absolute()  # Following a link would leave a virtual environment.
    if not path.exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return path


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    others = ", ".join((*SLOWEST, "all (those so far)", "none", *SCRIPTS))
    choices = f"{', '.join(DEFAULT)} (by default, these), {others}"
    add("suites", nargs="*", metavar="SUITE", default=DEFAULT, help=choices)
    add("--models", type=existing, metavar="FOLDER", help="the models, in ispl/, srml/, scale/ and so on")
    add("--mcmas", type=existing, metavar="PATH", help="the MCMAS program")
    add("--stv", type=existing, metavar="CHECKOUT", help="a checkout of blackbat13/stv")
    add("--stv-python", type=existing, metavar="PATH", default=sys.executable, help="a Python for STV")
    add("--eve", type=existing, metavar="PATH", help="a program that passes `n|e|a FILE` on to EVE")
    add("--downward", type=existing, metavar="PATH", help="Fast Downward's fast-downward.py")
    add("--release", type=existing, metavar="PATH", help="the `teamc` program of an earlier release")
    add(
        "--repeats",
        type=positive_integer,
        default=3,
        help=f"by default, 3; a run of over {SLOW:g} s is the last",
    )
    add("--timeout", type=positive_integer, default=45, help="CPU seconds for each run; by default, 45")
    add("--clock", choices=("wall", "cpu"), default="wall", help="cpu suits a busy machine")
    either = parser.add_mutually_exclusive_group().add_argument
    either("--only", default="", metavar="TEXT", help="just the inputs with this in their name")
    either("--write", type=existing, nargs="?", const=ROOT, metavar="CHECKOUT", help="by default, this one")
    arguments = parser.parse_args()

    if "all" in arguments.suites:
        arguments.suites = [*SUITES, *(name for name in arguments.suites if name not in ("all", *SUITES))]
    arguments.suites = [name for name in arguments.suites if name != "none"]
    for name in arguments.suites:
        if name not in (*SUITES, *SCRIPTS):
            parser.error(f"there is no suite {name}; choose from {choices}")
    return arguments


def run_suite(bench: Bench, name: str, root: Path | None) -> None:
    rows: list[tables.Row] = []
    for row in SUITES[name](bench):
        print(f"{name}: {' | '.join(row.values())}", file=sys.stderr)
        rows.append(row)
    print(tables.markdown(rows) if rows else "No inputs: see --models and --only.")
    if root and rows:
        results.save(name, rows, tables.hardware(bench.timer), root)


def run_script(bench: Bench, name: str) -> None:
    if status := subprocess.call([sys.executable, Path(__file__).with_name(f"{name}.py")]):
        bench.problems.append(f"{name}.py: exit status {status}")


def main() -> int:
    arguments = parse_arguments()
    peers = Peers(
        arguments.mcmas,
        arguments.stv,
        arguments.stv_python,
        arguments.eve,
        arguments.downward,
        arguments.release,
    )
    with tempfile.TemporaryDirectory() as folder:
        timer = Timer(Path(folder), arguments.repeats, arguments.timeout, arguments.clock)
        bench = Bench(timer, peers, arguments.models, arguments.only)
        print(tables.hardware(timer))
        for name in arguments.suites:
            print(f"\n## {name}\n", flush=True)
            if name in SUITES:
                run_suite(bench, name, arguments.write)
            else:
                run_script(bench, name)
    if arguments.write:
        summaries.write_pages(arguments.write)
    for problem in bench.problems:
        print(f"error: {problem}", file=sys.stderr)
    return 1 if bench.problems else 0


if __name__ == "__main__":
    sys.exit(main())
