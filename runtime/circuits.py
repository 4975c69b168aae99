"""Finds the truth of many guards at once, for many rows, in time that grows with the guards' size.

A decision diagram finds the first guard that holds, but offers and shares need them all. So they become
one circuit. Its inputs compare a column with a bound, and each gate asks that so many of its wires be
true: `a & x <= 2` is 2 of `a >= 1` and not `x >= 3`. Gates that are alike are worked out together.
"""

from collections.abc import Iterable
from itertools import groupby
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np

from .arrays import library_of, like, placing, written
from .data import MachineData
from .diagrams import Numbering, spans
from .guards import AtLeast, Guard, Term, Values, allowed, terms_of

# While a circuit is made, a wire is the number of a gate, or `~` that for its negation.
TRUE, FALSE = 0, ~0
_Sort = Literal["all", "any", "count", "input"]


class _Gate(NamedTuple):
    depth: int
    sort: _Sort
    width: int  # A power of two, to which its wires are padded.
    bound: int
    wires: tuple[int, ...]  # For an input, its column.


class _Layer(NamedTuple):
    sort: _Sort
    bounds: Any  # By gate,
    wires: Any  # as are these.


class Circuit(NamedTuple):
    """Its wires are true, false, and then for each layer the gates and their negations."""

    layers: tuple[_Layer, ...]
    size: int

    def wires(self, values: Any) -> Any:
        """The truth of each wire, by wire and then by `row_numbers`."""
        library, count = library_of(values), prod(values.shape[:-1])
        columns = values.reshape(count, values.shape[-1]).T
        found = library.zeros((self.size, count), dtype=like(values, True).dtype, **placing(values))
        found, start = written(found, 0, ~found[:1]), 2
        for sort, bounds, wires in self.layers:
            if sort == "input":
                gates = columns[like(values, wires[:, 0])] >= like(values, bounds)[:, None]
            elif sort == "count":
                gates = found[like(values, wires)].sum(1) >= like(values, bounds)[:, None]
            else:
                gates = getattr(found[like(values, wires)], sort)(1)
            found = written(written(found, start, gates), start + len(bounds), ~gates)
            start += 2 * len(bounds)
        return found


class CircuitMaker:
    def __init__(self, machine: MachineData, number: Numbering) -> None:
        self._columns = {name: column for column, name in enumerate(machine.variables)}
        self._number = number
        self._numbers: dict[_Gate, int] = {}
        self._depths = [0]
        self._conditions: dict[str, int] = {}
        for name, each in machine.conditions.items():
            count = each.count if isinstance(each, AtLeast) else 1
            self._conditions[name] = self.at_least(count, map(self._term, terms_of(each)))

    def guard(self, guard: Guard) -> int:
        return self.at_least(1, map(self._term, guard))

    def at_least(self, count: int, wires: Iterable[int]) -> int:
        given = list(wires)
        count -= given.count(TRUE)
        rest = sorted(wire for wire in given if wire not in (TRUE, FALSE))
        if not 0 < count <= len(rest):
            return TRUE if count <= 0 else FALSE
        if len(rest) == 1:
            return rest[0]
        sort = "all" if count == len(rest) else "any" if count == 1 else "count"
        depth = 1 + max(self._depths[max(wire, ~wire)] for wire in rest)
        width = 1 << (len(rest) - 1).bit_length()
        padding = [TRUE if sort == "all" else FALSE] * (width - len(rest))
        return self._wire(_Gate(depth, sort, width, count, (*rest, *padding)))

    def finished(self, outputs: Any) -> tuple[Circuit, Any]:
        """The gates on which an array of wires depends, and the same array in the circuit's numbering."""
        needed = {max(wire, ~wire) for wire in outputs.ravel().tolist()}
        for gate, number in reversed(self._numbers.items()):
            if number in needed and gate.sort != "input":
                needed.update(max(wire, ~wire) for wire in gate.wires)
        kept = sorted(gate for gate, number in self._numbers.items() if number in needed)
        places = {TRUE: 0, FALSE: 1}
        layers: list[_Layer] = []
        for (_, sort, _), group in groupby(kept, lambda gate: gate[:3]):
            gates = list(group)
            wires = [gate.wires if sort == "input" else [places[w] for w in gate.wires] for gate in gates]
            layers.append(_Layer(gates[0].sort, np.array([gate.bound for gate in gates]), np.array(wires)))
            numbers = [self._numbers[gate] for gate in gates]
            places |= {w: at for at, w in enumerate([*numbers, *(~n for n in numbers)], len(places))}
        renumbered = np.array([places[wire] for wire in outputs.ravel().tolist()], dtype=np.int64)
        return Circuit(tuple(layers), len(places)), renumbered.reshape(outputs.shape)

    def _term(self, term: Term) -> int:
        return self.at_least(len(term), (self._entry(*entry) for entry in term.items()))

    def _entry(self, name: str, values: Values) -> int:
        if name in self._conditions or isinstance(values, bool):
            wire = self._conditions[name] if name in self._conditions else self._from(name, 1)
            return self.at_least(1, (wire if truth else ~wire for truth in allowed(values)))
        ends = (
            (self._from(name, s.start), ~self._from(name, s.stop)) for s in spans(name, values, self._number)
        )
        return self.at_least(1, (self.at_least(2, pair) for pair in ends))

    def _from(self, name: str, bound: int) -> int:
        return self._wire(_Gate(1, "input", 1, bound, (self._columns[name],)))

    def _wire(self, gate: _Gate) -> int:
        if gate not in self._numbers:
            self._numbers[gate] = len(self._depths)
            self._depths.append(gate.depth)
        return self._numbers[gate]
