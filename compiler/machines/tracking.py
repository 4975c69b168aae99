"""What a reader may remember besides its strategy: the goal's automata, its laps and its beliefs."""

from collections.abc import Iterator, Sequence
from itertools import product

from attrs import evolve

from ..game.block import Block, next_bits
from ..game.system import System
from ..game.watch import Memory, evaluate, memory
from ..logic.acceptance import marks_of
from ..logic.automaton import Both
from ..logic.bdd import Bdd, meets, support
from ..solve.beliefs import as_memory, explore
from ..solve.strategy import Strategy
from .course import Course
from .readers import Reader
from .sketch import TooLargeError

_MOST_GOAL_STATES = 64
_MOST_UNORDERED_DUTIES = 4  # More must be met in turn, since any order takes a state for each subset.
_MOST_BELIEFS = 400

Tracked = tuple[Strategy, list[Reader]]


def with_goal(strategy: Strategy, readers: Sequence[Reader], states: Bdd) -> list[Reader]:
    """Adds the automata that each reader can follow, unless they have many values among `states`."""
    system = strategy.arena.system
    parts = [each for each in strategy.arena.goal.memories if each.block.now]

    def tracking(reader: Reader) -> Reader:
        known = [
            each
            for each in parts
            if each.update.reads.difference(each.block.now, each.block.next) <= reader.view_bits
        ]
        blocks = [each.block for each in known]
        if len(known) > 1:
            values = system.manager.count(states.exists(system.all_but(blocks)), len(next_bits(blocks)))
            if values > _MOST_GOAL_STATES:
                return reader
        return reader.remembering(known)

    return [tracking(reader) for reader in readers]


def with_laps(strategy: Strategy, readers: Sequence[Reader], *, at_once: bool) -> Tracked:
    """Adds to each reader a record of its duties in this lap.

    With `at_once`, a lap needs them all in one state. Otherwise it ends, for a single step, when the last
    has been met: a patient machine that accepted there could be left to accept for ever.
    """
    arena, manager = strategy.arena, strategy.arena.manager
    duties = {
        reader: [manager.all_of(some)] if at_once else _in_turn(strategy, some)
        for reader, some in _duties(strategy, readers).items()
    }
    sizes = {r: 2 ** len(d) if len(d) <= _MOST_UNORDERED_DUTIES else len(d) + 1 for r, d in duties.items()}
    system, blocks = arena.system.with_blocks((f"{r.name} lap", size, r.place) for r, size in sizes.items())
    records = {r: memory(block, _progress(block, duties[r])) for r, block in zip(duties, blocks, strict=True)}

    def lapping(reader: Reader) -> Reader:
        if reader not in records:
            return reader
        record = records[reader]
        return evolve(reader.remembering([record]), lap=record.block.at(sizes[reader] - 1, next=True))

    return _remembering(strategy, system, list(records.values())), [lapping(reader) for reader in readers]


def _duties(strategy: Strategy, readers: Sequence[Reader]) -> dict[Reader, list[Bdd]]:
    """Each conjunct of the goal is the duty of those who can both tell and affect it; else of all who can tell."""
    goal, game, manager = strategy.arena.goal, strategy.arena.game, strategy.arena.manager
    conjuncts = goal.acceptance.members if isinstance(goal.acceptance, Both) else (goal.acceptance,)
    writers: dict[int, frozenset[int]] = {
        bit - 1: update.reads for update in game.updates for bit in update.reads & game.system.next
    }
    duties: dict[Reader, list[Bdd]] = {}
    for clause in conjuncts:
        met = evaluate(manager, clause, goal.met.__getitem__)
        if not meets(strategy.system.reachable, ~met):
            continue
        reads = support(met)
        inputs = reads.union(*(goal.memories[mark].update.reads for mark in marks_of(clause)))
        causes = frozenset[int]().union(*(writers.get(bit, ()) for bit in inputs))
        telling = [reader for reader in readers if reads <= reader.bits]
        for reader in [r for r in telling if not causes.isdisjoint(r.action_bits)] or telling:
            duties.setdefault(reader, []).append(met)
    return duties


def _in_turn(strategy: Strategy, duties: list[Bdd]) -> list[Bdd]:
    """In the order in which the strategy first meets them, if the order matters."""
    if len(duties) <= _MOST_UNORDERED_DUTIES:
        return duties
    ordered: dict[Bdd, None] = {}
    for layer in strategy.system.graph.layers(strategy.system.initial):
        ordered |= dict.fromkeys(duty for duty in duties if meets(duty, layer))
        if len(ordered) == len(duties):
            break
    return list(ordered | dict.fromkeys(duties))


def _progress(record: Block, duties: Sequence[Bdd]) -> Iterator[tuple[int, Bdd]]:
    """The record's last value ends a lap, and from there the next starts afresh."""
    manager, last = record.manager, len(record.values) - 1
    for value in record.values:
        assert isinstance(value, int)
        done, states = value % last, record.at(value)
        if len(duties) > _MOST_UNORDERED_DUTIES:
            for turn in range(done, last):
                yield turn, states & ~duties[turn]
                states &= duties[turn]
            yield last, states
        else:
            for met in product((False, True), repeat=len(duties)):
                now = manager.all_of(
                    duty if is_met else ~duty for duty, is_met in zip(duties, met, strict=True)
                )
                yield done | sum(is_met << bit for bit, is_met in enumerate(met)), states & now


def with_beliefs(course: Course, *, patient: bool) -> Tracked:
    """Adds to each reader the set of the course's states that its views so far leave open."""
    system = course.strategy.arena.system
    readers: list[Reader] = []
    beliefs: list[Memory] = []
    for reader in course.readers:
        system, belief = as_memory(system, _belief_edges(course, reader, patient), reader.place, reader.name)
        readers.append(reader.remembering([belief]))
        beliefs.append(belief)
    return _remembering(course.strategy, system, beliefs), readers


def _belief_edges(course: Course, reader: Reader, patient: bool) -> tuple[tuple[tuple[Bdd, int], ...], ...]:
    system = course.strategy.arena.system
    hidden = system.all_but(reader.view)

    def split(states: Bdd) -> Iterator[tuple[Bdd, Bdd]]:
        for view, some in system.each_of(states & course.states, reader.view_bits):
            yield view, course.graph.closure(some, course.states & view) if patient else some

    def expand(belief: Bdd) -> Iterator[tuple[Bdd, Bdd]]:
        later = course.graph.after(belief)
        return split(later & ~belief.exists(hidden) if patient else later)

    found = explore(split(system.initial), expand, _MOST_BELIEFS)
    if not found:
        raise TooLargeError
    return found.edges


def _remembering(strategy: Strategy, system: System, memories: Sequence[Memory]) -> Strategy:
    return Strategy(strategy.arena.remembering(system, memories), strategy.rules) if memories else strategy
