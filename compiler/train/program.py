"""Turns a task, its doors and its machines into the instructions that `kernel/rules.py` runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import accumulate

import numpy as np

from ...runtime.guards import Guard, Values, allowed, names_read
from ...runtime.machine import Machine
from ..base.budget import checkpoint
from ..logic.expr import FALSE, Apply, Chose, Const, Expr, Op, Value, Var, all_of, any_of, negate, rewrite
from ..machines.events import start_values
from ..model.ir import Agent, Update
from .kernel import rules as kernel
from .kernel.jit import Ints
from .kernel.rules import ADD, DIVIDE, DRAW, EQUAL, IF, LEAST, LESS, MODULO, MOST, MULTIPLY, SUBTRACT, Rules
from .world import World

_FOLDED = {
    Op.AND: LEAST,
    Op.OR: MOST,
    Op.MIN: LEAST,
    Op.MAX: MOST,
    Op.ADD: ADD,
    Op.SUB: SUBTRACT,
    Op.MUL: MULTIPLY,
    Op.DIV: DIVIDE,
    Op.MOD: MODULO,
    Op.EQ: EQUAL,
    Op.IFF: EQUAL,
    Op.LT: LESS,
}


class Program:
    """`agents` has those on the grid first. `machines` has one for each of those, and perhaps a joint one."""

    def __init__(
        self, world: World, agents: Sequence[Agent], walkers: int, machines: Sequence[Machine]
    ) -> None:
        task = self._task = world.task
        self._blank = [0] * (kernel.FIRST_DOOR + len(world.doors))
        self._blank[kernel.FLOOR] = self._blank[kernel.ALLOWED] = self._blank[kernel.RESTLESS] = 1
        self.actions = {(agent.name, a.name): self._new(0) for agent in agents for a in agent.actions}
        self.senses = len(self._blank)
        self.first_states = [0, *accumulate(len(machine.states) for machine in machines)]
        self.variables = {variable.name: self._new(0) for variable in task.variables}
        machine_at = self._block(at + m.initial for at, m in zip(self.first_states, machines, strict=False))
        lapped_at = self._block(0 for _ in machines)
        state_size = len(self._blank)
        self._chosen = {agent.name: self._new(0) for agent in agents}
        proceeds_at = self._block(0 for _ in task.choices * 2)
        self._names = self.variables | {c.name: proceeds_at + index for index, c in enumerate(task.choices)}
        self._words: dict[str, int] = {}
        self._constants: dict[int, int] = {}
        self._known: dict[Expr, int] = {}
        self._code: list[tuple[int, int, int, int, int]] = []
        self._sections = [0]

        self._section(self._start)
        self._section(lambda: self._sense(world, agents))
        self._section(self._constrain)
        self._section(self._update)
        states: list[tuple[int, bool, bool]] = []
        for index, machine in enumerate(machines):
            for number, state in enumerate(machine.states):
                self._section(lambda i=index, m=machine, n=number: self._read(m, n, i, machine_at + i))
                states.append(
                    (self.actions.get((machine.name, state.action), 0), state.accepting, state.failed)
                )

        kinds = {machine.kind for machine in machines[:walkers]}
        self.rules = Rules(
            np.array(self._code, np.int64).reshape(-1, 5),
            np.array(self._sections, np.int64),
            np.array(self._blank, np.int64),
            np.array([*(self.actions[a.name, a.actions[0].name] for a in agents), self.senses], np.int64),
            np.array(states, np.int64).reshape(-1, 3),
            walkers,
            min(walkers, len(machines)),
            len(machines),
            machine_at,
            lapped_at,
            state_size,
            proceeds_at,
            len(task.choices),
            state_size,
            kinds == {"finishing"},
            kinds == {"safety"},
            task.lockstep,
            world.pace,
        )

    def values(self, registers: Ints) -> dict[str, Value]:
        """The task's variables, as the registers have them."""
        words = list(self._words)
        values: dict[str, Value] = {}
        for variable in self._task.variables:
            number, example = int(registers[self.variables[variable.name]]), variable.domain[0]
            values[variable.name] = words[number] if isinstance(example, str) else type(example)(number)
        return values

    def _start(self) -> None:
        starts = start_values(self._task)
        for variable in self._task.variables:
            values = allowed(starts[variable.name]) if variable.name in starts else variable.domain
            drawn = self._emit(DRAW, self._constant(len(values)))
            if isinstance(values, range):
                value = self._emit(ADD, drawn, self._constant(values.start))
            else:
                value = self._constant(values[0])
                for index, other in enumerate(values[1:], 1):
                    value = self._emit(IF, self._is(drawn, index), self._constant(other), value)
            self._copy(value, self.variables[variable.name])

    def _sense(self, world: World, agents: Sequence[Agent]) -> None:
        for index, door in enumerate(world.doors):
            self._copy(self._value(door.condition), kernel.FIRST_DOOR + index)
        for agent in agents:
            for action in agent.actions:
                self._copy(self._value(action.enabled), self.actions[agent.name, action.name])

    def _constrain(self) -> None:
        """Checks the constraints that delaying everyone would meet. A maximal choice meets the others."""
        choices = {Var(choice.name) for choice in self._task.choices}
        kept = (
            any_of((constraint, negate(rewrite(constraint, lambda node: FALSE if node in choices else None))))
            for constraint in self._task.constraints
        )
        self._copy(self._value(all_of(kept)), kernel.ALLOWED)

    def _update(self) -> None:
        """In a `.team` task, each group writes one variable."""
        restless = self._constant(0)
        results: dict[int, int] = {}
        for group in self._task.updates:
            variable = self.variables[group[0].assignments[0][0]]
            results[variable], changes = self._written(variable, group)
            restless = self._emit(MOST, restless, changes)
        for variable, result in results.items():
            self._copy(result, variable)
        self._copy(restless, kernel.RESTLESS)

    def _written(self, variable: int, group: Sequence[Update]) -> tuple[int, int]:
        """The new value, drawn evenly from the writes that clash, and whether any of them is a change."""
        guards: dict[Expr, list[Expr]] = {}
        for update in group:
            guards.setdefault(update.assignments[0][1], []).append(update.guard)
        result, count, changes = variable, self._constant(0), self._constant(0)
        for written, conditions in guards.items():
            value, wins = self._value(written), self._value(any_of(conditions))
            changes = self._emit(
                IF, self._emit(EQUAL, value, variable), changes, self._emit(MOST, changes, wins)
            )
            if len(guards) > 1:
                count = self._emit(ADD, count, wins)
                wins = self._emit(IF, self._emit(DRAW, count), self._constant(0), wins)
            result = self._emit(IF, wins, value, result)
        return result, changes

    def _read(self, machine: Machine, number: int, index: int, register: int) -> None:
        edges, names = (
            machine.states[number].edges,
            dict(self.variables) if machine.conditions else self.variables,
        )
        needed = set(names_read(machine.conditions, *(edge.guard for edge in edges)))
        for name, guard in machine.conditions.items():
            if name in needed:
                names[name] = self._guard(guard, names)
        target = register
        for edge in reversed(edges):
            following = self._constant(self.first_states[index] + edge.target)
            target = self._emit(IF, self._guard(edge.guard, names), following, target)
        self._copy(target, register)

    def _guard(self, guard: Guard, names: Mapping[str, int]) -> int:
        terms = [[self._among(names[name], values) for name, values in term.items()] for term in guard]
        return self._fold(MOST, [self._fold(LEAST, term or [self._constant(1)]) for term in terms])

    def _among(self, register: int, values: Values) -> int:
        if not isinstance(values, range):
            return self._fold(MOST, [self._is(register, value) for value in allowed(values)])
        above = self._emit(LESS, self._constant(values.start - 1), register)
        return self._emit(LEAST, above, self._emit(LESS, register, self._constant(values.stop)))

    def _value(self, expr: Expr) -> int:
        match expr:
            case Const(value):
                return self._constant(value)
            case Var(name):
                return self._names[name]
            case Chose(agent, action):
                return self._is(self._chosen[agent], self.actions[agent, action])
            case Apply(op, args):
                if expr not in self._known:
                    self._known[expr] = self._apply(op, [self._value(arg) for arg in args])
                return self._known[expr]
            case _:
                raise ValueError("a state formula has no value in a single state")

    def _apply(self, op: Op, operands: list[int]) -> int:
        match op:
            case Op.NOT:
                return self._is(operands[0], 0)
            case Op.NE:
                return self._is(self._emit(EQUAL, *operands), 0)
            case Op.GT:
                return self._emit(LESS, *reversed(operands))
            case Op.GE:
                return self._is(self._emit(LESS, *operands), 0)
            case Op.LE | Op.IMPLIES:
                return self._is(self._emit(LESS, *reversed(operands)), 0)
            case Op.IF:
                return self._emit(IF, *operands)
            case Op.ABS:
                return self._emit(MOST, operands[0], self._emit(SUBTRACT, self._constant(0), operands[0]))
            case _:
                return self._fold(_FOLDED[op], operands)

    def _section(self, write: Callable[[], None]) -> None:
        checkpoint()
        self._known.clear()
        write()
        self._sections.append(len(self._code))

    def _fold(self, operation: int, operands: Sequence[int]) -> int:
        return reduce(lambda a, b: self._emit(operation, a, b), operands) if operands else self._constant(0)

    def _is(self, register: int, value: Value) -> int:
        return self._emit(EQUAL, register, self._constant(value))

    def _emit(self, operation: int, first: int, second: int = 0, third: int = 0) -> int:
        self._code.append((operation, self._new(0), first, second, third))
        return self._code[-1][1]

    def _copy(self, source: int, target: int) -> None:
        self._code.append((LEAST, target, source, source, 0))

    def _constant(self, value: Value) -> int:
        number = self._words.setdefault(value, len(self._words)) if isinstance(value, str) else int(value)
        if number not in self._constants:
            self._constants[number] = self._new(number)
        return self._constants[number]

    def _new(self, value: int) -> int:
        self._blank.append(value)
        return len(self._blank) - 1

    def _block(self, values: Iterable[int]) -> int:
        start = len(self._blank)
        self._blank.extend(values)
        return start
