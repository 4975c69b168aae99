"""`Relaxation`: how far the goal would be if no value were ever lost.

The heuristic of Hoffmann and Nebel, "The FF planning system" (2001). A *fact* is one value of one variable.
From the facts of a state, every operator that can fire does so, layer by layer, until the goal holds. Then
operators are picked backward from the goal, and counted. To take two balls next door with one hand, it counts
two picks, one walk and two drops.

A set of operators is an integer, so a layer costs one `&` for each variable and fact, however many operators
there are. Named conditions and the goal's automata are variables too, whose operators cost nothing.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import getitem
from typing import NamedTuple

from ...base.budget import checkpoint
from ...logic.bitsets import members
from ...logic.expr import TRUE, Const, Value
from ...model.ir import Update
from .circuit import Cube, meet
from .functions import Valuation
from .model import PlanMove, PlanningModel

_SUPPORTERS_COMPARED = 4
_FAR = 1 << 30


class Estimate(NamedTuple):
    distance: int
    unmet: Sequence[int]  # The facts that the goal lacks, nearest last.
    facts: int  # Those of the state, as a set.
    helpful: int  # The operators that bring about, as early as can be, something that the relaxed plan needs.
    chosen: int  # Those of the relaxed plan.


class _Operator(NamedTuple):
    needs: tuple[tuple[int, ...], ...]  # One fact of each.
    adds: tuple[int, ...]
    is_free: bool


class Relaxation:
    def __init__(self, model: PlanningModel) -> None:
        self._model, self._circuit = model, model.circuit
        self._variable: list[int] = []  # Of each fact.
        self._facts: list[dict[Value, int]] = []  # Of each variable.
        self._conditions: dict[tuple[str, frozenset[Value]], int] = {}
        self._operators: list[_Operator] = []
        for domain in model.domains.values():
            self._add_variable(domain)
        self.operators = {move.number: self._add_move(move) for move in model.usable}  # As a set, for each.
        self._add_automata()
        self._add(self._circuit.cube(self._circuit.cover(model.goal.achieved)), (), is_free=True)
        self._index()
        self._index_moves()

    def applicable(self, state: Valuation) -> list[PlanMove]:
        moves = self._model.usable
        likely = reduce(int.__and__, map(getitem, self._admitted, state), (1 << len(moves)) - 1)
        return [moves[at] for at in members(likely) if self._plain >> at & 1 or moves[at].is_enabled(state)]

    def estimate(self, state: Valuation, aim: Sequence[int] = ()) -> Estimate | None:
        """None if the goal is out of reach even so. An `aim` has facts to reach in its place."""
        true, level = self._start(state)
        layers = self._layers(true, level, aim)
        return None if layers is None else self._relaxed_plan(true, level, layers, aim)

    def blocked(self, state: Valuation, kept: Sequence[int]) -> Sequence[int]:
        """The facts that the goal lacks, and that are out of reach unless one of these is undone."""
        if not kept or not (estimate := self.estimate(state)):
            return ()
        true, level = self._start(state)
        rivals = (
            each for fact in kept for each in self._facts[self._variable[fact]].values() if each != fact
        )
        self._layers(true, level, barred=reduce(int.__or__, map(self._achievers.__getitem__, rivals), 0))
        return [fact for fact in estimate.unmet if level[fact] == _FAR]

    def has(self, state: Valuation, facts: Iterable[int]) -> bool:
        return all(self._facts[at := self._variable[fact]][state[at]] == fact for fact in facts)

    def _start(self, state: Valuation) -> tuple[list[int], list[int]]:
        true: list[int] = list(map(getitem, self._facts, state))
        level = [_FAR] * len(self._variable)
        for fact in true:
            level[fact] = 0
        return true, level

    def _layers(
        self, true: Sequence[int], level: list[int], aim: Sequence[int] = (), barred: int = 0
    ) -> list[int] | None:
        """The operators that first fire in each layer. Notes in `level` when each fact is reached."""
        allows, variable, achievers, operators = (
            self._allows,
            self._variable,
            self._achievers,
            self._operators,
        )
        able = [*map(allows.__getitem__, true), *self._unconcerned[len(true) :], ~barred]
        missing, layers, fired, work = self._wanted, [0], 0, 0
        while not (ready := reduce(int.__and__, able)) >> self._goal:
            if aim and max(map(level.__getitem__, aim)) < _FAR:
                break
            if not (new := ready & ~fired):
                checkpoint(work * self._weight // 16)
                return None
            fired, depth = ready, len(layers)
            layers.append(new)
            if (few := 6 * new.bit_count()) < len(missing):
                reached = [fact for operator in members(new) for fact in operators[operator].adds]
            else:
                missing = [fact for fact in missing if level[fact] == _FAR]
                reached = [fact for fact in missing if achievers[fact] & new]
            work += min(few, len(missing)) + len(able) + 3 * len(reached)
            for fact in reached:
                if level[fact] == _FAR:
                    level[fact] = depth
                    able[variable[fact]] |= allows[fact]
        checkpoint(work * self._weight // 16)
        return layers

    def _relaxed_plan(
        self, true: Sequence[int], level: list[int], layers: Sequence[int], aim: Sequence[int]
    ) -> Estimate:
        operators, achievers, depth_of = self._operators, self._achievers, level.__getitem__
        wanted: list[list[int]] = [[] for _ in layers]
        marked: set[int] = set()

        def lacking(operator: int) -> list[int]:
            nearest = (min(each, key=depth_of) if each[1:] else each[0] for each in operators[operator].needs)
            return [fact for fact in nearest if level[fact] and fact not in marked]

        def want(facts: Sequence[int]) -> None:
            marked.update(facts)
            for fact in facts:
                wanted[level[fact]].append(fact)

        unmet = [fact for fact in aim if 0 < level[fact] < _FAR]
        want(unmet if aim else lacking(self._goal))
        distance = helpful = chosen = work = 0
        for depth in range(len(layers) - 1, 0, -1):
            for fact in wanted[depth]:
                supporters = achievers[fact] & layers[depth]
                helpful |= supporters
                if supporters & chosen:
                    continue
                best, least, needed = 0, _FAR, list[int]()
                for _, operator in zip(range(_SUPPORTERS_COMPARED), members(supporters), strict=False):
                    facts, work = lacking(operator), work + 6
                    if (difficulty := sum(map(depth_of, facts))) < least:
                        best, least, needed = operator, difficulty, facts
                    if not least:
                        break
                chosen |= 1 << best
                want(needed)
                if operators[best].is_free:
                    unmet += [each for each in needed if self._variable[each] < self._model.size]
                else:
                    distance += 1
        checkpoint(work)
        return Estimate(
            distance,
            sorted(unmet, key=depth_of, reverse=True),
            sum(map(self._bits.__getitem__, true)),
            helpful,
            chosen,
        )

    def _add_variable(self, values: Sequence[Value]) -> int:
        first = len(self._variable)
        self._variable += [len(self._facts)] * len(values)
        self._facts.append({value: first + at for at, value in enumerate(values)})
        return first

    def _add(self, needs: Cube | None, adds: Sequence[int], *, is_free: bool = False) -> int:
        if needs is None:
            return 0
        place, conditions = self._model.place, self._circuit.conditions
        facts = tuple(
            tuple(sorted(map(self._facts[place[name]].__getitem__, values)))
            if name in place
            else (self._condition(name, values),)
            for name, values in needs.items()
            if name in place or (name in conditions and len(values) == 1)  # A draw may fall any way.
        )
        if not adds:  # It is the goal's, which comes last.
            self._goal = len(self._operators)
        self._operators.append(_Operator(facts, tuple(adds), is_free))
        return 1 << len(self._operators) - 1

    def _condition(self, name: str, value: frozenset[Value]) -> int:
        """The fact that a named condition is true, or that it is false."""
        if (name, value) not in self._conditions:
            self._conditions[name, value] = fact = self._add_variable([True])
            for cube in self._circuit.opened(name, value):
                self._add(cube, [fact], is_free=True)
        return self._conditions[name, value]

    def _add_move(self, move: PlanMove) -> int:
        checkpoint()
        model, circuit = self._model, self._circuit
        enabled = circuit.cube(circuit.cover(move.enabled))
        rules = () if move is model.waiting else [u for group in model.waiting.effects.updates for u in group]
        own: list[Update] = [
            update for group in move.effects.updates for update in group if update not in rules
        ]
        plain: list[int] = []
        operators = 0
        for update in own:
            for name, new in update.assignments:
                facts = self._facts[model.place[name]]
                if update.guard == TRUE and isinstance(new, Const):
                    plain.append(facts[new.value])
                    continue
                where = circuit.cube(circuit.cover(update.guard))
                for value, cover in circuit.cases(new).items():
                    for cube in cover if value in facts else ():
                        operators |= self._add(meet([enabled, where, cube]), [facts[value]])
        return operators | (self._add(enabled, plain) if plain else 0)

    def _add_automata(self) -> None:
        model, circuit = self._model, self._circuit
        for number, (name, part) in enumerate(zip(model.goal.names, model.goal.parts, strict=True)):
            for state, edges in enumerate(part.edges):
                for edge in edges:
                    if edge.target != state and not model.goal.is_fatal(number, edge.target):
                        for cube in circuit.cover(edge.guard):
                            fact = self._facts[model.place[name]][edge.target]
                            self._add({**cube, name: frozenset([state])}, [fact], is_free=True)

    def _index(self) -> None:
        """For each fact, the operators that accept it, and those that bring it about."""
        asking, concerned = [0] * len(self._variable), [0] * len(self._facts)
        self._achievers = [0] * len(self._variable)
        for number, operator in enumerate(self._operators):
            for facts in operator.needs:
                concerned[self._variable[facts[0]]] |= 1 << number
                for fact in facts:
                    asking[fact] |= 1 << number
            for fact in operator.adds:
                self._achievers[fact] |= 1 << number
        everything = (1 << len(self._operators)) - 1
        self._unconcerned = [everything & ~each for each in concerned]
        self._allows = [own | self._unconcerned[v] for own, v in zip(asking, self._variable, strict=True)]
        self._wanted = [fact for fact, own in enumerate(asking) if own and self._achievers[fact]]
        self._bits = [1 << fact for fact in range(len(self._variable))]
        self._weight = 3 + len(self._operators) // 2000  # Longer integers take longer.

    def _index_moves(self) -> None:
        """For each value, the moves that it does not rule out. A *plain* move asks for nothing else."""
        model = self._model
        barred = [dict.fromkeys(domain, 0) for domain in model.domains.values()]
        self._plain = 0
        for at, move in enumerate(model.usable):
            cube = self._circuit.cube(self._circuit.cover(move.enabled))
            self._plain |= all(name in model.place for name in cube) << at
            for name, values in cube.items():
                for value in self._circuit.complement(name, values) if name in model.place else ():
                    barred[model.place[name]][value] |= 1 << at
        self._admitted = [{value: ~moves for value, moves in each.items()} for each in barred]
