"""Looks for uniform strategies, cheapest method first, and for a proof that there are none.

Most tasks never get to the later methods, so those are imported when their turn comes.
"""

from collections.abc import Iterator
from enum import StrEnum
from itertools import chain, product

from attrs import evolve

from ..base.budget import stage
from ..logic.bdd import within
from .strategy import Strategy
from .symbolic.arena import Arena, Plan
from .symbolic.attractor import Ranking, rank
from .uniform.action_pruning import thrifty
from .uniform.candidates import Guesses

# Candidates that each search may try before the next has its turn.
_ROUNDS_BEFORE_MEMORY = 12
_FIRST_ROUNDS = 40
_MEMORYLESS_ROUNDS = 400
_MEMORY_ROUNDS = 120


class Refutation(StrEnum):
    FULL_VIEW = "the team cannot win even if it sees everything"
    POOLED_VIEW = "the team cannot win even if it pools its views and remembers them all"
    MEMORYLESS = "no choice of an action for each view wins"


def undecided_reason(max_memory: int) -> str:
    """For a search that ends with neither a strategy nor a refutation."""
    return (
        f"no strategy was found with up to {max_memory} states of memory for each agent "
        "(--max-memory), and no proof that none exists"
    )


class Search:
    """Iterate to get winning strategies, best first. If none comes, `refutation` may say why."""

    def __init__(self, arena: Arena, max_memory: int, *, for_machines: bool = False) -> None:
        """`for_machines` spends time on better strategies, which a verdict does not need."""
        self.refutation: Refutation | None = None
        self._arena, self._max_memory, self._for_machines = arena, max_memory, for_machines
        self._has_won = False
        self._is_shortest = False  # While candidates keep to a shortest plan, they waste no action.

    def __iter__(self) -> Iterator[Strategy]:
        candidates = self._candidates()
        while True:
            with stage("solving"):
                strategy = next((each for each in candidates if each.wins), None)
                if strategy and self._for_machines and not self._is_shortest and self._arena.game.is_small:
                    strategy = thrifty(strategy)
            if not strategy:
                return
            self._has_won = True
            yield strategy

    def _candidates(self) -> Iterator[Strategy]:
        if self._arena.game.is_wide:
            from .uniform.hopeful import hopeful_strategy

            self._is_shortest = True
            yield hopeful_strategy(self._arena)
            self._is_shortest = False
        arena, ranking = self._arena, rank(self._arena)
        plan, guesses = ranking.plan, None
        if plan.is_won:
            guesses = Guesses(arena, plan, for_machines=self._for_machines)
            in_order = self._smallest_first if arena.goal.kind == "ongoing" else self._shortest_first
            yield from in_order(ranking, guesses)
        elif ranking.is_bound:
            self.refutation = Refutation.FULL_VIEW
            return
        if not ranking.is_exact:
            from .symbolic.fixpoint import solve

            exact = solve(arena)
            if not exact.is_won:
                self.refutation = Refutation.FULL_VIEW
                return
            guesses = guesses or Guesses(arena, exact, for_machines=self._for_machines)
            yield from guesses.with_little_memory(exact)
            yield from guesses.with_memory(exact)
            plan = evolve(exact, arena=arena)
        assert guesses
        yield from self._searched(ranking, plan, guesses)

    def _shortest_first(self, ranking: Ranking, guesses: Guesses) -> Iterator[Strategy]:
        plan = ranking.plan
        longer: list[Strategy] = []
        self._is_shortest = True
        for strategy in chain(guesses.with_little_memory(plan), guesses.with_memory(plan)):
            if within(strategy.moves_in(strategy.system.reachable), plan.best):
                yield from guesses.hastened(ranking, strategy)
                yield strategy
            else:
                longer.append(strategy)
        self._is_shortest = False
        yield from longer

    def _smallest_first(self, ranking: Ranking, guesses: Guesses) -> Iterator[Strategy]:
        """Laps have no natural start, so time saved on the first is not worth more memory."""
        arena, plan = self._arena, ranking.plan
        yield from guesses.with_little_memory(plan)
        if arena.game.is_small:
            from .uniform.bounded_synthesis import Controllers

            safe = plan.safe.exists(arena.manager.cube(plan.arena.system.now - arena.system.now))
            yield from Controllers(arena, safe, guesses.start.rules).strategies(_ROUNDS_BEFORE_MEMORY)
        yield from guesses.on_rotas()
        yield from guesses.with_memory(plan)

    def _searched(self, ranking: Ranking, plan: Plan, guesses: Guesses) -> Iterator[Strategy]:
        from .symbolic.knowledge_game import solve_pooled
        from .uniform.bounded_synthesis import Controllers
        from .uniform.signalling import scouted

        remembers = not self._arena.game.task.memoryless
        memoryless = Controllers(plan.arena, plan.safe, guesses.start.rules)
        yield from memoryless.strategies(_FIRST_ROUNDS)
        if remembers or not memoryless.is_exhausted:
            pooled = solve_pooled(ranking)
            if pooled.is_lost:
                self.refutation = Refutation.POOLED_VIEW
                return
            if pooled.plan:
                yield from guesses.with_memory(pooled.plan)
        yield from memoryless.strategies(_MEMORYLESS_ROUNDS if remembers else None)
        if not remembers:
            self.refutation = None if self._has_won else Refutation.MEMORYLESS
            return
        yield from scouted(self._arena)
        for size, patient in product(range(2, self._max_memory + 1), (True, False)):
            controllers = Controllers(plan.arena, plan.safe, guesses.start.rules, size, patient=patient)
            yield from controllers.strategies(_MEMORY_ROUNDS)
