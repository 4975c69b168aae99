"""The share of small random tasks with a winning strategy that get certified machines, and complete ones.

python benchmarks/random_builds.py [--tasks 2000] [--first-seed 0] [--mazes | --hidden] [--check]
"""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path
from random import Random

from teamc.compiler.base.budget import LimitError, time_limit

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from oracle.controllers import find_controllers
from oracle.full_view import winning_positions
from oracle.game import Game
from oracle.graphs import TooLargeError
from oracle.guarantees import COMPLETE, faults_of_build
from oracle.play import Play
from oracle.qualities import CHECKS, sees_the_goal
from oracle.runs import goes_unpaid
from oracle.twins import Twinned
from support.compiling import build, decide
from support.random_tasks import random_maze, random_task

SECONDS = 20
BUILT = "built and certified"


def why_not_built(game: Game) -> str:
    """Asks whether the team can win so that no losing run gives it the same views."""
    twinned = Twinned(game)
    region = winning_positions(twinned)
    sizes = (1,) if game.task.memoryless else (1, 2)
    try:
        if region.issuperset(twinned.starts):
            if any(find_controllers(twinned, size, region=region) is not None for size in sizes):
                return (
                    "machines may exist: the pooled views can tell some strategy's runs from all losing ones"
                )
            if not game.task.memoryless:
                return "no honest machines exist for strategies with up to 2 states of memory"
    except TooLargeError:
        return "too large to tell whether honest machines exist"
    return "no honest machines exist: every strategy has a run that looks like a losing one"


def sight(game: Game) -> str:
    if not game.has_buchi_goal:
        return "the goal has no deterministic Büchi automaton"
    if game.all_see(game.task.variable):
        return "everyone sees everything"
    return "everyone sees the goal's variables" if sees_the_goal(game) else "someone misses a goal's variable"


def check(game: Game, result) -> list[str]:
    """What the explicit checkers have against a build."""
    play, unpaid = Play.of(game, result.machines), result.certificate.unpaid
    broken = [f"BROKEN: {guarantee}" for guarantee in faults_of_build(play, result)]
    if unpaid and not goes_unpaid(game, result.machines, unpaid):
        broken.append("BROKEN: the run that is shown as unpaid")
    return broken + [each.__name__.replace("_", " ") for each in CHECKS if any(each(play))]


def listed(seeds: list[int]) -> str:
    return "seeds " + ", ".join(map(str, seeds[:8]))


def show(title: str, groups: dict[str, list[int]], total: int) -> None:
    print(f"\n{title}")
    for name, seeds in sorted(groups.items(), key=lambda group: -len(group[1])):
        examples = "" if name == BUILT else f" ({listed(seeds)})"
        print(f"{len(seeds):6} {len(seeds) / total:6.1%}  {name}{examples}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--mazes", action="store_true", help="games in which nobody sees the goal's variable")
    parser.add_argument("--hidden", action="store_true", help="tasks with a hidden or delayed effect")
    parser.add_argument("--check", action="store_true", help="also run the explicit checkers on each build")
    arguments = parser.parse_args()

    verdicts, outcomes, flaws = defaultdict(list), defaultdict(list), defaultdict(list)
    seconds, completeness = {}, defaultdict(dict)
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.tasks):
        random = Random(seed)
        text = random_maze(random) if arguments.mazes else random_task(random, hidden=arguments.hidden)
        started = time.process_time()
        try:
            with time_limit(SECONDS):
                result = build(text)
                seconds[seed] = time.process_time() - started
                verdict = decide(text).verdict if result.verdict == "unknown" else result.verdict
        except LimitError:
            verdicts[f"over {SECONDS} s"].append(seed)
            continue
        verdicts[verdict].append(seed)
        if verdict == "holds":
            outcomes[BUILT if result.machines else why_not_built(Game(text))].append(seed)
        if result.machines:
            game = Game(text)
            completeness[sight(game)][seed] = COMPLETE in result.certified
            for flaw in check(game, result) if arguments.check else ():
                flaws[flaw].append(seed)

    slowest = max(seconds, key=seconds.get)
    print(f"CPU time of a build: median {statistics.median(seconds.values()) * 1000:.0f} ms, ", end="")
    print(f"at most {seconds[slowest]:.1f} s (seed {slowest})")
    show(f"Verdicts on {arguments.tasks} tasks", verdicts, arguments.tasks)
    show(f"Of the {len(verdicts['holds'])} that hold", outcomes, len(verdicts["holds"]))
    print("\nComplete builds")
    for name, builds in sorted(completeness.items()):
        others = [seed for seed, is_complete in builds.items() if not is_complete]
        count, examples = len(builds) - len(others), f" (not {listed(others)})" if others else ""
        print(f"{count:6} {count / len(builds):6.1%}  of {len(builds)} where {name}{examples}")
    if arguments.check:
        show(f"Flaws in the {len(outcomes[BUILT])} builds", flaws, len(outcomes[BUILT]))
    return any(flaw.startswith("BROKEN") for flaw in flaws)


if __name__ == "__main__":
    sys.exit(main())
