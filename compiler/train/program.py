"""Turns a task, its doors and its machines into the instructions and tables that `kernel/rules.py` runs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from ...runtime.machine import Machine
from ...runtime.tables import position
from ..base.recursion import deeply_recursive
from ..logic.expr import (
    FALSE,
    Apply,
    Chose,
    Const,
    Expr,
    Op,
    Value,
    Var,
    all_of,
    any_of,
    apply,
    negate,
    rewrite,
    walk,
)
from ..model.ir import WAIT, Agent, Choice, ChoiceKind, Update
from .arrays import zeros
from .assembler import Assembler
from .kernel import rules as kernel
from .kernel.jit import Ints
from .kernel.rules import ADD, DRAW, EQUAL, IF, LESS, MOST, MULTIPLY, SUBTRACT, Rules
from .machine_arrays import MachineArrays
from .starts import start_bits
from .world import World

_RESOLUTION = 2**53  # Of a draw, as of the dice.


class Program(Assembler):
    """`agents` has those on the grid first. `machines` has one for each of those, and perhaps a joint one."""

    def __init__(
        self, world: World, agents: Sequence[Agent], walkers: int, machines: Sequence[Machine]
    ) -> None:
        task = self._task = world.task
        super().__init__([0] * (kernel.FIRST_DOOR + len(world.doors)))
        self._blank[kernel.FLOOR] = self._blank[kernel.ALLOWED] = self._blank[kernel.RESTLESS] = 1
        self.actions = {(agent.name, a.name): self._new(0) for agent in agents for a in agent.actions}
        self.senses = len(self._blank)
        self.first_states = [0, *accumulate(len(machine.states) for machine in machines)]
        self.variables = {variable.name: self._new(0) for variable in task.variables}
        machine_at = self._block(at + m.initial for at, m in zip(self.first_states, machines, strict=False))
        lapped_at = self._block(0 for _ in machines)
        moved_at = self._block(kernel.NO_EDGE for _ in machines)
        progress_at = self._block(0 for _ in range(walkers))
        offers_at = self._block(0 for _ in range(self.senses))
        state_size = len(self._blank)
        self._chosen = {agent.name: self._new(0) for agent in agents}
        self._delays = [choice.name for choice in task.choices if choice.kind is ChoiceKind.DELAY]
        proceeds_at = self._block(0 for _ in self._delays * 2)
        self._names = self.variables | {name: proceeds_at + index for index, name in enumerate(self._delays)}
        self._even_bounds: dict[int, int] = {}

        self._section(self._start)
        self._section(lambda: self._sense(world, agents))
        self._section(self._constrain)
        self._section(self._update)
        arrays = MachineArrays(
            machines,
            walkers,
            self.variables,
            self.actions,
            lambda _, v: self._number(v),
            lambda: self._new(0),
        )
        self.tables = arrays.tables

        kinds = {machine.kind for machine in machines[:walkers]}
        waits = [self.actions[agent.name, agent.actions[0].name] for agent in agents]
        self.rules = Rules(
            code=np.array(self._code, np.int64).reshape(-1, 5),
            sections=np.array(self._sections, np.int64),
            blank=np.array(self._blank, np.int64),
            waits=np.array([*waits, self.senses], np.int64),
            partners=self._partners(agents),
            states=arrays.states,
            nodes=arrays.nodes,
            derived=arrays.derived,
            guarded=arrays.guarded,
            targets=arrays.targets,
            rewards=arrays.rewards,
            walkers=walkers,
            judges=min(walkers, len(machines)),
            machines=len(machines),
            machine_at=machine_at,
            lapped_at=lapped_at,
            moved_at=moved_at,
            progress_at=progress_at,
            offers_at=offers_at,
            chosen_at=state_size,
            proceeds_at=proceeds_at,
            proceeds=len(self._delays),
            state_size=state_size,
            finishing=kinds == {"finishing"},
            safety=kinds == {"safety"},
            lockstep=task.lockstep,
            has_rules=any(_needs_no_action(update.guard) for update in task.all_updates),
            pace=world.pace,
        )

    def values(self, registers: Ints) -> dict[str, Value]:
        """The task's variables, as the registers have them."""
        words = list(self._words)
        values: dict[str, Value] = {}
        for variable in self._task.variables:
            number, example = int(registers[self.variables[variable.name]]), variable.domain[0]
            values[variable.name] = words[number] if isinstance(example, str) else type(example)(number)
        return values

    def even_blank(self) -> Ints:
        """`Rules.blank`, for episodes in which all branches of a chance are alike."""
        blank = self.rules.blank.copy()
        blank[list(self._even_bounds)] = list(self._even_bounds.values())
        return blank

    def rows(self, machine: Machine, states: Iterable[Ints]) -> Ints:
        """The machine's view in each of some states of the registers, as `Batch.encode` has it."""
        views = map(self.values, states)
        return np.array(
            [[position(machine, name, view[name]) for name in machine.sees] for view in views], np.int64
        )

    def _partners(self, agents: Sequence[Agent]) -> Ints:
        partners = zeros(self.senses, 2)
        for number, agent in enumerate(agents):
            for action in agent.actions:
                own, others = self.actions[agent.name, action.name], action.partners
                ring = [own, *(self.actions[other, action.name] for other in others)]
                partners[own] = min((each for each in ring if each > own), default=min(ring)), number
        return partners

    def _start(self) -> None:
        """Draws the starting state bit by bit, as `starts.py` says, and adds the bits up to values."""
        positions: dict[str, int] = {}  # Registers, which leave out the bits that are always set.
        fixed, case = dict.fromkeys(self.variables, 0), self._constant(0)
        for name, amount, cases in start_bits(self._task):
            chances, if_set, if_clear = zip(*cases, strict=True)
            if set(chances) in ({0}, {1}):
                fixed[name] += amount * int(chances[0])
                case = self._looked_up(case, if_set if chances[0] else if_clear)
                continue
            bound = self._looked_up(case, [round(chance * _RESOLUTION) for chance in chances])
            is_set = self._emit(LESS, self._emit(DRAW, self._constant(_RESOLUTION)), bound)
            case = self._emit(IF, is_set, self._looked_up(case, if_set), self._looked_up(case, if_clear))
            added = self._emit(MULTIPLY, is_set, self._constant(amount))
            positions[name] = self._emit(ADD, positions[name], added) if name in positions else added
        for variable in self._task.variables:
            values, position = variable.domain[fixed[variable.name] :], positions.get(variable.name)
            if position is None:
                value = self._constant(values[0])
            elif isinstance(values, range):
                value = self._emit(ADD, position, self._constant(values.start))
            else:
                value = self._looked_up(position, values)
            self._copy(value, self.variables[variable.name])

    def _looked_up(self, index: int, values: Sequence[Value]) -> int:
        result = self._constant(values[0])
        for at, value in enumerate(values):
            if value != values[0]:
                result = self._emit(IF, self._is(index, at), self._constant(value), result)
        return result

    def _sense(self, world: World, agents: Sequence[Agent]) -> None:
        for index, door in enumerate(world.doors):
            self._copy(self._value(door.condition), kernel.FIRST_DOOR + index)
        for agent in agents:
            for action in agent.actions:
                self._copy(self._value(action.enabled), self.actions[agent.name, action.name])

    def _constrain(self) -> None:
        """Checks the constraints that delaying everyone would meet. A maximal choice meets the others."""
        choices = set(map(Var, self._delays))
        kept = (
            any_of((constraint, negate(rewrite(constraint, lambda node: FALSE if node in choices else None))))
            for constraint in self._task.constraints
        )
        self._copy(self._value(all_of(kept)), kernel.ALLOWED)

    def _update(self) -> None:
        """In a `.team` task, each group writes one variable."""
        draws = list(map(self._draw, self._task.chances))  # Another draw may fall otherwise.
        changes = list(map(self._value, self._idle_changes()))
        results: dict[int, int] = {}
        for group in self._task.updates:
            variable = self.variables[group[0].assignments[0][0]]
            results[variable], more = self._written(variable, group)
            changes += more
        self._copy(self._fold(MOST, draws + changes), kernel.RESTLESS)
        for variable, result in results.items():
            self._copy(result, variable)

    def _draw(self, chance: Choice) -> int:
        """Gives whether it is drawn. If not, the dice stay as they are."""
        is_drawn = self._value(chance.drawn)
        drawn = self._emit(DRAW, self._emit(MULTIPLY, is_drawn, self._constant(_RESOLUTION)))
        branch = self._constant(len(chance.weights) - 1)
        for count, total in enumerate(accumulate(chance.weights[:-1]), 1):
            bound = self._new(round(total * _RESOLUTION))
            self._even_bounds[bound] = count * _RESOLUTION // len(chance.weights)
            branch = self._emit(SUBTRACT, branch, self._emit(LESS, drawn, bound))
        self._names[chance.name] = branch
        return is_drawn

    def _idle_changes(self) -> Iterator[Expr]:
        """When waiting would change what this step's actions held still, as it ends an event."""
        for update in self._task.all_updates:
            ((name, value), *_), guard = update.assignments, update.guard
            if _needs_no_action(guard) and _reads_actions(guard, value):
                yield _while_waiting(all_of((guard, apply(Op.NE, Var(name), value))))
        for chance in self._task.chances:
            if _needs_no_action(chance.drawn) and _reads_actions(chance.drawn):
                yield _while_waiting(chance.drawn)

    def _written(self, variable: int, group: Sequence[Update]) -> tuple[int, list[int]]:
        """The new value, drawn evenly from the writes that clash, and whether each of them is a change."""
        guards: dict[Expr, list[Expr]] = {}
        for update in group:
            guards.setdefault(update.assignments[0][1], []).append(update.guard)
        result, count, changes = variable, self._constant(0), list[int]()
        for written, conditions in guards.items():
            value, wins = self._value(written), self._value(any_of(conditions))
            changes.append(self._emit(LESS, self._emit(EQUAL, value, variable), wins))
            if len(guards) > 1:
                count = self._emit(ADD, count, wins)
                wins = self._emit(IF, self._emit(DRAW, count), self._constant(0), wins)
            result = self._emit(IF, wins, value, result)
        return result, changes


def _reads_actions(*roots: Expr) -> bool:
    return any(isinstance(node, Chose) for node in walk(*roots))


def _while_waiting(expr: Expr) -> Expr:
    return rewrite(expr, lambda node: Const(node.action == WAIT) if isinstance(node, Chose) else None)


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
