"""Finds the offer to blame when a team that takes offers can go round in circles.

A cook may fetch a dish and put it down for ever. Of the two, putting it down leaves the soup further away,
so that goes. Rules that settle a whole family of actions at once come first, to save rounds.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from ...base.context import current
from ...game.cycles import FairHull
from ...game.game import Player
from ...game.system import System
from ...game.traces import lasso
from ...logic.bdd import Bdd, and_exists, meets
from ...model.families import family_of
from .menus import Menu, Menus


class _Suspect(NamedTuple):
    menu: Menu
    action: str
    step: Bdd
    is_prompt: bool


class Livelocks:
    def __init__(self, menus: Menus) -> None:
        self._menus, self._hopes = menus, menus.hopes
        self._arena, self._manager = menus.arena, menus.arena.manager

    def broken(self, system: System, hull: FairHull) -> bool:
        """Removes some offers that are taken in the hull. False if a cycle takes none that could go."""
        suspects = list(self._suspects(system, lasso(system, hull, hull.states).cycle))
        before = self._menus.rules
        self._drop_spoilers(suspects)
        if before == self._menus.rules:
            self._drop_setbacks(hull.states)
        if before == self._menus.rules and suspects:
            self._drop_furthest(system, hull, suspects)
        return before != self._menus.rules

    def _suspects(self, system: System, cycle: Sequence[Bdd]) -> Iterator[_Suspect]:
        for menu in self._menus:
            unsettled, prompt = ~menu.settled, self._prompt(system, menu.player)
            for step in cycle:
                if meets(step, unsettled):
                    action = self._arena.game.step(step).actions[menu.player.name]
                    yield _Suspect(menu, action, step, meets(step, prompt))

    def _prompt(self, system: System, player: Player) -> Bdd:
        """The steps in which it is not delayed."""
        pairs = zip(
            system.fairness or self._arena.system.fairness, self._arena.game.task.fairness, strict=False
        )
        return next((steps for steps, fair in pairs if fair.agent == player.name), self._manager.true)

    def _drop_spoilers(self, suspects: Sequence[_Suspect]) -> None:
        """If an offer on the cycle undoes a part of the goal, its whole family goes where it does so."""
        spoiling = self._hopes.spoiling
        families = {
            family_of(each.action)
            for each in suspects
            if meets(each.step, spoiling[each.menu.choice(each.action)])
        }
        for menu in self._menus:
            for name in [name for name in menu.choices if family_of(name) in families]:
                menu.withdraw(name, self._menus.states & spoiling[menu.choice(name)])

    def _drop_setbacks(self, states: Bdd) -> None:
        """Removes the offers after which the goal is further away than after waiting."""
        if self._setbacks:
            states |= self._menus.states & self._arena.goal.achieved & self._arena.system.graph.before(states)
            for menu, setbacks in zip(self._menus, self._setbacks, strict=True):
                menu.remove(menu.knower.may(setbacks & states))

    @cached_property
    def _setbacks(self) -> Sequence[Bdd]:
        """For each agent, as it acts alone. Distances are those of a world in which everyone helps."""
        arena, system, effort = self._arena, self._arena.system, current().effort
        if (
            arena.game.is_wide
            or len(arena.goal.endless) > 1
            or len(self._menus) > effort.agents_studied_alone
        ):
            return ()
        layers = system.graph.layers(arena.goal.achieved, self._menus.states, backward=True)
        nearer = list(map(system.primed, islice(accumulate(layers, Bdd.__or__), effort.distances_compared)))

        def setbacks(menu: Menu) -> Iterator[Bdd]:
            player = menu.player
            alone = self._manager.all_of(arena.idle(other) for other in arena.team if other is not player)
            alone &= self._menus.states & self._prompt(system, player)
            for states in nearer:
                moves = system.steps.product(
                    alone & states, system.outcome_bits.difference(player.action.now)
                )
                yield and_exists(moves, arena.idle(player), menu.own) & ~moves

        return [self._manager.any_of(setbacks(menu)) for menu in self._menus]

    def _drop_furthest(self, system: System, hull: FairHull, suspects: Sequence[_Suspect]) -> None:
        """Removes the offer that is furthest from the goal. The rest of its family is as needless, for
        whoever is offered something nearer."""
        blamed, action, step, is_prompt = max(
            reversed(suspects),
            key=lambda each: (each.is_prompt, self._hopes.depth(each.menu.player, each.action)),
        )
        for menu in self._menus:
            depths = {name: self._hopes.depth(menu.player, name) for name in menu.choices}
            for name in [name for name in menu.choices if family_of(name) == family_of(action)]:
                nearer = (each for other, each in menu.choices.items() if 0 <= depths[other] < depths[name])
                menu.withdraw(name, hull.states & menu.knower.states(self._manager.any_of(nearer)))
        taken = blamed.taking(action)
        steps = taken & self._prompt(system, blamed.player) if is_prompt else taken
        blamed.withdraw(action, _recurring(system, hull, steps) | system.one_of(step))


def _recurring(system: System, hull: FairHull, steps: Bdd) -> Bdd:
    """The states of the hull from which one of these steps is taken on a fair cycle, and perhaps a few more.

    A hull also has the paths between its cycles. Most lack an endless fair past, and so are dropped.
    """
    states = hull.states
    if not meets(hull.graph.edges.product(states & ~system.unchanged, system.next), states):
        return system.steps.product(states & steps & system.unchanged, system.outcome_bits)
    while True:
        fewer = system.graph.closure(
            sources := system.before_by(steps & states, states), states, backward=True
        )
        for each in (steps, *system.fairness):
            fewer = system.graph.closure(system.after_steps(each & fewer), fewer)
        if fewer == states:
            return sources
        states = fewer
