"""Plays the team's episodes on the map that it has learnt, which takes no step in the real grid."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from .grid_arrays import GridArrays, zeros
from .itineraries import Itinerary, Roster, Stop
from .kernel.acting import DIARY, DOER, STEP, Troupe, play_out
from .kernel.jit import Ints
from .kernel.rules import FAILED, LAPS, STATUS, SUCCEEDED, team_progress

_LAPS = 7  # Of a rehearsal. The six after the first hold a whole number of rounds that take 1, 2 or 3 laps.
_LONGEST = 5000  # Steps. Longer episodes are taken to go on as they began.
_NO_FILM = zeros(0, 0)


class Scenario(NamedTuple):
    starts: tuple[int, ...]
    regions: tuple[int, ...]
    dice: int


class Performance(NamedTuple):
    """How a rehearsal went."""

    cost: float  # The steps of the episode, or of a lap. Not completing it costs more than any.
    busy: (
        float  # The quadratic mean of `loads`, which falls when any agent saves time, and not just the last.
    )
    length: int
    had_luck: bool  # Whether anything was drawn at random.
    loads: list[int]  # The step of each agent's last deed.
    diary: list[list[int]]


class Rehearsals:
    def __init__(self, arena: GridArrays, troupe: Troupe) -> None:
        self._rules, self.troupe, self.episode = arena.rules, troupe, min(arena.world.episode, _LONGEST)
        self.is_risky, self.has_chances = arena.world.is_risky, bool(arena.world.task.chances)
        agents, _, most, _ = troupe.crew.itineraries.shape
        self._play, self._diary = arena.new_play(0), zeros(agents * most * _LAPS, DIARY)
        self._laps = zeros(0 if self._rules.finishing or self._rules.safety else _LAPS)
        self._loaded: dict[tuple[int, int], Itinerary] = {}
        self._starts = zeros(agents, 2) + 1
        self._known: dict[object, Performance] = {}
        self.work = 0.0  # A measure of the time spent that is the same on every machine.
        self.set_scene(0.0)

    def set_scene(self, slip: float) -> None:
        self._limit = self.episode
        self._terrain = self.troupe.knowledge.terrain._replace(starts=self._starts, slip=slip)
        self._known.clear()

    def set_limit(self, steps: int) -> None:
        """For the rest of this scene, longer episodes are given up."""
        self._limit = min(steps, self.episode)

    def load(self, roster: Roster) -> None:
        for agent, own in enumerate(roster):
            for region, stops in enumerate(own):
                self._load(agent, region, stops)

    def play(self, roster: Roster, scenario: Scenario, film: Ints = _NO_FILM) -> Performance:
        """An episode without luck is played only once, whatever the dice."""
        used = tuple(own[region] for own, region in zip(roster, scenario.regions, strict=True))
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
        return [own[: self.troupe.crew.itineraries.shape[2]] for own in done]

    def _load(self, agent: int, region: int, stops: Itinerary) -> None:
        if self._loaded.get((agent, region)) != stops:
            crew, self._loaded[agent, region] = self.troupe.crew, stops
            crew.lengths[agent, region] = len(stops)
            crew.itineraries[agent, region, : len(stops)].reshape(-1)[:] = [n for stop in stops for n in stop]

    def _play_out(self, itineraries: Sequence[Itinerary], scenario: Scenario, film: Ints) -> Performance:
        for agent, stops in enumerate(itineraries):
            self._load(agent, scenario.regions[agent], stops)
        play, self._starts[:, 1] = self._play, scenario.starts
        play.dice[0] = scenario.dice
        length, deeds = play_out(
            self.troupe, self._terrain, play, 0.0, self._limit, self._laps, self._diary, film
        )
        diary, loads = self._diary[:deeds].tolist(), [0] * len(itineraries)
        for row in diary:
            loads[row[DOER]] = row[STEP]
        self.work += 40 + length * len(loads) / 10 + deeds * (1 + len(self._rules.code) / 100)
        cost = self._cost(length)
        busy = sqrt(sum(load * load for load in loads) / len(loads)) if self._rules.finishing else cost
        return Performance(cost, busy, length, bool(play.dice[0] != scenario.dice), loads, diary)

    def _cost(self, length: int) -> float:
        rules, registers, episode = self._rules, self._play.registers, self.episode
        laps = min(int(registers[LAPS]), _LAPS)
        if registers[STATUS] == SUCCEEDED:
            return length
        if self.is_risky and rules.finishing:  # Any chance of success is better than holding back.
            return episode * (3 - team_progress(rules, registers) / 10)
        if registers[STATUS] == FAILED:
            return episode * (3 - (team_progress(rules, registers) if rules.finishing else length / episode))
        if rules.safety:
            return 0
        if rules.finishing or not laps:
            return episode * (2 - team_progress(rules, registers))
        first = int(self._laps[0])
        later = (length - first) / max(laps - 1, 0.5)
        return episode / (1 + (episode - first) / max(later, 0.5))
