"""Times the runtime: single steps, batches, wrappers and the import of a large package.

    python benchmarks/runtime.py [--icarte CHECKOUT]

With a checkout of RodrigoToroIcarte/reward_machines, its machines are timed on the same labels.
Each figure is the best of several rounds, in CPU time.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from teamc.compiler import build
from teamc.runtime import BOOLEAN, AtLeast, Edge, Machine, Offer, Rewards, Share, State, Team
from teamc.runtime.adapters.pettingzoo import TeamWrapper
from teamc.runtime.batch import Batch
from teamc.runtime.formats import icarte

ROOT = Path(__file__).resolve().parent.parent
TASKS = ROOT / "stdlib" / "tasks"
STEPS, BATCH = 100_000, 4096


def seconds(work, rounds=9):
    def once():
        started = time.process_time()
        work()
        return time.process_time() - started

    return min(once() for _ in range(rounds))


def report(what, figure, unit):
    print(f"{what:<52}{figure:>10,.1f} {unit}")


def single_steps(machine, checkout, folder):
    draw = random.Random(0)
    live = [number for number, state in enumerate(machine.states) if not (state.accepting or state.failed)]
    states = draw.choices(live, k=STEPS)
    views = [{name: draw.random() < 0.3 for name in machine.sees} for _ in states]
    sets = [{name for name in view if view[name]} for view in views]

    def time_ours(form, observations):
        def work():
            for state, observation in zip(states, observations, strict=True):
                machine.step(state, observation)

        report(f"Machine.step, {form}", seconds(work) / STEPS * 1e9, "ns")

    # As with the peer's strings, a labelling function may return the same few objects again and again.
    interned = {frozenset(each): frozenset(each) for each in sets}
    time_ours("frozenset", [interned[frozenset(each)] for each in sets])
    time_ours("set", sets)
    time_ours("dict", views)
    if checkout:
        sys.path.append(str(checkout / "reward_machines"))
        from reward_machines.reward_machine import RewardMachine

        exported = icarte.export(machine)
        (folder / "machine.txt").write_text(exported.text)
        theirs, labels, info = RewardMachine(folder / "machine.txt"), list(map(exported.label, views)), {}

        def work():
            for state, label in zip(states, labels, strict=True):
                theirs.step(state, label, info)

        report("Icarte's RewardMachine.step, string", seconds(work) / STEPS * 1e9, "ns")


def batches(machine):
    batch, draw = Batch(machine), np.random.default_rng(0)
    states = draw.integers(len(machine.states), size=BATCH)
    for dtype in (bool, np.int64):
        rows = draw.integers(2, size=(BATCH, len(machine.sees))).astype(dtype)

        def work(rows=rows):
            for _ in range(500):
                batch.step(states, rows)

        report(
            f"Batch.step, {BATCH:,} rows of {np.dtype(dtype)}", 500 * BATCH / seconds(work) / 1e6, "M steps/s"
        )


def wide_batches(chores):
    """A guarded machine, which offers each chore that is not done."""
    names = [f"done[{number}]" for number in range(chores)]
    work = State(
        "",
        edges=[Edge([{"#all": True}], 1)],
        offers=[Offer(f"do[{number}]", [{name: False}]) for number, name in enumerate(names)],
        progress=[Share(1 / chores, [{name: True}]) for name in names],
    )
    machine = Machine(
        "robot",
        "finishing",
        dict.fromkeys(names, BOOLEAN),
        [work, State(accepting=True, progress=1)],
        conditions={"#all": AtLeast(chores, [{name: True} for name in names])},
    )
    batch, shaped = Batch(machine), Batch(machine, Rewards(shaping=True, discount=0.95))
    states = batch.initial(BATCH)
    rows = np.arange(chores) < np.random.default_rng(0).integers(chores + 1, size=(BATCH, 1))
    for what, work in {
        "Batch(machine)": lambda: Batch(machine),
        "Batch.step": lambda: batch.step(states, rows),
        "Batch.step, shaped": lambda: shaped.step(states, rows, previous=rows),
        "Batch.offers": lambda: batch.offers(states, rows),
    }.items():
        report(f"{what}, {chores} chores", seconds(work) * 1e6, "µs")


def episodes(machines):
    sys.path.append(str(ROOT / "docs" / "examples"))
    from corridors import STAY, Corridors, label

    actions = dict.fromkeys(machines, STAY)

    for form, rewards in (("plain", Rewards()), ("shaped", Rewards(shaping=True, discount=0.95))):
        team = Team(machines, rewards)
        team.reset(set())
        spent = seconds(lambda team=team: [team.step({"yellow"}) for _ in range(5000)])
        report(f"Team.step, 3 agents, {form}", spent / 5000 * 1e6, "µs")

    def time_of(env):
        env.reset()
        return seconds(lambda: [env.step(actions) for _ in range(2000)]) / 2000

    added = time_of(TeamWrapper(Corridors(), Team(machines), label)) - time_of(Corridors())
    report("TeamWrapper.step, 3 agents, beyond the environment", added * 1e6, "µs")


def large_team(folder):
    result = build(TASKS / "rendezvous.team", folder / "large_rm", defines={"N": 200}, explain=False)
    report("package of 200 machines", sum(map(len, result.files.values())) / 1000, "kB")
    code = "import time; t = time.process_time(); import large_rm; print(time.process_time() - t)"
    imports = [float(subprocess.check_output([sys.executable, "-c", code], cwd=folder)) for _ in range(4)]
    report("its first import", imports[0] * 1e3, "ms")
    report("its later imports", min(imports[1:]) * 1e3, "ms")
    team, label = Team(result.machines), {"met", *(f"home[{i}]" for i in range(1, 100))}
    team.reset(label)
    report("Team.step, 200 agents", seconds(lambda: [team.step(label) for _ in range(100)]) / 100 * 1e6, "µs")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--icarte", type=Path, metavar="CHECKOUT")
    checkout = parser.parse_args().icarte
    machines = build(TASKS / "buttons.team").machines
    with tempfile.TemporaryDirectory() as folder:
        single_steps(machines["a1"], checkout, Path(folder))
        batches(machines["a1"])
        for chores in (10, 20, 100):
            wide_batches(chores)
        episodes(machines)
        large_team(Path(folder))


if __name__ == "__main__":
    main()
