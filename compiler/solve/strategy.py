"""`Strategy`: an action for each agent from what it knows, and the test of whether that wins."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from attrs import evolve, frozen

from ..game.block import next_bits, now_bits
from ..game.cycles import Cycles, FairHull
from ..game.game import Game, Player
from ..game.goal_product import Memory
from ..game.relation import Conjunct
from ..game.system import System
from ..game.traces import lasso
from ..logic.bdd import Bdd, meets, support
from ..logic.ltl.acceptance import ACCEPT, complement
from ..model.ir import Run
from .symbolic.arena import Arena, Rule, Rules


def known_bits(player: Player, rule: Rule) -> frozenset[int]:
    return now_bits(player.view) | next_bits(each.block for each in rule.memories)


def preferred(player: Player, options: Bdd, first: Bdd) -> Bdd:
    """Keeps one action wherever `options` has any: one in `first` if it can, and then the earliest."""
    manager = player.action.manager
    actions = manager.cube(player.action.now)
    for wish in (first, *(~manager.variable(bit) for bit in player.action.now)):
        options &= wish | ~(options & wish).exists(actions)
    return options


def resting_rule(game: Game, player: Player) -> Bdd:
    """For each view, an action that changes nothing if one is enabled, and else the first that is."""
    return preferred(player, player.enabled.diagram, game.idle_choices(player))


def _consulted(rule: Rule) -> tuple[Memory, ...]:
    """The memories that the rule reads, or that those read in turn."""
    reads = support(rule.action) if rule.memories else frozenset[int]()
    while True:
        used = tuple(each for each in rule.memories if not reads.isdisjoint(each.block.now + each.block.next))
        wider = reads.union(*(each.update.reads for each in used))
        if wider == reads:
            return used
        reads = wider


@frozen(eq=False, repr=False, slots=False)
class Strategy:
    arena: Arena
    rules: Rules

    def trimmed(self) -> "Strategy":
        """The same strategy, in an arena without the memories that only the search needed."""
        rules = {name: Rule(rule.action, _consulted(rule)) for name, rule in self.rules.items()}
        arena = self.arena.keeping({each for rule in rules.values() for each in rule.memories})
        if arena is self.arena and all(rules[name].memories == self.rules[name].memories for name in rules):
            return self
        return Strategy(arena, rules)

    def remembering(self, system: System, memories: Sequence[Memory]) -> Self:
        """The same strategy, beside memories that it does not consult."""
        return evolve(self, arena=self.arena.remembering(system, memories)) if memories else self

    def obeyed_by(self, player: Player) -> Conjunct:
        rule = self.rules[player.name]
        return Conjunct(rule.action, known_bits(player, rule).union(player.action.now))

    @cached_property
    def system(self) -> System:
        """The runs on which the whole team follows it."""
        return self.arena.system.restricted(map(self.obeyed_by, self.arena.team))

    def moves_in(self, states: Bdd) -> Bdd:
        manager = self.arena.manager
        memories = dict.fromkeys(each for rule in self.rules.values() for each in rule.memories)
        for part in (
            *(each.update.diagram for each in memories),
            *(rule.action for rule in self.rules.values()),
        ):
            states &= part
        return states.exists(manager.cube(next_bits(each.block for each in memories)))

    @cached_property
    def doomed(self) -> Bdd:
        """The states in which it has already lost."""
        arena = self.arena
        if arena.goal.assumption:
            return arena.manager.false  # It may be excused.
        if not arena.dead_ends.satisfiable():
            return arena.lost
        return (
            arena.lost
            | arena.control.states(self.moves_in(arena.dead_ends))
            | (arena.game.idle & ~arena.goal.won)
        )

    @cached_property
    def losing_hull(self) -> FairHull | None:
        goal = self.arena.goal
        return Cycles(self.system, self.system.reachable).find(complement(goal.acceptance), goal.marks)

    @cached_property
    def wins(self) -> bool:
        return not meets(self.system.reachable, self.doomed) and not self.losing_hull

    def sample_run(self) -> Run | None:
        """One fair run that follows it, if it has any. Draws fall so that it meets the goal."""
        goal = self.arena.goal
        cycles = Cycles(self.system, self.system.reachable, by_luck=True)
        hull = cycles.find(goal.acceptance if self.system.draws else ACCEPT, goal.marks)
        return hull and lasso(self.system, hull).run(self.arena.game)

    def winning_states(self, region: Bdd) -> Bdd:
        """Where in `region` it wins. No run that follows it may leave the region but for a lost state."""
        goal = self.arena.goal
        graph = self.system.graph
        safe = region & ~graph.closure(self.doomed | graph.before(~region), region, backward=True)
        return safe & ~Cycles(self.system, safe).starts(complement(goal.acceptance), goal.marks)


@frozen(eq=False, repr=False, slots=False)
class FrugalStrategy(Strategy):
    """For a goal that is too large to follow whole. Each agent's machine is made apart."""

    plain: Arena  # With no memory but the goal's.
    safe: Bdd  # Moves, over the memories' next values. Under a safety goal, any choice among them wins.

    def trimmed(self) -> "FrugalStrategy":
        less = Strategy.trimmed(self)
        return evolve(self, arena=less.arena, rules=less.rules)
