"""Finds the goals, checks and agents that a user names."""

from collections.abc import Iterable, Sequence

from ..base.diagnostics import Diagnostic, InputError, Label
from ..base.suggest import suggestion
from .families import members_of
from .ir import Query, Task

_MOST_LISTED = 12
_HOW_TO_ASK = {
    "team": "add one, such as `goal: F done`",
    "ispl": "add a formula that starts with a group, such as `<g> F done`, under Formulae",
    "srml": None,
}


def choose_queries(task: Task, name: str | None) -> tuple[Query, ...]:
    """The goal or check of this name; without one, all of them."""
    if name is None:
        return task.queries
    if found := tuple(query for query in task.queries if query.name == name):
        return found
    names = [query.name for query in task.queries]
    message = f"{task.source.name} has no goal or check `{name}`"
    raise InputError(Diagnostic("goal", message, hint=suggestion(name, names) or f"it has {_listed(names)}"))


def choose_goal(task: Task, name: str | None) -> Query:
    """The goal to build machines for. It needs no name if it is the only one."""
    goals = [query for query in choose_queries(task, name) if query.is_goal]
    if len(goals) == 1:
        return goals[0]
    if goals:
        message = f"{task.source.name} has several goals: {_listed([goal.name for goal in goals])}"
        raise InputError(Diagnostic("goal", message, hint=f"choose one, as in `--goal {goals[0].name}`"))
    if name is None:
        raise InputError(
            Diagnostic("goal", f"{task.source.name} has no goal", hint=_HOW_TO_ASK[task.language])
        )
    (check,) = choose_queries(task, name)
    labels = (Label(check.span),) if check.span else ()
    message = f"`{name}` is a check, which has a verdict but no machines"
    raise InputError(Diagnostic("goal", message, labels, hint="`teamc check` answers it"))


def choose_coalitions(goal: Query, coalitions: Iterable[str | Iterable[str]]) -> tuple[tuple[str, ...], ...]:
    """Each is `all`, or members of the team: `a2,a3`, `robot[1,2],b`, or a family's bare name."""
    team = goal.team
    chosen: list[tuple[str, ...]] = []
    for coalition in coalitions:
        names = _split(coalition) if isinstance(coalition, str) else list(coalition)
        if names == ["all"]:
            chosen.append(("all",))
            continue
        members = {member for name in names or [""] for member in _members(name, team)}
        chosen.append(tuple(agent for agent in team if agent in members))
    return tuple(dict.fromkeys(chosen))


def _split(text: str) -> list[str]:
    """At the commas outside brackets."""
    names: list[str] = []
    for piece in "".join(text.split()).split(","):
        if names and names[-1].count("[") > names[-1].count("]"):
            names[-1] += f",{piece}"
        else:
            names.append(piece)
    return names


def _members(name: str, team: Sequence[str]) -> list[str]:
    if members := members_of(name, team):
        return members
    hint = suggestion(name, team) or f"the team is {_listed(team)}"
    raise InputError(
        Diagnostic("joint", f"a joint machine names `{name}`, who is not in the team", hint=hint)
    )


def _listed(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + rest or "none"
