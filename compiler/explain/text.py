"""Finds things in the text of a `.team` file, and proposes edits to it. None of them has been tried.

Only the task's own file is edited, so a statement in a file that it uses gives no edit.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from ..base.context import current
from ..base.diagnostics import Source, Span
from ..loading.frontends import frontend_of
from ..model.families import family_of
from ..model.ir import Action, Task
from ..syntax.team import tree
from .records import Edit, Fix
from .wording import listed

_Statement = TypeVar("_Statement")


def statements(task: Task, kind: type[_Statement], source: Source | None = None) -> list[_Statement]:
    parse, source = frontend_of(task).statements, source or task.source

    def flattened() -> list[tree.Statement]:
        found = list(parse(source) if parse else ())
        for statement in found:  # The list grows as loops are opened.
            if isinstance(statement, tree.Loop):
                found += statement.body
        return found

    return [each for each in current().own((statements, source), flattened) if isinstance(each, kind)]


def settings(task: Task, key: str) -> list[tree.Setting]:
    return [setting for setting in statements(task, tree.Setting) if setting.key == key]


def declaration(task: Task, action: Action) -> tree.Action | None:
    nodes = statements(task, tree.Action, action.span.source) if action.span else []
    return next((node for node in nodes if node.name.span == action.span), None)


def when_around(task: Task, effect: Span | None) -> tree.Expression | None:
    """The condition of the rule that has this effect."""
    rules = statements(task, tree.Rule, effect.source) if effect else []
    return next(
        (rule.when for rule in rules if effect and rule.span.start < effect.start < rule.span.end), None
    )


def formula_at(task: Task, query: Span | None) -> tree.Expression | None:
    nodes = statements(task, tree.Query, query.source) if query else []
    return next((node.formula for node in nodes if node.span == query), None)


def body_at(task: Task, query: Span | None) -> tree.Expression | None:
    """A query's formula, without the `<<team>>` before it."""
    formula = formula_at(task, query)
    return formula.body if isinstance(formula, tree.Coalition) else formula


def conjuncts(node: tree.Expression) -> list[Span]:
    """Each with its brackets."""
    if not isinstance(node, tree.Infix) or node.operators[0].text != "&":
        return [node.span]
    starts = [node.span.start, *(operator.span.end for operator in node.operators)]
    ends = [*(operator.span.start for operator in node.operators), node.span.end]
    return [_trimmed(Span(node.span.source, start, end)) for start, end in zip(starts, ends, strict=True)]


def sides(node: tree.Expression, operator: str) -> tuple[str, str] | None:
    """What stands before and after the node's first operator, if it is this one."""
    if not isinstance(node, tree.Infix) or node.operators[0].text != operator:
        return None
    whole, sign = node.span, node.operators[0].span
    before, after = Span(whole.source, whole.start, sign.start), Span(whole.source, sign.end, whole.end)
    return one_line(before), one_line(after)


def _trimmed(span: Span) -> Span:
    text = span.text
    return Span(span.source, span.end - len(text.lstrip()), span.start + len(text.rstrip()))


def one_line(span: Span) -> str:
    return " ".join(word for line in span.text.split("\n") for word in line.partition("#")[0].split())


def adding(task: Task, lines: Sequence[str]) -> Iterator[Fix]:
    if frontend_of(task).statements:
        text = task.source.text
        addition = "\n" * (not text.endswith("\n")) + "".join(f"{line}\n" for line in lines)
        yield Fix(f"add {listed(lines)}", (Edit(Span(task.source, len(text), len(text)), addition),))


def agents_text(task: Task, agents: Sequence[str]) -> str:
    """A list for a statement, in which a whole family stands under its name."""
    incomplete = set(map(family_of, task.agent.keys() - set(agents)))
    written = (name if family_of(name) in incomplete else family_of(name) for name in agents)
    return ", ".join(dict.fromkeys(written))


def seeing_everything(task: Task, agents: Sequence[str]) -> Iterator[Fix]:
    return adding(task, [f"{agents_text(task, agents)} sees everything"])


def replacing(task: Task, span: Span, text: str, description: str) -> Iterator[Fix]:
    if span.source is task.source:
        yield Fix(description, (Edit(span, text),))


def removing(task: Task, span: Span, description: str | None = None) -> Iterator[Fix]:
    return replacing(task, span, "", description or f"remove `{one_line(span)}`")


def dropping(task: Task, node: tree.Expression, part: Span, place: str) -> Iterator[Fix]:
    """Leaves out one of the node's `conjuncts`."""
    parts = conjuncts(node)
    description = f"drop `{one_line(part)}` from {place}"
    if len(parts) == 1:
        return replacing(task, part, "true", description)
    at = parts.index(part)
    start, end = (parts[at - 1].end, part.end) if at else (part.start, parts[1].start)
    return removing(task, Span(part.source, start, end), description)


def in_lockstep(task: Task) -> Iterator[Fix]:
    for setting in settings(task, "timing"):
        return replacing(task, setting.value.span, "lockstep", "change to `timing lockstep`")
    return adding(task, ["timing lockstep"])


def with_try(task: Task, query: Span | None) -> Iterator[Fix]:
    if query and formula_at(task, query):
        end = query.start + query.text.index(":") + 1
        description = "write `try` before the formula, so that the team need not be sure to win"
        yield from replacing(task, Span(query.source, end, end), " try", description)


def with_memory(task: Task) -> Iterator[Fix]:
    for setting in settings(task, "memory"):
        yield from removing(task, setting.span)


def without_exclusive(task: Task) -> Iterator[Fix]:
    for statement in statements(task, tree.Exclusive):
        yield from removing(task, statement.span)


def names(written: Sequence[tree.Name], member: str) -> bool:
    """Whether a list names the member or its family. Indices are not compared, since they may be computed."""
    return any(name.text == family_of(member) for name in written)


def wants_of(task: Task, agent: str) -> list[tree.Wants]:
    """The agent's `wants` statement, unless several may be its own."""
    found = [each for each in statements(task, tree.Wants) if names(each.who, agent)]
    exact = [each for each in found if any(one_line(name.span) == agent for name in each.who)]
    return exact or (found if len(found) == 1 else [])
