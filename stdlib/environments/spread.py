"""Labels MPE's simple_spread for spread.team. It needs teamc's `spread` extra."""

from math import dist
from typing import Any

from mpe2.simple_spread.simple_spread import parallel_env
from scipy.optimize import linear_sum_assignment
from teamc.runtime import Team
from teamc.runtime.adapters.pettingzoo import TeamWrapper

RING, FAR = 0.15, 24  # An agent in the first ring covers its landmark's centre.


class SpreadLabel:
    """An episode's targets are those with the shortest ways in all. Each environment needs one of these."""

    def __init__(self) -> None:
        self._targets: list[int] = []
        self._seen: dict[str, int] = {}

    def __call__(self, env: Any, observations: Any, infos: Any) -> dict[str, int]:
        world = env.unwrapped.world
        ways = [[dist(a.state.p_pos, mark.state.p_pos) for mark in world.landmarks] for a in world.agents]
        if env.unwrapped.steps == 0:
            self._targets, self._seen = linear_sum_assignment(ways)[1].tolist(), {}
        for i, target in enumerate(self._targets):
            gap = min(int(ways[i][target] / RING), FAR)
            last = self._seen.get(f"gap[{i}]", gap)
            # The task crosses one ring in a step.
            self._seen |= {f"target[{i}]": target + 1, f"gap[{i}]": max(last - 1, min(gap, last + 1))}
        return self._seen


def environment(agents: int = 3, continuous_actions: bool = True) -> Any:
    return parallel_env(N=agents, continuous_actions=continuous_actions)


def make(team: Team, agents: int = 3, **options: Any) -> TeamWrapper:
    return TeamWrapper(environment(agents), team, SpreadLabel(), **options)
