"""`Arena`: a game, a team and a goal, with whatever memory a strategy may consult."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property

from attrs import evolve, field, frozen

from ...base.context import current
from ...game.block import now_bits
from ...game.game import Game, Player
from ...game.goal_product import Goal, Memory, accepts_at_rest, evaluate, memory, watch
from ...game.laps import Record, lap_places
from ...game.predecessor import Predecessor
from ...game.system import System
from ...logic.bdd import Bdd, Manager, within
from ...logic.ltl.automaton import Inf, Monitor


@frozen(eq=False, repr=False, slots=False)
class Arena:
    game: Game
    team: tuple[Player, ...]
    goal: Goal
    system: System  # The game and the memories. Every agent is still free.
    memories: tuple[Memory, ...]
    lap: Bdd | None  # Every run that meets the goal is here infinitely often; see `with_laps`.
    records: tuple[Record, ...] = field(default=(), kw_only=True)  # The memories that count agents' own laps.

    @property
    def manager(self) -> Manager:
        return self.system.manager

    @cached_property
    def control(self) -> Predecessor:
        return Predecessor(self.system, self.team)

    @cached_property
    def lost(self) -> Bdd:
        """Where the goal is surely missed. Under other fairness, the run might yet not count."""
        return self.goal.lost if self.game.task.is_always_fair else self.manager.false

    @cached_property
    def region(self) -> Bdd:
        """Holds every reachable state that is not lost."""
        valid = self.manager.all_of(each.block.valid for each in self.memories)
        return self.game.system.reachable & valid & ~self.lost

    @cached_property
    def dead_ends(self) -> Bdd:
        """The moves that may end the run before the goal is won. No strategy wins through one."""
        others = self.manager.cube(self.system.input_bits - self.control.action_bits)
        return (self.game.idle | self.game.overflows.exists(others)) & ~self.goal.won

    @cached_property
    def moves(self) -> Bdd:
        """Holds every move of every winning strategy."""
        moves = (self.control.enabled | self.game.idle) & self.region & ~self.dead_ends
        return self._without_gambles(moves) if self.system.draws else moves

    def _without_gambles(self, moves: Bdd) -> Bdd:
        """Drops the states in which the team can only stand still in vain, or risk such a state.

        A solver would find those of a random walk one at a time, each after a pass over all the others.
        """
        control, system = self.control, self.system
        useful = control.outcomes.product(moves & ~system.unchanged, system.next)
        useful |= accepts_at_rest(self.manager, self.goal.acceptance, self.goal.marks)
        while True:
            able = control.states(moves & useful)
            fewer = control.into(able, moves & able)
            if fewer == moves:
                return moves
            moves = fewer

    @cached_property
    def spare_trials(self) -> int:
        """How many candidates may be checked only in the hope of a better one."""
        diagrams = (self.region, *self.goal.marks, *(part.diagram for part in self.system.conjuncts))
        # A check passes over the diagrams once for each set that a fair cycle must meet or avoid.
        passes = 1 + len(self.system.fairness) + len(self.goal.marks)
        effort = current().effort
        trials = effort.polishing_nodes // (passes * sum(each.node_count() for each in diagrams))
        return trials if trials >= effort.fewest_polishing_trials else 0

    @cached_property
    def strays(self) -> Bdd:
        """The reachable states, or none if finding them takes too much work."""
        reached, left = self.manager.false, current().effort.stray_nodes
        for layer in self.system.graph.layers(self.system.initial):
            reached |= layer
            left -= layer.node_count()
            if left <= 0:
                return self.manager.false
        return reached

    def idle(self, player: Player) -> Bdd:
        return self.game.idle_choices(player)

    def remembering(self, system: System, memories: Sequence[Memory]) -> "Arena":
        """`system` is ours with the blocks of `memories` added."""
        system = system.restricted(each.update for each in memories)
        return evolve(self, system=system, memories=(*self.memories, *memories))

    def keeping(self, memories: Collection[Memory]) -> "Arena":
        """Without any memory but these and the goal's."""
        kept = tuple(each for each in self.memories if each in memories or each in self.goal.memories)
        dropped = [each for each in self.memories if each not in kept]
        if not dropped:
            return self
        blocks, updates = {each.block for each in dropped}, {each.update for each in dropped}
        system = evolve(
            self.system,
            state=tuple(block for block in self.system.state if block not in blocks),
            initial=self.system.initial.exists(self.manager.cube(now_bits(blocks))),
            conjuncts=tuple(part for part in self.system.conjuncts if part not in updates),
        )
        return evolve(self, system=system, memories=kept, lap=None)

    def with_laps(self) -> "Arena":
        """Adds a bit for each thing that must recur, set once it has. A lap ends when enough are set.

        The state that ends a lap also counts for the next, so that staying in it changes nothing.
        """
        if self.lap:
            return self
        goal = self.goal
        tracked = [leaf for leaf in goal.recurring if isinstance(leaf, Inf)]
        tracked = tracked if len(tracked) > 1 else []
        places = lap_places(self.game, goal, tracked)
        system, bits = self.system.with_blocks((f"lap {n}", 2, place) for n, place in enumerate(places))
        met = {
            **goal.met,
            **{leaf: goal.met[leaf] | bit.at(1) for leaf, bit in zip(tracked, bits, strict=True)},
        }
        lap = evaluate(self.manager, goal.acceptance, met.__getitem__)
        seen = [lap.ite(goal.met[leaf], met[leaf]) for leaf in tracked]
        memories = [memory(bit, [(0, ~now), (1, now)]) for bit, now in zip(bits, seen, strict=True)]
        return evolve(self.remembering(system, memories), lap=~goal.lost if goal.kind == "safety" else lap)

    def known_to(self, player: Player, memories: Collection[Memory]) -> tuple[Memory, ...]:
        """Those of the memories that the player can keep for itself, because they read only what it knows."""
        private = [each for each in memories if each.block.now and each.owner in (None, player.name)]
        while True:
            readable = now_bits(player.view).union(*(each.block.now + each.block.next for each in private))
            fewer = [each for each in private if each.update.reads <= readable]
            if len(fewer) == len(private):
                return tuple(private)
            private = fewer


