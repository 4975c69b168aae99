"""Learning curves in public environments, on their own rewards and on machines.

    python benchmarks/learning.py [NAME ...]  trains, stores the curves, and rewrites the page and pictures
    python benchmarks/learning.py --seeds 0   only rewrites them, from the stored curves
    python benchmarks/learning.py spread --first-seed 100 --seeds 2 --set gamma=0.9,0.99 ent_coef=0,0.01

The last form tunes: it tries every combination, and stores nothing. Each benchmark needs its example's extra.
"""

import argparse
from collections.abc import Sequence
from itertools import product
from time import process_time

from harness.learning_arms import ARMS, BENCHMARKS, Benchmark, curve
from harness.learning_report import publish, store


def run(name: str, benchmark: Benchmark, arm: str, seed: int, changes: dict[str, float]) -> dict[int, float]:
    began = process_time()
    scores = curve(benchmark, arm, seed, changes)
    some = " ".join(f"{score:.2f}" for score in list(scores.values())[:: -max(len(scores) // 10, 1)][::-1])
    print(f"{name}, {arm}, seed {seed} {changes or ''}: {some} ({process_time() - began:.0f} s)", flush=True)
    return scores


def values_of(setting: str) -> list[tuple[str, float]]:
    name, values = setting.split("=")
    return [(name, float(value)) for value in values.split(",")]


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}; by default all"
    )
    parser.add_argument("--arms", nargs="+", choices=ARMS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--set", nargs="+", type=values_of, default=[], metavar="SETTING=VALUE,...")
    parser.add_argument("--steps", type=int, help="of each run; nothing is stored")
    given = parser.parse_args(words)
    if unknown := set(given.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {min(unknown)}")
    is_trial = bool(given.set or given.steps)
    for name in given.names or BENCHMARKS:
        benchmark = BENCHMARKS[name]._replace(steps=given.steps or BENCHMARKS[name].steps)
        seeds = range(given.first_seed, given.first_seed + given.seeds)
        for changes, seed, arm in product(product(*given.set), seeds, given.arms or benchmark.arms):
            scores = run(name, benchmark, arm, seed, dict(changes))
            if not is_trial:
                store(name, arm, seed, scores)
    if not is_trial:
        publish()


if __name__ == "__main__":
    main()
