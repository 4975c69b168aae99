"""`Block`: the bits of one finite variable."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from attrs import Factory, field, frozen

from ..logic.bdd import Bdd, Manager, and_exists
from ..logic.expr import Value

Edges = tuple[tuple[Bdd, int], ...]  # Those of one explicit state: the views that lead to each target.


def bits_for(size: int) -> int:
    return (size - 1).bit_length()


@frozen(eq=False, repr=False, slots=False)
class Block:
    """Holds the position of a value in `values`, highest bit first. An input has no `next` bits."""

    manager: Manager = field(repr=False)
    name: str
    values: Sequence[Value]
    now: tuple[int, ...]
    next: tuple[int, ...] = ()
    _patterns: dict[tuple[int, bool], Bdd] = field(init=False, default=Factory(dict[tuple[int, bool], Bdd]))

    def at(self, position: int, *, next: bool = False) -> Bdd:
        if (position, next) not in self._patterns:
            numbers = reversed(self.next if next else self.now)
            bits = {number: bool(position >> weight & 1) for weight, number in enumerate(numbers)}
            self._patterns[position, next] = self.manager.assignment(bits)
        return self._patterns[position, next]

    def equals(self, value: Value, *, next: bool = False) -> Bdd:
        return self.at(self.values.index(value), next=next) if value in self.values else self.manager.false

    def below(self, position: int, *, next: bool = False) -> Bdd:
        numbers = self.next if next else self.now
        if position >= 1 << len(numbers):
            return self.manager.true
        result = self.manager.false
        for weight, number in enumerate(reversed(numbers)):
            clear = ~self.manager.variable(number)
            result = clear | result if position >> weight & 1 else clear & result
        return result

    def among(self, values: Iterable[Value]) -> Bdd:
        if isinstance(values, range) and isinstance(self.values, range) and values.step == 1:
            first, end = (max(0, bound - self.values.start) for bound in (values.start, values.stop))
            return self.below(end) & ~self.below(first) & self.valid
        return self.manager.any_of(map(self.equals, values))

    @cached_property
    def valid(self) -> Bdd:
        return self.below(len(self.values))

    @cached_property
    def unchanged(self) -> Bdd:
        variable = self.manager.variable
        pairs = zip(self.now, self.next, strict=True)
        return self.manager.all_of(variable(old).equiv(variable(new)) for old, new in pairs)

    def position(self, true: Collection[int], *, next: bool = False) -> int:
        """The position of its value in an assignment, which is given by its true bits."""
        numbers = reversed(self.next if next else self.now)
        return sum(1 << weight for weight, number in enumerate(numbers) if number in true)


def now_bits(blocks: Iterable[Block]) -> frozenset[int]:
    return frozenset(number for block in blocks for number in block.now)


def next_bits(blocks: Iterable[Block]) -> frozenset[int]:
    return frozenset(number for block in blocks for number in block.next)


def mover(manager: Manager, blocks: Collection[Block], *, to_next: bool) -> Callable[[Bdd], Bdd]:
    """Moves a diagram over a few blocks to their next bits, or back, faster than a renaming of all."""
    unchanged = manager.all_of(block.unchanged for block in blocks)
    left = manager.cube(now_bits(blocks) if to_next else next_bits(blocks))
    return lambda diagram: and_exists(diagram, unchanged, left)
