"""The suites that time start-up, and the commands other than `build`, as they are typed."""

from collections.abc import Iterator
from functools import partial

from . import tables
from .bench import Bench
from .families import ROOT, Instance, case, task
from .tables import Row
from .timing import Command
from .tools import plain_teamc, python

LIBRARIES = "import lark, attrs, rich.console, oxidd"
BUTTONS = case("buttons")
SMALL_AND_LARGE = (BUTTONS, case("relay", N=200))


def start_up(bench: Bench) -> Iterator[Row]:
    if bench.wants(BUTTONS.name):
        build = plain_teamc("build", ROOT / "stdlib" / "tasks" / "buttons.team")
        ours, imports = bench.timer.measure(build, python(LIBRARIES))
        bench.expect(LIBRARIES, imports, "holds")
        yield {
            "Verdict": bench.expect("buttons", ours, "holds"),
            "`teamc build buttons.team`, s": tables.seconds(ours),
            f'`python -c "{LIBRARIES}"`, s': tables.seconds(imports),
            "Ratio": tables.ratio(ours, imports),
        }


def commands(bench: Bench) -> Iterator[Row]:
    row = partial(_row, bench)
    for each in bench.instances(SMALL_AND_LARGE):
        package = f"{each.path.stem}_built"
        yield row("`build`", each.name, plain_teamc("build", *each.words, "-o", package))
        yield row("`check`", each.name, plain_teamc("check", *each.words))
        yield row("`verify`", each.name, plain_teamc("verify", *each.words, package))
        yield row("`draw`", each.name, plain_teamc("draw", *each.words, "--max-states", "1000"))
        yield row("`draw`, from the package", each.name, plain_teamc("draw", package, "--max-states", "1000"))
        yield row("`simulate`", each.name, plain_teamc("simulate", *each.words))
        yield row("Importing the package", each.name, python(f"import {package}"))
    for each in bench.instances((task("jammed_relay", N=4), task("jammed_relay", N=200))):
        yield _failure(bench, each)
    for name, formula in _formulas().items():
        if bench.wants(name):
            yield row("`ltl`", name, plain_teamc("ltl", formula))


def _formulas() -> dict[str, str]:
    responses = " & ".join(f"G (a{number} -> F b{number})" for number in range(6))
    return {"one response": "G (a -> F b)", "6 responses": responses}


def _failure(bench: Bench, instance: Instance) -> Row:
    return _row(bench, "A failure, explained", instance.name, plain_teamc("build", *instance.words), "fails")


def _row(bench: Bench, work: str, name: str, command: Command, expected: str = "holds") -> Row:
    (timing,) = bench.timer.measure(command)
    bench.expect(f"{work} on {name}", timing, expected)
    return {"Command": work, "Input": name, "Seconds": tables.seconds(timing), "MB": tables.megabytes(timing)}
