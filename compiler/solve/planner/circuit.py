"""`GuardCircuit`: expressions as guards over named conditions, which both the heuristic and machines can
read.

A comparison of several variables gets a name, and so does each value of a sum of them. So `x == y & !p` is
the term `{"#1": True, "p": False}`, where `#1` has one term for each value that `x` and `y` can share.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from math import prod

from ...base.budget import checkpoint
from ...base.context import current
from ...base.recursion import deeply_recursive
from ...logic.expr import Apply, Const, Expr, Op, Value, Var, all_of, any_of, negate
from ...model.interpret import calculate
from ...model.ir import BOOLEAN

Cube = Mapping[str, frozenset[Value]]  # Each variable or named condition has one of these values.
Cover = Sequence[Cube]  # One of them holds.
_Cases = Mapping[Value, Cover]  # Where an expression has each of its values.

YES, NO = frozenset[Value]([True]), frozenset[Value]([False])
_MOST_UNNAMED = 8  # Cubes of a disjunction, or the named conditions in one or in a conjunction.


class UnsuitedError(Exception):
    """The planner cannot take this task, or has reached one of its bounds."""


def meet(cubes: Iterable[Cube]) -> Cube | None:
    """None if they contradict each other."""
    both: dict[str, frozenset[Value]] = {}
    for cube in cubes:
        for name, values in cube.items():
            both[name] = both[name] & values if name in both else values
    return both if all(both.values()) else None


class GuardCircuit:
    def __init__(self, domains: Mapping[str, Sequence[Value]]) -> None:
        self.conditions: dict[str, Cover] = {}  # Each reads only earlier ones.
        self._domains = domains
        self._names: dict[tuple[frozenset[tuple[str, frozenset[Value]]], ...], str] = {}
        self._covers: dict[Expr, Cover] = {}
        self._cases: dict[Expr, _Cases] = {}

    def complement(self, name: str, values: frozenset[Value]) -> frozenset[Value]:
        return frozenset(self._domains.get(name, BOOLEAN)) - values

    def cube(self, cover: Cover) -> Cube:
        """The same condition as one cube."""
        return cover[0] if len(cover) == 1 else {self.named(cover): YES}

    def named(self, cover: Cover) -> str:
        key = tuple(frozenset(cube.items()) for cube in cover)
        if key not in self._names:
            self._names[key] = name = f"#{len(self.conditions) + 1}"
            self.conditions[name] = cover
        return self._names[key]

    def opened(self, name: str, value: frozenset[Value]) -> Cover:
        """Where a named condition is true, or where it is false."""
        if value == YES:
            return self.conditions[name]
        cube = meet(self.cube(self._negated([each])) for each in self.conditions[name])
        return [] if cube is None else [cube]

    def cover(self, condition: Expr) -> Cover:
        if condition not in self._covers:
            self._covers[condition] = self._cover(condition)
        return self._covers[condition]

    def cases(self, term: Expr) -> _Cases:
        if term not in self._cases:
            self._cases[term] = self._cases_of(term)
        return self._cases[term]

    @deeply_recursive
    def _cover(self, condition: Expr) -> Cover:
        match condition:
            case Apply(Op.AND, members):
                return self._all(list(map(self.cover, members)))
            case Apply(Op.OR, members):
                cover = _joined(cube for member in members for cube in self.cover(member))
                named = sum(name in self.conditions for cube in cover for name in cube)
                return [self.cube(cover)] if max(len(cover), named) > _MOST_UNNAMED else cover
            case Apply(Op.NOT, (inner,)):
                return self._negated(self.cover(inner))
            case Apply(Op.NE, sides):
                return self._negated(self.cover(Apply(Op.EQ, sides)))
            case Apply(Op.IMPLIES, (cause, effect)):
                return self.cover(any_of([negate(cause), effect]))
            case Apply(Op.IFF, (left, right)):
                return self.cover(Apply(Op.IF, (left, right, negate(right))))
            case Apply(Op.IF, (test, then, otherwise)):
                return self.cover(any_of([all_of([test, then]), all_of([negate(test), otherwise])]))
            case Apply(Op.EQ, (Var(name), Const(value))):
                return [{name: frozenset([value])}] if value in self._domains[name] else []
            case _:
                cover = self.cases(condition).get(True, ())
                is_plain = len({name for cube in cover for name in cube}) < 2
                return cover if is_plain else [{self.named(cover): YES}]

    def _all(self, members: Sequence[Cover]) -> Cover:
        cube = meet(map(self.cube, members)) if all(members) else None
        if cube is None:
            return []
        if sum(name in self.conditions for name in cube) <= _MOST_UNNAMED:
            return [cube]
        return [{self.named(self._negated([cube])): NO}]

    def _negated(self, cover: Cover) -> Cover:
        if len(cover) > 1 and any(len(cube) > 1 for cube in cover):
            return [{self.named(cover): NO}]
        opposites = [
            [{name: others} for name, values in cube.items() if (others := self.complement(name, values))]
            for cube in cover
        ]
        if len(opposites) == 1:
            return opposites[0]
        cube = meet(each[0] for each in opposites) if all(opposites) else None
        return [] if cube is None else [cube]

    @deeply_recursive
    def _cases_of(self, term: Expr) -> _Cases:
        match term:
            case Const(value):
                return {value: [{}]}
            case Var(name):
                return {value: [{name: frozenset([value])}] for value in self._domains[name]}
            case Apply(Op.AND | Op.OR | Op.NOT | Op.IMPLIES | Op.IFF):
                return {True: self.cover(term), False: self.cover(negate(term))}
            case Apply(Op.IF, (test, then, otherwise)):
                sides = ((self.cover(test), then), (self.cover(negate(test)), otherwise))
                return self._gathered(
                    (value, (where, cover))
                    for where, side in sides
                    for value, cover in self.cases(side).items()
                )
            case Apply(Op.ADD | Op.MIN | Op.MAX as op, args) if len(args) > 2:
                return reduce(lambda so_far, arg: self._applied(op, [so_far, arg]), map(self.cases, args))
            case Apply(op, args):
                return self._applied(op, list(map(self.cases, args)))
            case _:
                raise UnsuitedError

    def _applied(self, op: Op, operands: Sequence[_Cases]) -> _Cases:
        if (size := prod(map(len, operands))) > current().effort.planner_cases:
            raise UnsuitedError
        checkpoint(4 * size)
        return self._gathered(
            (calculate(op, [value for value, _ in case]), [cover for _, cover in case])
            for case in product(*(each.items() for each in operands))
        )

    def _gathered(self, cases: Iterator[tuple[Value, Sequence[Cover]]]) -> _Cases:
        found: dict[Value, list[Cube]] = {}
        for value, covers in cases:
            if all(covers) and (cube := meet(map(self.cube, covers))) is not None:
                found.setdefault(value, []).append(cube)
        return {value: _joined(cubes) for value, cubes in found.items()}


def _joined(cubes: Iterable[Cube]) -> Cover:
    """Cubes on one and the same variable become one."""
    single: dict[str, frozenset[Value]] = {}
    others: list[Cube] = []
    for cube in cubes:
        if not cube:
            return [cube]
        if len(cube) > 1:
            others.append(cube)
        else:
            single |= {name: single.get(name, values) | values for name, values in cube.items()}
    return [*({name: values} for name, values in single.items()), *others]
