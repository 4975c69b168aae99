"""Gives each reader its duties under an ongoing goal, and a record of them for the current lap.

The chef of `cases/soup.team` can tell, and bring about, both `hands == soup` and `hands == empty`, so
its lap ends when it has seen both. The passer can tell neither, and has no duties.
"""

from collections.abc import Iterator, Sequence
from itertools import product

from attrs import evolve, frozen

from ..game.block import Block
from ..game.watch import evaluate, memory
from ..logic.acceptance import marks_of
from ..logic.automaton import Both
from ..logic.bdd import Bdd, meets, support
from ..solve.strategy import Strategy
from .readers import Reader

_MOST_UNORDERED = 4  # More duties must be met in turn, since any order takes a state for each subset.


@frozen(eq=False)
class _Record:
    """Values below `ended` say what has been met. `ended + n` says that duty `n` has just ended a lap."""

    duties: Sequence[Bdd]
    lingers: bool  # The end of a lap lasts as long as that duty holds, and not for one step only.
    is_ordered: bool = False

    @property
    def ended(self) -> int:
        return len(self.duties) if self.is_ordered else 2 ** len(self.duties) - 1

    @property
    def size(self) -> int:
        return self.ended + (len(self.duties) if self.lingers and not self.is_ordered else 1)

    def updates(self, block: Block) -> Iterator[tuple[int, Bdd]]:
        advance = self._in_turn if self.is_ordered else self._in_any_order
        for value in range(self.size):
            states = block.at(value)
            if value >= self.ended and self.lingers:
                last = self.duties[-1 if self.is_ordered else value - self.ended]
                yield value, states & last
                states &= ~last
            yield from advance(value if value < self.ended else 0, states)

    def _in_turn(self, done: int, states: Bdd) -> Iterator[tuple[int, Bdd]]:
        for turn in range(done, self.ended):
            yield turn, states & ~self.duties[turn]
            states &= self.duties[turn]
        yield self.ended, states

    def _in_any_order(self, done: int, states: Bdd) -> Iterator[tuple[int, Bdd]]:
        last = (self.ended & ~done).bit_length() - 1 if self.lingers else 0
        for met in product((False, True), repeat=len(self.duties)):
            now = states
            for duty, is_met in zip(self.duties, met, strict=True):
                now &= duty if is_met else ~duty
            after = done | sum(is_met << bit for bit, is_met in enumerate(met))
            yield after + last * (after == self.ended), now


def with_laps(
    strategy: Strategy, readers: Sequence[Reader], *, patient: bool, as_written: bool
) -> tuple[Strategy, list[Reader]]:
    """If not `patient`, a lap ends for a single step. Then nobody can stop there and accept for ever.

    With `as_written`, duties count only in the order in which the goal names them.
    """

    def record(duties: list[Bdd]) -> _Record:
        at_once = strategy.arena.manager.all_of(duties)
        if patient and meets(strategy.system.reachable, at_once):
            return _Record([at_once], lingers=True)
        if as_written or len(duties) <= _MOST_UNORDERED:
            return _Record(duties, patient, as_written)
        return _Record(_as_first_met(strategy, duties), patient, is_ordered=True)

    records = {reader: record(duties) for reader, duties in _duties(strategy, readers).items()}
    wanted = [(f"{reader.name} lap", each.size, reader.place) for reader, each in records.items()]
    system, blocks = strategy.arena.system.with_blocks(wanted)
    memories = {r: memory(block, records[r].updates(block)) for r, block in zip(records, blocks, strict=True)}

    def lapping(reader: Reader) -> Reader:
        if reader not in records:
            return reader
        lap = ~memories[reader].block.below(records[reader].ended, next=True)
        return evolve(reader.remembering([memories[reader]]), lap=lap, duties=len(records[reader].duties))

    return strategy.remembering(system, list(memories.values())), [lapping(reader) for reader in readers]


def _duties(strategy: Strategy, readers: Sequence[Reader]) -> dict[Reader, list[Bdd]]:
    """A conjunct of the goal is the duty of those who can tell it and affect it; else of all who can tell."""
    goal, game = strategy.arena.goal, strategy.arena.game
    conjuncts = goal.acceptance.members if isinstance(goal.acceptance, Both) else (goal.acceptance,)
    update_of = {bit: update for update in game.updates for bit in update.reads & game.system.next}
    causes_of = {old: update_of[new].reads for old, new in game.system.pairs if new in update_of}
    duties: dict[Reader, list[Bdd]] = {}
    for clause in conjuncts:
        met = evaluate(game.manager, clause, goal.met.__getitem__)
        if not meets(strategy.system.reachable, ~met):
            continue
        reads = support(met)
        inputs = reads.union(*(goal.memories[mark].update.reads for mark in marks_of(clause)))
        causes = frozenset[int]().union(*(causes_of.get(bit, ()) for bit in inputs))
        telling = [reader for reader in readers if reads <= reader.bits]
        for reader in [r for r in telling if not causes.isdisjoint(r.action_bits)] or telling:
            duties.setdefault(reader, []).append(met)
    return duties


def _as_first_met(strategy: Strategy, duties: list[Bdd]) -> list[Bdd]:
    ordered: dict[Bdd, None] = {}
    for layer in strategy.system.graph.layers(strategy.system.initial):
        ordered |= dict.fromkeys(duty for duty in duties if meets(duty, layer))
        if len(ordered) == len(duties):
            break
    return list(ordered | dict.fromkeys(duties))
