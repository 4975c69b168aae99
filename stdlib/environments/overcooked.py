"""Labels JaxMARL's Overcooked for overcooked.team. It needs teamc's `overcooked` extra."""

from importlib import import_module
from typing import Any

from teamc.runtime import Team
from teamc.runtime.adapters.jaxmarl import JaxMARLTeamWrapper

EMPTY, ONION, PLATE, SOUP = 1, 3, 5, 9  # The environment's codes.
EMPTY_POT = 23  # A pot counts down: once for each onion, and then in each step until its soup is ready.


def label(env: Any, state: Any, previous: Any) -> dict[str, Any]:
    border = (state.maze_map.shape[0] - env.height) // 2
    kitchen = state.maze_map[border:-border, border:-border]
    held = state.agent_inv
    hands = (held == ONION) * 1 + (held == PLATE) * 2 + (held == SOUP) * 3  # Positions in the enumeration.
    ahead = previous.agent_pos + previous.agent_dir
    is_at_hatch = (ahead[:, None] == state.goal_pos).all(-1).any(-1)
    seen = {
        "hand[0]": hands[0],
        "hand[1]": hands[1],
        "parked": (kitchen[..., 0] == SOUP).sum(),
        "served": ((previous.agent_inv == SOUP) & (held == EMPTY) & is_at_hatch).any(),
    }
    for pot, cell in enumerate(env.layout["pot_idx"].tolist(), 1):
        count = kitchen[cell // env.width, cell % env.width, 2]
        seen |= {f"onions[{pot}]": (EMPTY_POT - count).clip(0, 3), f"ready[{pot}]": count == 0}
    return seen


def environment(layout: str = "cramped_room") -> Any:
    """The other standard layouts have two pots: build with `-D POTS=2`."""
    overcooked = import_module("jaxmarl.environments.overcooked")
    return overcooked.Overcooked(overcooked.overcooked_layouts[layout])


def make(team: Team, layout: str = "cramped_room", **options: Any) -> JaxMARLTeamWrapper:
    return JaxMARLTeamWrapper(environment(layout), team, label, flat=True, **options)
