"""Turns a task, its doors and its machines into the instructions and tables that `kernel/rules.py` runs."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import accumulate

import numpy as np

from ...runtime.guards import Guard, allowed
from ...runtime.machine import Machine, State
from ...runtime.rewards import fixed_progress
from ...runtime.tables import GuardTables, MachineTables, guard_tables, machine_tables, position
from ..base.budget import checkpoint
from ..base.recursion import deeply_recursive
from ..logic.expr import FALSE, Apply, Chose, Const, Expr, Op, Value, Var, all_of, any_of, negate, rewrite
from ..machines.events import start_values
from ..model.ir import WAIT, Agent, Update
from .kernel import rules as kernel
from .kernel.jit import Floats, Ints
from .kernel.rules import ADD, DIVIDE, DRAW, EQUAL, IF, LEAST, LESS, MODULO, MOST, MULTIPLY, SUBTRACT, Rules
from .world import World

_Guarded = list[tuple[int, Guard]]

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
        moved_at = self._block(kernel.NO_MOVE for _ in machines)
        progress_at = self._block(0 for _ in range(walkers))
        offers_at = self._block(0 for _ in range(self.senses))
        state_size = len(self._blank)
        self._chosen = {agent.name: self._new(0) for agent in agents}
        proceeds_at = self._block(0 for _ in task.choices * 2)
        self._names = self.variables | {c.name: proceeds_at + index for index, c in enumerate(task.choices)}
        self._words: dict[str, int] = {}
        self._constants: dict[int, int] = {}
        self._known: dict[Expr, int] = {}
        self._code: list[tuple[int, int, int, int, int]] = []
        self._sections = [0]
        self._nodes, self._derived = [np.zeros((0, 4), np.int64)], list[tuple[int, int]]()

        self._section(self._start)
        self._section(lambda: self._sense(world, agents))
        self._section(self._constrain)
        self._section(self._update)
        self.tables = [self._tables(machine) for machine in machines]
        tables = self._machines(machines, walkers)

        kinds = {machine.kind for machine in machines[:walkers]}
        self.rules = Rules(
            np.array(self._code, np.int64).reshape(-1, 5),
            np.array(self._sections, np.int64),
            np.array(self._blank, np.int64),
            np.array([*(self.actions[a.name, a.actions[0].name] for a in agents), self.senses], np.int64),
            self._partners(agents),
            *tables,
            walkers,
            min(walkers, len(machines)),
            len(machines),
            machine_at,
            lapped_at,
            moved_at,
            progress_at,
            offers_at,
            state_size,
            proceeds_at,
            len(task.choices),
            state_size,
            kinds == {"finishing"},
            kinds == {"safety"},
            task.lockstep,
            any(_needs_no_action(update.guard) for update in task.all_updates),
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

    def rows(self, machine: Machine, states: Iterable[Ints]) -> Ints:
        """The machine's view in each of some states of the registers, as `Batch.encode` has it."""
        views = map(self.values, states)
        return np.array(
            [[position(machine, name, view[name]) for name in machine.sees] for view in views], np.int64
        )

    def _partners(self, agents: Sequence[Agent]) -> Ints:
        partners = np.zeros((self.senses, 2), np.int64)
        for number, agent in enumerate(agents):
            for action in agent.actions:
                own, others = self.actions[agent.name, action.name], action.partners
                ring = [own, *(self.actions[other, action.name] for other in others)]
                partners[own] = min((each for each in ring if each > own), default=min(ring)), number
        return partners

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

    def _machines(
        self, machines: Sequence[Machine], walkers: int
    ) -> tuple[Ints, Ints, Ints, Ints, Ints, Floats]:
        """The tables of all machines in a row, as `Rules` has them."""
        states: list[tuple[int, ...]] = []
        guarded: list[tuple[int, int]] = []
        targets, rewards = [np.zeros(0, np.int64)], [np.zeros(0)]
        for index, (machine, tables) in enumerate(zip(machines, self.tables, strict=True)):
            parts = [
                self._guarded(machine, state) if index < walkers else (_Guarded(), _Guarded())
                for state in machine.states
            ]
            lists = [[guard] for offers, shares in parts for _, guard in (*offers, *shares)]
            derived = [len(self._derived)]
            roots = self._diagrams(machine, tables.guards)
            derived.append(len(self._derived))
            others = iter(self._diagrams(machine, guard_tables(machine, lists, self._numbering)))
            derived.append(len(self._derived))
            move = sum(map(len, targets))
            for state, root, progress, (offers, shares) in zip(
                machine.states, roots, fixed_progress(machine), parts, strict=True
            ):
                rows = accumulate((len(guarded), len(offers), len(shares)))
                guarded += [(number, next(others)) for number, _ in (*offers, *shares)]
                states.append(
                    (
                        state.accepting,
                        state.failed,
                        root,
                        move,
                        round(progress * kernel.WHOLE),
                        *rows,
                        *derived,
                    )
                )
                move += tables.targets.shape[1]
            targets.append(self.first_states[index] + tables.targets.ravel())
            rewards.append(tables.rewards.ravel())
        return (
            np.array(states, np.int64).reshape(-1, kernel.END_OF_DERIVED + 1),
            np.concatenate(self._nodes),
            np.array(self._derived, np.int64).reshape(-1, 2),
            np.array(guarded, np.int64).reshape(-1, 2),
            np.concatenate(targets),
            np.concatenate(rewards),
        )

    def _guarded(self, machine: Machine, state: State) -> tuple[_Guarded, _Guarded]:
        """The state's offers, and its shares."""
        offers = [((machine.name, offer.action), offer.guard) for offer in state.candidates]
        return (
            [(self.actions[action], guard) for action, guard in offers if action in self.actions],
            [(round(share.amount * kernel.WHOLE), share.guard) for share in state.shares],
        )

    def _diagrams(self, machine: Machine, guards: GuardTables) -> list[int]:
        """Adds their nodes, which then read registers, and gives their roots."""
        leaves, further = guards.leaves, [self._new(0) for _ in guards.derived]
        registers = np.array([*map(self.variables.__getitem__, machine.sees), *further], np.int64)
        numbers = np.arange(len(guards.columns))
        numbers = np.where(numbers < leaves, ~numbers, numbers - leaves + sum(map(len, self._nodes)))
        children = numbers[guards.children].reshape(-1, 2)[leaves:]
        self._nodes.append(
            np.column_stack([registers[guards.columns[leaves:]], guards.bounds[leaves:], children])
        )
        self._derived += [(to, numbers[root]) for to, (root, _) in zip(further, guards.derived, strict=True)]
        return numbers[guards.roots].tolist()

    def _numbering(self, _: str, value: Value) -> int:
        return self._number(value)

    def _tables(self, machine: Machine) -> MachineTables:
        checkpoint()
        return machine_tables(machine, number=self._numbering)

    @deeply_recursive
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

    def _number(self, value: Value) -> int:
        return self._words.setdefault(value, len(self._words)) if isinstance(value, str) else int(value)

    def _constant(self, value: Value) -> int:
        number = self._number(value)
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


@deeply_recursive
def _needs_no_action(guard: Expr) -> bool:
    """False only if it cannot hold while everyone waits."""
    match guard:
        case Chose(_, action):
            return action == WAIT
        case Apply(Op.AND | Op.OR as op, parts):
            return (all if op is Op.AND else any)(map(_needs_no_action, parts))
        case _:
            return True
