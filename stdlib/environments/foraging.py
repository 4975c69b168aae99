"""Labels Level-Based Foraging for foraging.team. It needs teamc's `foraging` extra."""

from typing import Any

import gymnasium
from teamc.runtime import Team
from teamc.runtime.adapters.endings import Truncating
from teamc.runtime.adapters.gymnasium import TupleWrapper

NAME = "Foraging-8x8-2p-2f-coop-v3"


def label(env: Any, observations: Any, info: Any) -> dict[str, Any]:
    foods = distances(env)
    nearest = min(foods.values(), key=sum, default=[0] * env.unwrapped.n_agents)
    return {"left": len(foods)} | {f"beside[{i}]": steps == 1 for i, steps in enumerate(nearest, 1)}


def distances(env: Any) -> dict[tuple[int, int], list[int]]:
    """From each food's cell to each player."""
    places = [player.position for player in env.unwrapped.players]
    rows, columns = env.unwrapped.field.nonzero()
    return {
        (row, column): [int(abs(row - y) + abs(column - x)) for y, x in places]
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
    }


def environment(name: str = NAME) -> Any:
    env = gymnasium.make(f"lbforaging:{name}", disable_env_checker=True)
    return Truncating(env, lambda env: env.unwrapped.field.any())


def make(team: Team, name: str = NAME, **options: Any) -> TupleWrapper:
    return TupleWrapper(environment(name), team, label, offers=True, **options)
