"""A name's declaration and, for a variable, who sees it and who can change it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from textwrap import dedent

from lsprotocol import types

from ..base.diagnostics import Span
from ..explain.wording import listed
from ..model.families import family_of
from ..model.ir import WAIT, Task
from ..model.team.names import NameKind
from ..syntax.team import tree
from .analysis import Analysis, path_of
from .document import Document
from .occurrences import Occurrence

_MOST_ROWS = 8
_MOST_LINES = 12
_STALE = "This is from the last version that had no errors."

_Facts = Callable[[str], tuple[str, ...]]  # About one member of a family.


def hover(
    document: Document, position: types.Position, last_sound: Analysis | None, markup: types.MarkupKind
) -> types.Hover | None:
    analysis = document.analysis
    found = analysis.occurrence_at(document.cursor(position))
    if found is None or found.is_undeclared:
        return None
    parts = [_declaration(analysis, found.symbol)] if isinstance(found.symbol, Span) else []
    if markup is types.MarkupKind.Markdown:
        parts = [f"````team\n{part}\n````" for part in parts]
    if found.kind in (NameKind.VARIABLE, NameKind.AGENT):
        sound = analysis if analysis.lowered().task else last_sound
        if sound and (rows := _rows(sound, found)):
            parts += [rows] if sound is analysis else [rows, _STALE]
    contents = types.MarkupContent(markup, "\n\n".join(parts))
    return types.Hover(contents, document.locator.range(found.span)) if parts else None


def _declaration(analysis: Analysis, name: Span) -> str:
    """The lines of its statement, with the comment above them."""
    spans = (statement.span for statement in analysis.statements_of(name.source))
    around = [span for span in spans if span.start <= name.start < span.end]
    lines = name.source.text.split("\n")
    first = around[-1].line - 1
    last = first + around[-1].text.count("\n") + 1
    if last - first > _MOST_LINES or around[-1].text.startswith("for"):
        first, last = name.line - 1, name.line
    while first and lines[first - 1].lstrip().startswith("#") and last - first < _MOST_LINES:
        first -= 1
    return dedent("\n".join(lines[first:last]))


def _rows(analysis: Analysis, found: Occurrence) -> str:
    """Members of which the same is true share a row. `home[2]` is about that member alone."""
    task = analysis.lowered().task
    assert task
    is_variable = found.kind is NameKind.VARIABLE
    members = [
        name for name in (task.variable if is_variable else task.agent) if family_of(name) == found.name
    ]
    written = "".join(found.span.source.text[found.span.start :].partition("]")[0].split()) + "]"
    facts = _variable_facts(analysis, task, found.name) if is_variable else _agent_facts(task)
    groups: dict[tuple[str, ...], list[str]] = {}
    for member in [written] if written in members else members:
        groups.setdefault(facts(member), []).append(member)
    if len(members) == 1:
        return "\n".join(f"- {fact}" for own in groups for fact in own)
    rows = [f"- {listed(names)}: {'; '.join(own)}" for own, names in groups.items()]
    more = len(rows) - _MOST_ROWS
    return "\n".join(rows if more < 2 else [*rows[:_MOST_ROWS], f"- and {more} more"])


def _variable_facts(analysis: Analysis, task: Task, family: str) -> _Facts:
    seers: dict[str, list[str]] = {}
    writers: dict[str, dict[str, list[str]]] = {}
    for agent in task.agents:
        for name in (name for name in agent.view if family_of(name) == family):
            seers.setdefault(name, []).append(agent.name)
        for action in agent.actions:
            for name in action.writes:
                writers.setdefault(name, {}).setdefault(agent.name, []).append(action.name)
    statements = [each for source in analysis.program.files for each in analysis.statements_of(source)]
    rules = [each.span for each in statements if isinstance(each, tree.Rule)]
    events = [n.text for e in statements if isinstance(e, tree.Variables) and e.are_events for n in e.names]
    effects = {group[0].assignments[0][0]: [update.span for update in group] for group in task.updates}

    def facts(name: str) -> tuple[str, ...]:
        changers = [*_agents(writers.get(name, {})), *_rules(analysis, rules, effects.get(name, ()))]
        return (
            f"seen by {listed(seers[name]) if name in seers else 'nobody'}",
            f"changed by {', and by '.join(changers) or 'nobody'}",
            *(["false after each step in which nothing sets it"] if family in events else []),
        )

    return facts


def _agents(actions: dict[str, list[str]]) -> Iterator[str]:
    if actions:
        yield f"{listed(actions)} (with {listed(action for own in actions.values() for action in own)})"


def _rules(analysis: Analysis, rules: Iterable[Span], effects: Sequence[Span | None]) -> Iterator[str]:
    for rule in rules:
        if any(
            each and each.source is rule.source and rule.start <= each.start < rule.end for each in effects
        ):
            file = "" if rule.source is analysis.source else f" of `{path_of(rule.source).name}`"
            yield f"the rule on line {rule.line}{file}"


def _agent_facts(task: Task) -> _Facts:
    def facts(name: str) -> tuple[str, ...]:
        agent = task.agent[name]
        actions = [action.name for action in agent.actions if action.name != WAIT]
        return (
            f"sees {listed(agent.view) if agent.view else 'nothing'}",
            f"can do {listed(actions) if actions else 'nothing'}",
        )

    return facts
