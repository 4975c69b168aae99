"""What the states of a game never do."""

from ..game.game import Game
from ..game.system import read
from ..logic.bdd import Bdd, meets, within
from ..logic.expr import Expr


def is_never(game: Game, condition: Expr) -> bool:
    """Whether it is false in every reachable state."""
    game.manager.checkpoint()
    return not meets(game.system.reachable, game.encoder.condition(condition))


def varying(game: Game, states: Bdd) -> list[str]:
    """The variables that have more than one value among the states."""
    values = read(states, game.system.state)
    return [name for name, value in values.items() if not within(states, game.blocks[name].equals(value))]
