"""`Product`: the game with a goal's automata and machines, and the guarantees about its runs.

Each machine is a variable that holds its state after reading the current view. It lies beside its
agent's variables: with all machines last, the reachable states of a rendezvous need exponential room.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial

from attrs import evolve

from ...runtime.machine import Kind
from ..game.block import Block, now_bits
from ..game.continuations import accepted_from, winnable
from ..game.cycles import Cycles, FairHull
from ..game.encoder import Encoder
from ..game.game import Game, Player
from ..game.goal_product import Goal, watch
from ..game.partners import with_partners_meeting
from ..game.system import System
from ..game.traces import bottom_component, lasso, path_to
from ..logic.bdd import Bdd, and_exists, meets, within
from ..logic.ltl.acceptance import ACCEPT, both, complement
from ..logic.ltl.automaton import Inf, Monitor
from .tables import Row, Table
from .violation import Guarantee, Violation

Accepting = Sequence[Collection[int]]  # For each table, its accepting states.


class Product:
    """Agents follow `tables`. `watchers` are joint machines, which read along and steer nobody."""

    def __init__(
        self,
        game: Game,
        monitor: Monitor,
        tables: Sequence[Table],
        watchers: Sequence[Table] = (),
        encoder: Encoder | None = None,
    ) -> None:
        self.game = game
        self.tables = (*tables, *watchers)
        self._steering = len(tables)
        self._manager = manager = game.manager
        system, self.goal = watch(game.system, encoder or game.encoder, monitor)
        self.machineless = system  # The game with the goal's automata.
        # While it may, its sets of reachable states may hold more. That can only add violations.
        self.may_guess = self.has_guessed = False
        self._closures: dict[Bdd, Bdd] = {}
        self._cycles: dict[Bdd, Cycles] = {}
        self.kind: Kind = self.goal.kind  # The runs are judged as for a goal of this kind.
        self.finishes = self.kind == "finishing"
        is_alone = len(self.tables) == 1  # Then it lies above all that it reads.
        wanted = [(f"{t.name} machine", len(t.rows), -1 if is_alone else t.place) for t in self.tables]
        self._wider, self.blocks = system.with_blocks(wanted)
        self.alive = manager.all_of(b.among(t.living) for t, b in self._each())
        self.accepting: Accepting = [
            [state for state, row in enumerate(table.rows) if row.accepting] for table in self.tables
        ]

    def _each(self) -> Iterator[tuple[Table, Block]]:
        return zip(self.tables, self.blocks, strict=True)

    @cached_property
    def free(self) -> System:
        """The runs of any actions."""
        firsts = (
            self._manager.any_of(guard & block.at(target) for guard, target in table.moves(table.initial))
            for table, block in self._each()
        )
        wider = evolve(self._wider, initial=self.machineless.initial & self._manager.all_of(firsts))
        return wider.restricted(table.update(block, self.game.system) for table, block in self._each())

    @cached_property
    def offered(self) -> dict[Player, Bdd]:
        """For each agent that has a machine, the steps in which it takes one of its offers."""
        return {table.members[0]: self._taking(table, block, first=False) for table, block in self._own()}

    @cached_property
    def first(self) -> dict[Player, Bdd]:
        return {table.members[0]: self._taking(table, block, first=True) for table, block in self._own()}

    def _own(self) -> list[tuple[Table, Block]]:
        return list(self._each())[: self._steering]

    def _taking(self, table: Table, block: Block, *, first: bool) -> Bdd:
        return self._taking_in(self._manager.true, table, block, first=first)

    def _taking_in(self, states: Bdd, table: Table, block: Block, *, first: bool) -> Bdd:
        choice = table.members[0].action

        def steps(row: Row, here: Bdd) -> Bdd:
            found = self._manager.false
            for action, views in reversed(row.offers) if here.satisfiable() else ():
                if (where := here & views).satisfiable():
                    taken = choice.equals(action)
                    found = where.ite(taken, found) if first else found | (where & taken)
            return found

        rows = enumerate(table.rows)
        return self._manager.any_of(steps(row, states & block.at(n)) for n, row in rows if not row.failed)

    @cached_property
    def following(self) -> System:
        """The runs on which everyone takes offers. They stop where a machine has failed."""
        system = self.free.restricted(self.offered.values())
        choosy = [player for player, steps in self.offered.items() if steps != self.first[player]]
        return with_partners_meeting(system, self.game, self.offered, choosy)

    def visited(self, hull: FairHull) -> list[set[int]]:
        """For each table, its states on one of the hull's cycles."""
        states = bottom_component(self.free, hull, self.free.one_of(hull.states))
        seen = ((block, states.exists(self.free.all_but([block]))) for block in self.blocks)
        return [{n for n in range(len(block.values)) if meets(some, block.at(n))} for block, some in seen]

    def safety_violations(self, *, may_fail: bool = False) -> Iterator[Violation]:
        """Where a run that follows the machines cannot go on."""
        system, game = self.following, self.game
        for states, cause in self._obstacles(may_fail):
            if meets(self.followed_states, states):
                yield Violation(Guarantee.FOLLOWING_WINS, cause, partial(path_to, system, states))
        if game.task.memoryless:
            for table, block in self._own():
                if not self._is_memoryless(table, block):
                    cause = f"the offers of {table.name} depend on more than its view, under `memory none`"
                    yield Violation(Guarantee.LOCAL, cause)

    def _obstacles(self, may_fail: bool) -> Iterator[tuple[Bdd, str]]:
        manager, game, reachable = self._manager, self.game, self.followed_states
        if not may_fail and not within(reachable, self.alive):
            assumption = self.goal.assumption
            unexcused = self._winnable(assumption, reachable & ~self.alive) if assumption else manager.true
            for table, block in self._each():
                failed = unexcused & ~block.among(table.living)
                yield failed, f"the machine of {table.name} fails though everyone does as asked"
        if not may_fail and self.goal.assumption:
            ruined = self._winnable(self.goal.assumption, reachable) & ~self._winnable(
                self.goal.winning, reachable
            )
            yield (
                ruined,
                "everyone does as asked, and the assumptions can still be kept, but not with the goal",
            )
        able = {player: self.able(player) | ~self.alive for player in self.offered}
        if not within(reachable, manager.all_of(able.values())):
            for player, states in able.items():
                yield ~states & ~game.idle, f"{player.name} is asked for an action that is not enabled"
        if game.task.may_have_dead_ends:
            steps = game.overflows & reachable & manager.all_of(self.offered.values())
            stuck = game.idle | steps.exists(manager.cube(self.free.input_bits))
            yield stuck & ~self.goal.won, "a run on which everyone does as asked comes to a dead end"
        for table, block in list(self._each())[self._steering :]:
            yield (
                self._contradicts(table, block),
                f"the joint machine {table.name} asks for other work than its members' do",
            )

    def able(self, player: Player) -> Bdd:
        """The states in which it has an offer, and all its offers are enabled."""
        offered, own = self.offered[player], self._manager.cube(player.action.now)
        return offered.exists(own) & ~and_exists(offered, ~player.enabled.diagram, own)

    def _contradicts(self, joint: Table, block: Block) -> Bdd:
        """The states in which a member is offered other work than its joint machine asks for."""
        manager = self._manager
        return manager.any_of(
            block.at(state)
            & views
            & and_exists(
                self.offered[player],
                ~player.action.equals(action) & ~self.game.idle_choices(player),
                manager.cube(player.action.now),
            )
            for state, row in enumerate(joint.rows)
            if not row.failed
            for action, views in row.offers
            for player in joint.members
            if player in self.offered
        )

    def _is_memoryless(self, table: Table, block: Block) -> bool:
        (player,) = table.members
        known = (self.followed_states & self.alive).exists(self.free.all_but((*player.view, block)))
        own = self._manager.cube(block.now)
        return not any(
            meets(and_exists(known, steps, own), and_exists(known, ~steps, own))
            for steps in (self.offered[player], self.first[player])
        )

    def failures(self, *, is_try: bool = False) -> Iterator[Violation]:
        """All that can go wrong when everyone takes offers. A team that need only try may lose."""
        goal, region = self.goal, None
        is_plain = not (is_try or goal.assumption or self.game.task.may_have_dead_ends)
        if is_plain and self.kind == "ongoing" and goal.memories and goal.won.satisfiable():
            # Once the goal is won its automata take many values in vain, so the rest is checked without them.
            own, watchers = self.tables[: self._steering], self.tables[self._steering :]
            bare, region = Product(self.game, Monitor((), ACCEPT), own, watchers), ~goal.won
            bare.kind = self.kind
            yield from bare.failures()
        else:
            yield from self.safety_violations(may_fail=is_try)
        if is_try or self.goal.assumption:
            yield from self._giving_up()
        if is_try:
            return

        def cycles(system: System) -> Cycles:
            return Cycles(system, self._closure(system, region))

        following = cycles(self.following) if region else self._following_cycles
        yield from self._endless_failures(following, "everyone does as asked")
        if self.following.fairness != self.free.fairness:
            first = cycles(self.free.restricted(self.first.values()))
            yield from self._endless_failures(first, "everyone takes its first offer")

    def _endless_failures(self, cycles: Cycles, runs: str) -> Iterator[Violation]:
        marks, recurs = self.marks(self.accepting)
        assumed = self.goal.assumption.acceptance if self.goal.assumption else ACCEPT
        for what, wanted in (
            ("the goal is missed", self.goal.acceptance),
            ("some machine stops accepting", both(recurs)),
        ):
            if hull := cycles.find(both([assumed, complement(wanted)]), marks):
                cause = f"{what} on a fair run on which {runs}"
                yield Violation(Guarantee.FOLLOWING_WINS, cause, partial(lasso, cycles.system, hull))

    def _giving_up(self) -> Iterator[Violation]:
        """Wherever the goal could still be met with the assumptions kept, offers must do so, and be paid."""
        system, winning = self.following, self.goal.winning
        marks, recurs = self.marks(self.accepting)
        hopeful = self._winnable(winning, self.followed_states)
        paid = accepted_from(system, both([winning.acceptance, *recurs]), marks, hopeful, hopeful)
        if (states := hopeful & ~paid).satisfiable():
            cause = "the goal can still be met, but by no run that takes offers and is paid"
            yield Violation(Guarantee.NEVER_GIVES_UP, cause, partial(path_to, system, states))

    def _winnable(self, goal: Goal, states: Bdd) -> Bdd:
        """Those of the states from which some fair run, of any actions, meets this goal."""
        return states & winnable(self.machineless, goal, self.without_machines(states))

    def honesty_violations(self) -> Iterator[Violation]:
        if self.finishes:
            yield from self._false_endings()
        if hull := self.false_acceptance(self.accepting):
            cause = "there is a fair run on which no machine fails and all are paid, but the goal is missed"
            yield Violation(Guarantee.HONEST, cause, partial(lasso, self.free, hull))

    def _false_endings(self) -> Iterator[Violation]:
        """An episode ends when all machines accept at once."""
        ended = self._tolerated & self.all_in(self.accepting)
        if (early := ended & ~self.goal.achieved).satisfiable():
            cause = "all machines accept, which ends the episode, though the goal is not achieved"
            yield Violation(Guarantee.HONEST, cause, partial(path_to, self.free, early))
        if (doomed := ended & ~self._winnable(self.goal, ended)).satisfiable():
            cause = "all machines accept, which ends the episode, though the goal can no longer be kept"
            yield Violation(Guarantee.HONEST, cause, partial(path_to, self.free, doomed))

    def unpaid(self, accepting: Accepting) -> FairHull | None:
        """Fair cycles that follow the machines, on which one of them never accepts."""
        marks, recurs = self.marks(accepting)
        return self._following_cycles.find(complement(both(recurs)), marks)

    def false_acceptance(self, accepting: Accepting) -> FairHull | None:
        """Fair cycles, of any actions, on which all machines accept but the goal is missed."""
        marks, recurs = self.marks(accepting)
        region = self._tolerated
        if self.kind != "ongoing":
            region &= marks[-1]
        if not region.satisfiable():
            return None
        return self.cycles_in(region).find(both([complement(self.goal.acceptance), *recurs]), marks)

    def all_in(self, accepting: Accepting) -> Bdd:
        return self._manager.all_of(b.among(states) for b, states in zip(self.blocks, accepting, strict=True))

    def marks(self, accepting: Accepting) -> tuple[list[Bdd], list[Inf]]:
        """The goal's marks, then the machines'. Only those of an ongoing goal may accept in turn."""
        if self.kind == "ongoing":
            sets = [block.among(states) for block, states in zip(self.blocks, accepting, strict=True)]
        else:
            sets = [self.all_in(accepting)]
        first = len(self.goal.marks)
        return [*self.goal.marks, *sets], [Inf(first + number) for number in range(len(sets))]

    @cached_property
    def followed_states(self) -> Bdd:
        return self._closure(self.following, None)

    @cached_property
    def _following_cycles(self) -> Cycles:
        return Cycles(self.following, self.followed_states)

    @cached_property
    def unhurried(self) -> System:
        """Without the fairness of agents that may wait, for whom a delay is the same as waiting."""
        task = self.game.task
        may_wait = {agent.name for agent in task.agents if agent.may_wait}
        pairs = zip(self.free.fairness, task.fairness, strict=True)
        return evolve(self.free, fairness=tuple(steps for steps, fair in pairs if fair.agent not in may_wait))

    @cached_property
    def _tolerated(self) -> Bdd:
        """The states that can be reached with no machine failed and the goal not yet won."""
        return self.reached(self.alive & ~self.goal.won)

    def reached(self, inside: Bdd) -> Bdd:
        """The states at the end of some path, of any actions, that stays `inside`."""
        for bound, states in self._closures.items():
            more = inside & ~bound
            is_within = within(states, inside) and not meets(self.free.initial, more)
            if is_within and not self.unhurried.graph.leads(states, more):
                return states
        states = self._closures[inside] = self._closure(self.unhurried, inside)
        return states

    def _closure(self, system: System, inside: Bdd | None) -> Bdd:
        if not self.may_guess:
            return system.graph.closure(system.initial, inside) if inside else system.reachable
        from .invariants import invariant

        views = [(block, *table.reads) for table, block in self._each()]
        states, is_guess = invariant(system, inside or self._manager.true, views, self.game.system)
        self.has_guessed |= is_guess
        return states

    def without_machines(self, states: Bdd) -> Bdd:
        return states.exists(self._manager.cube(now_bits(self.blocks)))

    def stop_guessing(self) -> None:
        """What was found among states that may be unreachable must be sought again."""
        self.may_guess = self.has_guessed = False
        self._closures.clear()
        for name in ("followed_states", "_following_cycles", "_tolerated"):
            vars(self).pop(name, None)

    def cycles_in(self, states: Bdd) -> Cycles:
        if states not in self._cycles:
            self._cycles[states] = Cycles(self.unhurried, states)
        return self._cycles[states]
