"""What a machine asks for in each local state."""

from attrs import frozen

from ..logic.bdd import Bdd, and_exists, meets
from ..model.ir import WAIT
from ..solve.strategy import Strategy
from .allowed_runs import Projection
from .observers import Observer


@frozen(eq=False)
class Asks:
    cases: tuple[tuple[str, Bdd], ...]  # They do not overlap.
    idle: frozenset[str]
    resting: str  # For a state that never gets to ask.

    def of(self, states: Bdd) -> tuple[str, Bdd]:
        """The first case that some of these local states fall under."""
        return next(case for case in self.cases if meets(case[1], states))


def asks_of(strategy: Strategy, observer: Observer, projection: Projection) -> Asks:
    manager, task = observer.manager, strategy.arena.game.task
    idle = [action for player in observer.members for action in task.idle_actions[player.name]]
    resting = idle[0] if idle else str(observer.members[0].action.values[0])
    where: dict[str, Bdd] = {}
    for player in observer.members:
        rule, own = strategy.rules[player.name].action, manager.cube(player.action.now)
        for position, action in enumerate(map(str, player.action.values)):
            if not (observer.is_joint and action in task.idle_actions[player.name]):
                states = and_exists(rule, player.action.at(position), own)
                where[action] = where.get(action, manager.false) | states
    if not observer.is_joint:
        # An ISPL agent may have no action at all, once its goal is won.
        where[resting] |= ~manager.any_of(where.values())
        return Asks(tuple(where.items()), frozenset(idle), resting)
    resting = WAIT if WAIT in idle else ""
    apart = _apart(strategy, observer, projection, where)
    cases = [(action, states & ~apart) for action, states in where.items()]
    cases += [("", apart), (resting, ~manager.any_of(where.values()))]
    return Asks(
        tuple(case for case in cases if meets(case[1], projection.states)), frozenset([WAIT]), resting
    )


def _apart(strategy: Strategy, observer: Observer, projection: Projection, where: dict[str, Bdd]) -> Bdd:
    """Where members proceed on their own: from two actions at once, until all wait or some join forces."""
    manager, task = observer.manager, strategy.arena.game.task
    some = several = manager.false
    for states in where.values():
        some, several = some | states, several | (some & states)
    names = {player.name for player in observer.members}
    shared = {a.name for name in names for a in task.agent[name].actions if not names.isdisjoint(a.partners)}
    alone = some & ~manager.any_of(states for action, states in where.items() if action in shared)
    view, old = manager.cube(observer.view_bits), manager.cube(observer.old_bits)
    apart = several & projection.states
    while True:
        later = observer.unprimed(and_exists(apart, projection.followed, view))
        grown = apart | (and_exists(later, observer.update, old) & alone)
        if grown == apart:
            return apart
        apart = grown
