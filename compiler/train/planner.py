"""Finds who should do what, in which order and by which recipe: simulated annealing over itineraries.

Itineraries are judged only by rehearsing them, with the agents acting as they will in a test. So doors,
rules, opponents, contests and partial views need no care of their own, and whatever is random is sampled:
rivals meet the same scenarios, and the winner of a round must also win in fresh ones.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from math import log, prod, sqrt
from random import Random
from statistics import fmean

import numpy as np

from .itineraries import Editor, Errand, Roster, unhurried, with_itineraries
from .kernel.acting import Troupe
from .kernel.jit import Floats
from .rehearsal import Performance, Rehearsals, Scenario

_MOST_WORK = 40_000  # Of a round.
_TRIES = 60  # In a round, for each stop.
_TRIES_OF_A_MANNER = 2  # Where there is nothing else to choose.
_FRUITLESS = 8  # Rounds in a row without a gain, after which it stops. Without a choice, one.
_SCENARIOS, _TRIALS = 8, 24  # The fewest in a round, and in the trial of its winner.
_CHANCY = 3, 24  # Times as many of each, in a task with `chance`.
_MOST_STARTS = 48  # Past so many ways for the team to start, they are sampled.
_HEAT = 0.25  # The temperature, as a share of the cost of one stop.
_BUSY = 0.4  # The weight of `Performance.busy` in the search.
_FUSS = 0.01  # The cost of a manner, so that only useful ones are kept.


class Planner:
    def __init__(self, rehearsals: Rehearsals, agents: int, random: Random, *, has_choice: bool) -> None:
        self.roster: Roster = (((),),) * agents  # The best so far.
        self._rehearsals, self._random, self._has_choice = rehearsals, random, has_choice
        more = _CHANCY if rehearsals.has_chances else (1, 1)
        self._sample, self._trials = _SCENARIOS * more[0], _TRIALS * more[1]
        self._current, self._rounds, self._patience = self.roster, 0, 0  # Rounds so far, and still to go.

    @property
    def is_content(self) -> bool:
        return not self._patience

    @property
    def _troupe(self) -> Troupe:
        return self._rehearsals.troupe

    def restart(self, errands: Mapping[int, Errand], inherited: Sequence[Sequence[int]]) -> None:
        """The team knows more. `inherited` has the old region for each new one of each agent."""
        most = self._troupe.crew.itineraries.shape[2]
        self.editor = Editor(errands, len(inherited), most, self._random, has_choice=self._has_choice)
        self._current = self.roster = tuple(
            tuple(own[region] for region in regions)
            for own, regions in zip(self.roster, inherited, strict=True)
        )
        has_ends = any(len(errand.cells) > 1 for errand in errands.values())
        self._patience = self._most_patience = _FRUITLESS if self._has_choice or has_ends else 1
        self._rounds, self._manners = 0, sum(len(set(errand.manners)) for errand in errands.values())

    def improve(self) -> None:
        """One round. Most are without slips, which make it slower to tell rivals apart."""
        slip = self._troupe.knowledge.terrain.slip
        self._rounds, self._patience = self._rounds + 1, self._patience - 1
        self._rehearsals.set_scene(0.0)
        first = self._transcribed(self.roster, self._scenarios(1)) if self._rounds == 1 else self.roster
        if self._rounds % 3 == 0:
            found = self._anneal(self.roster, slip)
        else:
            found = self._anneal(first if self._rounds == 1 else self._current, 0.0)
        self._rehearsals.set_scene(slip)
        scenarios = self._scenarios(self._trials)
        for rival in dict.fromkeys((first, unhurried(found), found)):
            if rival != self.roster and self._beats(rival, scenarios):
                self.roster = rival
                self._patience = self._most_patience if self._most_patience > 1 else 0

    def _anneal(self, roster: Roster, slip: float) -> Roster:
        """Gives the best that it met."""
        rehearsals, random = self._rehearsals, self._random
        rehearsals.set_scene(slip)
        end, scenarios = rehearsals.work + _MOST_WORK, self._scenarios(self._sample)
        played = [rehearsals.play(roster, scenario) for scenario in scenarios]
        if not any(each.cost for each in played):
            return roster
        if not rehearsals.is_risky:  # There, a slower way may succeed more often.
            rehearsals.set_limit(2 * max(each.length for each in played) + 10)
        stops = max(len(played[0].loads), *(sum(map(len, rehearsals.deeds(each, 1))) for each in played), 3)
        best, least = roster, _merit(roster, played)
        tries = (
            stops * _TRIES * max(map(len, roster))
            if self._most_patience > 1
            else self._manners * _TRIES_OF_A_MANNER
        )
        for _ in range(tries):
            if rehearsals.work > end:
                break
            heat = _HEAT * min(each.cost for each in played) / stops / max(map(len, roster))
            at = random.randrange(len(scenarios))
            rival = self.editor.edited(roster, scenarios[at].regions, scenarios[at].starts, played[at].loads)
            rival = self._transcribed(rival, scenarios[at : at + 1], 1.5 * played[at].cost + 5)
            allowed = -heat * log(1 - random.random()) + _fuss(roster) - _fuss(rival)
            if rival != roster and (raced := self._race(rival, scenarios, played, at, allowed)):
                roster, played = rival, raced
                if (merit := _merit(roster, played)) < least:
                    best, least = roster, merit
        self._current = roster if random.random() < 0.5 else best
        return best

    def _race(
        self,
        rival: Roster,
        scenarios: Sequence[Scenario],
        played: Sequence[Performance],
        first: int,
        allowed: float,
    ) -> list[Performance] | None:
        """Its rehearsals, unless it loses more than is allowed on average. A sure loser stops early."""
        raced, lost, count = list(played), 0.0, len(scenarios)
        for done in range(1, count + 1):
            at = (first + done - 1) % count
            raced[at] = new = self._rehearsals.play(rival, scenarios[at])
            lost += (1 - _BUSY) * (new.cost - played[at].cost) + _BUSY * (new.busy - played[at].busy)
            if lost > allowed * done + 0.15 * played[at].cost * sqrt(done) * (count - done) / count:
                return None
        return raced

    def _transcribed(self, roster: Roster, scenarios: Sequence[Scenario], most: float = np.inf) -> Roster:
        """With what the agents really did as their itineraries, in each scenario where that is no worse."""
        for scenario in scenarios:
            before = self._rehearsals.play(roster, scenario)
            if before.cost <= most:
                deeds = self._rehearsals.deeds(before, self._random.randrange(3))
                plain = with_itineraries(roster, scenario.regions, deeds)
                roster = plain if self._rehearsals.play(plain, scenario).cost <= before.cost else roster
        return roster

    def _beats(self, rival: Roster, scenarios: Sequence[Scenario]) -> bool:
        """A paired test. Rare failures would drown any saving, so they need only be no likelier."""
        new, old = ([self._rehearsals.play(each, s) for s in scenarios] for each in (rival, self.roster))
        is_sampled = any(each.had_luck for each in new + old) or self._combinations() > _MOST_STARTS
        if not is_sampled:
            return _merit(rival, new) < _merit(self.roster, old)
        costs = np.array([[each.cost for each in played] for played in (new, old)])
        gains, usual = costs[1] - costs[0], float(np.median(costs))
        return _surety(gains) > 2 or (
            _surety(gains.clip(-usual / 4, usual / 4)) > 2 and _surety(gains) > -1.5
        )

    def _combinations(self) -> int:
        return prod(np.count_nonzero(self._troupe.knowledge.starts, axis=1).tolist())

    def _scenarios(self, least: int) -> list[Scenario]:
        random, regions = self._random, self._troupe.crew.regions
        cells: list[list[int]] = [np.flatnonzero(own).tolist() for own in self._troupe.knowledge.starts]
        if self._combinations() <= _MOST_STARTS:
            starts = list(product(*cells)) * -(-least // self._combinations())
        else:
            count = max(least, _MOST_STARTS * min(least, _TRIALS) // _SCENARIOS)
            starts = [tuple(map(random.choice, cells)) for _ in range(count)]
        return [
            Scenario(
                own,
                tuple(int(regions[agent, cell]) for agent, cell in enumerate(own)),
                random.getrandbits(62) | 1,
            )
            for own in starts
        ]


def _merit(roster: Roster, played: Sequence[Performance]) -> float:
    """Lower is better. All but the cost only breaks ties."""
    return fmean(each.cost + each.busy / 1000 for each in played) + _fuss(roster)


def _fuss(roster: Roster) -> float:
    return (
        _FUSS
        * sum(stop.manner.bit_count() for own in roster for stops in own for stop in stops)
        / len(roster[0])
    )


def _surety(gains: Floats) -> float:
    """Their mean, in standard errors."""
    return float(gains.mean() / (gains.std() / sqrt(len(gains)) + 1e-9))
