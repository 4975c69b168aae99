"""Expressions to diagrams."""

from collections.abc import Mapping
from functools import reduce

from ..base.recursion import deeply_recursive
from ..logic.bdd import Bdd, Manager
from ..logic.expr import Apply, Chose, Const, Expr, Op, Value, Var
from .bitvectors import Arithmetic, Word
from .block import Block
from .order import choice_of

NUMERIC = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.MOD, Op.MIN, Op.MAX, Op.ABS})


class Encoder:
    """Remembers what it has encoded. A state formula must be given its meaning with `define` first."""

    def __init__(self, manager: Manager, blocks: Mapping[str, Block]) -> None:
        self._manager = manager
        self._blocks = blocks
        self._math = Arithmetic(manager)
        self._conditions: dict[Expr, Bdd] = {}
        self._words: dict[Expr, Word] = {}
        self._symbols: dict[str, int] = {}

    def define(self, formula: Expr, states: Bdd) -> None:
        self._conditions[formula] = states

    def condition(self, expr: Expr) -> Bdd:
        known = self._conditions.get(expr)
        if known is None:
            known = self._conditions[expr] = self._condition(expr)
        return known

    def assignment(self, name: str, value: Expr) -> Bdd:
        """The variable has the value in the next state. False where that is outside its domain."""
        block = self._blocks[name]
        if isinstance(value, Const):
            return block.equals(value.value, next=True)
        if value == Var(name):
            return block.unchanged
        equal = self._math.equal(self._stored(block, next=True), self._word(value))
        return equal & block.below(len(block.values), next=True)

    @deeply_recursive
    def _condition(self, expr: Expr) -> Bdd:
        match expr:
            case Apply(Op.AND, args):
                return self._manager.all_of(map(self.condition, args))
            case Apply(Op.OR, args):
                self._manager.checkpoint()
                return self._manager.any_of(map(self.condition, args))
            case Apply(op, args):
                return self._applied(op, args)
            case Chose(agent, action):
                return self._blocks[choice_of(agent)].equals(action)
            case Var(name):
                return self._blocks[name].equals(True)
            case Const(value):
                return self._manager.true if value else self._manager.false
            case _:
                raise ValueError("a state formula was used before it was checked")

    def _applied(self, op: Op, args: tuple[Expr, ...]) -> Bdd:
        match op:
            case Op.NOT:
                return ~self.condition(args[0])
            case Op.IMPLIES | Op.IFF | Op.IF:
                combine = {Op.IMPLIES: Bdd.imp, Op.IFF: Bdd.equiv, Op.IF: Bdd.ite}[op]
                return combine(*map(self.condition, args))
            case Op.EQ | Op.NE:
                equal = self._equal(*args)
                return equal if op is Op.EQ else ~equal
            case Op.LT | Op.GE | Op.GT | Op.LE:
                left, right = args if op in (Op.LT, Op.GE) else reversed(args)
                less = self._math.less(self._word(left), self._word(right))
                return less if op in (Op.LT, Op.GT) else ~less
            case _:
                raise ValueError(f"`{op}` does not make a condition")

    def _equal(self, left: Expr, right: Expr) -> Bdd:
        if isinstance(left, Var) and isinstance(right, Const):
            return self._blocks[left.name].equals(right.value)
        return self._math.equal(self._word(left), self._word(right))

    def _number(self, value: Value) -> int:
        return self._symbols.setdefault(value, len(self._symbols)) if isinstance(value, str) else int(value)

    def _stored(self, block: Block, *, next: bool = False) -> Word:
        """A variable's value. Enumeration values are numbered alike in all variables."""
        if isinstance(block.values[0], str):
            numbers = [self._number(value) for value in block.values]
            bits = [
                self._manager.any_of(
                    block.at(at, next=next) for at, number in enumerate(numbers) if number >> bit & 1
                )
                for bit in range(max(numbers).bit_length())
            ]
            return self._math.unsigned(bits, max(numbers))
        bits = [self._manager.variable(number) for number in reversed(block.next if next else block.now)]
        position = self._math.unsigned(bits, len(block.values) - 1)
        return self._math.add(position, self._math.constant(block.values[0])) if block.values[0] else position

    @deeply_recursive
    def _word(self, expr: Expr) -> Word:
        known = self._words.get(expr)
        if known is not None:
            return known
        match expr:
            case Const(value):
                word = self._math.constant(self._number(value))
            case Var(name):
                word = self._stored(self._blocks[name])
            case Apply(Op.IF, (condition, then, otherwise)):
                word = self._math.choose(self.condition(condition), self._word(then), self._word(otherwise))
            case Apply(op, args) if op in NUMERIC:
                word = self._calculated(op, [self._word(arg) for arg in args])
            case _:
                word = self._math.unsigned([self.condition(expr)], 1)
        self._words[expr] = word
        return word

    def _calculated(self, op: Op, words: list[Word]) -> Word:
        self._manager.checkpoint()
        math = self._math
        match op:
            case Op.ADD:
                return math.total(words)
            case Op.SUB:
                return math.add(words[0], words[1], subtract=True)
            case Op.DIV | Op.MOD:
                return math.divide(words[0], words[1])[op is Op.MOD]
            case Op.ABS:
                return math.absolute(words[0])
            case _:
                return reduce({Op.MUL: math.multiply, Op.MIN: math.least, Op.MAX: math.greatest}[op], words)
