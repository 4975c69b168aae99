"""Draws the reachable states of a game, or those in which the agents follow their machines."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from ...runtime.display.text import names_text
from ...runtime.machine import Cause, Machine
from ...runtime.pictures import ARROWS_PER_STATE, Arrow, Node, Panel, Picture, wrapped
from ..certify.product import Product
from ..certify.tables import table_of
from ..game.block import Block, now_bits
from ..game.game import Game
from ..game.system import System, read
from ..logic.bdd import Bdd, meets
from ..logic.expr import Chose, all_of
from ..logic.ltl.automaton import Monitor
from ..model.ir import Action

_MOST_ALTERNATIVES = 3  # In the label of one arrow.
_MEANINGS = {"own": "one member's action", "joint": "several members", "others": "others, or a rule"}


class TooLargeError(Exception):
    """Its text is a size, such as "370 states"."""


class _Attempt(NamedTuple):
    agents: tuple[str, ...]
    action: str
    completes: Bdd


class _Way(NamedTuple):
    attempts: list[_Attempt]
    steps: Bdd  # In which just those complete.


def game_picture(game: Game, team: Sequence[str], most: int) -> Picture:
    drawing = _Drawing(game, game.system, game.system.state, team, most)
    return drawing.picture([drawing.node(state) for state in drawing.states])


def witness_picture(game: Game, monitor: Monitor, machines: Mapping[str, Machine], most: int) -> Picture:
    """A state in which all machines accept has a double border. Runs end where the goal is won for good."""
    product = Product(game, monitor, [table_of(game, machine) for machine in machines.values()])
    accepts = dict(zip(machines, map(Block.among, product.blocks, product.accepting), strict=True))
    system = product.following.restricted([~game.manager.all_of([product.goal.won, *accepts.values()])])
    drawing = _Drawing(game, system, (*game.system.state, *product.blocks), list(machines), most)
    plain = [drawing.node(state) for state in drawing.states]
    repeats = Counter(tuple(node.lines) for node in plain)

    def with_machines(node: Node, state: Bdd) -> Node:
        lines, paid = list(node.lines), [name for name, states in accepts.items() if meets(state, states)]
        if repeats[tuple(lines)] > 1:
            lines.append(f"(machines in {', '.join(map(str, read(state, product.blocks).values()))})")
        if len(paid) == len(machines):
            return evolve(node, lines=lines, kind="accepting")
        return evolve(node, lines=lines + [f"(accepting: {names_text(paid)})"] * bool(paid))

    return drawing.picture(list(map(with_machines, plain, drawing.states)))


class _Drawing:
    """States that differ only outside `blocks` are one node."""

    def __init__(
        self, game: Game, system: System, blocks: Sequence[Block], team: Sequence[str], most: int
    ) -> None:
        self._game, self._system, self._team, self._most = game, system, set(team), most
        self._bits = bits = now_bits(blocks)
        size = system.manager.count(system.reachable.exists(system.all_but(blocks)), len(bits))
        if size > most:
            raise TooLargeError(f"{size:,} states" if size < 10**12 else "over a trillion states")
        layers = system.graph.layers(system.initial)
        self.states = list(dict.fromkeys(s for layer in layers for s, _ in system.each_of(layer, bits)))
        values = [read(state, game.system.state) for state in self.states]
        self._varying = [b for b in game.system.state if size == 1 or len({v[b.name] for v in values}) > 1]

    def node(self, state: Bdd) -> Node:
        values = read(state, self._varying).items()
        pieces = [name if v is True else f"{name} = {v}" for name, v in values if v is not False]
        return Node(wrapped(pieces, ", ") or ["(none true)"], is_start=meets(state, self._system.initial))

    def picture(self, nodes: Sequence[Node]) -> Picture:
        return Picture([Panel("", nodes, self._arrows())], _MEANINGS, "TB")

    def _arrows(self) -> list[Arrow]:
        system, states, attempts = self._system, self.states, list(self._attempts())
        numbers = {state: number for number, state in enumerate(states)}
        ways: dict[tuple[int, int], list[_Way]] = {}
        for source, state in enumerate(states):
            steps = system.steps.product(state & system.reachable, frozenset())
            possible = [attempt for attempt in attempts if meets(steps, attempt.completes)]
            later = system.graph.after(state & system.reachable) & ~state
            for target, _ in system.each_of(later, self._bits):
                ways[source, numbers[target]] = _fewest(steps & system.primed(target), possible)
        if not self._game.task.lockstep:
            ways = _one_at_a_time(ways)
        if len(ways) > self._most * ARROWS_PER_STATE:
            raise TooLargeError(f"{len(states)} states and {len(ways):,} arrows")
        return [
            Arrow(*ends, self._lines(found), self._cause(found[0].attempts))
            for ends, found in sorted(ways.items())
        ]

    def _attempts(self) -> Iterator[_Attempt]:
        task = self._game.task
        order = {name: position for position, name in enumerate(task.agent)}

        def is_first(agent: str, action: Action) -> bool:
            return all(order[agent] < order[partner] for partner in action.partners)

        for agent in task.agents:
            for action in agent.actions:
                if action.name not in task.idle_actions[agent.name] and is_first(agent.name, action):
                    done = self._game.encoder.condition(
                        all_of([Chose(agent.name, action.name), action.completes])
                    )
                    yield _Attempt((agent.name, *action.partners), action.name, done)

    def _lines(self, ways: Sequence[_Way]) -> list[str]:
        lines: list[str] = []
        for way in ways[:_MOST_ALTERNATIVES]:
            pieces = [f"{names_text(a.agents)}: {a.action}" for a in way.attempts]
            first, *rest = wrapped([*pieces, *self._draws(way.steps)] or ["(no action)"], " + ")
            lines += [f"or {first}" if lines else first, *rest]
        return lines + ["or others"] * (len(ways) > _MOST_ALTERNATIVES)

    def _draws(self, steps: Bdd) -> Iterator[str]:
        """The probability of each draw that must go a certain way in these steps."""
        for chance in self._game.task.chances:
            block = self._game.blocks[chance.name]
            total = sum(weight for n, weight in enumerate(chance.weights) if meets(steps, block.equals(n)))
            if total < 1:
                yield f"chance {float(total):.3g}"

    def _cause(self, way: Sequence[_Attempt]) -> Cause:
        members = sum(agent in self._team for attempt in way for agent in attempt.agents)
        return "joint" if members > 1 else "own" if members else "others"


def _fewest(steps: Bdd, attempts: Sequence[_Attempt]) -> list[_Way]:
    """Sets of attempts that are enough for one of the steps, and that have none to spare."""
    found: list[_Way] = []
    while steps.satisfiable() and len(found) <= _MOST_ALTERNATIVES:
        these, needed, together = steps, list[_Attempt](), steps
        for attempt in reversed(attempts):
            if meets(these, ~attempt.completes):
                these &= ~attempt.completes
            else:
                needed.insert(0, attempt)
                together &= attempt.completes
        found.append(_Way(needed, these))
        steps &= ~together
    return sorted(found, key=lambda way: len(way.attempts))


def _one_at_a_time(ways: dict[tuple[int, int], list[_Way]]) -> dict[tuple[int, int], list[_Way]]:
    """Leaves out attempts that complete at once, where as many single ones lead to the same state."""
    singles: dict[int, set[int]] = {}
    for (source, target), found in ways.items():
        if len(found[0].attempts) <= 1:
            singles.setdefault(source, set()).add(target)

    def is_shortcut(source: int, target: int, length: int) -> bool:
        reached = {source}
        for _ in range(length):
            reached = reached.union(*(singles.get(state, ()) for state in reached))
        return length > 1 and target in reached

    return {ends: found for ends, found in ways.items() if not is_shortcut(*ends, len(found[0].attempts))}
