"""Shows a `Report`, in a terminal or as JSON, and gives the exit status."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from ...runtime.machine import Machine
from ..base.context import current
from ..base.diagnostics import Diagnostic
from ..certify.violation import Guarantee
from ..driver.report import Report
from ..loading.frontends import frontend_of
from ..model.ir import Task
from ..model.provisos import assumed_for, is_tried, provisos
from ..model.results import Plans, Result, Verdict
from .clocks import clock_lines
from .diagnostics import diagnostic_json, print_diagnostics
from .terminal import console, print_json, say, say_table

if TYPE_CHECKING:
    from ..explain.records import Explanation

EXIT_STATUS = {Verdict.HOLDS: 0, Verdict.FAILS: 1, Verdict.UNKNOWN: 3}
_STYLES = {Verdict.HOLDS: "bold green", Verdict.FAILS: "bold red", Verdict.UNKNOWN: "bold yellow"}
_IN_A_SENTENCE = {Verdict.FAILS: "fails", Verdict.UNKNOWN: "is unknown"}
_PLANS = {
    Plans.ALL: "all are offered",
    Plans.COMPATIBLE: "all are offered that cannot lose or go round in circles together",
    Plans.SOME: "only some are offered",
    Plans.ONE: "only one is offered",
}
_MOST_NAMES = 12
_MOST_WARNINGS = 10  # Of each kind.
_LONGEST_FORMULA = 80


def show_report(report: Report, as_json: bool, **more: object) -> int:
    """Prints it, and returns the exit status. `more` are further keys of the JSON object."""
    if as_json:
        print_json({**report_json(report), **more})
    else:
        report_printer().print_rest(report)
    return EXIT_STATUS[report.verdict]


def report_json(report: Report) -> dict[str, object]:
    return {
        "results": [_result_json(report.task, r, report.explanations.get(r.name)) for r in report.results],
        "diagnostics": [diagnostic_json(diagnostic) for diagnostic in report.diagnostics],
        "reachable_states": report.reachable_states,
        "seconds": {stage: round(seconds, 4) for stage, seconds in report.seconds_by_stage.items()},
    }


def print_warnings(warnings: Iterable[Diagnostic]) -> None:
    if warnings := tuple(warnings):
        print_diagnostics(console(stderr=True), warnings)


def _abridged(diagnostics: Iterable[Diagnostic]) -> Iterator[Diagnostic]:
    """One slip in a generated file can draw hundreds of warnings, which would bury the verdict."""
    counts = Counter[str]()
    for each in diagnostics:
        counts[each.code] += each.severity == "warning"
        if counts[each.code] <= _MOST_WARNINGS:
            yield each
    for code, count in counts.items():
        if (more := count - _MOST_WARNINGS) > 0:
            yield Diagnostic(code, f"`--json` lists {more} more of the kind `{code}`", severity="warning")


class ReportPrinter:
    """Prints a report as it grows: the verdicts, and then the causes. When it is called changes nothing."""

    def __init__(self) -> None:
        self._warnings = self._results = 0  # Those that have been printed.

    def has_news(self, report: Report) -> bool:
        return len(report.results) > self._results

    def print_verdicts(self, report: Report) -> None:
        print_warnings(_abridged(report.diagnostics[self._warnings :]))
        for result in report.results[self._results :]:
            verdict = (result.verdict.value, _STYLES[result.verdict])
            say((result.name, "bold"), ": ", verdict, (_formula_text(report.task, result), "dim"))
            for line in result.reason.splitlines():
                say(f"  {line}")
            if report.task:
                _print_details(report.task, result)
        self._warnings, self._results = len(report.diagnostics), len(report.results)
        sys.stdout.flush()

    def print_rest(self, report: Report) -> None:
        self.print_verdicts(report)
        is_first = True
        for result in report.results:
            explanation = report.explanations.get(result.name)
            if report.task and (explanation or (result.run and result.verdict is not Verdict.HOLDS)):
                if not (is_first and result is report.results[-1]):
                    say()
                    say("why ", (result.name, "bold"), f" {_IN_A_SENTENCE[result.verdict]}:")
                _print_cause(report.task, result, explanation)
                is_first = False
        if report.reachable_states is not None:
            say(f"reachable states: {report.reachable_states}")
        self._warnings = self._results = 0


def report_printer() -> ReportPrinter:
    """The command's own."""
    return current().own(ReportPrinter, ReportPrinter)


