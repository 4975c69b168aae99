"""Looks for uniform strategies in diagrams, cheapest method first, and for a proof that there are none.

Most tasks never get to the later methods, so those are imported when their turn comes.
"""

from collections.abc import Iterator
from itertools import product

from attrs import evolve

from ...base.budget import stage
from ...base.context import current
from ...game.open_book import is_open_book
from ...logic.bdd import within
from ..solver import GoalProblem, Refutation, Solver
from ..strategy import Strategy
from ..symbolic.arena import Plan
from ..symbolic.attractor import Ranking, rank
from ..symbolic.prospects import prospects_of
from .action_pruning import thrifty
from .candidates import Guesses


class Ladder(Solver):
    def __init__(self, problem: GoalProblem) -> None:
        super().__init__(problem)
        self._arena, self._max_memory = problem.arena, problem.max_memory
        self._for_machines = problem.for_machines
        self._has_won = self._plan_is_enough = False
        self._is_shortest = False  # While candidates keep to a shortest plan, they waste no action.

    def wins(self) -> bool:
        game = self._arena.game
        self._plan_is_enough = is_open_book(game.task, self.problem.team) and not game.task.may_have_dead_ends
        return super().wins() or self._has_won

    def strategies(self) -> Iterator[Strategy]:
        candidates, self._is_shortest = self._candidates(), False
        while True:
            with stage("solving"):
                strategy = next((each for each in candidates if each.wins), None)
                if strategy and self._for_machines and not self._is_shortest:
                    strategy = thrifty(strategy)
            if not strategy:
                return
            self._has_won = True
            yield strategy

    def _candidates(self) -> Iterator[Strategy]:
        if self._arena.game.is_wide:
            from .hopeful import hopeful_strategy

            self._is_shortest = True
            yield hopeful_strategy(self._arena)
            self._is_shortest = False
            if not within(self._arena.system.initial, prospects_of(self._arena).live):
                self.refutation = Refutation.FULL_VIEW
                return
        arena, ranking = self._arena, rank(self._arena)
        plan, guesses = ranking.plan, None
        if plan.is_won and ranking.is_exact and self._plan_is_enough:
            self._has_won = True
            return
        if plan.is_won:
            guesses = Guesses(arena, plan, for_machines=self._for_machines)
            in_order = self._smallest_first if arena.goal.kind == "ongoing" else self._shortest_first
            yield from in_order(ranking, guesses)
        elif ranking.is_bound:
            self.refutation = Refutation.FULL_VIEW
            return
        if not ranking.is_exact:
            from ..symbolic.fixpoint import solve

            exact = solve(arena)
            if not exact.is_won:
                self.refutation = Refutation.FULL_VIEW
                return
            if self._plan_is_enough:
                self._has_won = True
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

        def shortest(strategies: Iterator[Strategy]) -> Iterator[Strategy]:
            for strategy in strategies:
                if within(strategy.moves_in(strategy.system.reachable), plan.best):
                    yield from guesses.hastened(ranking, strategy)
                    yield strategy
                else:
                    longer.append(strategy)

        yield from shortest(guesses.with_little_memory(plan))
        if len(self._arena.team) > current().effort.agents_studied_alone:  # Their beliefs would take long.
            from .hopeful import hopeful_strategy

            yield hopeful_strategy(self._arena)
        yield from shortest(guesses.with_memory(plan))
        self._is_shortest = False
        yield from longer

    def _smallest_first(self, ranking: Ranking, guesses: Guesses) -> Iterator[Strategy]:
        """Laps have no natural start, so time saved on the first is not worth more memory."""
        arena, plan = self._arena, ranking.plan
        yield from guesses.with_little_memory(plan)
        if rounds := min(current().effort.early_memoryless_rounds, arena.spare_trials):
            from .bounded_synthesis import Controllers

            safe = plan.safe.exists(arena.manager.cube(plan.arena.system.now - arena.system.now))
            yield from Controllers(arena, safe, guesses.start.rules).strategies(rounds)
        yield from guesses.on_rotas()
        yield from guesses.with_memory(plan)

    def _searched(self, ranking: Ranking, plan: Plan, guesses: Guesses) -> Iterator[Strategy]:
        from ..symbolic.knowledge_game import solve_pooled
        from .bounded_synthesis import Controllers
        from .signalling import scouted

        effort, remembers = current().effort, not self._arena.game.task.memoryless
        memoryless = Controllers(plan.arena, plan.safe, guesses.start.rules)
        yield from memoryless.strategies(effort.first_memoryless_rounds)
        if remembers and self._arena.goal.kind == "ongoing":
            yield from guesses.on_timetable()
        no_proof = "and no proof that none exists"
        if remembers or not memoryless.is_exhausted:
            pooled = solve_pooled(ranking)
            if pooled.is_lost:
                self.refutation = Refutation.POOLED_VIEW
                return
            if pooled.gave_up:
                no_proof = f"and the proof that none exists stopped at {pooled.gave_up} (--effort)"
            if pooled.plan:
                yield from guesses.with_memory(pooled.plan)
        yield from memoryless.strategies(effort.memoryless_rounds if remembers else None)
        if not remembers:
            self.refutation = None if self._has_won else Refutation.MEMORYLESS
            return
        yield from scouted(self._arena)
        last, rounds = memoryless, effort.first_memoryless_rounds + effort.memoryless_rounds
        for size, patient in product(range(2, self._max_memory + 1), (True, False)):
            last = Controllers(plan.arena, plan.safe, guesses.start.rules, size, patient=patient)
            yield from last.strategies(rounds := effort.memory_rounds)
        # The last search covers all the strategies of the earlier ones.
        bound = "(--max-memory)" if last.is_exhausted else f"in {rounds:,} tries (--effort)"
        memory = f"with up to {self._max_memory} states of memory for each agent"
        self.gave_up = f"no strategy was found {memory} {bound}, {no_proof}"
