"""Our version of Table 1 of MATEA (Zhu, Si, Zhu and Jiang): the sizes of equilibrium strategies, and times.

python benchmarks/matea.py

The strategy is the graph of the game and the machines while everyone does as asked, under any delays.
The paper does not define its coop(5) and coop(7), so ours are a reconstruction.
"""

import statistics
import sys
import time
from collections.abc import Callable, Iterable

from teamc.compiler import Report, build, check, load
from teamc.compiler.certify.product import Product
from teamc.compiler.certify.stability import NO_GOAL
from teamc.compiler.certify.tables import table_of
from teamc.compiler.game.game import encode
from teamc.compiler.loading import STDLIB
from teamc.compiler.model.ir import Task
from teamc.runtime.machine import Machine

# The task, its number of agents, and the paper's states and transitions.
ROWS = (
    ("coop", 2, "5/6"),
    ("coop", 3, "5/6"),
    ("coop", 5, "10/16"),
    ("coop", 7, "14/22"),
    ("gossip", 3, "9/32"),
    ("ring", 3, "8/13"),
)
REPEATS = 3


def strategy_size(task: Task, machines: Iterable[Machine]) -> str:
    """A step that changes nothing is not counted as a transition."""
    game = encode(task)
    system = Product(game, NO_GOAL, [table_of(game, machine) for machine in machines]).following
    edges = system.graph.edges.product(system.reachable & ~system.unchanged, frozenset())
    return f"{system.count(system.reachable)}/{game.manager.count(edges, 2 * len(system.now))}"


def timed(work: Callable[[Task], Report], task: Task) -> tuple[Report, float]:
    reports: list[Report] = []
    seconds: list[float] = []
    for _ in range(REPEATS):
        started = time.process_time()
        reports.append(work(task))
        seconds.append(time.process_time() - started)
    return reports[0], statistics.median(seconds)


def main() -> int:
    print(
        f"Sizes are states/transitions. Times are the median CPU seconds of {REPEATS} runs in one process.\n"
    )
    print("| Task | MATEA's strategy | Our strategy | Largest machine | Verdict, s | Certified build, s |")
    print("|---|---|---|---|---|---|")
    for name, agents, published in ROWS:
        task = load(STDLIB / "tasks" / f"{name}.team", defines={"N": agents})
        _, deciding = timed(check, task)
        report, building = timed(build, task)
        if not report:
            print(f"{name}({agents}) was not built: {report.results[0].reason}", file=sys.stderr)
            return 1
        machines = report.machines.values()
        states, edges = max(
            (len(m.states), sum(len(state.usual_edges) for state in m.states)) for m in machines
        )
        sizes = f"{published} | {strategy_size(task, machines)} | {states}/{edges}"
        print(f"| {name}({agents}) | {sizes} | {deciding:.2f} | {building:.2f} |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
