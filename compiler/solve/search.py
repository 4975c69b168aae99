"""Looks for uniform strategies, cheapest method first, and for a proof that there are none."""

from collections.abc import Iterator
from enum import StrEnum

from ..budget import stage
from ..logic.bdd import within
from .arena import Arena, Plan
from .controllers import Controllers
from .fixpoint import solve
from .greedy import greedy
from .pooled import solve_pooled
from .projection import project
from .ranks import rank
from .strategy import Strategy

# Candidates that each search may try before the next has its turn.
_SHORTEST_ROUNDS = 40
_MEMORYLESS_ROUNDS = 400
_MEMORY_ROUNDS = 120


class Refutation(StrEnum):
    FULL_VIEW = "the team cannot win even if it sees everything"
    POOLED_VIEW = "the team cannot win even if it pools its views and remembers them all"
    MEMORYLESS = "no choice of an action for each view wins"


class Search:
    """Iterate to get winning strategies, best first. If none comes, `refutation` may say why."""

    def __init__(self, arena: Arena, max_memory: int) -> None:
        self.refutation: Refutation | None = None
        self._arena = arena
        self._remembers = not arena.game.task.memoryless
        self._max_memory = max_memory
        self._has_won = False
        # Those who see most wait first, as they can tell when to stop. Among equals, the first do the work.
        self._order = sorted(arena.team, key=lambda player: len(player.view))[::-1]

    def __iter__(self) -> Iterator[Strategy]:
        candidates = self._candidates()
        while True:
            with stage("solving"):
                strategy = next((each for each in candidates if each.wins), None)
            if not strategy:
                return
            self._has_won = True
            yield strategy

    def _candidates(self) -> Iterator[Strategy]:
        ranking = rank(self._arena)
        plan = ranking.plan
        start = None
        if plan.is_won:
            start = greedy(plan, self._order, remembers=False)
            yield from self._from_plan(plan, start)
        elif ranking.is_bound:
            self.refutation = Refutation.FULL_VIEW
            return
        if not ranking.is_exact:
            exact = solve(self._arena)
            if not exact.is_won:
                self.refutation = Refutation.FULL_VIEW
                return
            other = greedy(exact, self._order, remembers=False)
            yield from self._from_plan(exact, other)
            plan, start = Plan(self._arena, exact.region, exact.safe, exact.safe), start or other
        assert start
        memoryless = Controllers(plan, plan.safe, start.rules)
        if not self._remembers:
            yield from memoryless.strategies(None)
            self.refutation = None if self._has_won else Refutation.MEMORYLESS
            return
        yield from memoryless.strategies(_SHORTEST_ROUNDS)
        pooled = solve_pooled(ranking)
        if pooled.is_lost:
            self.refutation = Refutation.POOLED_VIEW
            return
        if pooled.plan:
            yield from self._with_memory(pooled.plan, start)
        yield from memoryless.strategies(_MEMORYLESS_ROUNDS)
        for size in range(2, self._max_memory + 1):
            for patient in (True, False):
                yield from Controllers(plan, plan.safe, start.rules, size, patient=patient).strategies(
                    _MEMORY_ROUNDS
                )

    def _from_plan(self, plan: Plan, start: Strategy) -> Iterator[Strategy]:
        """Strategies that keep to the plan's best moves, and then those that came close."""
        longer: list[Strategy] = []
        for strategy in map(Strategy.trimmed, self._attempts(plan, start)):
            forgotten = plan.arena.manager.cube(plan.arena.system.now - strategy.arena.system.now)
            best = plan.best.exists(forgotten)
            # Laps have no natural start, so a little time saved on the first is not worth more memory.
            if plan.arena.goal.kind == "ongoing" or within(
                strategy.moves_in(strategy.system.reachable), best
            ):
                yield strategy
            else:
                longer.append(strategy)
        yield from longer

    def _attempts(self, plan: Plan, start: Strategy) -> Iterator[Strategy]:
        yield start
        yield greedy(plan, self._order, remembers=False, eager=True)
        if len(self._order) > 1:
            yield greedy(plan, self._order[::-1], remembers=False)
        if self._remembers:
            yield from self._with_memory(plan, start)

    def _with_memory(self, plan: Plan, start: Strategy) -> Iterator[Strategy]:
        if any(map(plan.arena.known_to, self._order)):
            yield greedy(plan, self._order, remembers=True)
        for order in (self._order, self._order[::-1])[: len(self._order)]:
            if strategy := project(plan, order, start.rules):
                yield strategy
