"""Labels RWARE for warehouse.team. It needs teamc's `warehouse` extra."""

from typing import Any

import gymnasium
from teamc.runtime import Team
from teamc.runtime.adapters.gymnasium import TupleWrapper


class WarehouseLabel:
    """A delivery shows only as a change, so each environment needs one of these to remember the loads."""

    def __init__(self) -> None:
        self._last: dict[str, Any] = {}

    def __call__(self, env: Any, observations: Any, info: Any) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        for i, robot in enumerate(env.unwrapped.agents, 1):
            shelf, requests = robot.carrying_shelf, env.unwrapped.request_queue
            load = "nothing" if shelf is None else "requested" if shelf in requests else "unwanted"
            seen[f"load[{i}]"] = load
            seen[f"delivered[{i}]"] = (self._last.get(f"load[{i}]"), load) == ("requested", "unwanted")
        self._last = seen
        return seen


def environment(name: str = "rware-tiny-2ag-v2") -> Any:
    return gymnasium.make(f"rware:{name}", disable_env_checker=True)


def make(team: Team, **settings: Any) -> TupleWrapper:
    return TupleWrapper(environment(**settings), team, WarehouseLabel())
