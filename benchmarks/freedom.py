"""How free machines leave a team: the share of needless offers, and of assignments that are paid.

python benchmarks/freedom.py [--agents 10] [--samples 300]
"""

import argparse
import sys
import time
from pathlib import Path
from random import Random

from teamc.runtime import Team

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from oracle.assignments import is_offered_and_paid
from oracle.game import Game
from oracle.plans import Plans, offers_by_use
from oracle.play import Play
from support.compiling import build, case


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=10, help="and landmarks, in spread")
    parser.add_argument("--samples", type=int, default=300)
    arguments = parser.parse_args()

    for name in ("chores", "couriers", "forage", "recipes"):
        game = Game(case(name))
        uses = list(offers_by_use(Play.of(game, build(case(name)).machines), Plans(game)).values())
        print(f"{name}: {uses.count(False)} of {len(uses)} offers are needless", flush=True)

    size, random, started = arguments.agents, Random(0), time.process_time()
    result = build(case("spread").replace("N = 3", f"N = {size}"))
    print(f"spread with {size} agents: {result.verdict} after {time.process_time() - started:.1f} s")
    if not result.machines:
        return 1
    team = Team(result.machines)
    assignments = (random.sample(range(1, size + 1), size) for _ in range(arguments.samples))
    paid = sum(is_offered_and_paid(team, landmarks) for landmarks in assignments)
    print(f"{paid} of {arguments.samples} assignments are offered and paid")
    return paid < arguments.samples


if __name__ == "__main__":
    sys.exit(main())
