"""Shows an explanation in a terminal, or as JSON."""

from typing import TYPE_CHECKING

from ..base.diagnostics import Label
from ..explain.records import Cause, Confusion, Explanation, Fix
from ..explain.run_text import values_text
from ..model.ir import State, Task
from .diagnostics import label_json, label_lines
from .runs import print_run, run_json
from .terminal import print_table, visible

if TYPE_CHECKING:
    from rich.console import Console

_MOST_SHARED_VALUES = 8


def explanation_json(task: Task, explanation: Explanation) -> dict[str, object]:
    confusion = explanation.confusion
    return {
        "cause": explanation.cause.value,
        "message": explanation.message,
        "labels": list(map(label_json, explanation.labels)),
        "notes": list(explanation.notes),
        "conflict": list(explanation.conflict),
        "confusion": confusion
        and {
            "agent": confusion.agent,
            "states": list(map(dict, confusion.states)),
            "needs": [*confusion.needs],
        },
        "run": explanation.run and run_json(task, explanation.run),
        "caption": explanation.caption if explanation.run else "",
        "marked": list(explanation.marked),
        "mends": list(map(_mend_json, explanation.mends)),
        "complete": explanation.is_complete,
    }


def _mend_json(mend: Fix) -> dict[str, object]:
    edits = [label_json(Label(edit.span, edit.text)) for edit in mend.edits]
    return {"description": mend.description, "edits": edits}


def print_explanation(console: "Console", task: Task, explanation: Explanation) -> None:
    from rich.text import Text

    _paragraph(console, ("why", "bold red"), explanation.message, "bold")
    for line in label_lines(explanation.labels, "bold red", console.width - 2):
        console.print(Text.assemble("  ", line), soft_wrap=True)
    for part in explanation.conflict if explanation.cause is Cause.CONFLICT else ():
        _paragraph(console, ("part", "bold"), f"`{part}`")
    for note in explanation.notes:
        _paragraph(console, ("note", "bold"), note)
    if explanation.confusion:
        _print_confusion(console, explanation.confusion)
    if explanation.run:
        console.print()
        _paragraph(console, ("run", "bold"), explanation.caption)
        print_run(console, task, explanation.run, marked=explanation.marked)
    if explanation.mends or not explanation.is_complete:
        console.print()
    for number, mend in enumerate(explanation.mends):
        lead = "or if you" if number else "it holds if you"
        _paragraph(console, ("mend", "bold green"), f"{lead} {mend.description}")
    if not explanation.is_complete:
        _paragraph(console, ("note", "bold"), "the search for causes and mends was cut short")
    console.print()


def _print_confusion(console: "Console", confusion: Confusion) -> None:
    one, other = confusion.states
    different = [name for name in one if one[name] != other[name]]
    shared = {name: value for name, value in one.items() if name not in different and value is not False}
    where = f", both with {_listed_values(shared)}" if shared else ""
    console.print()
    if not different:
        first, second = confusion.needs
        at = f" with {_listed_values(shared)}" if shared else ""
        text = f"`{confusion.agent}` meets one state{at} twice: once {first}, and once {second}"
        _paragraph(console, ("view", "bold"), text)
        return
    _paragraph(console, ("view", "bold"), f"`{confusion.agent}` cannot tell these states apart{where}")
    rows = [
        [values_text({name: state[name] for name in different}), need]
        for state, need in zip(confusion.states, confusion.needs, strict=True)
    ]
    print_table(console, ["where", "then"], rows)


def _listed_values(values: State) -> str:
    rest = len(values) - _MOST_SHARED_VALUES
    return values_text(dict(list(values.items())[:_MOST_SHARED_VALUES])) + f" and {rest} more" * (rest > 0)


def _paragraph(console: "Console", heading: tuple[str, str], text: str, style: str = "") -> None:
    """Wraps under its first line."""
    from rich.text import Text

    word, heading_style = heading
    margin = len(word) + 4
    lines = Text(visible(text), style).wrap(console, max(console.width - margin, 20))
    for number, line in enumerate(lines):
        line.rstrip()
        start = " " * margin if number else Text.assemble("  ", (word, heading_style), ": ")
        console.print(Text.assemble(start, line), soft_wrap=True)
