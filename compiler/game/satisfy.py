"""Finds a step, reachable or not, that meets a condition."""

from ..base.context import current
from ..logic.expr import Chose, Expr, Var, walk
from ..model.ir import Step, Task
from .encoder import Encoder
from .game import encode_players, encode_world, lay_out
from .order import choice_of
from .relation import Relation
from .system import read


class _Steps:
    def __init__(self, task: Task, first: Expr) -> None:
        manager, self.blocks = lay_out(task, [first])
        self.encoder = Encoder(manager, self.blocks)
        enabled = [player.enabled for player in encode_players(task, self.blocks, self.encoder).values()]
        self.legal = Relation(manager, [*enabled, *encode_world(task, self.blocks, self.encoder)])
        self.valid = manager.all_of(block.valid for block in self.blocks.values())


def find_step(task: Task, condition: Expr) -> Step | None:
    """The step names only what the condition reads. Its actions are enabled, and its choices allowed."""
    # The range check asks about one task many times in a row.
    last = current().own(_Steps, list[tuple[Task, _Steps]])
    if not last or last[0][0] is not task:
        last[:] = [(task, _Steps(task, condition))]
    steps = last[0][1]
    found = steps.legal.product(steps.encoder.condition(condition) & steps.valid, frozenset())
    if not found.satisfiable():
        return None
    values = read(found, steps.blocks.values())
    nodes = list(walk(condition))
    names = {node.name for node in nodes if isinstance(node, Var)}
    return Step(
        {variable.name: values[variable.name] for variable in task.variables if variable.name in names},
        {node.agent: str(values[choice_of(node.agent)]) for node in nodes if isinstance(node, Chose)},
        {choice.name: values[choice.name] for choice in task.choices if choice.name in names},
    )