def _print_cause(task: Task, result: Result, explanation: "Explanation | None") -> None:
    if not (explanation and explanation.run):
        _print_run(task, result)
    if explanation:
        from .explanation import print_explanation

        print_explanation(console(), task, explanation)


def _print_run(task: Task, result: Result) -> None:
    if result.run:
        from .runs import print_run

        print_run(console(), task, result.run)


def _print_details(task: Task, result: Result) -> None:
    if result.winners or result.losers:
        say(f"  winners: {', '.join(result.winners) or 'none'}")
        say(f"  losers: {', '.join(result.losers) or 'none'}")
    if result.verdict is Verdict.HOLDS:
        _print_run(task, result)
    machines = {**result.machines, **{f"joint {name}": machine for name, machine in result.joint.items()}}
    if machines:
        _print_machines(task, machines)
    if result.plans:
        say(f"  plans: {_PLANS[result.plans]}")
    if result.certificate:
        say(f"  certified: {', '.join(result.certified)}")
        if not _is_complete(result):
            why = (
                "a loser that deviates is failed"
                if result.losers
                else "a run can meet the goal and go unpaid"
            )
            say(f"  not complete: {why}")
    for word, text in provisos(task, result):
        say(f"  {word}: {text}")


def _print_machines(task: Task, machines: Mapping[str, Machine]) -> None:
    rows = [
        [name, _listed(_actions(task, machine)), _listed(machine.sees), _size_text(machine)]
        for name, machine in machines.items()
    ]
    say()
    say_table(["agent", "does", "sees", "states"], rows)
    say()
    for names, advice in clock_lines(machines):
        say(f"  clocked: {_listed(names)}. {advice}")


def _is_complete(result: Result) -> bool:
    return Guarantee.COMPLETE in result.certified


def _actions(task: Task, machine: Machine) -> list[str]:
    """All that it may offer, but for waiting."""
    agents = machine.members or [machine.name]
    idle = {action for agent in agents for action in task.idle_actions[agent]}
    offered = (offer.action for state in machine.states for offer in state.candidates)
    work = set(offered) - idle
    return list(
        dict.fromkeys(a.name for agent in agents for a in task.agent[agent].actions if a.name in work)
    )


def _live_states(machine: Machine) -> int:
    return sum(not state.failed for state in machine.states)


def _size_text(machine: Machine) -> str:
    return f"{_live_states(machine)}" + " + failed" * any(state.failed for state in machine.states)


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + rest or "nothing"


def _formula_text(task: Task | None, result: Result) -> str:
    """An ISPL formula has only a number for a name."""
    if task is None or not frontend_of(task).lists_formulas:
        return ""
    span = task.queries[int(result.name) - 1].span
    text = " ".join(span.text[: 4 * _LONGEST_FORMULA].split()) if span else ""
    return f"  {text[:_LONGEST_FORMULA]}{'...' if len(text) > _LONGEST_FORMULA else ''}"


def _explanation_json(task: Task, explanation: "Explanation") -> dict[str, object]:
    from .explanation import explanation_json

    return explanation_json(task, explanation)


def _result_json(task: Task | None, result: Result, explanation: "Explanation | None") -> dict[str, object]:
    from .runs import run_json

    def described(machines: Mapping[str, Machine]) -> dict[str, object]:
        return {name: task and _machine_json(task, machine) for name, machine in machines.items()}

    certificate = result.certificate
    return {
        "name": result.name,
        "verdict": result.verdict.value,
        "reason": result.reason,
        "as_mcmas": result.as_mcmas,
        "kind": result.kind,
        "machines": described(result.machines),
        "joint": described(result.joint),
        "certified": list(result.certified),
        "complete": certificate and _is_complete(result),
        "unpaid": task and certificate and certificate.unpaid and run_json(task, certificate.unpaid),
        "plans": result.plans,
        "assumptions": list(certificate.assumptions if certificate else ()),
        "assume": assumed_for(task, result) if task else [],
        "try": task is not None and is_tried(task, result),
        "probability": result.probability,
        "winners": list(result.winners),
        "losers": list(result.losers),
        "run": task and result.run and run_json(task, result.run),
        "explanation": task and explanation and _explanation_json(task, explanation),
    }


def _machine_json(task: Task, machine: Machine) -> dict[str, object]:
    return {
        "actions": _actions(task, machine),
        "sees": list(machine.sees),
        "states": len(machine.states),
        "live_states": _live_states(machine),
        "edges": sum(len(state.usual_edges) for state in machine.states),
        "clocked": machine.clocked,
        "guarded": machine.is_guarded,
    }
