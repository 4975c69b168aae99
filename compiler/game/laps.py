"""Splits an ongoing goal into duties, and records how far through them the current lap is.

The chef of `tests/cases/soup.team` can tell, and bring about, both `hands == soup` and `hands == empty`, so
its lap ends when it has seen both. The passer can tell neither, and has no duties.
"""

from collections.abc import Iterator, Sequence
from itertools import product

from attrs import frozen

from ..logic.bdd import Bdd, support, within
from ..logic.ltl.acceptance import clauses_of, marks_of
from ..logic.ltl.automaton import Fin, Inf
from .block import Block
from .game import Game
from .goal_product import Goal, Memory, evaluate, memory

MOST_UNORDERED = 4  # More duties must be met in turn, since any order takes a state for each subset.


@frozen(eq=False)
class Duty:
    """One conjunct of a goal."""

    met: Bdd
    plain: Bdd  # Where it is met whatever came before: `granted`, for `G (asked -> F granted)`.
    causes: frozenset[int]  # The bits on which its variables' next values depend.


def duties_of(game: Game, goal: Goal) -> list[Duty]:
    manager = game.manager
    update_of = {bit: update for update in game.updates for bit in update.reads & game.system.next}
    causes_of = {old: update_of[new].reads for old, new in game.system.pairs if new in update_of}

    def plain(leaf: Inf | Fin) -> Bdd:
        if leaf not in goal.recurring:
            return goal.met[leaf]
        block = goal.memories[leaf.mark].block
        return (
            ~(block.valid & ~goal.met[leaf]).exists(manager.cube(block.now))
            if isinstance(leaf, Inf)
            else manager.false
        )

    duties: list[Duty] = []
    for clause in clauses_of(goal.acceptance):
        met = evaluate(manager, clause, goal.met.__getitem__)
        if not within(~goal.lost, met):
            inputs = support(met).union(*(goal.memories[mark].update.reads for mark in marks_of(clause)))
            causes = frozenset[int]().union(*(causes_of.get(bit, ()) for bit in inputs))
            surely = evaluate(manager, clause, plain)
            duties.append(Duty(met, surely if surely.satisfiable() else met, causes))
    return duties


def share_out(
    duties: Sequence[Duty], agents: Sequence[tuple[frozenset[int], frozenset[int]]], *, plain: bool
) -> list[tuple[Bdd, ...]]:
    """Each agent comes as the bits that it can read and those of its actions.

    A duty goes to those who can both tell it and affect it, or else to all who can tell it.
    """
    shares: list[list[Bdd]] = [[] for _ in agents]
    for duty in duties:
        met = duty.plain if plain else duty.met
        reads = support(met)
        telling = [n for n, (readable, _) in enumerate(agents) if reads <= readable]
        for n in [n for n in telling if not duty.causes.isdisjoint(agents[n][1])] or telling:
            shares[n].append(met)
    return list(map(tuple, shares))


@frozen(eq=False)
class Tally:
    """Values below `ended` say what has been met. `ended + n` says that duty `n` has just ended a lap.

    Where that lasts one step, the values after those say that the duty still holds. It must not count
    for the next lap as well, or a patrol would be paid more often than it goes round.
    """

    duties: Sequence[Bdd]
    lingers: bool = False  # The end of a lap lasts as long as that duty holds, and not for one step only.
    in_turn: bool = False

    @property
    def is_ordered(self) -> bool:
        """Two duties alternate anyway, so their order matters only to where a lap lingers."""
        return (
            self.in_turn or len(self.duties) > MOST_UNORDERED or (len(self.duties) == 2 and not self.lingers)
        )

    @property
    def ended(self) -> int:
        return len(self.duties) if self.is_ordered else 2 ** len(self.duties) - 1

    @property
    def _ends(self) -> range:
        return range(self.ended, self.ended + (1 if self.is_ordered else len(self.duties)))

    @property
    def size(self) -> int:
        return self._ends.stop + len(self._ends) * (not self.lingers and len(self._ends) > 1)

    def kept_in(self, block: Block) -> "Record":
        lap = block.below(self._ends.stop, next=True) & ~block.below(self.ended, next=True)
        return Record(self, memory(block, self._updates(block)), lap)

    def _updates(self, block: Block) -> Iterator[tuple[int, Bdd]]:
        advance = self._in_turn if self.is_ordered else self._in_any_order
        for value in range(self.size):
            states = block.at(value)
            if value >= self.ended and (self.lingers or len(self._ends) > 1):
                end = (value - self.ended) % len(self._ends)
                last = held = self.duties[-1 if self.is_ordered else end]
                if not self.lingers:
                    held &= ~block.manager.any_of(duty for duty in self.duties if duty is not last)
                yield value if self.lingers else self._ends.stop + end, states & held
                states &= ~held
            yield from advance(value if value < self.ended else 0, states)

    def _in_turn(self, done: int, states: Bdd) -> Iterator[tuple[int, Bdd]]:
        for turn in range(done, self.ended):
            yield turn, states & ~self.duties[turn]
            states &= self.duties[turn]
        yield self.ended, states

    def _in_any_order(self, done: int, states: Bdd) -> Iterator[tuple[int, Bdd]]:
        last = (self.ended & ~done).bit_length() - 1
        for met in product((False, True), repeat=len(self.duties)):
            now = states
            for duty, is_met in zip(self.duties, met, strict=True):
                now &= duty if is_met else ~duty
            after = done | sum(is_met << bit for bit, is_met in enumerate(met))
            yield after + last * (after == self.ended), now


@frozen(eq=False)
class Record:
    tally: Tally
    memory: Memory
    lap: Bdd  # The memory's next values that end a lap.
