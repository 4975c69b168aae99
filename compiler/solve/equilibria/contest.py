"""`Contest`: finds the equilibrium with the fewest losers, in a game where every profile has one run.

After Gutierrez, Najib, Perelli and Wooldridge, "Automated temporal equilibrium analysis" (2020). A run
is that of an equilibrium when each agent either wins on it, or could be punished after any other
action at any of its steps. In matching pennies the loser of any run could have turned its coin, and
nobody can punish it afterwards, so there is no equilibrium.

They try each set of winners in turn. Here a constant bit for each agent says that it is a loser. The
bit excuses the run from that agent's goal, and confines it to moves that deter that agent. One search
for fair cycles then gives all the sets of losers that work, as a diagram over those bits.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

from attrs import evolve, frozen

from ...base.budget import stage
from ...game.bitvectors import Arithmetic
from ...game.game import Game
from ...game.goal_product import Goal, watch
from ...game.predecessor import Predecessor
from ...game.system import System
from ...game.traces import Trace
from ...logic.bdd import Bdd, meets
from ...logic.expr import Expr
from ...logic.ltl.acceptance import ACCEPT, complement
from ...logic.ltl.translate import translate
from ..symbolic.fixpoint import winning_region
from .cone import cone_of
from .runs import ExcusedRuns


@frozen(eq=False, repr=False)
class Threat:
    """What the others can do to one agent, in the part of the game that bears on its goal."""

    region: Bdd  # Where they can make it lose.
    deterring: Bdd  # Their moves that lead there, whatever it does.


@frozen(eq=False, repr=False)
class EquilibriumRun:
    """A run of the contest's system, on which exactly the `losers` miss their goals."""

    losers: tuple[str, ...]
    trace: Trace


class Contest:
    """The game, with the automata of the formula and of what each of `agents` wants."""

    def __init__(self, game: Game, agents: Sequence[str], formula: Expr) -> None:
        self.game = game
        with stage("translating"):
            system, self.demand = watch(game.system, game.encoder, translate(formula))
            self.goals: dict[str, Goal] = {}
            for name in agents:
                system, self.goals[name] = watch(system, game.encoder, translate(game.task.agent[name].wants))
        self.system = system
        self._threats: dict[str, Threat] = {}

    def equilibrium(self) -> EquilibriumRun | None:
        """One whose run satisfies the formula."""
        return self._best(lambda name: self.threat(name).deterring)

    def any_run(self) -> EquilibriumRun | None:
        """A run that satisfies the formula, whether or not its losers would keep to it."""
        return self._best(lambda _: self.game.manager.true)

    def threat(self, name: str) -> Threat:
        if name not in self._threats:
            with stage("solving punishments"):
                self._threats[name] = self._threat(name)
        return self._threats[name]

    def _threat(self, name: str) -> Threat:
        goal, cone = self.goals[name], cone_of(self.game, self.game.task.agent[name].wants)
        others = [player for player in cone.players.values() if player.name in self.goals.keys() - {name}]
        # The others' actions stay free here, since the run may use those that the cone leaves out.
        theirs = {player.enabled for player in others}
        system = evolve(cone.system, conjuncts=tuple(c for c in cone.system.conjuncts if c not in theirs))
        control = Predecessor(with_goal(system, goal), others)
        valid = cone.manager.all_of(each.block.valid for each in goal.memories)
        moves = control.enabled & cone.system.reachable & valid & ~goal.won
        region = winning_region(control, moves, complement(goal.acceptance), goal.marks)
        return Threat(region, control.ensuring(control.system.primed(region), region))

    def _best(self, allowed: Callable[[str], Bdd]) -> EquilibriumRun | None:
        """`allowed` gives the moves that a run may use if that agent loses on it."""
        with stage("solving"):
            if outcome := self._outcome({}):
                return outcome
            if not self._is_possible:
                return None
            losers = self._fewest_losers({name: allowed(name) for name in self._fallible})
            return None if losers is None else self._outcome({name: allowed(name) for name in losers})

    @property
    def _fallible(self) -> list[str]:
        return [name for name, goal in self.goals.items() if goal.acceptance != ACCEPT]

    @cached_property
    def _is_possible(self) -> bool:
        """Whether any run satisfies the formula. If none does, no punishment need be solved."""
        runs = ExcusedRuns(with_goal(self.game.system, self.demand), {self.demand: self.game.manager.false})
        return any(runs.hulls())

    def _outcome(self, losers: Mapping[str, Bdd]) -> EquilibriumRun | None:
        goals = [self.demand, *(goal for name, goal in self.goals.items() if name not in losers)]
        system = self.system.restricted(losers.values())
        trace = ExcusedRuns(system, dict.fromkeys(goals, system.manager.false)).example()
        return trace and EquilibriumRun(tuple(losers), trace)

    def _fewest_losers(self, allowed: Mapping[str, Bdd]) -> list[str] | None:
        system, flags = self.system.with_constants(
            (f"{name} loses", 2, self.game.players[name].place) for name in allowed
        )
        loses = {name: flag.at(1) for name, flag in zip(allowed, flags, strict=True)}
        system = system.restricted(loses[name].imp(allowed[name]) for name in loses)
        excuses = {self.demand: system.manager.false} | {self.goals[name]: loses[name] for name in loses}
        options = ExcusedRuns(system, excuses).values(flags)
        if not options.satisfiable():
            return None
        best = _least(system, options, loses.values())
        return [name for name in loses if meets(best, loses[name])]


def with_goal(system: System, goal: Goal) -> System:
    """Adds automata that already have their bits."""
    blocks = [each.block for each in goal.memories]
    initial = system.initial & system.manager.all_of(block.at(0) for block in blocks)
    system = evolve(system, state=(*system.state, *blocks), initial=initial)
    return system.restricted(each.update for each in goal.memories)


def _least(system: System, options: Bdd, flags: Collection[Bdd]) -> Bdd:
    """The option with the fewest flags set. Among equals, the earlier flags are clear."""
    math = Arithmetic(system.manager)
    count = math.total([math.unsigned([flag], 1) for flag in flags])
    for bit in (*reversed(count.bits[:-1]), *flags):
        if meets(options, ~bit):
            options &= ~bit
    return options
