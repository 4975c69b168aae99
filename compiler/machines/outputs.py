"""What a machine says in each local state: its offers, and how far it has come."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from ..certify.tables import Offers
from ..logic.bdd import Bdd, Manager, and_exists, meets
from ..model.ir import WAIT, Task
from ..solve.strategy import resting_rule
from .allowed_runs import AllowedRuns
from .observers import Observer
from .progress import Levels


@frozen
class Output:
    """Its diagrams are sets of local states, or for one state of a machine, sets of views."""

    offers: Offers
    levels: Levels | None = None  # None leaves progress to the runtime.

    def at(self, point: Bdd) -> tuple[tuple[str, ...], float | None]:
        actions = tuple(dict.fromkeys(action for action, where in self.offers if meets(where, point)))
        if self.levels is None:
            return actions, None
        return actions, next((amount for amount, where in self.levels if meets(where, point)), 0.0)

    def given(self, memory: Bdd, cube: Bdd) -> "Output":
        """For one value of the memories, whose bits are the cube."""
        offers = ((action, and_exists(where, memory, cube)) for action, where in self.offers)
        levels = ((amount, and_exists(where, memory, cube)) for amount, where in self.levels or ())
        return Output(
            tuple(each for each in offers if each[1].satisfiable()),
            self.levels and tuple(each for each in levels if each[1].satisfiable()),
        )

    def cells(self, states: Bdd) -> Iterator[Bdd]:
        """Splits the states into sets that each get one answer."""
        tests = [where for _, where in (*self.offers, *(self.levels or ()))]
        while states.satisfiable():
            cell = states
            for where in tests:
                cell = both if (both := cell & where).satisfiable() else cell
            yield cell
            states &= ~cell


def asking(manager: Manager, action: str) -> Offers:
    return ((action, manager.true),) if action else ()


def offers_of(runs: AllowedRuns, observer: Observer) -> Offers:
    if observer.is_joint:
        return _joint_offers(runs, observer)
    offering, manager, (player,) = runs.offering, observer.manager, observer.members
    game, own = offering.arena.game, manager.cube(player.action.now)
    guided = runs.may(observer, runs.guided)
    rule, first = offering.rules[player.name].action, offering.first[player.name]
    if runs.guided != runs.states:
        rule, first = (guided.ite(each, resting_rule(game, player)) for each in (rule, first))
    names = dict.fromkeys((*offering.order.get(player.name, ()), *map(str, player.action.values)))
    listed = [(name, and_exists(rule, player.action.equals(name), own)) for name in names]
    listed = [(name, where) for name, where in listed if meets(where, runs.may(observer, runs.states))]
    leading: list[tuple[str, Bdd]] = []
    earlier = manager.false
    for name, where in listed if rule != first else ():
        if meets(ahead := and_exists(first, player.action.equals(name), own) & earlier, guided):
            leading.append((name, ahead))
        earlier |= where
    # An ISPL agent may have no action at all, once its goal is won.
    if meets(unable := ~rule.exists(own), runs.may(observer, runs.states)):
        listed.append((resting_action(game.task, observer), unable))
    return (*leading, *listed)


def _joint_offers(runs: AllowedRuns, observer: Observer) -> Offers:
    """The coalition's only work. It asks for nothing while members proceed on their own."""
    offering, manager, task = runs.offering, observer.manager, runs.offering.arena.game.task
    where: dict[str, Bdd] = {}
    for player in observer.members:
        rule, own = offering.rules[player.name].action, manager.cube(player.action.now)
        for action in map(str, player.action.values):
            if action not in task.idle_actions[player.name]:
                states = and_exists(rule, player.action.equals(action), own)
                where[action] = where.get(action, manager.false) | states
    apart = _apart(runs, observer, where)
    cases = [(action, states & ~apart) for action, states in where.items()]
    if any(WAIT in task.idle_actions[player.name] for player in observer.members):
        cases.append((WAIT, ~manager.any_of(where.values())))
    return tuple(case for case in cases if meets(case[1], runs.may(observer, runs.states)))


def _apart(runs: AllowedRuns, observer: Observer, where: dict[str, Bdd]) -> Bdd:
    """From two actions at once, until all wait or some join forces."""
    manager, task = observer.manager, runs.offering.arena.game.task
    some = several = manager.false
    for states in where.values():
        some, several = some | states, several | (some & states)
    names = {player.name for player in observer.members}
    shared = {a.name for name in names for a in task.agent[name].actions if not names.isdisjoint(a.partners)}
    alone = some & ~manager.any_of(states for action, states in where.items() if action in shared)
    view, followed = manager.cube(observer.view_bits), runs.followed(observer)
    apart = several & runs.may(observer, runs.states)
    while True:
        grown = apart | (observer.reading(observer.unprimed(and_exists(apart, followed, view))) & alone)
        if grown == apart:
            return apart
        apart = grown


def working(offers: Offers, idle: Sequence[str], manager: Manager) -> Bdd:
    return manager.any_of(where for action, where in offers if action not in idle)


def resting_action(task: Task, observer: Observer) -> str:
    """For a state that never gets to ask."""
    idle = [action for player in observer.members for action in task.idle_actions[player.name]]
    if WAIT in idle or observer.is_joint:
        return WAIT if WAIT in idle else ""
    return idle[0] if idle else str(observer.members[0].action.values[0])
