"""Steps a `Task` one concrete state at a time. It shares nothing with the symbolic engine."""

import operator
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from typing import TYPE_CHECKING, Any

from ..base.recursion import deeply_recursive
from ..logic.expr import Apply, Chose, Const, Expr, Op, Value, Var
from .ir import Agent, State, Step, Task, Update

if TYPE_CHECKING:
    from fractions import Fraction
    from random import Random

_OPERATIONS: Mapping[Op, Callable[..., Value]] = {
    Op.NOT: operator.not_,
    Op.IMPLIES: operator.le,
    Op.IFF: operator.eq,
    Op.EQ: operator.eq,
    Op.NE: operator.ne,
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.GT: operator.gt,
    Op.GE: operator.ge,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.ABS: int.__abs__,
}


def calculate(op: Op, values: list[Any]) -> Value:
    """The value of one operator that is not temporal."""
    match op:
        case Op.AND | Op.OR | Op.ADD | Op.MIN | Op.MAX:
            return {Op.AND: all, Op.OR: any, Op.ADD: sum, Op.MIN: min, Op.MAX: max}[op](values)
        case Op.IF:
            return values[1] if values[0] else values[2]
        case Op.DIV:
            return values[0] // values[1] if values[1] else 0
        case Op.MOD:
            return values[0] % values[1] if values[1] else 0
        case _:
            return _OPERATIONS[op](*values)


def evaluator(step: Step) -> Callable[[Expr], Value]:
    """Evaluates expressions in one step, each shared subtree once."""
    known: dict[Expr, Value] = {}

    @deeply_recursive
    def value(expr: Expr) -> Value:
        match expr:
            case Const():
                return expr.value
            case Var(name):
                return step.state[name] if name in step.state else step.choices[name]
            case Chose(agent, action):
                return step.actions[agent] == action
            case Apply(op, args):
                if expr not in known:
                    known[expr] = calculate(op, [value(arg) for arg in args])
                return known[expr]
            case _:
                raise ValueError("a state formula has no value in a single state")

    return value


def evaluate(expr: Expr, state: State) -> Value:
    return evaluator(Step(state, {}, {}))(expr)


def enabled_actions(agent: Agent, state: State) -> list[str]:
    value = evaluator(Step(state, {}, {}))
    return [action.name for action in agent.actions if value(action.enabled)]


def is_allowed(task: Task, step: Step) -> bool:
    """Whether the world may make this step's choices."""
    return all(map(evaluator(step), task.constraints))


def draw_chances(task: Task, random: "Random") -> dict[str, Value]:
    """A value for each chance, by its weights. Delays are the caller's to pick."""
    return {chance.name: random.choices(chance.domain, chance.weights)[0] for chance in task.chances}


def chance_outcomes(task: Task, step: Step) -> Iterator[tuple[Step, "Fraction | int"]]:
    """The step with each way in which the chances that matter in it can fall, and its probability."""
    settled = {**step.choices, **{chance.name: chance.domain[0] for chance in task.chances}}
    pending: list[tuple[int, dict[str, Value], Fraction | int]] = [(0, settled, 1)]
    while pending:
        at, choices, probability = pending.pop()
        so_far = Step(step.state, step.actions, choices)
        if at == len(task.chances):
            yield so_far, probability
        elif evaluator(so_far)((chance := task.chances[at]).drawn):
            for value, weight in zip(chance.domain, chance.weights, strict=True):
                pending.append((at + 1, {**choices, chance.name: value}, probability * weight))
        else:
            pending.append((at + 1, choices, probability))


def outcomes(task: Task, step: Step) -> list[list[dict[str, Value]]]:
    """For each group of updates, the distinct changes that it may make in this step."""
    value = evaluator(step)

    def changes(group: tuple[Update, ...]) -> list[dict[str, Value]]:
        writes = [{name: value(new) for name, new in u.assignments} for u in group if value(u.guard)]
        found: list[dict[str, Value]] = []
        for write in writes or [{}]:
            change = {name: new for name, new in write.items() if new != step.state[name]}
            if change not in found and all(new in task.variable[name].domain for name, new in change.items()):
                found.append(change)
        return found

    return [changes(group) for group in task.updates]


def successors(task: Task, step: Step) -> Iterator[State]:
    for changes in product(*outcomes(task, step)):
        yield {**step.state, **{name: new for change in changes for name, new in change.items()}}