def arena_for(game: Game, team: Iterable[str], monitor: Monitor, start: Bdd | None = None) -> Arena:
    """`start` is a set of reachable states to win from, in place of the starting states."""
    system, goal = watch(evolve(game.system, initial=start or game.system.initial), game.encoder, monitor)
    return Arena(game, tuple(game.players[name] for name in team), goal, system, goal.memories, None)


@frozen(eq=False, repr=False)
class Plan:
    """Advice from a game in which the team sees everything."""

    arena: Arena
    region: Bdd  # Where the team can win.
    safe: Bdd  # The moves that stay there.
    best: Bdd  # Those of them that make progress.
    _visited: dict[Bdd, Bdd] = field(init=False, factory=dict[Bdd, Bdd])

    def visited(self, ignored: Bdd) -> Bdd:
        """The states that some best play reaches, until they repeat but for the `ignored` cube of bits."""
        if ignored not in self._visited:
            reached, frontier = self.arena.manager.false, self.arena.system.initial
            while frontier.satisfiable():
                reached |= frontier
                frontier = self.arena.control.after(frontier & self.best) & ~reached.exists(ignored)
            self._visited[ignored] = reached
        return self._visited[ignored]

    @property
    def is_won(self) -> bool:
        return within(self.arena.system.initial, self.region)


@frozen(eq=False, repr=False)
class Rule:
    """One agent's part of a strategy: exactly one action for each view and next value of `memories`."""

    action: Bdd
    memories: tuple[Memory, ...] = ()


Rules = Mapping[str, Rule]
