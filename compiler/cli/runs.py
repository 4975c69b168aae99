"""Shows a run as a table of steps, or as JSON."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from ..explain.run_text import (
    changes,
    changes_text,
    choices_text,
    cycle_text,
    delayed_agents,
    draws,
    state_text,
    with_next_states,
)
from ..model.ir import Run, Task
from .terminal import print_table, visible

if TYPE_CHECKING:
    from rich.console import Console


def print_run(
    console: "Console",
    task: Task,
    run: Run,
    *,
    marked: Collection[int] = (),
    columns: Mapping[str, Sequence[str]] = {},
) -> None:
    """Steps count from 0, through the prefix and then the cycle.

    `marked` steps stand out. Each of `columns` has one cell for each step, and then for a final state.
    """
    from rich.text import Text

    def note(text: str) -> None:
        console.print(Text(f"  {visible(text)}"), soft_wrap=True)

    steps = run.steps
    rows = [
        [
            f"{'>' if number in marked else ''}{number}",
            *(("", "") if after is None else (choices_text(task, step), changes_text(step.state, after))),
            *(cells[number] if number < len(cells) else "" for cells in columns.values()),
        ]
        for number, (step, after) in enumerate(with_next_states(run))
        if after is not None or number in marked or any(number < len(cells) for cells in columns.values())
    ]
    note(f"start: {state_text(steps[0].state)}")
    if rows:
        print_table(console, ["step", "choices", "changes", *columns], rows, marked)
    if run.cycle:
        note(cycle_text(run))


def run_json(task: Task, run: Run) -> dict[str, object]:
    """A run with no cycle ends in a step that has a state and nothing else."""
    steps = [
        {
            "state": dict(step.state),
            "actions": dict(step.actions),
            "delayed": delayed_agents(task, step),
            "draws": {chance.name: float(weight) for chance, weight in draws(task, step).items()},
            "changes": changes(step.state, after or {}),
        }
        for step, after in with_next_states(run)
    ]
    return {"prefix": steps[: len(run.prefix)], "cycle": steps[len(run.prefix) :]}
