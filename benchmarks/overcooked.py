"""What `JaxMARLTeamWrapper` adds to a step of JaxMARL's Overcooked. It needs the `overcooked` extra.

python benchmarks/overcooked.py
"""

import argparse
import time
from collections.abc import Callable
from operator import truediv
from pathlib import Path
from runpy import run_path
from statistics import median
from typing import Any

import jax
from harness.tables import markdown
from teamc import stdlib
from teamc.compiler import build
from teamc.runtime import Rewards, Team
from teamc.runtime.adapters.jaxmarl import JaxMARLTeamWrapper

EXAMPLES = Path(stdlib.__file__).with_name("environments")
STEPS, ROUNDS = 100, 21


def rollout(env: Any, size: int) -> Callable[[], object]:
    """Random play. The scan carries each step's results, so that the compiler can drop none of them."""
    keys = jax.random.split(jax.random.key(0), (STEPS, size))
    moves = jax.random.randint(jax.random.key(1), (2, STEPS, size), 0, 6)
    actions = dict(zip(env.agents, moves, strict=True))
    step = jax.vmap(env.step)

    @jax.jit
    def run(keys: Any, actions: Any) -> Any:
        def forward(last: Any, now: Any) -> Any:
            return step(now[0], last[1], now[1]), None

        state = jax.vmap(env.reset)(keys[0])[1]
        shapes = jax.eval_shape(step, keys[0], state, {agent: each[0] for agent, each in actions.items()})
        blank = jax.tree.map(jax.numpy.zeros_like, shapes)
        return jax.lax.scan(forward, (blank[0], state, *blank[2:]), (keys, actions))[0]

    return lambda: jax.block_until_ready(run(keys, actions))


class Flattened:
    """What a dense network must do to the bare environment's grids."""

    def __init__(self, env: Any) -> None:
        self._env, self.agents, self.reset = env, env.agents, env.reset

    def step(self, *given: Any) -> Any:
        observations, *rest = self._env.step(*given)
        return jax.tree.map(jax.numpy.ravel, observations), *rest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--layout", default="cramped_room")
    parser.add_argument("--size", type=int, default=256, help="environments side by side")
    given = parser.parse_args()
    example = run_path(str(EXAMPLES / "overcooked.py"))
    env = example["environment"](given.layout)
    machines = build(EXAMPLES / "overcooked.team", defines={"POTS": len(env.layout["pot_idx"])}).machines
    team = Team(machines, Rewards(progress=True))
    envs = {
        "Bare": env,
        "Wrapped, paying for progress": JaxMARLTeamWrapper(env, team, example["label"]),
        "The same with `augment=False`": JaxMARLTeamWrapper(env, team, example["label"], augment=False),
        "Bare, flattened": Flattened(env),
        "Wrapped with `flat=True`": JaxMARLTeamWrapper(env, team, example["label"], flat=True),
    }
    runs = {name: rollout(each, given.size) for name, each in envs.items()}
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            started = time.process_time()
            run()
            times[name].append((time.process_time() - started) / STEPS / given.size)
    rows = [
        {
            "Environment": name,
            "µs a step": f"{median(spent) * 1e6:.2f}",
            "Added": f"{median(map(truediv, spent, times['Bare'])) - 1:.0%}",
        }
        for name, spent in times.items()
    ]
    print(markdown(rows))


if __name__ == "__main__":
    main()
