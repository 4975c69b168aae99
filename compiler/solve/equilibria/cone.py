"""The cone of influence of a formula: the part of a game that can ever bear on it.

Whether one thief can be kept from its loot depends on its own vault, and on the guard's actions there.
Without the other vaults, each punishment is a small game, however many thieves there are.
"""

from collections.abc import Iterator

from attrs import evolve

from ...game.block import next_bits, now_bits
from ...game.game import Game, encode_players
from ...game.system import System
from ...logic.expr import FALSE, Chose, Expr, Var, children
from ...model.ir import WAIT, Task


def cone_of(game: Game, formula: Expr) -> Game:
    """The game without the variables and agents that do not matter, over the same bits.

    An agent that is free to wait does so in place of each action that does not matter. It must see
    everything, and the game must have neither fairness nor dead ends.
    """
    task, manager = game.task, game.manager
    relevant = _influences(task, formula)
    names = tuple(name for name in task.variable if Var(name) in relevant)
    agents = [
        evolve(
            agent,
            view=names,
            actions=tuple(
                action
                if Chose(agent.name, action.name) in relevant or action.name == WAIT
                else evolve(action, enabled=FALSE)
                for action in agent.actions
            ),
        )
        for agent in task.agents
        if any(Chose(agent.name, action.name) in relevant for action in agent.actions)
    ]
    players = encode_players(evolve(task, agents=tuple(agents)), game.blocks, game.encoder)
    state = tuple(game.blocks[name] for name in names)
    written = next_bits(state)
    updates = tuple(update for update in game.updates if not written.isdisjoint(update.reads))
    system = System(
        manager,
        state,
        (*(player.action for player in players.values()), *(game.blocks[c.name] for c in task.choices)),
        game.system.initial.exists(manager.cube(game.system.now - now_bits(state))),
        (*(player.enabled for player in players.values()), *game.world, *updates),
    )
    return evolve(game, players=players, updates=updates, system=system)


def _influences(task: Task, formula: Expr) -> set[Expr]:
    """Every expression on which the formula's variables depend, through any number of steps."""
    writers = {name: group for group in task.updates for update in group for name, _ in update.assignments}

    def causes(node: Expr) -> Iterator[Expr]:
        if isinstance(node, Var):
            for update in writers.get(node.name, ()):
                yield update.guard
                for name, value in update.assignments:
                    yield from (Var(name), value)
        elif isinstance(node, Chose):
            agent = task.agent[node.agent]
            yield agent.action[node.action].enabled
            if not agent.may_wait:
                yield from (Chose(agent.name, action.name) for action in agent.actions)
        else:
            yield from children(node)

    found = {formula, *task.constraints}
    pending = list(found)
    while pending:
        new = set(causes(pending.pop())) - found
        found |= new
        pending += new
    return found
