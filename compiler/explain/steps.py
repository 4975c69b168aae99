"""What happened in one step of a run, and where the source says so."""

from collections.abc import Container, Iterable, Iterator

from ..base.diagnostics import Span
from ..logic.expr import Chose, Expr, Op, Value, all_of, operands, variables_of, walk
from ..model.interpret import evaluator
from ..model.ir import Action, Run, Step, Task, Update
from .wording import value_text


def chosen(task: Task, step: Step, agents: Iterable[str]) -> dict[str, Action]:
    """The action of each of the agents that does not idle."""
    return {
        name: task.agent[name].action[step.actions[name]]
        for name in agents
        if step.actions[name] not in task.idle_actions[name]
    }


def effects(task: Task) -> dict[Expr, list[Update]]:
    """The writes in each attempt's own `post`, by `Action.completes`. A rule may have the same guard."""
    writes = {action.completes: action.writes for agent in task.agents for action in agent.actions}
    found: dict[Expr, list[Update]] = {guard: [] for guard in writes}
    for update in task.all_updates:
        # An effect's own conditions, such as those on an index, come after the attempt's.
        parts = operands(Op.AND, update.guard)
        starts = (all_of(parts[:length]) for length in range(len(parts), 0, -1))
        guard = next((start for start in starts if start in writes), None)
        if guard and any(name in writes[guard] for name, _ in update.assignments):
            found[guard].append(update)
    return found


def read_by(update: Update) -> tuple[str, ...]:
    """The variables in an action's effect. A sum of `+=` holds other actions' too, and so has none."""
    return () if is_sum(update) else variables_of(*(value for _, value in update.assignments))


def is_sum(update: Update) -> bool:
    return any(isinstance(node, Chose) for node in walk(*(value for _, value in update.assignments)))


def fired(task: Task, step: Step) -> Iterator[tuple[Update, str, Value]]:
    """Each write that was made, whether or not it won."""
    value = evaluator(step)
    for update in task.all_updates:
        if value(update.guard):
            yield from ((update, name, value(new)) for name, new in update.assignments)


def last_writes(task: Task, run: Run, names: Container[str]) -> Iterator[tuple[Span | None, str]]:
    """The effects that changed these variables in the last step of a run that stops."""
    if not run.cycle and len(run.prefix) > 1:
        step, end = run.prefix[-2:]
        for update, name, value in fired(task, step):
            if name in names and step.state[name] != value == end.state[name]:
                yield update.span, f"this gives `{value_text(name, value)}`"
