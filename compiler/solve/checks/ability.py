"""Where a team has one uniform strategy that wins from all the states that look alike to it.

This is subjective ability (Schobbens, 2004). Each class of look-alike states is a search of its own,
so most classes are settled in bulk instead: the game with a full view rules them out, and any
strategy that has been found rules in all those from which it wins. In a relay, "press when you can"
wins `<<runner>> F open[N]` from every state, and no class is searched.
"""

from collections.abc import Iterator

from attrs import evolve

from ...base.budget import stage
from ...base.context import current
from ...game.open_book import is_open_book
from ...logic.bdd import Bdd, and_exists, meets
from ...logic.expr import Expr
from ...logic.ltl.translate import translate
from ..search import Refutation, Search
from ..strategy import Strategy
from ..symbolic.arena import Arena, arena_for
from ..symbolic.attractor import rank
from ..symbolic.fixpoint import winning_region
from ..uniform.greedy import greedy
from .bounds import Bounds
from .runs import unwatched
from .space import Space


class Ability:
    """What is known so far of `<<team>> formula`. The formula has no state formula inside."""

    def __init__(self, space: Space, team: tuple[str, ...], formula: Expr, max_memory: int) -> None:
        false = space.game.manager.false
        self.bounds = Bounds(false, space.states)
        self.refutation: Refutation | None = None  # The latest.
        self._gave_up = ""
        self._space, self._team, self._max_memory = space, team, max_memory
        with stage("translating"):
            self._monitor = translate(formula)
        self._fruitless: list[Bdd] = []
        self._asked = false
        self._in_bulk = self._bulk_steps()

    def search(self, start: Bdd) -> Strategy | Refutation | None:
        """One strategy that wins from all of `start`, or why there is none, if either is found."""
        search = Search(self._arena(start), self._max_memory)
        found = next(iter(search), None) or search.refutation
        self._gave_up = self._gave_up if found else search.gave_up
        return found

    @property
    def gave_up(self) -> str:
        """The bounds that have left some state undecided, if any have."""
        if (self._untried & ~self._pending).satisfiable():
            count = len(self._fruitless)
            return f"{self._gave_up}; other states were left after {count} such searches (--effort)"
        return self._gave_up

    def refine(self, asked: Bdd, searches: int) -> bool:
        """Works on these states for at most so many searches. Says whether more would help."""
        space = self._space
        self._asked = space.alike(self._team, asked)
        while searches and self._pending.satisfiable():
            start = space.alike(self._team, space.game.system.one_of(self._pending))
            if start == self._pending or not next(self._in_bulk, False):
                self._settle(start)
                searches -= 1
        return self._pending.satisfiable()

    @property
    def _untried(self) -> Bdd:
        return self._asked & self.bounds.open & ~self._space.game.manager.any_of(self._fruitless)

    @property
    def _pending(self) -> Bdd:
        if len(self._fruitless) >= current().effort.fruitless_searches:  # Without memory, none is fruitless.
            return self._space.game.manager.false
        return self._untried

    def _settle(self, start: Bdd) -> None:
        found = self.search(start)
        if isinstance(found, Strategy):
            self._rule_in(start)
            self._reuse(found)
        elif found:
            self._rule_out(start, found)
        else:
            self._fruitless.append(start)

    def _bulk_steps(self) -> Iterator[bool]:
        game = self._space.game
        ranking = rank(self._arena(game.manager.false))
        plan = ranking.plan
        hopeful = self._at_start(plan.arena, plan.region)
        if ranking.is_bound:
            self._rule_out(~hopeful, Refutation.FULL_VIEW)
            yield True
        fresh, _ = unwatched(game.system, plan.arena.system)
        system = evolve(plan.arena.system, initial=self._pending & hopeful & fresh)
        plan = evolve(plan, arena=evolve(plan.arena, system=system))
        self._reuse(greedy(plan, plan.arena.team))
        yield True
        if not (ranking.is_exact and ranking.is_bound):
            arena = self._arena(game.manager.false)
            region = winning_region(arena.control, arena.moves, arena.goal.acceptance, arena.goal.marks)
            hopeful = self._at_start(arena, region)
            self._rule_out(~hopeful, Refutation.FULL_VIEW)
        if is_open_book(game.task, self._team):
            self._rule_in(hopeful)
        yield True

    def _reuse(self, strategy: Strategy) -> None:
        if self._pending.satisfiable():
            fresh, _ = unwatched(self._space.game.system, strategy.system)
            region = strategy.system.graph.closure(self._pending & fresh, strategy.arena.region)
            self._rule_in(self._at_start(strategy.arena, strategy.winning_states(region)))

    def _rule_in(self, winning: Bdd) -> None:
        """One strategy wins from all of these states."""
        self.bounds = evolve(self.bounds, lower=self.bounds.lower | self._space.known(self._team, winning))

    def _rule_out(self, losing: Bdd, refutation: Refutation) -> None:
        losing = self._space.alike(self._team, losing & self._space.states)
        self.bounds = evolve(self.bounds, upper=self.bounds.upper & ~losing)
        if meets(losing, self._asked):
            self.refutation = refutation

    def _arena(self, start: Bdd) -> Arena:
        return arena_for(self._space.game, self._team, self._monitor, start)

    def _at_start(self, arena: Arena, states: Bdd) -> Bdd:
        return and_exists(states, *unwatched(self._space.game.system, arena.system))
