"""Short runs that satisfy or break a formula."""

from itertools import islice

from attrs import frozen

from ..base.context import current
from ..game.cycles import Cycles
from ..game.game import Game
from ..game.goal_product import watch
from ..game.system import System
from ..game.traces import Trace, lasso, path_to
from ..logic.bdd import Bdd, meets
from ..logic.expr import Expr, negate
from ..logic.ltl.acceptance import ACCEPT
from ..logic.ltl.translate import translate
from ..model.ir import Run


@frozen(eq=False, repr=False)
class Example:
    run: Run
    transitions: tuple[Bdd, ...]  # One for each step in which something is chosen.
    is_stuck: bool = False  # It loses by coming to a dead end.

    def caption(self, how: str) -> str:
        return f"a shortest {'run into a dead end' if self.is_stuck else 'losing run'}, {how}"

    def outside(self, allowed: Bdd) -> tuple[int, ...]:
        """The numbers of the steps that `allowed` rules out."""
        return tuple(number for number, step in enumerate(self.transitions) if not meets(step, allowed))


def breaking(game: Game, system: System, formula: Expr) -> Example | None:
    """A run of `system`, which extends the game's. It stops as soon as nothing can save the formula.

    It does not rest on endless bad luck.
    """
    return satisfying(game, system, negate(formula), is_loss=True)


def satisfying(game: Game, system: System, formula: Expr, *, is_loss: bool = False) -> Example | None:
    system, goal = watch(system, game.encoder, translate(formula))
    cycles = Cycles(system, system.reachable, by_luck=not is_loss)
    settled = system.reachable & goal.won
    if is_loss and settled.satisfiable():
        if game.task.may_have_dead_ends or not game.task.is_always_fair:
            settled &= cycles.starts(ACCEPT, ())
        if settled.satisfiable():
            return example(game, path_to(system, settled))
    hulls = islice(cycles.hulls(goal.acceptance, goal.marks), current().effort.hulls_compared)
    examples = (example(game, lasso(system, hull)) for hull in hulls)
    return min(examples, key=lambda each: len(each.transitions), default=None)


def example(game: Game, trace: Trace) -> Example:
    run = tidied(trace.run(game))
    return Example(run, (*trace.prefix, *trace.cycle)[: len(run.steps)])


def tidied(run: Run, keep: int = 0) -> Run:
    """The same run in fewer steps, but no fewer than `keep`.

    The automata beside a game can make a lasso enter its cycle late, or go round it twice.
    """
    if not run.cycle:
        return run
    steps, start = run.steps, len(run.prefix)
    period = next(n for n in range(1, len(run.cycle) + 1) if run.cycle[n:] + run.cycle[:n] == run.cycle)
    start = max(start, keep - period)
    while start > max(keep - period, 0) and steps[start - 1] == steps[start - 1 + period]:
        start -= 1
    return Run(steps[:start], steps[start : start + period])
