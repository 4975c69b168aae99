"""`GridEnv`: a world as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from ...runtime.adapters.infos import agent_info, status_info
from ...runtime.machine import Machine
from ...runtime.team import Status
from ..logic.expr import Value
from .grid_arrays import GridArrays
from .kernel.jit import Ints
from .kernel.rng import new_dice
from .kernel.rules import FIRST_DOOR, RUNNING, STATUS, SUCCEEDED
from .kernel.team import operate
from .world import World

ByAgent = dict[str, Any]


class GridEnv(ParallelEnv[str, Ints, Any]):
    """A world as a PettingZoo parallel environment, whose agents are paid by their machines.

    - **Agents** are those with machines. Without machines, they are all that have a start.
    - **An observation** is the agent's row, its column and its machine's state, which is 0 without machines.
      If any machine is guarded, a 0 or 1 for each of the agent's `mask_actions` follows.
    - **Actions** are up, right, down, left, stay, and then the agent's chosen actions. `moves` names them.
    - **The reward** is the machine's, or 0 without machines.
    - **An episode ends** in a pit, with a failed machine or with a finished task. It is truncated after the
      world's `episode` steps.
    - **`infos[agent]["machine_offers"]`** has the actions that the agent's machine offers now.
    - **`render_mode`** is `"rgb_array"`, `"ansi"` or `None`.

    A world in which the machines cannot be followed raises `InputError`. Under `try`, some chance of success
    is enough, so if the team has goals both with and without it, `goal` says which the machines are for.
    """

    metadata: ClassVar[dict[str, Any]] = {  # pyright: ignore[reportIncompatibleVariableOverride]
        "name": "teamc_grid_v0",
        "render_modes": ["ansi", "rgb_array"],
        "render_fps": 4,
    }

    def __init__(
        self,
        world: World,
        machines: Mapping[str, Machine] = {},
        render_mode: str | None = None,
        *,
        goal: str | None = None,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"`render_mode` is 'ansi', 'rgb_array' or None, not {render_mode!r}")
        self.render_mode = render_mode
        self._grid = grid = GridArrays(world, machines, goal=goal)
        self._play = grid.new_play(int(np.random.default_rng().integers(2**63)))
        self._painter: Any = None
        self._steps = 0
        self._owed: list[float] = []
        self.possible_agents, self.agents = list(grid.walkers), []
        self.moves = grid.moves
        sizes = {agent: len(machines[agent].states) if machines else 1 for agent in grid.walkers}
        is_guarded = any(machine.is_guarded for machine in machines.values())
        self._masked = {agent: machines[agent].mask_actions if is_guarded else () for agent in grid.walkers}
        self.observation_spaces = {
            agent: spaces.MultiDiscrete([world.height, world.width, size, *[2] * len(self._masked[agent])])
            for agent, size in sizes.items()
        }
        self.action_spaces = {agent: spaces.Discrete(len(moves)) for agent, moves in grid.moves.items()}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    @property
    def values(self) -> dict[str, Value]:
        """The task's variables, which serve as a label for machines."""
        return self._grid.program.values(self._play.registers)

    def reset(self, seed: int | None = None, options: ByAgent | None = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._play.dice[:] = new_dice(seed)
        self._operate(afresh=True)
        self.agents, self._steps = list(self.possible_agents), 0
        # `reset` can neither pay nor end an episode, so the first step does so for it.
        self._owed = self._grid.machine_rewards(self._play.registers)
        return self._observations(), self._infos()

    def step(self, actions: Mapping[str, int]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise RuntimeError("no episode is running; call reset() to start one")
        for index, (agent, moves) in enumerate(self.moves.items()):
            if actions.get(agent) not in range(len(moves)):
                raise ValueError(
                    f"{agent} needs a move from 0 to {len(moves) - 1}, not {actions.get(agent)!r}"
                )
            self._play.moves[index] = actions[agent]
        rewards = dict.fromkeys(self.agents, 0.0)
        paid, self._owed = [self._owed], []
        if self._play.registers[STATUS] == RUNNING:
            self._operate(afresh=False)
            paid.append(self._grid.machine_rewards(self._play.registers))
        for each in paid:
            for agent, reward in zip(self._grid.walkers, each, strict=False):
                rewards[agent] += reward
        self._steps += 1
        terminated = bool(self._play.registers[STATUS] != RUNNING)
        truncated = not terminated and self._steps == self._grid.world.episode
        ends = dict.fromkeys(self.agents, terminated), dict.fromkeys(self.agents, truncated)
        if terminated or truncated:
            self.agents = []
        return self._observations(), rewards, *ends, self._infos()

    def render(self) -> Any:
        """An array of pixels for the `render_mode` "rgb_array", and the map as text for "ansi"."""
        if self.render_mode != "rgb_array":
            return self._text() if self.render_mode else None
        from .pictures import Painter

        self._painter = self._painter or Painter(self._grid)
        return np.array(self._painter.frame(self._steps, self._play.cells, self._play.registers))

    def _operate(self, *, afresh: bool) -> None:
        operate(self._grid.rules, self._grid.terrain, self._grid.controls, self._play, afresh)

    def _observations(self) -> ByAgent:
        grid, registers, found = self._grid, self._play.registers, dict[str, Ints]()
        states = grid.machine_states(registers)
        for walker, (agent, masked) in enumerate(self._masked.items()):
            offers = grid.offers(registers, walker) if masked else ()
            cell, state = divmod(self._play.cells[walker], grid.world.width), states[walker] if states else 0
            found[agent] = np.array([*cell, state, *(action in offers for action in masked)], np.int64)
        return found

    def _infos(self) -> ByAgent:
        code = self._play.registers[STATUS]
        status = (
            Status.RUNNING if code == RUNNING else Status.SUCCEEDED if code == SUCCEEDED else Status.FAILED
        )
        infos = {agent: status_info(status) for agent in self.possible_agents}
        for walker in range(len(self._grid.machines)):
            infos[self.possible_agents[walker]]["machine_offers"] = self._grid.offers(
                self._play.registers, walker
            )
        return {agent: agent_info(info) for agent, info in infos.items()}

    def _text(self) -> str:
        """The map, with `@` for each agent, and without the doors that are open."""
        world = self._grid.world
        marks = [list(row) for row in world.rows]
        opened = (door for index, door in enumerate(world.doors) if self._play.registers[FIRST_DOOR + index])
        for row, column in (cell for door in opened for cell in door.cells):
            marks[row][column] = "."
        for number in self._play.cells.tolist():
            marks[number // world.width][number % world.width] = "@"
        return "\n".join(map(" ".join, marks))
