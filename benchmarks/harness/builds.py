"""The suites that time certified builds of the scalable tasks."""

from collections.abc import Iterable, Iterator

from attrs import evolve

from . import tables
from .bench import Bench
from .families import Instance, case, task
from .tables import Row

STOP_SECONDS = 20
LAST_SIZE = 4096

LARGE = (
    case("relay", N=20),
    case("relay", N=200),
    case("rendezvous", N=200),
    case("castles", N=6),
    case("horses", N=9),
    case("gossip", N=32),
    case("ring", N=50),
    case("pursuit", L=64),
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
    return _builds(bench, LARGE)


def shapes(bench: Bench) -> Iterator[Row]:
    return _builds(bench, SHAPES)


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
    return (_build(bench, instance) for instance in bench.instances(instances))


def _build(bench: Bench, instance: Instance) -> Row:
    (timing,) = bench.timer.measure(instance.build())
    verdict = bench.expect(instance.name, timing, "holds")
    return {"Task": instance.name, "Verdict": verdict, **tables.costs(timing)}
