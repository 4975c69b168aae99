"""`Layout`: the numbers of a task's bits."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import frozen

from ..logic import bdd
from ..logic.bdd import Manager
from ..logic.expr import TEMPORAL, Apply, Expr, Value, walk
from ..model.ir import Task, parts_of
from .block import Block, bits_for, now_bits
from .islands import by_goals
from .order import arrange, choice_of
from .relation import Conjunct
from .width import actors, takes_turns

if TYPE_CHECKING:
    from .bands import Bands
    from .turns import Turns

# Unused numbers after each variable, where automata and machines can later lie beside what they read.
_GAP_AFTER_VARIABLE = 4
_GAP_AFTER_ACTION = 10
_GAP_AT_THE_TOP = 24  # For what bears on the whole game.
_GAP_FOR_AN_OPERATOR, _WIDEST_GAP = 12, 24  # More, for each temporal operator that a variable has to serve.
_SMALL_GAME_BITS = 20
_SMALL_GOAL_OPERATORS = 6
_CARRY_BITS = 2  # For each agent, and again for each bit that is written.


@frozen(eq=False, repr=False)
class Layout:
    manager: Manager
    blocks: dict[str, Block]
    turns: "Turns | None"
    agents: tuple[str, ...]  # In the order of their turns.
    rooms: Mapping[Hashable, range]  # For the carries of each constraint, and of each group of updates.

    def linked(self, part: Conjunct, source: Hashable) -> Conjunct:
        return self.turns.linked(part, self.rooms.get(source, ())) if self.turns else part


def layout_of(task: Task, extra: Sequence[Expr] = ()) -> Layout:
    domains: dict[str, Sequence[Value]] = {variable.name: variable.domain for variable in task.variables}
    domains |= {
        choice_of(agent.name): tuple(action.name for action in agent.actions) for agent in task.agents
    }
    domains |= {choice.name: choice.domain for choice in task.choices}
    bits = {name: bits_for(len(values)) for name, values in domains.items()}
    operators = max((_temporal_operators(query.formula) for query in task.queries), default=0)
    manager = bdd.manager(large=sum(bits.values()) > _SMALL_GAME_BITS or operators > _SMALL_GOAL_OPERATORS)
    for_automata = min(_GAP_FOR_AN_OPERATOR * operators // max(1, len(task.variables)), _WIDEST_GAP)
    actions = {choice_of(agent.name) for agent in task.agents}
    groups = by_goals(task, arrange(task, bits, extra))
    bands = None
    if takes_turns(task):
        from .bands import in_bands

        bands = in_bands(task, groups)
    wanted: defaultdict[str | None, dict[Hashable, int]] = defaultdict(dict)
    for home, source, size in _carries(task, bands, bits) if bands else ():
        wanted[home][source] = size
    numbers: dict[str, list[int]] = {name: [] for name in domains}
    rooms: dict[Hashable, range] = {}
    ends: dict[str, int] = {}
    free = _GAP_AT_THE_TOP

    def make_room(home: str | None) -> None:
        nonlocal free
        for source, size in wanted[home].items():
            rooms[source] = range(free, free + size)
            free += size

    for group in bands.groups if bands else groups:
        for name in group:
            make_room(name)
        for weight in reversed(range(max(bits[name] for name in group))):
            for name in (name for name in group if weight < bits[name]):
                numbers[name].append(free)
                free += 2 if name in task.variable else 1
        free += (
            _GAP_AFTER_ACTION if group[0] in actions else _GAP_AFTER_VARIABLE * (group[0] in task.variable)
        )
        free += for_automata * (group[0] in actions or group[0] in task.variable)
        ends[group[0]] = free
    make_room(None)
    manager.variable(free)

    def block(name: str) -> Block:
        now = tuple(numbers[name])
        return Block(
            manager, name, domains[name], now, tuple(bit + 1 for bit in now if name in task.variable)
        )

    blocks = {name: block(name) for name in domains}
    if not bands:
        return Layout(manager, blocks, None, (), rooms)
    from .turns import Turns

    turns = Turns(
        manager,
        tuple(
            now_bits(blocks[name] for name, *_ in band if name not in task.variable)
            for band in bands.own.values()
        ),
        tuple(ends[band[-1][0]] for band in bands.own.values()),
        frozenset(bit for room in rooms.values() for bit in room),
    )
    return Layout(manager, blocks, turns, tuple(bands.own), rooms)


def _temporal_operators(formula: Expr) -> int:
    return sum(isinstance(node, Apply) and node.op in TEMPORAL for node in walk(formula))


def _carries(
    task: Task, bands: "Bands", bits: Mapping[str, int]
) -> Iterator[tuple[str | None, Hashable, int]]:
    """Where several agents meet: the variable that the carries lie before, their source, and their bits."""
    from .bands import homes

    for constraint, home in zip(task.constraints, homes(task, bands), strict=True):
        yield home, constraint, max(0, len(actors(constraint)) - 1) * _CARRY_BITS
    for group in task.updates:
        written = sorted({name for update in group for name, _ in update.assignments})
        if written and (agents := len(actors(*parts_of(group)))) > 1:
            yield written[0], group, (agents - 1) * _CARRY_BITS * (1 + sum(bits[name] for name in written))
