"""Rollouts: plays the team's episodes on the map that it has learnt, with no step in the real grid."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from .arrays import NO_ROWS, zeros
from .errands import Stop
from .grid_arrays import GridArrays
from .itineraries import Itinerary, JointPlan
from .kernel.acting import DIARY, DOER, STEP, Explorers, play_out
from .kernel.jit import Ints
from .kernel.rules import FAILED, LAPS, STATUS, SUCCEEDED, team_progress

_LAPS = 7  # Of a rehearsal. The six after the first hold a whole number of rounds that take 1, 2 or 3 laps.
_LONGEST = 5000  # Steps. Longer episodes are taken to go on as they began.


class Scenario(NamedTuple):
    starts: tuple[int, ...]
    regions: tuple[int, ...]
    dice: int


class Performance(NamedTuple):
    """How a rehearsal went."""

    cost: float  # The steps of the episode, or of a lap. Not completing it costs more than any.
    busy: float  # The quadratic mean of `loads`. It falls when any agent saves time, and not just the last.
    length: int
    had_luck: bool  # Whether anything was drawn at random.
    loads: list[int]  # The step of each agent's last deed.
    diary: list[list[int]]


class Rehearsals:
    """A *scene* is a series of them on one map, whose results are remembered."""

    def __init__(self, grid: GridArrays, explorers: Explorers) -> None:
        self.grid, self.explorers = grid, explorers
        self._rules, self._episode = grid.rules, min(grid.world.episode, _LONGEST)
        agents, _, self.most_stops, _ = explorers.executive.itineraries.shape
        self._play, self._diary = grid.new_play(0), zeros(agents * self.most_stops * _LAPS, DIARY)
        self._laps = zeros(0 if self._rules.finishing or self._rules.safety else _LAPS)
        self._loaded: dict[tuple[int, int], Itinerary] = {}
        self._starts = zeros(agents, 2) + 1
        self._known: dict[object, Performance] = {}
        self.work = 0.0  # A measure of the time spent that is the same on every machine.
        self.set_scene(0.0)

    @property
    def slip(self) -> float:
        """The team's estimate of the chance of a slip."""
        return self.explorers.knowledge.terrain.slip

    def learn_slip(self, slip: float) -> None:
        """Ways depend on it, so they are worked out again."""
        knowledge, ways = self.explorers.knowledge, self.explorers.ways
        knowledge = knowledge._replace(terrain=knowledge.terrain._replace(slip=slip))
        self.explorers = self.explorers._replace(knowledge=knowledge)
        ways.slots[:] = ways.keys[:] = 0

    def set_scene(self, slip: float) -> None:
        self._limit = self._episode
        self._terrain = self.explorers.knowledge.terrain._replace(starts=self._starts, slip=slip)
        self._known.clear()

    def set_limit(self, steps: int) -> None:
        """For the rest of this scene, longer episodes are given up."""
        self._limit = min(steps, self._episode)

    def load(self, plan: JointPlan) -> None:
        """Makes it the plan that the team follows, until the next rehearsal."""
        for agent, own in enumerate(plan):
            for region, stops in enumerate(own):
                self._load(agent, region, stops)

    def play(self, plan: JointPlan, scenario: Scenario, film: Ints = NO_ROWS) -> Performance:
        """An episode without luck is played only once, whatever the dice."""
        used = tuple(own[region] for own, region in zip(plan, scenario.regions, strict=True))
        key = used, scenario.starts
        found = None if len(film) else self._known.get(key) or self._known.get((key, scenario.dice))
        if not found:
            found = self._play_out(used, scenario, film)
            self._known[(key, scenario.dice) if found.had_luck else key] = found
        return found

    def deeds(self, performance: Performance, lap: int) -> list[list[Stop]]:
        """What each agent did. If there were laps, in one of them, counted round from 0."""
        done: list[list[Stop]] = [[] for _ in performance.loads]
        laps = performance.diary[-1][-1] if performance.diary else 0
        for action, end, manner, agent, _, own_lap in performance.diary:
            if not laps or own_lap == lap % laps:
                done[agent].append(Stop(action, end, manner))
        return [own[: self.most_stops] for own in done]

    def _load(self, agent: int, region: int, stops: Itinerary) -> None:
        if self._loaded.get((agent, region)) != stops:
            executive, self._loaded[agent, region] = self.explorers.executive, stops
            executive.lengths[agent, region] = len(stops)
            executive.itineraries[agent, region, : len(stops)].reshape(-1)[:] = [
                n for stop in stops for n in stop
            ]

    def _play_out(self, itineraries: Sequence[Itinerary], scenario: Scenario, film: Ints) -> Performance:
        for agent, stops in enumerate(itineraries):
            self._load(agent, scenario.regions[agent], stops)
        play, self._starts[:, 1] = self._play, scenario.starts
        play.dice[0] = scenario.dice
        length, deeds = play_out(
            self.explorers, self._terrain, play, 0.0, self._limit, self._laps, self._diary, film
        )
        diary, loads = self._diary[:deeds].tolist(), [0] * len(itineraries)
        for row in diary:
            loads[row[DOER]] = row[STEP]
        self.work += 40 + length * len(loads) / 10 + deeds * (1 + len(self._rules.code) / 100)
        cost = self._cost(length)
        busy = sqrt(sum(load * load for load in loads) / len(loads)) if self._rules.finishing else cost
        return Performance(cost, busy, length, bool(play.dice[0] != scenario.dice), loads, diary)

    def _cost(self, length: int) -> float:
        """Up to one episode for success, up to two for running out of time, and up to three for failure."""
        rules, registers, episode = self._rules, self._play.registers, self._episode
        laps = min(int(registers[LAPS]), _LAPS)
        if registers[STATUS] == SUCCEEDED:
            return length
        if self.grid.is_risky and rules.finishing:  # Any chance of success is better than holding back.
            return episode * (3 - team_progress(rules, registers) / 10)
        if registers[STATUS] == FAILED:
            return episode * (3 - (team_progress(rules, registers) if rules.finishing else length / episode))
        if rules.safety:
            return 0
        if rules.finishing or not laps:
            return episode * (2 - team_progress(rules, registers))
        first = int(self._laps[0])  # The rest is the mean lap of a whole episode at this rate.
        later = (length - first) / max(laps - 1, 0.5)
        return episode / (1 + (episode - first) / max(later, 0.5))
