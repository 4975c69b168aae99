"""The suites that time certified builds of the scalable tasks."""

import math
from collections.abc import Iterable, Iterator

from attrs import evolve

from . import tables
from .bench import Bench
from .families import Instance, case, task
from .tables import Row
from .timing import Timing

MOST_BYTES = 2e9
STOP_SECONDS = 20
LAST_SIZE = 4096

LARGE = (
    case("relay", N=200),
    case("rendezvous", N=200),
    case("castles", N=6),
    case("horses", N=9),
    case("gossip", N=32),
    case("ring", N=50),
    case("pursuit", L=64),
)
SIZES = (
    *(case(stem, N=size) for stem in ("relay", "rendezvous") for size in (10, 50, 200)),
    *(case("castles", N=size) for size in (1, 2, 3, 4)),
)
SHAPES = (
    task("warehouse", N=4, R=2),
    task("warehouse", N=5, R=3),
    task("kitchen", N=3),
    task("kitchen", N=6),
    task("responses", N=4),
    task("responses", N=16),
    task("patrol", N=4),
    task("patrol", N=32),
    task("vaults", N=4),
    task("vaults", N=12),
    task("chores", R=10, N=30),
    task("couriers", C=4, N=12),
    task("shelves", N=6, Q=6),
    task("spread", N=6),
    task("spread", N=10),
)
# The last constant of each is the one that doubles.
SMALLEST = (
    case("relay", N=16),
    case("rendezvous", N=16),
    case("castles", N=1),
    case("horses", N=4),
    case("gossip", N=4),
    case("ring", N=4),
    case("pursuit", L=8),
    task("warehouse", R=2, N=4),
    task("kitchen", N=2),
    task("responses", N=4),
    task("patrol", N=4),
    task("vaults", N=4),
)


def large(bench: Bench) -> Iterator[Row]:
    yardstick = bench.models and bench.peers.ask_mcmas_uniformly(bench.models / "scale" / "relay_20.ispl")
    for instance in bench.instances(LARGE):
        ours, row = _build(bench, instance)
        if yardstick:
            (theirs,) = bench.timer.measure(yardstick)
            bench.expect("MCMAS on relay_20", theirs, "holds")
            met = ours.is_decided and ours.seconds <= theirs.seconds / 3 and ours.peak_bytes < MOST_BYTES
            row = {**row, "Target": tables.target(f"{tables.figure(theirs.seconds / 3)} s, 2 GB", met)}
        yield row


def sizes(bench: Bench) -> Iterator[Row]:
    return _builds(bench, SIZES)


def shapes(bench: Bench) -> Iterator[Row]:
    return _builds(bench, SHAPES)


def growth(bench: Bench) -> Iterator[Row]:
    for stem in filter(bench.wants, ("relay", "rendezvous")):
        both = small, big = bench.timer.measure(case(stem, N=20).build(), case(stem, N=200).build())
        for timing in both:
            bench.expect(stem, timing, "holds")
        row = {"Task": stem, "N=20, s": tables.seconds(small), "N=200, s": tables.seconds(big)}
        met = small.is_decided and big.is_decided
        if met:
            # Start-up is most of a small build, and would hide the growth.
            power = math.log10(sum(big.answer.stages.values()) / sum(small.answer.stages.values()))
            row["Exponent"] = f"{math.log10(big.seconds / small.seconds):.2f}"
            row["Without start-up"] = f"{power:.2f}"
            met = power <= 2
        yield {**row, "Target": tables.target("2", met)}


def stops(bench: Bench) -> Iterator[Row]:
    timer = evolve(bench.timer, timeout=min(bench.timer.timeout, STOP_SECONDS))
    for instance in bench.instances(SMALLEST):
        constant = list(instance.defines)[-1]
        row, ending = {"Largest built": f"{instance.path.stem}: none"}, "not tried"
        while instance.defines[constant] <= LAST_SIZE:
            timing = timer.run(instance.build())
            if not timing.is_decided:
                ending = f"over {timer.timeout} s" if timing.timed_out else timing.answer.reason
                break
            bench.expect(instance.name, timing, "holds")
            row = {"Largest built": instance.name, **tables.costs(timing)}
            instance = evolve(
                instance, defines={**instance.defines, constant: 2 * instance.defines[constant]}
            )
        yield {**row, "Twice that": ending}


def _builds(bench: Bench, instances: Iterable[Instance]) -> Iterator[Row]:
    return (_build(bench, instance)[1] for instance in bench.instances(instances))


def _build(bench: Bench, instance: Instance) -> tuple[Timing, Row]:
    (timing,) = bench.timer.measure(instance.build())
    verdict = bench.expect(instance.name, timing, "holds")
    return timing, {"Task": instance.name, "Verdict": verdict, **tables.costs(timing)}
