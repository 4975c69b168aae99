"""Why a run that satisfies the formula is no equilibrium."""

from attrs import frozen

from ...game.game import Game
from ...logic.bdd import meets
from ...model.ir import Query, Run
from .conditions import unmet_condition
from .contest import Contest


@frozen
class Deviation:
    """`agent` loses on `run`. After `action` at `step` it can win, however the others go on.

    `step` counts from 0, through the prefix and on into the cycle.
    """

    run: Run
    losers: tuple[str, ...]
    agent: str
    step: int
    action: str


def deviation(game: Game, query: Query) -> Deviation | None:
    """The first deviation from a run with the fewest losers, for an `equilibrium` query that fails.

    There is none when no run at all satisfies the formula.
    """
    contest = Contest(game, query.team, query.formula)
    outcome = None if unmet_condition(game) else contest.any_run()
    if not outcome:
        return None
    system, trace = contest.system, outcome.trace
    for number, step in enumerate((*trace.prefix, *trace.cycle)):
        planned = step.exists(game.manager.cube(system.step_bits))
        for name in outcome.losers:
            threat = contest.threat(name)
            move = step.exists(game.manager.cube(system.next.union(game.players[name].action.now)))
            if meets(move, threat.deterring):
                continue
            escapes = system.steps.product(move & ~planned & system.primed(~threat.region), system.next)
            if escapes.satisfiable():
                return Deviation(
                    trace.run(game), outcome.losers, name, number, game.step(escapes).actions[name]
                )
    return None
