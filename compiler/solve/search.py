"""Looks for uniform strategies, cheapest method first, and for a proof that there are none."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import chain, product
from math import prod

from attrs import evolve

from ..budget import stage
from ..game.watch import Memory
from ..logic.bdd import within
from .arena import Arena, Plan
from .controllers import Controllers
from .fixpoint import solve
from .greedy import greedy
from .haste import next_work
from .pooled import solve_pooled
from .projection import project
from .ranks import Ranking, rank
from .rota import rotas
from .scouting import scouted
from .strategy import Strategy
from .thrift import thrifty

# Candidates that each search may try before the next has its turn.
_ROUNDS_BEFORE_MEMORY = 12
_FIRST_ROUNDS = 40
_MEMORYLESS_ROUNDS = 400
_MEMORY_ROUNDS = 120
_FEW_GOAL_STATES = 64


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
        self._arena = arena
        self._remembers = not arena.game.task.memoryless
        self._max_memory = max_memory
        self._for_machines = for_machines
        self._has_won = False
        self._is_shortest = False  # While candidates keep to a shortest plan, they waste no action.
        # Those who see most wait first, as they can tell when to stop. Among equals, the first do the work.
        self._order = sorted(arena.team, key=lambda player: len(player.view))[::-1]

    def __iter__(self) -> Iterator[Strategy]:
        candidates = self._candidates()
        while True:
            with stage("solving"):
                strategy = next((each for each in candidates if each.wins), None)
                if strategy and self._for_machines and self._arena.game.is_small and not self._is_shortest:
                    strategy = thrifty(strategy)
            if not strategy:
                return
            self._has_won = True
            yield strategy

    def _candidates(self) -> Iterator[Strategy]:
        ranking = rank(self._arena)
        plan = ranking.plan
        start = None
        if plan.is_won:
            start = greedy(plan, self._order)
            yield from self._from_ranking(ranking, start)
        elif ranking.is_bound:
            self.refutation = Refutation.FULL_VIEW
            return
        if not ranking.is_exact:
            exact = solve(self._arena)
            if not exact.is_won:
                self.refutation = Refutation.FULL_VIEW
                return
            other = greedy(exact, self._order)
            yield from self._with_little_memory(exact, other)
            yield from self._with_memory(exact, other)
            plan, start = Plan(self._arena, exact.region, exact.safe, exact.safe), start or other
        assert start
        memoryless = Controllers(plan, plan.safe, start.rules)
        yield from memoryless.strategies(_FIRST_ROUNDS)
        if self._remembers or not memoryless.is_exhausted:
            pooled = solve_pooled(ranking)
            if pooled.is_lost:
                self.refutation = Refutation.POOLED_VIEW
                return
            if pooled.plan:
                yield from self._with_memory(pooled.plan, start)
        yield from memoryless.strategies(_MEMORYLESS_ROUNDS if self._remembers else None)
        if not self._remembers:
            self.refutation = None if self._has_won else Refutation.MEMORYLESS
            return
        yield from scouted(self._arena)
        for size, patient in product(range(2, self._max_memory + 1), (True, False)):
            controllers = Controllers(plan, plan.safe, start.rules, size, patient=patient)
            yield from controllers.strategies(_MEMORY_ROUNDS)

    def _from_ranking(self, ranking: Ranking, start: Strategy) -> Iterator[Strategy]:
        plan = ranking.plan
        if plan.arena.goal.kind == "ongoing":
            # Laps have no natural start, so time saved on the first is not worth more memory.
            yield from self._with_little_memory(plan, start)
            if self._arena.game.is_small:
                plain = evolve(plan, arena=self._arena)
                moves = plan.safe.exists(
                    plan.arena.manager.cube(plan.arena.system.now - self._arena.system.now)
                )
                yield from Controllers(plain, moves, start.rules).strategies(_ROUNDS_BEFORE_MEMORY)
            if self._remembers:
                for rota in rotas(self._arena):
                    yield self._on_rota(rota)
                    yield from self._projected(rota, start)
            yield from self._with_memory(plan, start)
            return
        longer: list[Strategy] = []
        self._is_shortest = True
        for strategy in chain(self._with_little_memory(plan, start), self._with_memory(plan, start)):
            if not within(strategy.moves_in(strategy.system.reachable), plan.best):
                longer.append(strategy)
                continue
            if (
                self._for_machines
                and strategy.wins
                and strategy.arena is plan.arena
                and (wishes := next_work(plan, ranking.prompt, strategy))
            ):
                recalls = dict.fromkeys(each for rule in strategy.rules.values() for each in rule.memories)
                yield greedy(plan, self._order, recalls=recalls, wishes=wishes).trimmed()
            yield strategy
        self._is_shortest = False
        yield from longer

    def _with_little_memory(self, plan: Plan, start: Strategy) -> Iterator[Strategy]:
        if self._for_machines and self._remembers and (recalls := self._goal_memories()):
            # Machines follow the goal anyway. Consulting it forgives more detours, and stops work once won.
            yield greedy(plan, self._order, recalls=recalls).trimmed()
        yield start.trimmed()
        eager = {player.name: ~plan.arena.idle(player) for player in self._order}
        yield greedy(plan, self._order, wishes=eager).trimmed()
        if len(self._order) > 1:
            yield greedy(plan, self._order[::-1]).trimmed()

    def _on_rota(self, rota: Plan) -> Strategy:
        counts = [record.memory for record in rota.arena.records]
        reads = frozenset[int]().union(*(each.update.reads for each in counts))
        counted = [each for each in rota.arena.goal.memories if not reads.isdisjoint(each.block.now)]
        recalls = dict.fromkeys((*self._goal_memories(), *counted, *counts))
        return greedy(rota, self._order, recalls=recalls).trimmed()

    def _goal_memories(self) -> list[Memory]:
        """The goal's automata that some agent can follow, unless one could follow too many."""
        known = [self._arena.known_to(player, self._arena.goal.memories) for player in self._order]
        if any(prod(len(each.block.values) for each in some) > _FEW_GOAL_STATES for some in known):
            return []
        return list(dict.fromkeys(chain(*known)))

    def _with_memory(self, plan: Plan, start: Strategy) -> Iterator[Strategy]:
        if not self._remembers:
            return
        if any(plan.arena.known_to(player, plan.arena.memories) for player in self._order):
            yield greedy(plan, self._order, recalls=plan.arena.memories).trimmed()
        yield from self._projected(plan, start)

    def _projected(self, plan: Plan, start: Strategy) -> Iterator[Strategy]:
        for order in (self._order, self._order[::-1])[: len(self._order)]:
            if strategy := project(plan, order, start.rules):
                yield strategy.trimmed()
