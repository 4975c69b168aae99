"""`Observer`: an agent or a coalition, with what its machine may read and remember."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from attrs import evolve, frozen

from ..game.block import Block, mover, next_bits, now_bits
from ..game.game import Player
from ..game.goal_product import Memory
from ..logic.bdd import Bdd, Manager, and_exists
from ..solve.strategy import Strategy


@frozen(eq=False, repr=False, slots=False)
class Observer:
    """A *local state* is a view, with the next values of `memories`: those after reading it."""

    name: str
    members: tuple[Player, ...]
    view: tuple[Block, ...]
    memories: tuple[Memory, ...]
    is_joint: bool = False
    lap: Bdd | None = None  # The local states that end a lap of its own duties, if it has any.
    sees_goal: bool = False  # Whether it can follow the whole goal.

    @property
    def manager(self) -> Manager:
        return self.members[0].action.manager

    @property
    def place(self) -> int:
        return self.members[0].place if len(self.members) == 1 else -1

    @cached_property
    def view_bits(self) -> frozenset[int]:
        return now_bits(self.view)

    @cached_property
    def old_bits(self) -> frozenset[int]:
        return now_bits(each.block for each in self.memories)

    @cached_property
    def new_bits(self) -> frozenset[int]:
        return next_bits(each.block for each in self.memories)

    @cached_property
    def action_bits(self) -> frozenset[int]:
        return now_bits(player.action for player in self.members)

    @cached_property
    def bits(self) -> frozenset[int]:
        """All that it knows of a transition."""
        return self.view_bits | next_bits(self.view) | self.old_bits | self.new_bits | self.action_bits

    @cached_property
    def old(self) -> Bdd:
        return self.manager.cube(self.old_bits)

    @cached_property
    def new(self) -> Bdd:
        return self.manager.cube(self.new_bits)

    @cached_property
    def _local(self) -> Bdd:
        return self.manager.cube(self.view_bits | self.new_bits)

    @cached_property
    def _update(self) -> Bdd:
        return self.manager.all_of(each.update.diagram for each in self.memories)

    @cached_property
    def _blocks(self) -> tuple[Block, ...]:
        return (*self.view, *(each.block for each in self.memories))

    @cached_property
    def unprimed(self) -> Callable[[Bdd], Bdd]:
        return mover(self.manager, self._blocks, to_next=False)

    @cached_property
    def _primed(self) -> Callable[[Bdd], Bdd]:
        return mover(self.manager, self._blocks, to_next=True)

    def reading(self, views: Bdd) -> Bdd:
        """The local states after these views. They may come with the memories' old values."""
        return and_exists(views, self._update, self.old)

    def arriving(self, local: Bdd) -> Bdd:
        """The changes of view that lead into these local states, from any."""
        return self._primed(and_exists(local, self._update, self.new))

    def next_views(self, local: Bdd, changes: Bdd) -> Bdd:
        return self.unprimed(and_exists(local, changes, self._local))

    def remembering(self, memories: Iterable[Memory]) -> "Observer":
        return evolve(self, memories=tuple(dict.fromkeys((*self.memories, *memories))))


def observer_for(strategy: Strategy, names: Sequence[str], joint_name: str | None = None) -> Observer:
    """It remembers what its members' part of the strategy does."""
    game = strategy.arena.game
    members = tuple(game.players[name] for name in names)
    view = members[0].view if len(members) == 1 else game.view(names)
    observer = Observer(joint_name or names[0], members, view, (), joint_name is not None)
    return observer.remembering(each for name in names for each in strategy.rules[name].memories)


class Projector:
    """Projects a diagram for each observer. Halving the observers makes that n log n work, not n squared."""

    def __init__(self, observers: Sequence[Observer], bits: frozenset[int]) -> None:
        observers = sorted(observers, key=lambda observer: observer.place)
        kept = frozenset[int]().union(*(observer.bits for observer in observers))
        self.unread = bits - kept
        self._name = observers[0].name
        self._cube = observers[0].manager.cube(self.unread)
        middle = len(observers) // 2
        self._halves = [Projector(half, kept) for half in (observers[:middle], observers[middle:]) if middle]

    def __call__(self, diagram: Bdd) -> dict[str, Bdd]:
        diagram = diagram.exists(self._cube)
        if not self._halves:
            return {self._name: diagram}
        return self._halves[0](diagram) | self._halves[1](diagram)
