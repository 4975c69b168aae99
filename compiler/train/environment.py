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
    """| Agents      | those with machines; without machines, all that have a start                      |
    | Observation | the agent's row, its column and its machine's state, which is 0 without machines; |
    |             | if any machine is guarded, then a 0 or 1 for each of its `mask_actions`          |
    | Actions     | up, right, down, left, stay, and then the agent's chosen actions: see `moves`    |
    | Rewards     | the machine's, or 0 without machines                                             |
    | End         | a pit, a failed machine, or a finished task; truncated after `episode` steps     |
    """

    metadata: ClassVar[dict[str, Any]] = {  # pyright: ignore[reportIncompatibleVariableOverride]
        "name": "teamc_grid_v0",
        "render_modes": ["ansi", "rgb_array"],
        "render_fps": 4,
    }

    def __init__(
        self, world: World, machines: Mapping[str, Machine] = {}, render_mode: str | None = None
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"`render_mode` is 'ansi', 'rgb_array' or None, not {render_mode!r}")
        self.render_mode = render_mode
        self._arena = arena = GridArrays(world, machines)
        self._play = arena.new_play(int(np.random.default_rng().integers(2**63)))
        self._painter: Any = None
        self._steps = 0
        self._owed: list[float] = []
        self.possible_agents, self.agents = list(arena.walkers), []
        self.moves = arena.moves
        sizes = {agent: len(machines[agent].states) if machines else 1 for agent in arena.walkers}
        is_guarded = any(machine.is_guarded for machine in machines.values())
        self._masked = {agent: machines[agent].mask_actions if is_guarded else () for agent in arena.walkers}
        self.observation_spaces = {
            agent: spaces.MultiDiscrete([world.height, world.width, size, *[2] * len(self._masked[agent])])
            for agent, size in sizes.items()
        }
        self.action_spaces = {agent: spaces.Discrete(len(moves)) for agent, moves in arena.moves.items()}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    @property
    def values(self) -> dict[str, Value]:
        """The task's variables, which serve as a label for machines."""
        return self._arena.program.values(self._play.registers)

    def reset(self, seed: int | None = None, options: ByAgent | None = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._play.dice[:] = new_dice(seed)
        self._operate(afresh=True)
        self.agents, self._steps = list(self.possible_agents), 0
        # `reset` can neither pay nor end an episode, so the first step does so for it.
        self._owed = self._arena.machine_rewards(self._play.registers)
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
            paid.append(self._arena.machine_rewards(self._play.registers))
        for each in paid:
            for agent, reward in zip(self._arena.walkers, each, strict=False):
                rewards[agent] += reward
        self._steps += 1
        terminated = bool(self._play.registers[STATUS] != RUNNING)
        truncated = not terminated and self._steps == self._arena.world.episode
        ends = dict.fromkeys(self.agents, terminated), dict.fromkeys(self.agents, truncated)
        if terminated or truncated:
            self.agents = []
        return self._observations(), rewards, *ends, self._infos()

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return self._text() if self.render_mode else None
        from .pictures import Painter

        self._painter = self._painter or Painter(self._arena)
        return np.array(self._painter.frame(self._steps, self._play.cells, self._play.registers))

    def _operate(self, *, afresh: bool) -> None:
        operate(self._arena.rules, self._arena.terrain, self._arena.controls, self._play, afresh)

    def _observations(self) -> ByAgent:
        arena, registers, found = self._arena, self._play.registers, dict[str, Ints]()
        states = arena.machine_states(registers)
        for walker, (agent, masked) in enumerate(self._masked.items()):
            offers = arena.offers(registers, walker) if masked else ()
            cell, state = divmod(self._play.cells[walker], arena.world.width), states[walker] if states else 0
            found[agent] = np.array([*cell, state, *(action in offers for action in masked)], np.int64)
        return found

    def _infos(self) -> ByAgent:
        code = self._play.registers[STATUS]
        status = (
            Status.RUNNING if code == RUNNING else Status.SUCCEEDED if code == SUCCEEDED else Status.FAILED
        )
        infos = {agent: status_info(status) for agent in self.possible_agents}
        for walker in range(len(self._arena.machines)):
            infos[self.possible_agents[walker]]["machine_offers"] = self._arena.offers(
                self._play.registers, walker
            )
        return {agent: agent_info(info) for agent, info in infos.items()}

    def _text(self) -> str:
        """The map, with `@` for each agent, and without the doors that are open."""
        world = self._arena.world
        marks = [list(row) for row in world.rows]
        opened = (door for index, door in enumerate(world.doors) if self._play.registers[FIRST_DOOR + index])
        for row, column in (cell for door in opened for cell in door.cells):
            marks[row][column] = "."
        for number in self._play.cells.tolist():
            marks[number // world.width][number % world.width] = "@"
        return "\n".join(map(" ".join, marks))
