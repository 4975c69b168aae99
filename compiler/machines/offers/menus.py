"""`Menus`: what each agent is offered so far. Searches take offers away, or add them."""

from collections.abc import Iterator, Sequence
from copy import copy

from ...game.game import Player
from ...game.knowledge import Knower
from ...logic.bdd import Bdd, and_exists, meets
from ...logic.expr import Chose
from ...model.results import Plans
from ...solve.strategy import Strategy, resting_rule
from ...solve.symbolic.arena import Rule
from ...solve.symbolic.prospects import Prospects
from ...solve.uniform.hopeful import first_of, hopes_of
from ..observers import Observer
from .offering import Offering


class Menu:
    """A *move* here is a local state and an action. Fields are replaced, never changed in place."""

    def __init__(self, player: Player, knower: Knower, choices: dict[str, Bdd], planned: Bdd) -> None:
        self.player, self.knower = player, knower
        self.choices = choices  # The local states of each action, best first.
        self.planned = planned  # What the strategy does.
        self.fallback = planned  # What it is offered where it has no choices.
        self.editable = player.action.manager.true  # The local states in which offers may still change.
        self.own = player.action.manager.cube(player.action.now)

    @property
    def rule(self) -> Bdd:
        manager, choice = self.player.action.manager, self.player.action
        listed = manager.any_of(states & choice.equals(action) for action, states in self.choices.items())
        return listed | (self.fallback & ~manager.any_of(self.choices.values()))

    @property
    def settled(self) -> Bdd:
        """The local states in which nothing is left to remove."""
        return ~(and_exists(self.rule, ~self.fallback, self.own) & self.editable)

    def first(self, rule: Bdd) -> Bdd:
        kept = and_exists(rule, self.planned, self.own)
        return kept.ite(self.planned, first_of(self.player, list(self.choices.items()), self.fallback))

    def choice(self, action: str) -> Chose:
        return Chose(self.player.name, action)

    def taking(self, action: str) -> Bdd:
        return self.player.action.equals(action)

    def states_of(self, moves: Bdd, action: str) -> Bdd:
        return and_exists(moves, self.taking(action), self.own)

    def add(self, moves: Bdd) -> None:
        for action in map(str, self.player.action.values):
            if (states := self.states_of(moves, action)).satisfiable():
                self.choices = self.choices | {action: self.choices.get(action, states) | states}

    def remove(self, moves: Bdd) -> None:
        moves &= self.editable
        self.choices = {name: states & ~self.states_of(moves, name) for name, states in self.choices.items()}

    def withdraw(self, action: str, states: Bdd) -> None:
        """Removes the action wherever the agent may be in these states of the game."""
        self.remove(self.knower.may(states) & self.taking(action))


class Menus:
    """At first, everything that looks useful. Under a safety goal, everything."""

    def __init__(self, base: Strategy, observers: Sequence[Observer], prospects: Prospects) -> None:
        self.base, self.arena, self.prospects = base, base.arena, prospects
        self.states = prospects.live_in(base.arena)
        self.hopes = hopes_of(base.arena, self.states)
        self._menus = [self._menu(observer) for observer in observers]
        self.plans = Plans.ALL if self.hopes.is_whole else Plans.SOME
        if self.hopes.has_dropped:
            self.narrow_to(Plans.COMPATIBLE)

    def __iter__(self) -> Iterator[Menu]:
        return iter(self._menus)

    def __len__(self) -> int:
        return len(self._menus)

    @property
    def rules(self) -> list[Bdd]:
        return [menu.rule for menu in self]

    def saved(self) -> tuple[list[Menu], Plans]:
        return list(map(copy, self)), self.plans

    def restore(self, saved: tuple[list[Menu], Plans]) -> None:
        self._menus, self.plans = saved

    def narrow_to(self, plans: Plans) -> None:
        self.plans = max(self.plans, plans, key=list(Plans).index)

    def offering(self, choosers: int | None = None) -> Offering:
        """Only so many agents have a choice, and the rest fall back."""
        rules: dict[str, Rule] = {}
        first: dict[str, Bdd] = {}
        for number, menu in enumerate(self):
            rule = menu.rule if choosers is None or number < choosers else menu.fallback
            rules[menu.player.name] = Rule(rule, tuple(menu.knower.memories))
            first[menu.player.name] = rule if rule == menu.fallback else menu.first(rule)
        order = {menu.player.name: tuple(menu.choices) for menu in self}
        return Offering(self.arena, rules, self.base, first, order, self.plans)

    def _menu(self, observer: Observer) -> Menu:
        arena, (player,) = self.arena, observer.members
        memories = () if arena.game.task.memoryless else observer.memories
        knower = Knower(arena.system, player.view, memories)
        planned = self.base.rules[player.name].action
        if arena.goal.kind == "safety":
            menu = Menu(player, knower, {}, planned)
            menu.add(player.enabled.diagram)
            return menu
        if observer.sees_goal and meets(self.prospects.open, arena.goal.won):
            won = knower.may(self.states & arena.goal.won) & ~knower.may(self.states & ~arena.goal.won)
            planned = won.ite(resting_rule(arena.game, player), planned)
        return Menu(player, knower, dict(self.hopes.of(player, memories)), planned)
