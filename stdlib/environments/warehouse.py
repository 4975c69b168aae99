"""Labels RWARE for warehouse.team. It needs teamc's `warehouse` extra."""

from typing import Any

import gymnasium
from teamc.runtime import Team
from teamc.runtime.adapters.endings import Truncating
from teamc.runtime.adapters.gymnasium import TupleWrapper

NAME = "rware-tiny-2ag-easy-v2"


class WarehouseLabel:
    """A delivery shows only as a change, so each environment needs one of these to remember the loads."""

    def __init__(self) -> None:
        self._last: dict[str, Any] = {}

    def __call__(self, env: Any, observations: Any, info: Any) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        for i, robot in enumerate(env.unwrapped.agents, 1):
            shelf, before = robot.carrying_shelf, self._last.get(f"load[{i}]", "nothing")
            if shelf in env.unwrapped.request_queue:
                load = "requested"
            else:
                load = "nothing" if shelf is None or before == "nothing" else "spent"
            seen |= {f"load[{i}]": load, f"delivered[{i}]": (before, load) == ("requested", "spent")}
        self._last = seen
        return seen


def environment(name: str = NAME, **settings: Any) -> Any:
    return Truncating(gymnasium.make(f"rware:{name}", disable_env_checker=True, **settings))


def make(team: Team, name: str = NAME, **options: Any) -> TupleWrapper:
    return TupleWrapper(environment(name), team, WarehouseLabel(), **options)
