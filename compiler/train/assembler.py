"""Turns expressions into the instructions over registers that `kernel/rules.py` executes."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from ..base.budget import checkpoint
from ..base.recursion import deeply_recursive
from ..logic.expr import Apply, Chose, Const, Expr, Op, Value, Var
from .kernel.rules import ADD, DIVIDE, EQUAL, IF, LEAST, LESS, MODULO, MOST, MULTIPLY, SUBTRACT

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


class Assembler:
    """Its methods take and give the numbers of registers. `blank` has the values of the first ones."""

    def __init__(self, blank: list[int]) -> None:
        self._blank = blank
        self.actions: dict[tuple[str, str], int] = {}
        self._chosen: dict[str, int] = {}  # By agent.
        self._names: dict[str, int] = {}  # Of variables and the world's choices.
        self._words: dict[str, int] = {}
        self._constants: dict[int, int] = {}
        self._known: dict[Expr, int] = {}
        self._code: list[tuple[int, int, int, int, int]] = []
        self._sections = [0]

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
