"""`Game`: a task in diagrams."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from ..base.budget import stage
from ..logic.bdd import Bdd, Manager
from ..logic.expr import Expr, any_of
from ..model.ir import WAIT, Step, Task, Update
from .block import Block, next_bits
from .encoder import Encoder
from .layout import Layout, layout_of
from .order import choice_of
from .relation import Conjunct, conjunct
from .system import System, read
from .width import gatherings, is_wide

if TYPE_CHECKING:
    from .turns import Turns


@frozen(eq=False, repr=False)
class Player:
    name: str
    action: Block
    view: tuple[Block, ...]
    enabled: Conjunct  # Over the view and the action.

    @property
    def place(self) -> int:
        """The bit beside which its memory or machine belongs."""
        return max(self.action.now or [bit for block in self.view for bit in block.next] or [0])


@frozen(eq=False, repr=False, slots=False)
class Game:
    task: Task
    encoder: Encoder
    blocks: Mapping[str, Block]
    players: Mapping[str, Player]
    world: tuple[Conjunct, ...]  # What the world may choose.
    updates: tuple[Conjunct, ...]
    system: System  # Every agent is free to choose any enabled action.

    @property
    def manager(self) -> Manager:
        return self.system.manager

    @cached_property
    def is_wide(self) -> bool:
        """Whether diagrams over the whole team's joint action would be too large."""
        return is_wide(self.task)

    def view(self, agents: Iterable[str]) -> tuple[Block, ...]:
        """What the agents see between them, in the task's order."""
        seen = {block for agent in agents for block in self.players[agent].view}
        return tuple(block for block in self.system.state if block in seen)

    def idle_choices(self, player: Player) -> Bdd:
        """The steps in which it chooses an action that changes nothing."""
        return player.action.among(self.task.idle_actions[player.name])

    def step(self, diagram: Bdd) -> Step:
        """The least step in a set of steps."""
        values = read(diagram, self.blocks.values())
        return Step(
            {variable.name: values[variable.name] for variable in self.task.variables},
            {agent: str(values[choice_of(agent)]) for agent in self.players},
            {choice.name: values[choice.name] for choice in self.task.choices},
        )

    @cached_property
    def idle(self) -> Bdd:
        """The reachable states in which some agent has no enabled action."""
        if not self.task.may_have_dead_ends:
            return self.manager.false
        able = (p.enabled.diagram.exists(self.manager.cube(p.action.now)) for p in self.players.values())
        return self.manager.any_of(self.system.reachable & ~states for states in able)

    @cached_property
    def overflows(self) -> Bdd:
        """The steps from reachable states that everyone may choose, but that have no next state."""
        if not self.task.may_have_dead_ends:
            return self.manager.false
        possible = (u.diagram.exists(self.manager.cube(u.reads & self.system.next)) for u in self.updates)
        steps = self.manager.any_of(self.system.reachable & ~steps for steps in possible)
        for part in (*(player.enabled for player in self.players.values()), *self.world):
            steps &= part.diagram
        return steps


def lay_out(task: Task, extra: Sequence[Expr] = ()) -> tuple[Manager, dict[str, Block]]:
    """A block for each variable, action and choice. `extra` are further conditions to keep small."""
    layout = layout_of(task, extra)
    return layout.manager, layout.blocks


def encode_players(task: Task, blocks: Mapping[str, Block], encoder: Encoder) -> dict[str, Player]:
    players: dict[str, Player] = {}
    for agent in task.agents:
        choice = blocks[choice_of(agent.name)]
        options = (
            choice.at(at) & encoder.condition(action.enabled) for at, action in enumerate(agent.actions)
        )
        view = tuple(blocks[name] for name in agent.view)
        players[agent.name] = Player(agent.name, choice, view, conjunct(choice.manager.any_of_many(options)))
    return players


def encode_world(task: Task, blocks: Mapping[str, Block], encoder: Encoder) -> tuple[Conjunct, ...]:
    conditions = (
        *(blocks[choice.name].valid for choice in task.choices),
        *map(encoder.condition, task.constraints),
    )
    return tuple(map(conjunct, conditions))


def _encode_group(group: Sequence[Update], blocks: Mapping[str, Block], encoder: Encoder) -> Conjunct:
    written = [blocks[name] for name in dict.fromkeys(name for u in group for name, _ in u.assignments)]
    manager = written[0].manager
    guards: dict[tuple[tuple[str, Expr], ...], list[Bdd]] = {}
    for update in group:
        guards.setdefault(update.assignments, []).append(encoder.condition(update.guard))
    fires = {assignments: manager.any_of_many(members) for assignments, members in guards.items()}
    fires[()] = fires.get((), manager.false) | ~manager.any_of_many(fires.values())

    def effect(values: Mapping[str, Expr]) -> Bdd:
        manager.checkpoint()
        return manager.all_of(
            encoder.assignment(block.name, values[block.name]) if block.name in values else block.unchanged
            for block in written
        )

    part = conjunct(manager.any_of_many(guard & effect(dict(values)) for values, guard in fires.items()))
    return Conjunct(part.diagram, part.reads | next_bits(written))


def _turns(task: Task, layout: Layout, encoder: Encoder) -> "Turns | None":
    if not layout.turns:
        return None
    busy = (any_of(a.completes for a in task.agent[name].actions if a.name != WAIT) for name in layout.agents)
    return evolve(
        layout.turns,
        idle=tuple(conjunct(~encoder.condition(condition)) for condition in busy),
        milestones=tuple(map(encoder.condition, gatherings(task))),
    )


def encode(task: Task) -> Game:
    with stage("encoding"):
        layout = layout_of(task)
        manager, blocks = layout.manager, layout.blocks
        encoder = Encoder(manager, blocks)
        players = encode_players(task, blocks, encoder)
        world = tuple(
            map(layout.linked, encode_world(task, blocks, encoder), (*task.choices, *task.constraints))
        )
        state = tuple(blocks[variable.name] for variable in task.variables)
        written = {name for group in task.updates for update in group for name, _ in update.assignments}
        groups = [group for group in task.updates if any(update.assignments for update in group)]
        updates = (
            *(layout.linked(_encode_group(group, blocks, encoder), group) for group in groups),
            *(conjunct(block.unchanged) for block in state if block.name not in written),
        )
        system = System(
            manager,
            state,
            tuple(block for name, block in blocks.items() if name not in task.variable),
            encoder.condition(task.initial) & manager.all_of(block.valid for block in state),
            (*(player.enabled for player in players.values()), *world, *updates),
            tuple(encoder.condition(fairness.condition) for fairness in task.fairness),
            _turns(task, layout, encoder),
            tuple(blocks[chance.name] for chance in task.chances),
        )
        return Game(task, encoder, blocks, players, world, updates, system)
