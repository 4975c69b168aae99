"""The suite that shows whether time depends on names, or on the order of declarations."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random

from . import tables
from .bench import Bench
from .families import case
from .shuffle_ispl import shuffle_ispl
from .shuffle_team import shuffle_team
from .tables import Row
from .timing import Command
from .tools import teamc

SEEDS = (1, 2)
TEAM = (
    case("relay", N=100),
    case("rendezvous", N=100),
    case("castles", N=3),
    case("horses", N=7),
    case("gossip", N=16),
    case("ring", N=25),
    case("pursuit", L=32),
)
ISPL = ("relay_100", "rendezvous_100", "castles_322", "horses_8")


def shuffled(bench: Bench) -> Iterator[Row]:
    for each in bench.instances(TEAM):
        copies = _copies(bench, each.path, partial(shuffle_team, defines=each.defines))
        yield _row(bench, each.name, each.build(), [teamc("build", copy) for copy in copies])
    for path in bench.files(f"scale/{name}.ispl" for name in ISPL):
        copies = _copies(bench, path, shuffle_ispl)
        first, *others = (teamc("check", each, "--as-mcmas") for each in (path, *copies))
        yield _row(bench, path.name, first, others)


def _copies(bench: Bench, path: Path, shuffle: Callable[[str, Random], str]) -> Iterator[Path]:
    for seed in SEEDS:
        copy = bench.timer.folder / f"seed_{seed}_{path.name}"
        copy.write_text(shuffle(path.read_text(encoding="utf-8"), Random(seed)), encoding="utf-8")
        yield copy


def _row(bench: Bench, name: str, command: Command, copies: list[Command]) -> Row:
    original, *others = bench.timer.measure(command, *copies)
    bench.expect(name, original, "holds")
    for other in others:
        bench.expect(f"{name}, shuffled", other, "holds")
        bench.expect_states(f"{name}, shuffled", other.answer.states, original.answer.states)
    worst = max(others, key=lambda timing: (not timing.is_decided, timing.seconds))
    return {
        "Input": name,
        "As written, s": tables.seconds(original),
        "Shuffled, s": ", ".join(map(tables.seconds, others)),
        "Worst ratio": tables.ratio(worst, original),
        "Stages of the worst, s": tables.stages(worst),
    }
