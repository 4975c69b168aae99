"""How near the default learner comes to the shortest episode, on random worlds of tasks with choices.

python benchmarks/choices.py [WORLDS]

The shortest is found by a search over all joint positions. `experiments.py` publishes this table.
"""

import sys
from itertools import count, islice
from pathlib import Path
from random import Random
from statistics import median

from teamc.compiler import build
from teamc.compiler.train.grid_arrays import GridArrays
from teamc.compiler.train.runs import train
from teamc.compiler.train.settings import Settings

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from support.shortest_episodes import CHOICE_TASKS, choice_task, random_world, shortest_episode

FIRST_SEED = 1000  # The tests have other worlds.
SIDES = {1: 16, 2: 12, 3: 7}  # By the number of agents.


def ratios(name, worlds):
    """For each world that can be finished, one seed's last test over the shortest episode."""
    task = choice_task(name)
    machines = build(task, explain=False).machines
    drawn = (random_world(task, Random(seed), SIDES[len(task.agents)]) for seed in count(FIRST_SEED))
    solved = ((world, shortest) for world in drawn if (shortest := shortest_episode(world)))
    for seed, (world, shortest) in enumerate(islice(solved, worlds)):
        ((run, _),) = train(GridArrays(world, machines), Settings(seeds=range(seed, seed + 1)))
        yield (run.tests[-1].length if run.tests[-1].completed else world.episode) / shortest


def rows(worlds):
    def row(title, own):
        return title, f"{own.count(1)} of {len(own)}", f"{median(own):.2f}", f"{max(own):.2f}"

    yield "Task", "Worlds with the shortest episode", "Median", "Worst"
    found = []
    for name in CHOICE_TASKS:
        found += (own := list(ratios(name, worlds)))
        yield row(name, own)
    yield row("all", found)


if __name__ == "__main__":
    for each in rows(int(sys.argv[1]) if sys.argv[1:] else 5):
        print(*each, sep="\t", flush=True)
