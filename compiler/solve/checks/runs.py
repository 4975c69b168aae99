"""LTL on every fair run: the automata-theoretic check of Vardi and Wolper (1986).

The formula's automata run beside the game, and it is false where a fair run that they reject
starts. For `G !crash` that is any state that leads to a crash, and no cycle need be sought.
"""

from functools import cached_property

from attrs import evolve

from ...base.budget import stage
from ...game.block import now_bits
from ...game.cycles import Cycles
from ...game.goal_product import watch
from ...game.system import System
from ...game.traces import lasso, path_to
from ...logic.bdd import Bdd, and_exists
from ...logic.expr import Expr
from ...logic.ltl.acceptance import complement
from ...logic.ltl.translate import translate
from ...model.ir import Run
from .bounds import Bounds
from .space import Space


def unwatched(game: System, watched: System) -> tuple[Bdd, Bdd]:
    """The starting values of the variables that `watched` adds to the game, and the cube of their bits."""
    added = watched.state[len(game.state) :]
    return game.manager.all_of(block.at(0) for block in added), game.manager.cube(now_bits(added))


class JudgedRuns:
    """The fair runs from `start`, judged by one formula."""

    def __init__(self, space: Space, formula: Expr, start: Bdd) -> None:
        self._space = space
        self._start = start
        with stage("translating"):
            monitor = translate(formula)
        self._system, self._goal = watch(evolve(space.system, initial=start), space.game.encoder, monitor)
        self._rejection = complement(monitor.acceptance)

    def all_accepted(self) -> Bounds:
        space, system = self._space, self._system
        ends = self._lost
        if self._goal.kind != "safety":
            hulls = self._cycles.hulls(self._rejection, self._goal.marks)
            ends |= system.manager.any_of(hull.states for hull in hulls)
        if ends.satisfiable() and system.count(system.initial) == 1:
            rejected = self._start
        else:
            starts = system.graph.closure(ends, self._undecided | ends, backward=True)
            rejected = and_exists(starts, *unwatched(space.system, system))
        return Bounds(self._start & ~rejected, space.states & ~rejected)

    def rejected(self) -> Run | None:
        """It is finite if nothing that follows could mend it."""
        system, game = self._system, self._space.game
        if self._lost.satisfiable():
            return path_to(system, self._lost).run(game)
        hull = self._cycles.find(self._rejection, self._goal.marks)
        return lasso(system, hull).run(game) if hull else None

    @cached_property
    def _undecided(self) -> Bdd:
        """The states that runs reach before the formula is settled."""
        system, goal = self._system, self._goal
        return system.graph.closure(system.initial, self._space.live & ~goal.won & ~goal.lost)

    @cached_property
    def _lost(self) -> Bdd:
        system, lost = self._system, self._goal.lost & self._space.live
        if not lost.satisfiable():
            return lost
        return lost & (system.initial | system.graph.after(self._undecided))

    @cached_property
    def _cycles(self) -> Cycles:
        return Cycles(self._system, self._undecided)
