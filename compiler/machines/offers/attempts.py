"""Offers for a goal that cannot be forced. They need not win, but must never give up.

They are what looks useful, less what surely ruins the goal. Wherever those could not meet the goal though
other actions could, such actions are added. A robot whose battery drains with time lacks nothing while it
has some charge, so `dock` does not look useful. It is added once the offers are seen to run the battery flat.
"""

from collections.abc import Iterator, Sequence

from ...base.context import current
from ...game.continuations import winnable
from ...logic.bdd import Bdd, meets
from ...model.results import Plans
from ...solve.strategy import Strategy, preferred
from ...solve.symbolic.prospects import Prospects
from ..observers import Observer
from .menus import Menu, Menus
from .offering import Offering


def attempt(
    base: Strategy, observers: Sequence[Observer], prospects: Prospects, *, is_plan: bool
) -> Offering:
    """The action of `base` comes first wherever it is offered. If it is a plan, it always is."""
    return _Repair(Menus(base, observers, prospects)).offering(is_plan)


def given_up(offering: Offering, states: Bdd) -> Bdd:
    """Those of the states from which no run that takes offers meets the goal and keeps the assumptions."""
    return states & ~winnable(offering.system, offering.arena.goal.winning, states)


class _Repair:
    def __init__(self, menus: Menus) -> None:
        self._menus, self._arena = menus, menus.arena
        self._states = menus.states & menus.prospects.promising

    def offering(self, is_plan: bool) -> Offering:
        menus, arena = self._menus, self._arena
        useful = [set(menu.choices) for menu in menus]
        for menu in menus:
            for action in menu.choices if arena.goal.kind != "safety" else ():
                menu.withdraw(action, self._states & menus.hopes.spoiling[menu.choice(action)])
        viable = [menu.knower.may(self._into(menu, self._states, self._states)) for menu in menus]
        for menu, moves in zip(menus, viable, strict=True):
            menu.remove(~moves)
            if is_plan:
                menu.add(menu.planned & menu.knower.may(self._states))
        for _ in range(0 if arena.game.is_wide else current().effort.repairing_rounds):
            if not (stuck := given_up(menus.offering(), self._states)).satisfiable():
                return menus.offering()
            before = menus.rules
            for menu, moves, known, sound in zip(menus, self._repairs(stuck), useful, viable, strict=True):
                # Only the learner can tell when it is time for an action that never looks useful.
                new = (
                    a
                    for a in map(str, menu.player.action.values)
                    if a not in known and meets(moves, menu.taking(a))
                )
                always = arena.manager.any_of(map(menu.taking, new)) & ~arena.idle(menu.player) & sound
                self._add(menu, menu.knower.may(moves) | always)
            if before == menus.rules:
                break
        stuck = given_up(menus.offering(), self._states)
        for menu, moves in zip(menus, viable, strict=True) if stuck.satisfiable() else ():
            self._add(menu, moves & menu.knower.may(stuck))
            menus.narrow_to(Plans.SOME)
        return menus.offering()

    def _into(self, menu: Menu, states: Bdd, targets: Bdd) -> Bdd:
        """The agent's moves from these states that may lead to those, whatever the others do."""
        system = self._arena.system
        return system.steps.product(
            states & system.primed(targets), system.outcome_bits.difference(menu.player.action.now)
        )

    def _repairs(self, stuck: Bdd) -> Iterator[Bdd]:
        """Each agent's part in one way on: out of the stuck states if it can, or else away from ruin."""
        arena, manager, control = self._arena, self._arena.manager, self._arena.control
        following = self._menus.offering().system.graph
        cornered = stuck & ~following.before(self._states)
        moves = (
            control.outcomes.product(arena.system.primed(self._states & ~stuck), arena.system.next) & stuck
        )
        if not moves.satisfiable():
            moves = control.outcomes.product(arena.system.primed(self._states), arena.system.next) & cornered
        actions = manager.cube(control.action_bits)
        for menu in self._menus:
            offered = menu.knower.states(menu.rule)
            own = preferred(menu.player, moves.exists(actions.exists(menu.own)), offered)
            moves &= own
            yield own & ~offered

    def _add(self, menu: Menu, moves: Bdd) -> None:
        """What was offered stays so, even if only for want of anything better."""
        menu.add(moves | (menu.rule & moves.exists(menu.own)))
