"""The model checker for state formulas: CTL, LTL, strategies and knowledge, nested at will."""

from ...base.budget import stage
from ...base.context import current
from ...game.game import Game
from ...model.ir import Query
from ...model.results import Options, Result
from . import verdicts
from .dead_ends import model_warnings
from .verdicts import encode_with_fairness, settle

__all__ = ["check", "encode_with_fairness", "is_vast", "model_warnings", "settle"]


def is_vast(game: Game) -> bool:
    """Whether an ISPL model's reachable states are better left unknown. It then has nothing to warn of."""
    if not game.task.may_have_dead_ends:
        return False
    with stage("checking"):
        if game.system.explore(current().effort.reachable_work):
            return False
        from .on_the_fly import surely_runs

        return surely_runs(game)


def check(game: Game, query: Query, options: Options) -> Result:
    """Whether the query's state formula is true in every starting state."""
    if is_vast(game):
        from .on_the_fly import on_the_fly

        with stage("checking"):
            if result := on_the_fly(game, query, options):
                return result
    return verdicts.check(game, query, options)
