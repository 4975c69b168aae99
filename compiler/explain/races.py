"""Warns of a goal that relies on two rival attempts completing in one step."""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import TYPE_CHECKING

from attrs import evolve

from ..base.context import current
from ..base.diagnostics import Diagnostic, InputError
from ..game.game import Game
from ..logic.expr import all_of, variables_of
from ..model.ir import Action, Query, Task
from ..model.results import Options, Result, Verdict
from ..pipeline import pipeline
from .minimal import minimal
from .steps import effects, read_by
from .wording import listed, warning

if TYPE_CHECKING:
    from .trials import Reread


def races(
    game: Game, query: Query, result: Result, options: Options, reread: "Reread"
) -> Iterator[Diagnostic]:
    """Tries the goal, or the machines that were built for it, with such attempts made `exclusive`."""
    task = game.task
    contested: dict[str, dict[str, Action]] = {}
    for name, first, second in _rivals(task):
        both = all_of([first.enabled, second.enabled, first.completes, second.completes])
        if game.system.after_steps(game.system.reachable & game.encoder.condition(both)).satisfiable():
            contested.setdefault(name, {}).update({first.name: first, second.name: second})
    if not contested:
        return
    from . import text

    def survives(names: list[str]) -> bool:
        lines = [f"exclusive {', '.join(contested[name])}" for name in names]
        try:
            apart = pipeline.open_game(reread(next(text.adding(task, lines)).applied()), options)
            if result.machines:
                return pipeline.verify(apart, query, result.machines).verdict is not Verdict.FAILS
            return pipeline.decide(apart, query, evolve(options, max_memory=1)).verdict is not Verdict.FAILS
        except InputError:
            return True

    if survives(list(contested)):
        return
    name = minimal(list(contested), lambda some: not survives(list(some)))[0]
    actions = contested[name]
    attempts = listed(actions) if len(actions) > 1 else f"two attempts at {listed(actions)}"
    yield warning(
        "race",
        f"`{query.name}` relies on {attempts} completing in one step",
        *(action.span for action in actions.values()),
        label=f"each reads and writes `{name}`",
        hint=f"if only one of them can succeed, add `exclusive {', '.join(actions)}`",
    )


def _rivals(task: Task) -> Iterator[tuple[str, Action, Action]]:
    """Pairs of attempts that can be made at once, and that both read and write one variable."""
    attempts = {a.completes: (agent.name, a) for agent in reversed(task.agents) for a in agent.actions}
    users: dict[str, list[tuple[set[str], Action]]] = {}
    for guard, updates in effects(task).items():
        agent, action = attempts[guard]
        read = {*variables_of(action.enabled), *(name for update in updates for name in read_by(update))}
        for name in (name for name in action.writes if name in read):
            users.setdefault(name, []).append(({agent, *action.partners}, action))
    for name, some in users.items():
        for (these, first), (those, second) in islice(
            combinations(some, 2), current().effort.racing_pairs_tried
        ):
            if these.isdisjoint(those):
                yield name, first, second
