"""The cheap candidates: strategies read off a full-view plan, with no search. They need not win."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from math import prod

from ...base.context import current
from ...game.goal_product import Memory
from ..strategy import Strategy
from ..symbolic.arena import Arena, Plan
from ..symbolic.attractor import Ranking
from .eager_actions import next_work
from .greedy import greedy
from .projection import project, single_minded
from .round_robin import rotas


class Guesses:
    def __init__(self, arena: Arena, base: Plan, *, for_machines: bool) -> None:
        self._arena, self._base = arena, base
        self._remembers = not arena.game.task.memoryless
        self._for_machines = for_machines
        # Those who see most wait first, as they can tell when to stop. Among equals, the first do the work.
        self._order = sorted(arena.team, key=lambda player: len(player.view))[::-1]

    @cached_property
    def start(self) -> Strategy:
        """It has no memory, so others can fall back on it."""
        return greedy(self._base, self._order)

    def with_little_memory(self, plan: Plan) -> Iterator[Strategy]:
        if self._for_machines and self._remembers and self._goal_memories:
            # Machines follow the goal anyway. Consulting it forgives more detours, and stops work once won.
            yield greedy(plan, self._order, recalls=self._goal_memories).trimmed()
        yield (self.start if plan is self._base else greedy(plan, self._order)).trimmed()
        eager = {player.name: ~plan.arena.idle(player) for player in self._order}
        yield greedy(plan, self._order, wishes=eager).trimmed()
        if len(self._order) > 1:
            yield greedy(plan, self._order[::-1]).trimmed()

    def with_memory(self, plan: Plan) -> Iterator[Strategy]:
        if self._remembers:
            if any(plan.arena.known_to(player, plan.arena.memories) for player in self._order):
                yield greedy(plan, self._order, recalls=plan.arena.memories).trimmed()
            yield from self._projected(plan)

    def on_rotas(self) -> Iterator[Strategy]:
        for rota in rotas(self._arena) if self._remembers else ():
            counts = [record.memory for record in rota.arena.records]
            reads = frozenset[int]().union(*(each.update.reads for each in counts))
            counted = [each for each in rota.arena.goal.memories if not reads.isdisjoint(each.block.now)]
            recalls = dict.fromkeys((*self._goal_memories, *counted, *counts))
            yield greedy(rota, self._order, recalls=recalls).trimmed()
            if len(self._order) > current().effort.agents_studied_alone:  # Their beliefs would take long.
                yield from self.on_timetable()
            yield from self._projected(rota)

    def on_timetable(self) -> Iterator[Strategy]:
        """Only the first call gives one."""
        return self._timetabled

    @cached_property
    def _timetabled(self) -> Iterator[Strategy]:
        from .timetable import timetabled

        return timetabled(self._arena)

    def hastened(self, ranking: Ranking, strategy: Strategy) -> Iterator[Strategy]:
        """The same with no dawdling, if it is a greedy strategy that wins and has some."""
        plan = ranking.plan
        is_worth_it = self._for_machines and strategy.arena is plan.arena and strategy.wins
        if is_worth_it and (wishes := next_work(plan, ranking.prompt, strategy)):
            recalls = dict.fromkeys(each for rule in strategy.rules.values() for each in rule.memories)
            yield greedy(plan, self._order, recalls=recalls, wishes=wishes).trimmed()

    def _projected(self, plan: Plan) -> Iterator[Strategy]:
        if len(self._order) > current().effort.agents_studied_alone:
            plan = single_minded(plan, self._order)
        for order in (self._order, self._order[::-1])[: len(self._order)]:
            if strategy := project(plan, order, self.start.rules):
                yield strategy.trimmed()

    @cached_property
    def _goal_memories(self) -> list[Memory]:
        """The goal's automata that some agent can follow, unless one could follow too many."""
        known = [self._arena.known_to(player, self._arena.goal.memories) for player in self._order]
        most = current().effort.goal_states_recalled
        if any(prod(len(each.block.values) for each in some) > most for some in known):
            return []
        return list(dict.fromkeys(chain(*known)))
