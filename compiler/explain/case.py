"""`Case`: a team's goal in a game, and the easier games that show what stands in its way."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from attrs import evolve, frozen

from ..base.diagnostics import Span
from ..game.block import now_bits
from ..game.cycles import Cycles
from ..game.game import Game, Player
from ..game.goal_product import watch
from ..game.system import System
from ..game.traces import path_to
from ..logic.bdd import Bdd, meets
from ..logic.expr import TRUE, Expr, Op, all_of, apply
from ..logic.ltl.assuming import assuming
from ..logic.ltl.automaton import Monitor
from ..logic.ltl.translate import translate
from ..pipeline.conditional import hoping
from ..solve.search import Search
from ..solve.strategy import Strategy
from ..solve.symbolic.arena import arena_for
from ..solve.symbolic.attractor import rank
from ..solve.symbolic.prospects import Prospects
from ..solve.uniform.greedy import greedy
from .runs import Example, breaking, example, satisfying


@frozen(eq=False, repr=False, slots=False)
class Case:
    game: Game
    team: tuple[str, ...]
    formula: Expr
    span: Span | None = None  # Of the goal or check.
    players: Mapping[str, Player] | None = None  # With their real views, if the game shows them everything.
    assumed: Expr = TRUE  # Only runs that meet it count.
    is_try: bool = False

    @cached_property
    def monitor(self) -> Monitor:
        return translate(self.formula)

    @cached_property
    def hopeless(self) -> Bdd:
        """The starting states from which no fair run satisfies the formula, even if all goes well.

        A goal that is tried needs only one start, and any other needs none that breaks the assumptions.
        """
        if self.assumed == TRUE:
            lost = self._without_runs(self.monitor)
        else:
            lost = self._without_runs(translate(all_of([self.assumed, self.formula])))
        if self.is_try:
            return lost if lost == self.game.system.initial else self.game.manager.false
        return lost if self.assumed == TRUE else lost & ~self._without_runs(translate(self.assumed))

    def _without_runs(self, monitor: Monitor) -> Bdd:
        system, goal = watch(self.game.system, self.game.encoder, monitor)
        hopeful = Cycles(system, system.reachable, by_luck=True).starts(goal.acceptance, goal.marks)
        memories = now_bits(each.block for each in goal.memories)
        return (system.initial & ~hopeful).exists(system.manager.cube(memories))

    def starting(self, states: Bdd) -> "Case":
        return evolve(self, game=evolve(self.game, system=evolve(self.game.system, initial=states)))

    def strategy(self, game: Game | None = None, helpers: Iterable[str] = ()) -> Strategy | None:
        """A winning strategy in our game or in an easier one, perhaps with others on the team's side."""
        if self.assumed != TRUE:
            return self._assuming_strategy(game or self.game, (*self.team, *helpers))
        arena = arena_for(game or self.game, (*self.team, *helpers), self.monitor, self.game.system.initial)
        # The solver's first guess at a wide task needs no diagram of the team's joint action. This does.
        if self.players and not self.game.is_wide:
            # In a large team, a strategy on narrow views is much the cheaper to find, and often wins too.
            ranking = rank(evolve(arena, team=tuple(self.players[player.name] for player in arena.team)))
            plan = ranking.plan
            if plan.is_won:
                if (narrow := greedy(plan, plan.arena.team[::-1])).wins:
                    return narrow
            elif ranking.is_bound:
                return None
        return next(iter(Search(arena, max_memory=1)), None)

    def _assuming_strategy(self, game: Game, team: tuple[str, ...]) -> Strategy | None:
        """Not one that wins only because no run of it keeps the assumptions."""
        monitor = assuming(self.monitor, translate(self.assumed))
        arena = hoping(Prospects(arena_for(game, team, monitor, self.game.system.initial)))
        found = next(iter(Search(arena, max_memory=1)), None)
        return found if found and satisfying(game, found.system, self.assumed) else None

    def informed(self) -> "Case":
        """Everyone sees and remembers everything."""
        everything = dict.fromkeys(self.game.players, tuple(self.game.task.variable))
        return evolve(self, game=seeing(self.game, everything, memoryless=False), players=self.game.players)

    def against(self, strategy: Strategy, *conditions: Bdd) -> Example | None:
        """A run of our game that the team loses by following a strategy from an easier one.

        All its steps meet the conditions.
        """
        easier, system = set(strategy.arena.game.system.conjuncts), strategy.arena.system
        memories = (part for part in system.conjuncts if part not in easier)
        real = self.game.system
        system = evolve(system, conjuncts=(*real.conjuncts, *memories), fairness=real.fairness).restricted(
            conditions
        )
        return self.lost_in(system.restricted(strategy.obeyed_by(self.game.players[n]) for n in self.team))

    def lost_in(self, system: System) -> Example | None:
        owed = self.formula if self.assumed == TRUE else apply(Op.IMPLIES, self.assumed, self.formula)
        if found := breaking(self.game, system, owed):
            return found
        if self.game.task.may_have_dead_ends:
            stuck = ~system.graph.before(system.manager.true)
            if meets(system.reachable, stuck):
                return evolve(example(self.game, path_to(system, stuck)), is_stuck=True)
        return None


def seeing(game: Game, views: Mapping[str, Sequence[str]], *, memoryless: bool) -> Game:
    """The same diagrams, with other views for some agents. State formulas keep their meaning."""
    agents = tuple(evolve(agent, view=tuple(views.get(agent.name, agent.view))) for agent in game.task.agents)
    players = {
        agent.name: evolve(game.players[agent.name], view=tuple(game.blocks[name] for name in agent.view))
        for agent in agents
    }
    return evolve(game, task=evolve(game.task, agents=agents, memoryless=memoryless), players=players)


def only(game: Game, steps: Bdd) -> Game:
    """The game with fewer replies to the team. It keeps all its states, so that strategies cover them."""
    return evolve(game, system=evolve(game.system.restricted([steps]), initial=game.system.reachable))
