"""`Product`: the game with a goal's automata and machines, and the guarantees about its runs.

Each machine is a variable that holds its state after reading the current view. It lies beside its
agent's variables: with all machines last, the reachable states of a rendezvous need exponential room.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property, partial

from attrs import evolve

from ..game.block import Block, mover, now_bits
from ..game.continuations import winnable
from ..game.cycles import Cycles, FairHull
from ..game.game import Game, Player
from ..game.goal_product import watch
from ..game.system import System
from ..game.traces import bottom_component, lasso, path_to
from ..logic.bdd import Bdd, meets, within
from ..logic.ltl.acceptance import both, complement
from ..logic.ltl.automaton import Inf, Monitor
from .tables import Row, Table
from .violation import Guarantee, Violation

Accepting = Sequence[Collection[int]]  # For each table, its accepting states.


class Product:
    """Agents follow `tables`. `watchers` are joint machines, which read along and steer nobody."""

    def __init__(
        self, game: Game, monitor: Monitor, tables: Sequence[Table], watchers: Sequence[Table] = ()
    ) -> None:
        self.game = game
        self.tables = (*tables, *watchers)
        self._steering = len(tables)
        self._manager = manager = game.manager
        system, self.goal = watch(game.system, game.encoder, monitor)
        self._watched = system
        self._finishes = self.goal.kind == "finishing"
        wanted = [(f"{t.name} machine", len(t.rows), _place(t)) for t in self.tables]
        wider, self.blocks = system.with_blocks(wanted)
        firsts = (
            manager.any_of(guard & block.at(target) for guard, target in table.moves(table.initial))
            for table, block in self._each()
        )
        wider = evolve(wider, initial=system.initial & manager.all_of(firsts))
        self.free = wider.restricted(_update(game, table, block) for table, block in self._each())
        self.alive = manager.all_of(_where(t, b, lambda row: not row.failed) for t, b in self._each())
        self.accepting: Accepting = [
            [state for state, row in enumerate(table.rows) if row.accepting] for table in self.tables
        ]

    def _each(self) -> Iterator[tuple[Table, Block]]:
        return zip(self.tables, self.blocks, strict=True)

    @cached_property
    def asked(self) -> dict[Player, Bdd]:
        """For each agent that has a machine, the steps in which it does as it is asked."""
        return {
            table.members[0]: self._manager.any_of(
                block.at(state) & table.members[0].action.equals(row.action)
                for state, row in enumerate(table.rows)
                if not row.failed
            )
            for table, block in list(self._each())[: self._steering]
        }

    @cached_property
    def following(self) -> System:
        """The runs on which everyone does as asked. They stop where a machine has failed."""
        return self.free.restricted(self.asked.values())

    def visited(self, hull: FairHull) -> list[set[int]]:
        """For each table, its states on one of the hull's cycles."""
        states = bottom_component(self.free, hull, self.free.one_of(hull.states))
        seen = ((block, states.exists(self.free.all_but([block]))) for block in self.blocks)
        return [{n for n in range(len(block.values)) if meets(some, block.at(n))} for block, some in seen]

    def safety_violations(self) -> Iterator[Violation]:
        """Where a run that follows the machines cannot go on."""
        system, game = self.following, self.game
        for states, cause in self._obstacles():
            if meets(system.reachable, states):
                yield Violation(Guarantee.FOLLOWING_WINS, cause, partial(path_to, system, states))
        if game.task.memoryless:
            for table, block in list(self._each())[: self._steering]:
                if not self._is_memoryless(table, block):
                    cause = (
                        f"the machine of {table.name} asks for two actions on one view, under `memory none`"
                    )
                    yield Violation(Guarantee.LOCAL, cause)

    def _obstacles(self) -> Iterator[tuple[Bdd, str]]:
        manager, game, reachable = self._manager, self.game, self.following.reachable
        if not within(reachable, self.alive):
            for table, block in self._each():
                failed = _where(table, block, lambda row: row.failed)
                yield failed, f"the machine of {table.name} fails though everyone does as asked"
        able = {
            player: (asked & player.enabled.diagram).exists(manager.cube(player.action.now))
            for player, asked in self.asked.items()
        }
        if not within(reachable, manager.all_of(able.values())):
            for player, states in able.items():
                yield ~states & ~game.idle, f"{player.name} is asked for an action that is not enabled"
        if game.task.may_have_dead_ends:
            steps = game.overflows & reachable & manager.all_of(self.asked.values())
            stuck = game.idle | steps.exists(manager.cube(self.free.input_bits))
            yield stuck & ~self.goal.won, "a run on which everyone does as asked comes to a dead end"
        for table, block in list(self._each())[self._steering :]:
            yield (
                self._contradicts(table, block),
                f"the joint machine {table.name} asks for other work than its members' do",
            )

    def _contradicts(self, joint: Table, block: Block) -> Bdd:
        """The states in which a member is at work on something else than its joint machine asks for."""
        idle = self.game.task.idle_actions
        members = [(t, b) for t, b in list(self._each())[: self._steering] if t.members[0] in joint.members]
        return self._manager.any_of(
            block.at(state) & other.at(number)
            for state, row in enumerate(joint.rows)
            if row.action and not row.failed
            for table, other in members
            for number, own in enumerate(table.rows)
            if own.action != row.action and own.action not in idle[table.name]
        )

    def _is_memoryless(self, table: Table, block: Block) -> bool:
        (player,) = table.members
        manager = self._manager
        known = self.following.reachable.exists(self.free.all_but((*player.view, block)))
        choices = (known & self.asked[player]).exists(manager.cube(block.now))
        own = manager.cube(player.action.now)
        bits = [manager.variable(bit) for bit in now_bits([player.action])]
        return not any(meets((choices & bit).exists(own), (choices & ~bit).exists(own)) for bit in bits)

    def failures(self) -> Iterator[Violation]:
        """All that can go wrong when everyone does as asked."""
        yield from self.safety_violations()
        for what, find in (
            ("the goal is missed", self.losing_cycle),
            ("some machine stops accepting", partial(self.unpaid, self.accepting)),
        ):
            if hull := find():
                cause = f"{what} on a fair run on which everyone does as asked"
                yield Violation(Guarantee.FOLLOWING_WINS, cause, partial(lasso, self.following, hull))

    def honesty_violations(self) -> Iterator[Violation]:
        if self._finishes:
            yield from self._false_endings()
        if hull := self.false_acceptance(self.accepting):
            cause = "there is a fair run on which no machine fails and all are paid, but the goal is missed"
            yield Violation(Guarantee.HONEST, cause, partial(lasso, self.free, hull))

    def _false_endings(self) -> Iterator[Violation]:
        """An episode ends when all machines accept at once."""
        ended = self._tolerated & self._manager.all_of(
            b.among(a) for b, a in zip(self.blocks, self.accepting, strict=True)
        )
        if (early := ended & ~self.goal.achieved).satisfiable():
            cause = "all machines accept, which ends the episode, though the goal is not achieved"
            yield Violation(Guarantee.HONEST, cause, partial(path_to, self.free, early))
        states = ended.exists(self._manager.cube(now_bits(self.blocks)))
        if (doomed := ended & ~winnable(self._watched, self.goal, states)).satisfiable():
            cause = "all machines accept, which ends the episode, though the goal can no longer be kept"
            yield Violation(Guarantee.HONEST, cause, partial(path_to, self.free, doomed))

    def losing_cycle(self) -> FairHull | None:
        """Fair cycles that follow the machines and miss the goal."""
        return self._following_cycles.find(complement(self.goal.acceptance), self.goal.marks)

    def unpaid(self, accepting: Accepting) -> FairHull | None:
        """Fair cycles that follow the machines, on which one of them never accepts."""
        marks, recurs = self._marks(accepting)
        return self._following_cycles.find(complement(both(recurs)), marks)

    def false_acceptance(self, accepting: Accepting) -> FairHull | None:
        """Fair cycles, of any actions, on which all machines accept but the goal is missed."""
        marks, recurs = self._marks(accepting)
        region = self._tolerated
        if self.goal.kind != "ongoing":
            region &= marks[-1]
        cycles = self._free_cycles if region == self._tolerated else Cycles(self._unhurried, region)
        return cycles.find(both([complement(self.goal.acceptance), *recurs]), marks)

    def _marks(self, accepting: Accepting) -> tuple[list[Bdd], list[Inf]]:
        """The goal's marks, then the machines'. Acceptance that is never left needs just one for all."""
        sets = [block.among(states) for block, states in zip(self.blocks, accepting, strict=True)]
        if self.goal.kind != "ongoing":
            sets = [self._manager.all_of(sets)]
        first = len(self.goal.marks)
        return [*self.goal.marks, *sets], [Inf(first + number) for number in range(len(sets))]

    @cached_property
    def _following_cycles(self) -> Cycles:
        return Cycles(self.following, self.following.reachable)

    @cached_property
    def _unhurried(self) -> System:
        """Without the fairness of agents that may wait, for whom a delay is the same as waiting."""
        task = self.game.task
        may_wait = {agent.name for agent in task.agents if agent.may_wait}
        pairs = zip(self.free.fairness, task.fairness, strict=True)
        return evolve(self.free, fairness=tuple(steps for steps, fair in pairs if fair.agent not in may_wait))

    @cached_property
    def _tolerated(self) -> Bdd:
        """The states that can be reached with no machine failed and the goal not yet won."""
        return self._unhurried.graph.closure(self.free.initial, self.alive & ~self.goal.won)

    @cached_property
    def _free_cycles(self) -> Cycles:
        return Cycles(self._unhurried, self._tolerated)


def _place(table: Table) -> int:
    return table.members[0].place if len(table.members) == 1 else -1


def _where(table: Table, block: Block, test: Callable[[Row], bool]) -> Bdd:
    return block.among(state for state, row in enumerate(table.rows) if test(row))


def _update(game: Game, table: Table, block: Block) -> Bdd:
    primed = mover(game.manager, table.reads, to_next=True)
    return game.manager.any_of(
        block.at(state)
        & game.manager.any_of(
            primed(guard) & block.at(target, next=True) for guard, target in table.moves(state)
        )
        for state in range(len(table.rows))
    )
