"""Warns of things in a `.team` file that are legal, but are seldom meant.

Every build and check runs these, so most are one operation on the reachable states, which the solver
has already found. A warning about a family needs all its members: in a relay, `open[0]` never changes.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, TypeVar

from ..base.budget import LimitError, stage, time_limit
from ..base.context import current
from ..base.diagnostics import Diagnostic, Span
from ..game.game import Game
from ..game.system import read
from ..logic.bdd import OutOfNodesError, within
from ..logic.expr import FALSE, Expr, Value, variables_of
from ..model.ir import WAIT, Action, Query, Task, Variable
from ..model.results import Options, Result, Verdict
from ..model.slicing import starting_values
from ..pipeline.pipeline import is_unexplored
from ..pipeline.slices import slice_of
from .goal_lints import goal_lints
from .reach import is_never, varying
from .steps import effects, read_by
from .wording import listed, quoted, value_text, warning

if TYPE_CHECKING:
    from .trials import Reread

_Declared = TypeVar("_Declared", Action, Variable)


def lint(
    game: Game, answers: Iterable[tuple[Query, Result]], options: Options, *, reread: "Reread | None" = None
) -> tuple[Diagnostic, ...]:
    work = current().effort.lint_work
    held = [(query, result) for query, result in answers if query.is_goal and result.verdict is Verdict.HOLDS]
    found: list[Diagnostic] = []

    def on_states() -> Iterator[Diagnostic]:
        yield from _idle_parts(game)
        yield from () if options.perfect_information else _seen_by_accident(game)
        for query, result in held:
            yield from goal_lints(game, query, result, options, reread)

    try:
        with (
            stage("linting"),
            suppress(LimitError, OutOfNodesError, MemoryError),
            time_limit(None, work=work),
        ):
            for diagnostic in chain(_never_read(game.task), () if is_unexplored(game) else on_states()):
                found.append(diagnostic)
    except Exception as error:  # Not even a bug in here may cost the user a build.
        found.append(warning("bug", f"a bug in teamc stopped the lints, but the verdicts stand: {error!r}"))
    unread = {each.labels for each in found if each.code == "never-read"}
    return tuple(each for each in found if each.code != "never-changes" or each.labels not in unread)


def _by_declaration(members: Iterable[_Declared]) -> Iterable[tuple[Span | None, list[_Declared]]]:
    families: dict[Span | None, list[_Declared]] = {}
    for member in members:
        families.setdefault(member.span, []).append(member)
    return families.items()


def _whole_families(
    task: Task, test: Callable[[str], bool], first: Container[str] = ()
) -> Iterator[tuple[Span | None, list[str]]]:
    for span, variables in _by_declaration(task.variables):
        names = [variable.name for variable in variables]
        if all(map(test, sorted(names, key=lambda name: name not in first))):
            yield span, names


def _are(names: Sequence[str]) -> str:
    return f"{listed(names)} {'are' if names[1:] else 'is'}"


def _never_read(task: Task) -> Iterator[Diagnostic]:
    updates = task.all_updates
    conditions: list[Expr] = [each.formula for each in (*task.queries, *task.assumptions)]
    conditions += [update.guard for update in updates]
    conditions += [
        each for agent in task.agents for each in (agent.wants, *(a.enabled for a in agent.actions))
    ]
    is_read = set(variables_of(*conditions))
    for name, value in dict.fromkeys(each for update in updates for each in update.assignments):
        is_read.update(other for other in variables_of(value) if other != name)

    own, writers = effects(task), {group[0].assignments[0][0]: set(group) for group in task.updates}

    def is_signal(name: str) -> bool:
        """An agent may steer by what it sees, if that tells it more than its own actions do."""
        return any(
            task.memoryless
            or not writers.get(name)
            or not writers[name] <= {update for action in agent.actions for update in own[action.completes]}
            for agent in task.agents
            if name in agent.view
        )

    # A file without goals is a domain for others to use, and their goals may read anything.
    if task.queries:
        for span, names in _whole_families(task, lambda name: name not in is_read and not is_signal(name)):
            hint = "no condition, effect or goal depends on it; use it, or remove it"
            yield warning("never-read", f"{_are(names)} never read", span, hint=hint)


def _actions(task: Task) -> dict[str, Action]:
    return {action.name: action for agent in task.agents for action in agent.actions if action.name != WAIT}


def _idle_parts(game: Game) -> Iterator[Diagnostic]:
    """A variable that only a never-enabled action would change gets no warning of its own.

    The solver has found the states of the slice, so the whole game is asked only about what that lacks.
    """
    task = game.task
    part = slice_of(game, task.queries[0]).game if task.queries else game
    actions, kept = _actions(task), _actions(part.task)
    reported: set[str] = set()

    def is_never_enabled(name: str) -> bool:
        return is_never(part, kept[name].enabled) if name in kept else is_never(game, actions[name].enabled)

    for span, family in _by_declaration(actions.values()):
        never = [action for action in family if is_never_enabled(action.name)]
        # A `pre` that is false for some indices is a way to leave those members out.
        never = never if len(never) == len(family) else [a for a in never if a.enabled != FALSE]
        if never:
            reported.update(name for action in never for name in action.writes)
            hint = f"{quoted(never[0].enabled)} is false in every reachable state"
            yield warning("never-enabled", f"{_are([a.name for a in never])} never enabled", span, hint=hint)

    def home(name: str) -> Game:
        return part if name in part.task.variable else game

    @cache
    def start(game: Game) -> dict[str, Value]:
        return read(game.system.initial, game.system.state)

    def is_constant(name: str) -> bool:
        own = home(name)
        return name not in reported and within(
            own.system.reachable, own.blocks[name].equals(start(own)[name])
        )

    for span, names in _whole_families(task, is_constant, first=part.task.variable):
        message = f"{listed(names)} never {'change' if names[1:] else 'changes'}"
        hint = f"`{value_text(names[0], start(home(names[0]))[names[0]])}` is true in every reachable state"
        yield warning("never-changes", message, span, hint=hint)


def _seen_by_accident(game: Game) -> Iterator[Diagnostic]:
    task = game.task
    if len(starting_values(task)) == len(task.variables):
        return
    from ..syntax.team.tree import Sees, Word
    from . import text

    unknown = set(varying(game, game.system.initial))
    declared = (*task.agents, *task.variables, *(action for agent in task.agents for action in agent.actions))
    sources = dict.fromkeys([task.source, *(each.span.source for each in declared if each.span)])

    def is_told(agent: str, name: str) -> bool:
        return any(
            text.names(sees.who, agent) and (isinstance(sees.what, Word) or text.names(sees.what, name))
            for source in sources
            for sees in text.statements(task, Sees, source)
        )

    own = effects(task)
    leaks: dict[Span | None, tuple[str, str]] = {}
    for agent in (agent for agent in task.agents if not agent.is_environment):
        unexplained = unknown.difference(variables_of(*(action.enabled for action in agent.actions)))
        for update in (update for action in agent.actions for update in own[action.completes]):
            ((target, _),) = update.assignments
            for name in (target, *read_by(update)):
                if name in unexplained and not is_told(agent.name, name):
                    unexplained.remove(name)
                    leaks.setdefault(update.span, (agent.name, name))
    for span, (agent, name) in leaks.items():
        message = f"`{agent}` sees the unknown `{name}`, because this effect mentions it"
        hint = f"to hide it, move the effect into a `rule`; or add `{agent} sees {name}`"
        yield warning("seen-by-effect", message, span, hint=hint)
