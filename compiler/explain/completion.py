"""Looks for `sees` lines with which a build would be complete, or says why there are none."""

from collections.abc import Sequence

from attrs import evolve

from ..base.budget import stage
from ..base.context import current
from ..base.diagnostics import Diagnostic
from ..game.game import Game
from ..loading.frontends import frontend_of
from ..logic.expr import variables_of
from ..logic.ltl.acceptance import leaves_of
from ..logic.ltl.automaton import Fin, Monitor
from ..logic.ltl.kinds import demand_of
from ..model.ir import Query
from ..model.results import Certificate, Options
from ..pipeline import pipeline
from .case import Case
from .observability import sights_added, smallest_sights
from .records import Fix
from .trials import Reread, Standard, Trials
from .unpaid import shortfall

_LEAST_TRIALS = 4  # Each costs about as much as the build did. With room for fewer, none is begun.
_SHARE_FOR_ONE_TRIAL = 0.4

_LAPSES = "it lets something lapse only finitely often, as `F G` does, and no machine can tell the last lapse"


def advised(
    warning: Diagnostic,
    game: Game,
    query: Query,
    options: Options,
    certificate: Certificate,
    reread: Reread,
    cost: int,
) -> Diagnostic:
    """Adds to the warning about a build that is not complete, and whose work was `cost`."""
    work = current().effort.lint_work
    trials = Trials(query, options, reread, Standard.COMPLETE, work * _SHARE_FOR_ONE_TRIAL)
    task = game.task
    could_see_more = frontend_of(task).statements and any(
        len(task.agent[agent].view) < len(task.variables) for agent in query.team
    )
    has_lapses, fix = False, None
    with stage("explaining"), trials.within(work):
        has_lapses = _allows_lapses(pipeline.claim_of(game, query, options).monitor)
        if could_see_more and cost * _LEAST_TRIALS > work:
            trials.is_complete = False
        elif could_see_more:
            fix = _fix(game, trials, shortfall(certificate).names)
    if fix:
        return evolve(warning, hint=f"they are complete if you {fix.description}")
    if has_lapses:
        note = f"the goal's form {'is' if trials.is_complete else 'may be'} the cause: {_LAPSES}"
        warning = evolve(warning, notes=(*warning.notes, note))
    if could_see_more and not trials.is_complete:
        return evolve(warning, hint="a wider view may help; a higher `--effort` looks for `sees` lines")
    return warning


def _fix(game: Game, trials: Trials, unpaid: Sequence[str]) -> Fix | None:
    task, query = game.task, trials.query
    names = variables_of(query.formula, *(task.agent[agent].wants for agent in query.team))
    likely = [[(agent, name) for name in names for agent in agents] for agents in (unpaid, query.team)]
    case = Case(game, query.team, query.formula)
    sights = smallest_sights(case, trials, memoryless=task.memoryless, likely=likely)
    return trials.first_working(sights_added(task, lambda: sights))


def _allows_lapses(monitor: Monitor) -> bool:
    """If not, the goal has a deterministic Büchi automaton."""
    leaves = leaves_of(monitor.acceptance)
    return any(isinstance(leaf, Fin) and demand_of(leaf, monitor.parts) == "repeat" for leaf in leaves)
