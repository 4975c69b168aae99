"""What a reader may remember besides its strategy: the goal's automata, and its beliefs."""

from collections.abc import Iterator, Sequence

from ..game.block import Edges, next_bits
from ..game.watch import Memory
from ..logic.bdd import Bdd
from ..solve.beliefs import as_memory, explore
from ..solve.strategy import Strategy
from .course import Course
from .readers import Reader
from .sketch import TooLargeError

_MOST_GOAL_STATES = 64
_MOST_BELIEFS = 250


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


def with_beliefs(course: Course, *, patient: bool) -> tuple[Strategy, list[Reader]]:
    """Adds to each reader the set of the course's states that its views so far leave open."""
    system = course.strategy.arena.system
    readers: list[Reader] = []
    beliefs: list[Memory] = []
    for reader in course.readers:
        system, belief = as_memory(system, _belief_edges(course, reader, patient), reader.place, reader.name)
        readers.append(reader.remembering([belief]))
        beliefs.append(belief)
    return course.strategy.remembering(system, beliefs), readers


def _belief_edges(course: Course, reader: Reader, patient: bool) -> Sequence[Edges]:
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
