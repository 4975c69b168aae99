"""Finds who should do what, in which order and by which recipe: simulated annealing over itineraries.

After Kirkpatrick, Gelatt and Vecchi (1983). An edit of the plan is kept if it is better, or with a chance
that falls with how much worse it is. Two cleaners who each take the nearest chore may cross the house twice;
handing one chore over, and then reversing the rest, gives each one side of it.

Plans are judged only by rehearsing them, with the agents acting as they will in a test. So doors, rules,
opponents, contests and partial views need no care of their own, and whatever is random is sampled. Rivals
meet the same scenarios (common random numbers), a clear loser is dropped after a few of them (racing: Maron
and Moore, 1994), and the winner of a round must also win in fresh ones.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from math import log, prod, sqrt
from random import Random
from statistics import fmean

import numpy as np

from .errands import Errand
from .itineraries import Editor, JointPlan, unhurried, with_itineraries
from .kernel.jit import Floats
from .rehearsal import Performance, Rehearsals, Scenario

_MOST_WORK = 40_000  # Of a round.
_TRIES = 60  # In a round, for each stop.
_TRIES_OF_A_MANNER = 2  # Where there is nothing else to choose.
_FRUITLESS = 8  # Rounds in a row without a gain, after which it stops. With only manners, one.
_SCENARIOS, _TRIALS = 8, 24  # The fewest in a round, and in the trial of its winner.
_MORE_WITH_CHANCE = 3, 24  # Times as many of each, in a task with `chance`.
_MOST_STARTS = 48  # Past so many ways for the team to start, they are sampled.
_TEMPERATURE = 0.25  # As a share of the cost of one stop.
_BUSY = 0.4  # The weight of `Performance.busy` in the search.
_MANNER_COST = 0.01  # So that only useful manners are kept.
_DOUBT = 0.15  # The spread of the difference between two plans in one scenario, as a share of its cost.


class Planner:
    """Improves a plan for what the team knows. Once it knows more, a new planner takes the plan over."""

    def __init__(
        self, rehearsals: Rehearsals, errands: Mapping[int, Errand], plan: JointPlan, random: Random
    ) -> None:
        self.plan = plan  # The best so far.
        self._current = plan  # Where the annealing goes on from.
        self._rehearsals, self._random, grid = rehearsals, random, rehearsals.grid
        self._editor = Editor(errands, len(plan), rehearsals.most_stops, random, has_choice=grid.has_choice)
        more = _MORE_WITH_CHANCE if grid.world.task.chances else (1, 1)
        self._sample, self._trials = _SCENARIOS * more[0], _TRIALS * more[1]
        self._only_manners = not grid.has_choice and all(len(each.cells) < 2 for each in errands.values())
        self._manners = sum(len(set(errand.manners)) for errand in errands.values())
        self._rounds, self._rounds_left = 0, 1 if self._only_manners else _FRUITLESS

    @property
    def has_converged(self) -> bool:
        return not self._rounds_left

    def shuffled(self) -> JointPlan:
        """A plan that does every errand, in a random order."""
        return self._editor.shuffled(self.plan)

    def improve(self) -> None:
        """One round. Most are without slips, which make it slower to tell rivals apart."""
        slip = self._rehearsals.slip
        self._rounds, self._rounds_left = self._rounds + 1, self._rounds_left - 1
        self._rehearsals.set_scene(0.0)
        first = self._transcribed(self.plan, self._scenarios(1)) if self._rounds == 1 else self.plan
        if self._rounds % 3 == 0:
            found = self._anneal(self.plan, slip)
        else:
            found = self._anneal(first if self._rounds == 1 else self._current, 0.0)
        self._rehearsals.set_scene(slip)
        scenarios = self._scenarios(self._trials)
        for rival in dict.fromkeys((first, unhurried(found), found)):
            if rival != self.plan and self._beats(rival, scenarios):
                self.plan, self._rounds_left = rival, 0 if self._only_manners else _FRUITLESS

    def _anneal(self, plan: JointPlan, slip: float) -> JointPlan:
        """Gives the best that it met."""
        rehearsals, random = self._rehearsals, self._random
        rehearsals.set_scene(slip)
        end, scenarios = rehearsals.work + _MOST_WORK, self._scenarios(self._sample)
        played = [rehearsals.play(plan, scenario) for scenario in scenarios]
        if not any(each.cost for each in played):
            return plan
        if not rehearsals.grid.is_risky:  # There, a slower way may succeed more often.
            rehearsals.set_limit(2 * max(each.length for each in played) + 10)
        stops = max(len(played[0].loads), *(sum(map(len, rehearsals.deeds(each, 1))) for each in played), 3)
        best, least = plan, _objective(plan, played)
        regions = max(map(len, plan))
        tries = self._manners * _TRIES_OF_A_MANNER if self._only_manners else stops * _TRIES * regions
        for _ in range(tries):
            if rehearsals.work > end:
                break
            temperature = _TEMPERATURE * min(each.cost for each in played) / stops / regions
            at = random.randrange(len(scenarios))
            rival = self._editor.edited(plan, scenarios[at].regions, scenarios[at].starts, played[at].loads)
            rival = self._transcribed(rival, scenarios[at : at + 1], 1.5 * played[at].cost + 5)
            allowed = -temperature * log(1 - random.random()) + _manner_cost(plan) - _manner_cost(rival)
            if rival != plan and (raced := self._race(rival, scenarios, played, at, allowed)):
                plan, played = rival, raced
                if (value := _objective(plan, played)) < least:
                    best, least = plan, value
        self._current = plan if random.random() < 0.5 else best
        return best

    def _race(
        self,
        rival: JointPlan,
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
            doubt = _DOUBT * played[at].cost * sqrt(done) * (count - done) / count
            if lost > allowed * done + doubt:
                return None
        return raced

    def _transcribed(self, plan: JointPlan, scenarios: Sequence[Scenario], most: float = np.inf) -> JointPlan:
        """With what the agents really did as their itineraries, in each scenario where that is no worse."""
        for scenario in scenarios:
            before = self._rehearsals.play(plan, scenario)
            if before.cost <= most:
                deeds = self._rehearsals.deeds(before, self._random.randrange(3))
                plain = with_itineraries(plan, scenario.regions, deeds)
                plan = plain if self._rehearsals.play(plain, scenario).cost <= before.cost else plan
        return plan

    def _beats(self, rival: JointPlan, scenarios: Sequence[Scenario]) -> bool:
        """A paired test. Rare failures would drown any saving, so they need only be no likelier."""
        new, old = ([self._rehearsals.play(each, s) for s in scenarios] for each in (rival, self.plan))
        is_sampled = any(each.had_luck for each in new + old) or self._combinations() > _MOST_STARTS
        if not is_sampled:
            return _objective(rival, new) < _objective(self.plan, old)
        costs = np.array([[each.cost for each in played] for played in (new, old)])
        gains, usual = costs[1] - costs[0], float(np.median(costs))
        return _z_score(gains) > 2 or (
            _z_score(gains.clip(-usual / 4, usual / 4)) > 2 and _z_score(gains) > -1.5
        )

    def _combinations(self) -> int:
        """The number of ways for the team to start."""
        return prod(np.count_nonzero(self._rehearsals.explorers.knowledge.starts, axis=1).tolist())

    def _scenarios(self, least: int) -> list[Scenario]:
        random, regions = self._random, self._rehearsals.explorers.executive.regions
        cells: list[list[int]] = [
            np.flatnonzero(own).tolist() for own in self._rehearsals.explorers.knowledge.starts
        ]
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


def _objective(plan: JointPlan, played: Sequence[Performance]) -> float:
    """Lower is better. All but the cost only breaks ties."""
    return fmean(each.cost + each.busy / 1000 for each in played) + _manner_cost(plan)


def _manner_cost(plan: JointPlan) -> float:
    manners = sum(stop.manner.bit_count() for own in plan for stops in own for stop in stops)
    return _MANNER_COST * manners / len(plan[0])


def _z_score(gains: Floats) -> float:
    """Their mean, in standard errors."""
    return float(gains.mean() / (gains.std() / sqrt(len(gains)) + 1e-9))
