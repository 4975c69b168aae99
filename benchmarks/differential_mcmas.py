"""Compares verdicts with those of MCMAS 1.3.0 on random small ISPL models. Exits with 1 if any differ.

python benchmarks/differential_mcmas.py PATH_TO_MCMAS [--models 1000] [--seed 0] [--uniform] [--record FILE]
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from teamc.compiler.loading import loads
from teamc.compiler.model.results import Options, Verdict
from teamc.compiler.pipeline.pipeline import decide, open_game
from teamc.compiler.solve.checks import model_warnings

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from support.random_ispl import Model

SECONDS = 2
DIFFERENT = "unexplained differences"


def run_mcmas(binary: Path, text: str, *flags: str) -> list[bool]:
    """The verdicts that it prints before it ends, crashes or runs out of time."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.ispl").write_text(text, encoding="utf-8")
        try:
            command = [binary, *flags, "model.ispl"]
            output = subprocess.run(command, cwd=folder, capture_output=True, timeout=SECONDS).stdout
        except subprocess.TimeoutExpired:
            return []
    return [word == b"TRUE" for word in re.findall(rb"is (TRUE|FALSE) in the model", output)]


def known_fault(binary: Path, seed: int, number: int, holds: bool) -> str | None:
    """Under fairness, MCMAS has two ways of reading states that it has removed. Each can be avoided."""
    for fault, spells_out_until in (("its cache", False), ("its A(p U q)", True)):
        model = Model(Random(seed), spells_out_until=spells_out_until)
        text = model.text_with([model.formulas[number]])
        if model.is_fair and run_mcmas(binary, text, "-nobddcache") == [holds]:
            return fault
    return None


def compare(binary: Path, seed: int, uniform: bool, tally: Counter[str]) -> list[bool]:
    """Counts the outcomes for one model, and returns MCMAS's verdicts unless one is a known fault."""
    model, options = Model(Random(seed), tame=uniform), Options(uniform=uniform, as_mcmas=True)
    task = loads(model.text, format="ispl")
    game = open_game(task, options)
    tally.update(f"models with the warning {warning.code}" for warning in model_warnings(game))
    tally["models with fairness"] += model.is_fair
    theirs = run_mcmas(binary, model.text, *(("-uniform", "-ufgroup", "g") if uniform else ()))
    tally["formulas that MCMAS did not answer"] += len(task.queries) - len(theirs)
    is_faulty = False
    for number, holds in enumerate(theirs):
        verdict = decide(game, task.queries[number], options).verdict
        if verdict is (Verdict.HOLDS if holds else Verdict.FAILS):
            tally[f"agreements on `{verdict}`"] += 1
            continue
        fault = (
            not uniform and verdict is not Verdict.UNKNOWN and known_fault(binary, seed, number, not holds)
        )
        outcome = f"differences where MCMAS agrees without {fault}" if fault else DIFFERENT
        tally[outcome] += 1
        is_faulty |= bool(fault)
        print(f"seed {seed}: `{model.formulas[number]}` {verdict}, one of the {outcome}")
    return [] if is_faulty else theirs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mcmas", type=Path, help="the MCMAS binary")
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="that of the first model")
    parser.add_argument("--uniform", action="store_true", help="compare with -uniform -ufgroup")
    parser.add_argument("--record", type=Path, help="write MCMAS's verdicts here, as the tests read them")
    arguments = parser.parse_args()
    tally = Counter({DIFFERENT: 0})
    seeds = range(arguments.seed, arguments.seed + arguments.models)
    theirs = {seed: compare(arguments.mcmas.resolve(), seed, arguments.uniform, tally) for seed in seeds}
    if arguments.record:
        lines = (f"{seed} {''.join('FT'[each] for each in theirs[seed])}\n" for seed in seeds if theirs[seed])
        arguments.record.write_text("".join(lines), encoding="utf-8")
    for name, number in sorted(tally.items()):
        print(f"{number:7} {name}")
    return bool(tally[DIFFERENT])


if __name__ == "__main__":
    sys.exit(main())
