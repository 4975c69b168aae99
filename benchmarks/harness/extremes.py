"""The suite of tasks that are very deep, very wide or very large."""

from collections.abc import Iterator

from . import tables
from .bench import Bench
from .families import Instance, task
from .tables import Row
from .timing import Command
from .tools import teamc

GOALS = 300
BUILT = (
    task("counter", N=1_000_000),
    task("independent", N=2_000),
    task("philosophers", N=5),
    task("battery", N=4, B=10),
    task("kitchen", N=8),
    task("station", N=30),
    task("station_holder", N=30),
    task("station_counted", N=30),
)
VAST = {
    "ispl/mcmas__go_back_n.ispl": ("holds", "fails", "fails", "holds", "fails"),
    "ispl/stv__tmn_protocol_v2.ispl": ("fails", "holds"),
}


def extremes(bench: Bench) -> Iterator[Row]:
    for each in bench.instances(BUILT):
        yield _row(bench, each.name, ["holds"], check=teamc("check", *each.words), build=each.build())
    if bench.wants(name := f"{GOALS} goals"):
        yield _row(bench, name, ["holds"] * GOALS, check=teamc("check", *_many_goals(bench).words))
    for path in bench.files(VAST):
        expected = VAST[f"{path.parent.name}/{path.name}"]
        yield _row(bench, path.stem.partition("__")[2], list(expected), check=teamc("check", path))


def _many_goals(bench: Bench) -> Instance:
    """The independent workers, with a goal for each."""
    domain = task("independent").path.read_text(encoding="utf-8").partition("goal:")[0]
    goals = "".join(f"goal job{n}: <<worker[{n}]>> F done[{n}]\n" for n in range(1, GOALS + 1))
    path = bench.timer.folder / "goals.team"
    path.write_text(domain + goals, encoding="utf-8")
    return Instance(path, {"N": GOALS})


def _row(bench: Bench, name: str, expected: list[str], **commands: Command) -> Row:
    timings = dict(zip(commands, bench.timer.measure(*commands.values()), strict=True))
    row = {"Task": name}
    for command, timing in timings.items():
        row["Verdict"] = bench.expect(f"{command} {name}", timing, *expected)
        row[f"`{command}`, s"] = tables.seconds(timing) if timing.is_measured else "unknown"
        row |= {"MB": tables.megabytes(timing), "Stages, s": tables.stages(timing)}
    return row
