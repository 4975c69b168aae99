"""Gathers the statements of a file and of all that it uses."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...base.diagnostics import Diagnostic, InputError, Label, Source, Span
from ...base.recursion import deeply_recursive
from ...syntax.team import tree
from ...syntax.team.feeder import Parsed
from ...syntax.team.parser import parse_partly
from ...syntax.team.recovery import MADE_UP, sound
from .limits import MOST_FILES

# Finds the text that a `use` names. It gives the same `Source` each time for one file.
Opener = Callable[[tree.Use], Source]


class Statements(NamedTuple):
    # In the order of the text, each file in the place of its first `use`.
    statements: tuple[tree.Statement, ...]
    library: tuple[tree.Def, ...]  # Of standard modules. They give way to the task's own names.
    files: Mapping[Source, Parsed]  # Unlike `statements`, these have the broken statements too.
    used: Mapping[Span, Source | None]  # By the target of each `use`.
    errors: tuple[Diagnostic, ...]  # Of syntax, and of `use`.


def gather(source: Source, open_use: Opener) -> Statements:
    statements: list[tree.Statement] = []
    library: list[tree.Def] = []
    errors: list[Diagnostic] = []
    files: dict[Source, Parsed] = {}
    used_at: dict[Span, Source | None] = {}

    def include(chain: tuple[Source, ...], is_standard: bool) -> None:
        parsed = files[chain[-1]] = parse_partly(chain[-1])
        errors.extend(parsed.errors)
        for statement in sound(parsed.root, parsed.skipped):
            if isinstance(statement, tree.Use):
                try:
                    follow(statement, chain)
                except InputError as error:
                    used_at[statement.target.span] = None
                    errors.extend(error.diagnostics)
            elif is_standard and isinstance(statement, tree.Def):
                library.append(statement)
            else:
                statements.append(statement)

    def follow(use: tree.Use, chain: tuple[Source, ...]) -> None:
        used_at[use.target.span] = None
        if not use.is_file and use.target.text == MADE_UP:
            return
        used = used_at[use.target.span] = open_use(use)
        labels = (Label(use.target.span),)
        if used in chain:
            cycle = " uses ".join(file.name for file in (*chain[chain.index(used) :], used))
            hint = "move what they share into a file that uses none of them"
            raise InputError(Diagnostic("use-cycle", f"a file uses itself: {cycle}", labels, hint=hint))
        if used not in files:
            if len(files) == MOST_FILES:
                raise InputError(Diagnostic("limit", f"a task may have at most {MOST_FILES} files", labels))
            include((*chain, used), is_standard=not use.is_file)

    include((source,), is_standard=False)
    if not any(isinstance(statement, tree.Def) and statement.name.text == "try" for statement in statements):
        statements[:] = map(_with_try, statements)
    return Statements(tuple(statements), tuple(library), files, used_at, tuple(errors))


@deeply_recursive
def _with_try(statement: tree.Statement) -> tree.Statement:
    """`goal: try (F a) & G b` parses as a call of `try`."""
    if isinstance(statement, tree.Loop):
        return statement._replace(body=tuple(map(_with_try, statement.body)))
    if not isinstance(statement, tree.Query) or statement.try_word:
        return statement
    chains: list[tree.Infix] = []
    first = statement.formula
    while isinstance(first, tree.Infix):
        chains.append(first)
        first = first.operands[0]
    match first:
        case tree.Call(span, tree.Word(word, "try"), (formula,)) if (
            span.start == statement.formula.span.start
        ):
            start = span.end - len(span.text.removeprefix("try").lstrip())
            for chain in reversed(chains):
                span = Span(span.source, start, chain.span.end)
                formula = tree.Infix(span, chain.operators, (formula, *chain.operands[1:]))
            return statement._replace(formula=formula, try_word=word)
        case _:
            return statement
