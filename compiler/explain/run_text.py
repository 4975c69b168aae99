"""The steps of a run, in words."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ...runtime.display.text import names_text
from ..logic.expr import Value
from ..model.interpret import evaluator
from ..model.ir import WAIT, Choice, Run, State, Step, Task

if TYPE_CHECKING:
    from fractions import Fraction


def delayed_agents(task: Task, step: Step) -> list[str]:
    value = evaluator(step)
    return [agent.name for agent in task.agents if step.actions and value(agent.delayed)]


def draws(task: Task, step: Step) -> dict[Choice, "Fraction"]:
    """The chances that were drawn, each with the probability of the branch that it took."""
    value = evaluator(step)
    drawn = (chance for chance in task.chances if step.actions and value(chance.drawn))
    return {chance: chance.weights[int(step.choices[chance.name])] for chance in drawn}


def _draw_text(chance: Choice, probability: "Fraction") -> str:
    owner = chance.name.split(".")[-2]
    return f"{owner} draws {float(probability):.3g}"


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
    """Such as `a1: go, a2 and a3: press (delayed); go draws 0.7`. Agents that wait are left out."""
    delayed = set(delayed_agents(task, step))
    choosers: dict[str, list[str]] = {}
    for agent, action in step.actions.items():
        if action != WAIT:
            choosers.setdefault(action + " (delayed)" * (agent in delayed), []).append(agent)
    chosen = [f"{names_text(agents)}: {action}" for action, agents in choosers.items()] or ["all wait"]
    return "; ".join([*chosen, *(_draw_text(*each) for each in draws(task, step).items())])


def changes_text(before: State, after: State) -> str:
    return values_text(changes(before, after)) or "nothing"


def with_next_states(run: Run) -> Iterable[tuple[Step, State | None]]:
    steps = run.steps
    following = [*(step.state for step in steps[1:]), run.cycle[0].state if run.cycle else None]
    return zip(steps, following, strict=True)


def cycle_text(run: Run) -> str:
    first, last = len(run.prefix), len(run.steps) - 1
    return f"step {last} repeats for ever" if first == last else f"steps {first} to {last} repeat for ever"
