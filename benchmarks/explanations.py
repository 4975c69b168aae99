"""CPU seconds for a verdict, its lints and its explanation: `python benchmarks/explanations.py`."""

import time
from functools import partial
from pathlib import Path

from teamc.compiler import loads
from teamc.compiler.base.context import current
from teamc.compiler.explain.explain import explain
from teamc.compiler.explain.lints import lint
from teamc.compiler.loading import reread
from teamc.compiler.model.results import Options
from teamc.compiler.pipeline import pipeline

CASES = Path(__file__).resolve().parent.parent / "tests" / "cases"

# A task, its size, what is done to it, and the text that this replaces.
ROWS = [
    ("relay", 200, "as it is", "", ""),
    ("ring", 50, "as it is", "", ""),
    ("relay", 200, "without its `init`", "init open[0]", ""),
    ("relay", 200, "with the first runner outside the team", "goal: F", "goal: <<runner[2..N]>> F"),
    ("rendezvous", 50, "with two robots home in one step", "goal: F", "goal: G (home[1] <-> home[2]) & F"),
    ("castles", 2, "with one castle's workers as the team", "1..2, 1..N]>>", "1, 1..N]>>"),
]


def measure(name: str, size: int, change: str, old: str, new: str) -> str:
    text = (CASES / f"{name}.team").read_text(encoding="utf-8").replace(old, new)
    task, options = loads(text, defines={"N": size}), Options()
    query, again = task.queries[0], partial(reread, task)
    meter = current().meter
    before = meter.work
    clock = [time.process_time()]
    game = pipeline.open_game(task, options)
    result = pipeline.decide(game, query, options)
    clock.append(time.process_time())
    cost = meter.work - before
    lint(game, [(query, result)], options, reread=again)
    clock.append(time.process_time())
    found = explain(game, query, options, result, again, cost=cost)
    clock.append(time.process_time())
    verdict, lints, explanation = (clock[n + 1] - clock[n] for n in range(3))
    cause = f"{explanation:.1f} ({found.cause})" if found else ""
    return f"| {name}, N = {size}, {change} | {verdict:.2f} | {lints:.3f} | {cause} |"


if __name__ == "__main__":
    print("| Task | Verdict | Lints | Explanation |\n|---|---|---|---|")
    for row in ROWS:
        print(measure(*row), flush=True)
