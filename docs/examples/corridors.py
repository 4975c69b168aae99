"""The buttons task in three corridors, as a PettingZoo environment and as one agent's Gymnasium one.

    a1   Y . . 1 . r . . *      Capitals are buttons, and small letters the doors that they open.
    a2   2 . y . G . . . R      Both a2 and a3 must stand on R, and stay there for a step.
    a3   3 . g . . R . . .

Neither environment knows about machines, and neither pays any reward.
"""

from typing import ClassVar

import gymnasium
from gymnasium.spaces import Discrete
from pettingzoo import ParallelEnv

MAPS = {"a1": "Y..1.r..*", "a2": "2.y.G...R", "a3": "3.g..R..."}
DOORS = {"y": "yellow", "g": "green", "r": "red"}
BUTTONS = {"Y": "yellow", "G": "green", "*": "goal"}
LENGTH, HORIZON = 9, 200
LEFT, STAY, RIGHT = range(3)


def start(agent):
    return MAPS[agent].index(agent[1])


def move(agent, cell, action, true):
    """The next cell. A button there is added to the set of true propositions."""
    target = min(max(cell + int(action) - STAY, 0), LENGTH - 1)
    mark = MAPS[agent][target]
    if mark in DOORS and DOORS[mark] not in true:
        return cell
    if mark in BUTTONS:
        true.add(BUTTONS[mark])
    return target


def label(env, observation, info):
    return env.unwrapped.true


class Corridors(ParallelEnv):
    metadata: ClassVar = {"name": "corridors", "render_modes": []}
    render_mode = None

    def __init__(self):
        self.possible_agents = list(MAPS)
        self.observation_spaces = {agent: Discrete(LENGTH) for agent in MAPS}
        self.action_spaces = {agent: Discrete(3) for agent in MAPS}

    def observation_space(self, agent):
        return self.observation_spaces[agent]

    def action_space(self, agent):
        return self.action_spaces[agent]

    def reset(self, seed=None, options=None):
        self.agents, self.true, self.steps = list(MAPS), set(), 0
        self.cells = {agent: start(agent) for agent in MAPS}
        return dict(self.cells), {agent: {} for agent in MAPS}

    def step(self, actions):
        before = self.cells
        self.cells = {agent: move(agent, before[agent], actions[agent], self.true) for agent in MAPS}
        if all(MAPS[agent][cells[agent]] == "R" for agent in ("a2", "a3") for cells in (before, self.cells)):
            self.true.add("red")
        self.steps += 1
        if self.steps == HORIZON:
            self.agents = []
        rewards, terminations = dict.fromkeys(MAPS, 0.0), dict.fromkeys(MAPS, False)
        truncations = dict.fromkeys(MAPS, not self.agents)
        return dict(self.cells), rewards, terminations, truncations, {agent: {} for agent in MAPS}


class Corridor(gymnasium.Env):
    """One agent's corridor, with nobody else in the world."""

    def __init__(self, agent):
        self.agent, self.observation_space, self.action_space = agent, Discrete(LENGTH), Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell, self.true, self.steps = start(self.agent), set(), 0
        return self.cell, {}

    def step(self, action):
        self.cell = move(self.agent, self.cell, action, self.true)
        self.steps += 1
        return self.cell, 0.0, False, self.steps == HORIZON, {}


def on_red(env, action):
    return MAPS[env.unwrapped.agent][env.unwrapped.cell] == "R"


def open_doors(env, changes):
    env.unwrapped.true.update(name for name, value in changes.items() if value)
