"""Labels MPE's simple_spread for spread.team. It needs teamc's `spread` extra."""

from math import dist
from typing import Any

from mpe2.simple_spread.simple_spread import parallel_env
from teamc.runtime import Team
from teamc.runtime.adapters.pettingzoo import TeamWrapper


def label(env: Any, observations: Any, infos: Any) -> dict[str, int]:
    """An agent is on the nearest landmark whose centre it covers. The task starts with none on any."""
    world = env.unwrapped.world
    seen: dict[str, int] = {}
    for i, agent in enumerate(world.agents):
        gaps = [agent.size, *(dist(agent.state.p_pos, landmark.state.p_pos) for landmark in world.landmarks)]
        seen[f"at[{i}]"] = gaps.index(min(gaps)) if env.unwrapped.steps else 0
    return seen


def environment(agents: int = 3, continuous_actions: bool = True) -> Any:
    return parallel_env(N=agents, continuous_actions=continuous_actions)


def make(team: Team, **settings: Any) -> TeamWrapper:
    return TeamWrapper(environment(**settings), team, label)
