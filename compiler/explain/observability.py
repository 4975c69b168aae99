"""Finds the least that a team must see besides its views, and words it as `sees` lines."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ..base.diagnostics import Label
from ..game.game import Game
from ..loading.frontends import frontend_of
from ..logic.expr import has_state_formula, variables_of
from ..model.ir import Question, Task
from ..pipeline import pipeline
from . import text
from .case import Case, seeing
from .minimal import minimal, smaller
from .records import Fix
from .trials import Trials
from .wording import labelled, listed

Sight = tuple[str, str]  # An agent, and a variable that it does not see.

_TRIALS_OF_WORK = 1.8  # The search for sights may do as much as so many single trials.
_MOST_SIGHTS_UNPROVEN = 12  # When effort runs out, a longer list says less than `sees everything`.


def smallest_sights(
    case: Case, trials: Trials, *, memoryless: bool, likely: Sequence[Sequence[Sight]] = ()
) -> list[Sight]:
    """What the team needs to see for the trials' query to hold. Nothing, if no view is enough.

    The first of the `likely` sets that is enough is only thinned, which takes far fewer trials.
    """
    game, task, query = case.game, case.game.task, trials.query
    formulas = (query.formula, *(agent.wants for agent in task.agents), *(f.condition for f in task.fairness))
    is_plain = query.question is not Question.STATE and not has_state_formula(*formulas)
    views = {agent: set(task.agent[agent].view) for agent in case.team}
    names = dict.fromkeys((*variables_of(case.formula), *task.variable))  # The likeliest come first.
    hidden = [(agent, name) for name in names for agent, view in views.items() if name not in view]
    enough: list[list[Sight]] = []  # Kept as they are found, since effort may run out at any trial.

    @cache
    def holds_with(sights: frozenset[Sight]) -> bool:
        wider = with_sights(game, list(sights), memoryless)
        # Views give state formulas their meaning, which a game remembers.
        if not trials.holds(wider if is_plain else pipeline.open_game(wider.task, trials.options)):
            return False
        enough.append([sight for sight in hidden if sight in sights])
        return True

    def suffices(sights: Sequence[Sight]) -> bool:
        return holds_with(frozenset(sights))

    with trials.within(_TRIALS_OF_WORK * trials.work):
        unseen = set(hidden)
        pools = (*([sight for sight in each if sight in unseen] for each in likely), hidden)
        if pool := next((each for each in pools if each and suffices(each)), None):
            size = len(minimal(pool, suffices))
            if not likely:
                smaller(hidden, size, suffices)
    best = min(enough, key=len, default=list[Sight]())
    return best if trials.is_complete or len(best) <= _MOST_SIGHTS_UNPROVEN else []


def with_sights(game: Game, sights: Sequence[Sight], memoryless: bool) -> Game:
    task = game.task
    seen = {agent: set(task.agent[agent].view) for agent in {agent for agent, _ in sights}}
    for agent, name in sights:
        seen[agent].add(name)
    views = {agent: [name for name in task.variable if name in names] for agent, names in seen.items()}
    return seeing(game, views, memoryless=memoryless)


def _by_agent(sights: Sequence[Sight]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for agent, name in sights:
        grouped.setdefault(agent, []).append(name)
    return grouped


def sees_lines(sights: Sequence[Sight]) -> list[str]:
    return [f"{agent} sees {', '.join(names)}" for agent, names in _by_agent(sights).items()]


def sights_text(sights: Sequence[Sight]) -> str:
    return " and ".join(f"`{agent}` saw {listed(names)}" for agent, names in _by_agent(sights).items())


def sights_added(task: Task, search: Callable[[], Sequence[Sight]]) -> Iterator[Fix]:
    """The search runs only if the mend is asked for."""
    if frontend_of(task).statements and (sights := search()):
        yield from text.adding(task, sees_lines(sights))


def sights_labels(task: Task, sights: Sequence[Sight]) -> tuple[Label, ...]:
    return labelled((task.variable[name].span, f"`{agent}` does not see `{name}`") for agent, name in sights)
