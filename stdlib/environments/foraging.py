"""Labels Level-Based Foraging for foraging.team. It needs teamc's `foraging` extra."""

from typing import Any

import gymnasium
from teamc.runtime import Team
from teamc.runtime.adapters.gymnasium import TupleWrapper


def label(env: Any, observations: Any, info: Any) -> dict[str, Any]:
    return {"left": (env.unwrapped.field > 0).sum()}


def environment(name: str = "Foraging-5x5-2p-2f-coop-v3") -> Any:
    return gymnasium.make(f"lbforaging:{name}", disable_env_checker=True)


def make(team: Team, **settings: Any) -> TupleWrapper:
    return TupleWrapper(environment(**settings), team, label)
