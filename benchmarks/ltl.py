"""Sizes and times of the LTL translation. The comparison needs Spot's tools on PATH.

python benchmarks/ltl.py
"""

import sys
import time
from pathlib import Path

from teamc.compiler.base.diagnostics import Source
from teamc.compiler.logic.ltl.translate import translate
from teamc.compiler.syntax.ltl import parse_ltl

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from support import spot_oracle as spot

CONJUNCTIONS = (("G F p{0}", 50), ("F p{0}", 200), ("G (a{0} -> F b{0})", 50))


def time_conjunction(template: str, count: int) -> None:
    formula = parse_ltl(Source("formula", " & ".join(map(template.format, range(count)))))
    started = time.process_time()
    parts = translate(formula).parts
    seconds = time.process_time() - started
    states = max(len(part.edges) for part in parts)
    print(f"{count} times {template.format('')}: {len(parts)} parts of size {states}, {seconds:.3f} s")


def compare(name: str, formulas: list[str]) -> bool:
    automata: list[str] = []
    seconds: list[float] = []
    for formula in formulas:
        started = time.process_time()
        automata.append(spot.our_automaton(formula))
        seconds.append(time.process_time() - started)
    ours, theirs = sum(map(spot.count_states, automata)), sum(spot.spot_states(formulas))
    complaints = spot.disagreements(formulas, automata)
    print(
        f"{name}: {len(formulas)} formulas, {ours} states against Spot's {theirs} ({ours / theirs:.2f}), "
        f"{sum(seconds):.2f} s in all, {max(seconds):.3f} s at most, {complaints or 'all equivalent'}"
    )
    return not complaints


def main() -> int:
    print("Times are CPU time in one process, after imports.")
    for template, count in CONJUNCTIONS:
        time_conjunction(template, count)
    if not spot.HAS_SPOT:
        print("Spot's tools are not on PATH, so there is no comparison.")
        return 0
    agreed = [compare("literature", spot.literature()), compare("random", spot.random_formulas())]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
