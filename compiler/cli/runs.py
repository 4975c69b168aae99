"""Shows a run as a table of steps, or as JSON."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ..logic.expr import Value
from ..model.interpret import evaluator
from ..model.ir import WAIT, Run, State, Step, Task
from .terminal import print_table

if TYPE_CHECKING:
    from rich.console import Console


def delayed_agents(task: Task, step: Step) -> list[str]:
    value = evaluator(step)
    return [agent.name for agent in task.agents if step.actions and value(agent.delayed)]


def changes(before: State, after: State) -> dict[str, Value]:
    return {name: value for name, value in after.items() if before[name] != value}


def values_text(values: State) -> str:
    """Such as `open, !held, x = 2`."""
    return ", ".join(
        ("" if value else "!") + name if isinstance(value, bool) else f"{name} = {value}"
        for name, value in values.items()
    )


def state_text(state: State) -> str:
    """The true propositions and the other variables."""
    shown = {name: value for name, value in state.items() if value is not False}
    return values_text(shown) or "every proposition is false"


def choices_text(task: Task, step: Step) -> str:
    """Such as `a1: go, a2 and a3: press (delayed)`. Agents that wait are left out."""
    from ...runtime.display.text import names_text

    delayed = set(delayed_agents(task, step))
    choosers: dict[str, list[str]] = {}
    for agent, action in step.actions.items():
        if action != WAIT:
            choosers.setdefault(action + " (delayed)" * (agent in delayed), []).append(agent)
    return "; ".join(f"{names_text(agents)}: {action}" for action, agents in choosers.items()) or "all wait"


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

    from .terminal import visible

    def note(text: str) -> None:
        console.print(Text(f"  {visible(text)}"), soft_wrap=True)

    steps = run.steps
    rows = [
        [
            f"{'>' if number in marked else ''}{number}",
            *(("", "") if after is None else (choices_text(task, step), _changes_text(step.state, after))),
            *(cells[number] if number < len(cells) else "" for cells in columns.values()),
        ]
        for number, (step, after) in enumerate(_with_next_states(run))
        if after is not None or number in marked or any(number < len(cells) for cells in columns.values())
    ]
    note(f"start: {state_text(steps[0].state)}")
    if rows:
        print_table(console, ["step", "choices", "changes", *columns], rows, marked)
    first, last = len(run.prefix), len(steps) - 1
    if run.cycle:
        note(f"step {last} repeats for ever" if first == last else f"steps {first} to {last} repeat for ever")


def run_json(task: Task, run: Run) -> dict[str, object]:
    """A run with no cycle ends in a step that has a state and nothing else."""
    steps = [
        {
            "state": dict(step.state),
            "actions": dict(step.actions),
            "delayed": delayed_agents(task, step),
            "changes": changes(step.state, after or {}),
        }
        for step, after in _with_next_states(run)
    ]
    return {"prefix": steps[: len(run.prefix)], "cycle": steps[len(run.prefix) :]}


def _changes_text(before: State, after: State) -> str:
    return values_text(changes(before, after)) or "nothing"


def _with_next_states(run: Run) -> Iterable[tuple[Step, State | None]]:
    steps = run.steps
    following = [*(step.state for step in steps[1:]), run.cycle[0].state if run.cycle else None]
    return zip(steps, following, strict=True)
