"""From the text of a `.team` file to its `Task`.

program       the statements of the file and of those that it uses
names         what each name means
declarations  loops written out; constants, agents, variables and actions
behaviour     actions, rules, views, timing and queries, with `effects`, `expressions`, `operators` and
              `indexing` for what is in them
updates       the effects on each variable, with sums and events
ranges        no effect or index leaves its range, and nothing divides by zero
assumptions   those about the first state become part of it
"""

from collections.abc import Mapping

from attrs import evolve

from ...base.diagnostics import Diagnostic, InputError, Source, Span
from ...base.suggest import suggestion
from ..ir import Task
from .assumptions import with_assumed_start
from .behaviour import Behaviour
from .declarations import declare
from .errors import ErrorLog
from .expressions import Evaluator
from .limits import LARGEST_INTEGER
from .lost_updates import warn_of_lost_updates
from .names import NameKind, Names, find_names
from .program import Statements
from .ranges import StepFinder, check_ranges
from .symbols import Meter, Symbols


def lower_team(
    source: Source, program: Statements, defines: Mapping[str, int], find_step: StepFinder
) -> Task:
    """If the program has syntax errors, it raises them with the errors of the other statements."""
    if not program.statements and not program.errors:
        raise InputError(Diagnostic("empty-file", f"{source.name} has no statements"))

    report = ErrorLog(library={definition.span.source for definition in program.library})
    for error in program.errors:
        report.add(error)
    symbols = Symbols(find_names(program, report))
    _check_defines(defines, symbols.names)
    meter = Meter(report, Span(source, 0, 0))
    evaluator = Evaluator(symbols, report, meter)
    declared = declare(program.statements, defines, symbols, evaluator, report)
    behaviour = Behaviour(declared, symbols, evaluator, meter, report)
    task = behaviour.lower(source)
    check_ranges(task, behaviour.writer.duties, find_step, report)
    if not report.has_errors:
        warn_of_lost_updates(task, behaviour.updates, find_step, report)
    task = with_assumed_start(task, find_step, report)
    return evolve(task, warnings=report.finish())


def _check_defines(defines: Mapping[str, object], names: Names) -> None:
    constants = [name for name, meaning in names.meanings.items() if meaning.kind is NameKind.CONST]
    errors: list[Diagnostic] = []
    for name, value in defines.items():
        if name not in constants:
            known = f"its constants are {', '.join(constants[:20])}" if constants else "it has no constants"
            message = f"-D {name}: the task has no `const {name}`"
            errors.append(Diagnostic("define", message, hint=suggestion(name, constants) or known))
        elif not isinstance(value, int) or isinstance(value, bool) or abs(value) > LARGEST_INTEGER:
            errors.append(
                Diagnostic("define", f"-D {name}: a constant is a whole number between -2^62 and 2^62")
            )
    if errors:
        raise InputError(errors)
