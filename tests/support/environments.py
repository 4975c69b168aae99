"""Small scripted environments and their tasks, lawful but less tidy than the examples."""

from typing import ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv
from teamc.compiler import build
from teamc.runtime import Team

# Both machines move on at `signal`, and both are paid at `crossed`.
FORD = """
agents scout, porter
props signal, crossed
action wave  by scout  { pre !signal            post signal }
action cross by porter { pre signal & !crossed  post crossed }
scout sees crossed
goal: F crossed
"""
WALK = """
agents walker
props there
action go by walker { pre !there  post there }
goal: F there
"""


def team_for(text):
    return Team(build(text, explain=False).machines)


class Ford(ParallelEnv):
    """Whatever is done, `signal` comes in step 2 and `crossed` in step 6. The scout is `away` at some times.

    At `ends`, the porter is terminated, or truncated if it is `cut`, and so is the scout.
    """

    metadata: ClassVar = {"name": "ford"}
    render_mode = None
    state_space = spaces.Box(0, 1, (1,), np.float32)

    def __init__(self, away=(), ends=None, cut=(), space=None):
        self.possible_agents, self.away, self.ends, self.cut = ["scout", "porter"], away, ends, cut
        self.seen, self.moves = space or self.state_space, spaces.Discrete(2)

    def observation_space(self, agent):
        return self.seen

    def action_space(self, agent):
        return self.moves

    def state(self):
        return np.zeros(1, np.float32)

    def reset(self, seed=None, options=None):
        self.time = 0
        self.agents = self.present()
        return {agent: self.seen.sample() for agent in self.agents}, {agent: {} for agent in self.agents}

    def step(self, actions):
        assert set(actions) <= set(self.agents), "an action for an agent that is not there"
        self.time += 1
        told = list(dict.fromkeys(self.agents + self.present()))
        self.agents = [] if self.time == self.ends else self.present()
        return (
            {agent: self.seen.sample() for agent in told},
            dict.fromkeys(told, 0.0),
            {agent: agent not in self.agents and agent not in self.cut for agent in told},
            {agent: agent not in self.agents and agent in self.cut for agent in told},
            {agent: {} for agent in told},
        )

    def present(self):
        return ["porter"] if self.time in self.away else ["scout", "porter"]


def ford_label(env, observations, infos):
    return {name for name, start in (("signal", 2), ("crossed", 6)) if env.unwrapped.time >= start}


class Track(gymnasium.Env):
    """Counts its steps, pays 10 for each, and ends after `length`. The walker is there at `arrives`."""

    def __init__(self, arrives=3, length=50, space=None, extra=None):
        self.arrives, self.length, self.extra, self.counts = arrives, length, extra or {}, space is None
        self.observation_space = spaces.Box(0, 100, (1,), np.float32) if space is None else space
        self.action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.look()

    def step(self, action):
        self.time += 1
        observation, info = self.look()
        return observation, 10.0, self.time == self.length, False, info

    def look(self):
        self.shown = np.array([self.time], np.float32) if self.counts else self.observation_space.sample()
        return self.shown, {"there": self.time >= self.arrives, "time": self.time, **self.extra}


def track_label(*arguments):
    return {"there"} if arguments[-1].get("there") else set()
