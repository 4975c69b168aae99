"""When equilibria with losers can be decided: every profile of strategies has one run, which all see."""

from collections.abc import Iterator
from itertools import chain

from ...game.game import Game
from ...logic.bdd import Bdd, and_exists, meets
from ...model.ir import Task


def unmet_condition(game: Game) -> str | None:
    """The first condition of the exact case that the task does not meet."""
    return next(chain(_unmet_settings(game.task), _open_choices(game)), None)


def _unmet_settings(task: Task) -> Iterator[str]:
    if not task.lockstep:
        yield "the timing is not `lockstep`"
    if task.chances:
        yield "the task has `chance`"
    if task.memoryless:
        yield "the agents have `memory none`"
    for agent in task.agents:
        if not agent.is_environment and len(agent.view) < len(task.variables):
            hidden = next(name for name in task.variable if name not in agent.view)
            yield f"`{agent.name}` does not see `{hidden}`"


def _open_choices(game: Game) -> Iterator[str]:
    task = game.task
    if game.system.count(game.system.initial) != 1:
        yield "there is more than one starting state"
    for agent in task.agents:
        player = game.players[agent.name]
        if agent.is_environment and meets(
            game.system.reachable, _open(game, player.enabled.diagram, player.action.now, player.action.now)
        ):
            yield "the environment has a choice"
    if task.constraints and _can_happen(game, _contests(game)):
        yield "an `exclusive` can be contested"
    for update in game.updates:
        written = tuple(update.reads & game.system.next)
        if _can_happen(game, _open(game, update.diagram, written, written)):
            for block in game.system.state:
                if _can_happen(game, _open(game, update.diagram, written, block.next)):
                    yield f"writes to `{block.name}` can clash"


def _open(game: Game, relation: Bdd, outputs: tuple[int, ...], bits: tuple[int, ...]) -> Bdd:
    """Where the relation allows both values for one of `bits`, which are among its outputs."""
    manager = game.manager
    cube = manager.cube(outputs)
    return manager.any_of(
        and_exists(relation, value, cube) & and_exists(relation, ~value, cube)
        for value in (manager.variable(bit) for bit in bits if bit in outputs)
    )


def _contests(game: Game) -> Bdd:
    """The joint actions whose attempts cannot all complete."""
    manager = game.manager
    choices = [game.blocks[choice.name] for choice in game.task.choices]
    all_proceed = manager.all_of(choice.equals(True) for choice in choices)
    cube = manager.cube(bit for choice in choices for bit in choice.now)
    return ~manager.all_of(and_exists(part.diagram, all_proceed, cube) for part in game.world)


def _can_happen(game: Game, steps: Bdd) -> bool:
    system = game.system
    return steps.satisfiable() and system.after_steps(steps & system.reachable).satisfiable()
