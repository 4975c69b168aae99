"""Splits an ongoing goal into duties, and records how far through them the current lap is.

The chef of `tests/cases/soup.team` can tell, and bring about, both `hands == soup` and `hands == empty`, so
its lap ends when it has seen both. The passer can tell neither, and has no duties.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product
from math import prod

from attrs import frozen

from ..base.context import current
from ..logic.bdd import Bdd, support, within
from ..logic.ltl.acceptance import either, leaves_of, marks_of
from ..logic.ltl.automaton import Acceptance, Both, Fin, Inf
from .block import Block
from .game import Game
from .goal_product import Goal, Memory, evaluate, memory
from .relation import Conjunct


@frozen(eq=False, repr=False)
class Duty:
    """One conjunct of a goal."""

    met: Bdd
    plain: Bdd  # Where it is met whatever came before: `granted`, for `G (asked -> F granted)`.
    causes: frozenset[int]  # The bits on which it depends whether it comes about.
    leaves: frozenset[Inf | Fin]


def duties_of(game: Game, goal: Goal, clauses: Iterable[Acceptance]) -> list[Duty]:
    manager = game.manager
    old_bit = {new: old for old, new in game.system.pairs}
    update_of = {old_bit[bit]: update for update in game.updates for bit in update.reads & game.system.next}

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
    for clause in chain.from_iterable(map(_multiplied_out, clauses)):
        met = evaluate(manager, clause, goal.met.__getitem__)
        if not within(~goal.lost, met):
            inputs = support(met).union(*(goal.memories[mark].update.reads for mark in marks_of(clause)))
            surely = evaluate(manager, clause, plain)
            surely = surely if surely.satisfiable() else met
            updates = list(dict.fromkeys(update_of[bit] for bit in sorted(inputs) if bit in update_of))
            duties.append(Duty(met, surely, _causes(game, surely, updates), frozenset(leaves_of(clause))))
    return duties


def lap_places(game: Game, goal: Goal, leaves: Sequence[Inf | Fin]) -> list[int]:
    """Where the bit lies that records each: after what it reads.

    Many that read one variable lie beside the agents that bring them about. Above all those agents' actions,
    a diagram would have to remember each subset of them.
    """
    places = [max(support(goal.marks[leaf.mark]), default=0) for leaf in leaves]
    crowded = {
        place for place, count in Counter(places).items() if count > current().effort.agents_studied_alone
    }
    for number, leaf in enumerate(leaves):
        for duty in duties_of(game, goal, [leaf]) if places[number] in crowded else ():
            causing = [each for each in game.players.values() if not duty.causes.isdisjoint(each.action.now)]
            if len(causing) == 1:
                places[number] = max(places[number], causing[0].place)
    return places


def _causes(game: Game, met: Bdd, updates: Sequence[Conjunct]) -> frozenset[int]:
    reads = frozenset[int]().union(*(update.reads for update in updates))
    if len(updates) > current().effort.updates_of_a_duty or not support(met) <= game.system.now:
        return reads
    rising = game.manager.all_of([~met, game.system.primed(met), *(update.diagram for update in updates)])
    return support(rising.exists(game.manager.cube(reads & game.system.next)))


def _multiplied_out(acceptance: Acceptance) -> Sequence[Acceptance]:
    """As a conjunction of disjunctions, since `G F a & G F b` need never have `a` and `b` at once."""
    if isinstance(acceptance, Inf | Fin):
        return [acceptance]
    members = list(map(_multiplied_out, acceptance.members))
    if isinstance(acceptance, Both):
        return [clause for clauses in members for clause in clauses]
    are_few = prod(map(len, members)) <= current().effort.acceptance_clauses
    return list(map(either, product(*members))) if are_few else [acceptance]


def share_out(
    duties: Sequence[Duty], agents: Sequence[tuple[frozenset[int], frozenset[int]]], *, plain: bool
) -> list[tuple[Bdd, ...]]:
    """Each agent comes as the bits that it can read and those of its actions.

    A duty goes to those who can both tell it and bring it about, or else to all who can tell it.
    """
    shares: list[list[Bdd]] = [[] for _ in agents]
    for duty in duties:
        met = duty.plain if plain else duty.met
        reads = support(met)
        telling = [n for n, (readable, _) in enumerate(agents) if reads <= readable]
        for n in [n for n in telling if not duty.causes.isdisjoint(agents[n][1])] or telling:
            shares[n].append(met)
    return list(map(tuple, shares))


@frozen(eq=False, repr=False)
class Tally:
    """Values below `ended` say what has been met. `ended + n` says that duty `n` has just ended a lap.

    That lasts one step, or an agent could stop there. The values after those say that the duty still
    holds. It must not count for the next lap as well, or a patrol would be paid too often.
    """

    duties: Sequence[Bdd]
    leaves: Sequence[frozenset[Inf | Fin]] = ()  # Of each duty.

    @property
    def is_ordered(self) -> bool:
        """Two duties alternate anyway."""
        return not 2 < len(self.duties) <= current().effort.unordered_duties

    @property
    def ended(self) -> int:
        return len(self.duties) if self.is_ordered else 2 ** len(self.duties) - 1

    @property
    def _ends(self) -> range:
        return range(self.ended, self.ended + (1 if self.is_ordered else len(self.duties)))

    @property
    def size(self) -> int:
        return self._ends.stop + len(self._ends) * (not self.is_ordered)

    def kept_in(self, block: Block) -> "Record":
        lap = block.below(self._ends.stop, next=True) & ~block.below(self.ended, next=True)
        return Record(self, memory(block, self._updates(block)), lap)

    def _updates(self, block: Block) -> Iterator[tuple[int, Bdd]]:
        advance = self._in_turn if self.is_ordered else self._in_any_order
        for value in range(self.size):
            states = block.at(value)
            if value >= self.ended and not self.is_ordered:
                end = (value - self.ended) % len(self._ends)
                last = self.duties[end]
                held = last & ~block.manager.any_of(duty for duty in self.duties if duty is not last)
                yield self._ends.stop + end, states & held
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


@frozen(eq=False, repr=False)
class Record:
    tally: Tally
    memory: Memory
    lap: Bdd  # The memory's next values that end a lap.

    def awaiting(self, duty: int) -> Bdd:
        """The states after which the lap still waits for this duty."""
        tally, block = self.tally, self.memory.block
        done = (value if value < tally.ended else 0 for value in range(tally.size))
        waits = (value == duty if tally.is_ordered else not value >> duty & 1 for value in done)
        values = (block.at(value, next=True) for value, is_awaited in enumerate(waits) if is_awaited)
        return self.memory.leading_to(block.manager.any_of(values))
