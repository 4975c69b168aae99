"""Widens a strategy into offers among which the team may choose freely, and still win.

It starts from every action that looks useful, and lets each counterexample remove the offers that caused
it. An agent with no offer left does what the strategy says, so at worst the strategy itself remains.
In `tests/cases/bridge.team` both cars hope to enter, which may crash them, so the second is not offered
that while the first is. In a warehouse, picking a shelf up and dropping it may go on for ever, so `drop`
goes, as it is further from the goal. Compare the permissive templates of Anand, Nayak and Schmuck (2023).
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from ..game.cycles import Cycles, FairHull
from ..game.game import Player
from ..game.knowledge import Knower
from ..game.system import System
from ..game.traces import lasso
from ..logic.bdd import Bdd, and_exists, meets, within
from ..logic.expr import Chose
from ..logic.ltl.acceptance import complement
from ..model.results import Plans
from ..solve.strategy import Strategy, resting_rule
from ..solve.symbolic.arena import Rule
from ..solve.symbolic.prospects import Prospects
from ..solve.uniform.hopeful import Hopes, first_of
from .observers import Observer, Projector
from .offering import Offering

_MOST_NODES = 60_000  # Of the offers and the states that they reach, summed over the rounds.
_NODES_OF_A_ROUND = 300  # The least that a round counts for.
_SMALL_TEAM = 8
_MOST_LAYERS = 64


class _Menu:
    """What one agent is offered so far."""

    def __init__(self, player: Player, knower: Knower, choices: dict[str, Bdd], fallback: Bdd) -> None:
        self.player, self.knower, self.choices = player, knower, choices
        self.planned = fallback  # What the base does.
        self.fallback = fallback  # What it is offered where it has no choices.
        self.own = player.action.manager.cube(player.action.now)

    @property
    def rule(self) -> Bdd:
        manager, choice = self.player.action.manager, self.player.action
        listed = manager.any_of(states & choice.equals(action) for action, states in self.choices.items())
        return listed | (self.fallback & ~manager.any_of(self.choices.values()))

    def first(self, rule: Bdd) -> Bdd:
        kept = and_exists(rule, self.planned, self.own)
        return kept.ite(self.planned, first_of(self.player, list(self.choices.items()), self.fallback))

    def states_of(self, moves: Bdd, action: str) -> Bdd:
        return and_exists(moves, self.player.action.equals(action), self.own)

    def remove(self, moves: Bdd) -> None:
        self.choices = {name: states & ~self.states_of(moves, name) for name, states in self.choices.items()}

    @property
    def settled(self) -> Bdd:
        """The local states in which nothing is left to remove."""
        return ~and_exists(self.rule, ~self.fallback, self.own)


class _Suspect(NamedTuple):
    menu: _Menu
    action: str
    step: Bdd
    is_prompt: bool


class Widening:
    def __init__(
        self, base: Strategy, observers: Sequence[Observer], prospects: Prospects, *, wins: bool
    ) -> None:
        """If `base` is not known to win, it only says what to do when nothing looks useful."""
        self._base, self._arena, self._manager = base, base.arena, base.arena.manager
        self._states, self._bad = prospects.live_in(base.arena), ~prospects.live
        self._live, self._is_threatened = prospects.live, prospects.live != prospects.seen
        self._hopes = Hopes(base.arena, self._states)
        self._plans = Plans.ALL if self._hopes.is_whole else Plans.SOME
        if self._plans is Plans.ALL and self._hopes.has_dropped:
            self._plans = Plans.COMPATIBLE
        self._menus = [self._menu(observer, prospects) for observer in observers]
        self._on_plan: dict[str, Bdd] = {}
        if wins:
            self._keep_plan(observers)

    def widest(self) -> Offering | None:
        """None if effort runs out, or nothing wins."""
        saved = [dict(menu.choices) for menu in self._menus]
        is_plain = bool(self._on_plan) and all(
            within(self._on_plan[menu.player.name], menu.settled) for menu in self._menus
        )
        # How the base recovers from a detour may not fit with the others' choices, so it waits to be needed.
        for menu in self._menus if self._on_plan and not is_plain else ():
            resting = resting_rule(self._arena.game, menu.player)
            menu.fallback = self._on_plan[menu.player.name].ite(menu.planned, resting)
        reached = self._base.system.reachable if is_plain else self._won()
        self._recover(reached or self._manager.false)
        found = reached and self._made_safe_outside(reached)
        for menu, choices in zip(self._menus, saved, strict=True):
            menu.choices = choices
        return found

    def narrowest(self) -> Offering:
        """The base's own runs, with what looks useful to an agent that has left them."""
        self._recover(self._manager.false)
        for menu in self._menus:
            menu.remove(self._on_plan[menu.player.name])
        self._plans = Plans.SOME
        return self._made_safe_outside(self._base.system.reachable)

    def _recover(self, kept: Bdd) -> bool:
        """Lets agents fall back on the base, but for where they may be in the `kept` states. Is that new?"""
        waiting = [menu for menu in self._menus if menu.fallback != menu.planned]
        for menu in waiting:
            menu.fallback = menu.knower.may(kept).ite(menu.fallback, menu.planned)
        return bool(waiting)

    def _menu(self, observer: Observer, prospects: Prospects) -> _Menu:
        arena, (player,) = self._arena, observer.members
        memories = () if arena.game.task.memoryless else observer.memories
        knower = Knower(arena.system, player.view, memories)
        fallback = self._base.rules[player.name].action
        if arena.goal.kind == "safety":
            own = self._manager.cube(player.action.now)
            actions = map(str, player.action.values)
            choices = {
                name: and_exists(player.enabled.diagram, player.action.equals(name), own) for name in actions
            }
            return _Menu(player, knower, choices, fallback)
        if observer.sees_goal and meets(prospects.open, arena.goal.won):
            won = knower.may(self._states & arena.goal.won) & ~knower.may(self._states & ~arena.goal.won)
            fallback = won.ite(resting_rule(arena.game, player), fallback)
        return _Menu(player, knower, dict(self._hopes.of(player, memories)), fallback)

    def _keep_plan(self, observers: Sequence[Observer]) -> None:
        """Chaining backward misses work that only guards against harm, or that only tells or finds out."""
        system = self._arena.system
        seen = Projector(observers, system.now)(self._base.system.reachable)
        for menu in self._menus:
            player = menu.player
            on_plan = self._on_plan[player.name] = menu.knower.may(seen[player.name])
            work = on_plan & menu.fallback & ~self._arena.idle(player)
            if not within(work, menu.rule & self._manager.any_of(menu.choices.values())):
                self._plans = Plans.SOME
                for action in map(str, player.action.values):
                    if (states := menu.states_of(work, action)).satisfiable():
                        menu.choices[action] = menu.choices.get(action, states) | states

    def _offering(self, menus: int | None = None) -> Offering:
        """Only so many agents have a choice."""
        rules: dict[str, Rule] = {}
        first: dict[str, Bdd] = {}
        for number, menu in enumerate(self._menus):
            rule = menu.rule if menus is None or number < menus else menu.fallback
            rules[menu.player.name] = Rule(rule, tuple(menu.knower.memories))
            first[menu.player.name] = rule if rule == menu.fallback else menu.first(rule)
        order = {menu.player.name: tuple(menu.choices) for menu in self._menus}
        return Offering(self._arena, rules, self._base, first, order, self._plans)

    def _won(self) -> Bdd | None:
        """Removes offers until every choice wins, and returns the states that they reach."""
        arena, spent = self._arena, 0
        while within(arena.system.initial, ~self._bad):
            offering = self._offering()
            spent += _NODES_OF_A_ROUND + sum(rule.action.node_count() for rule in offering.rules.values())
            if spent > _MOST_NODES:
                return None
            system = offering.system
            reached = system.graph.closure(system.initial, ~self._bad)
            if not system.graph.is_closed(reached) or meets(reached, offering.doomed):
                self._recover(self._manager.false)
                self._make_safe(reached, self._manager.false)
            elif lost := next(self._losing_cycles(offering, reached), None):
                self._break(*lost)
            else:
                return reached
            spent += reached.node_count()
            self._plans = max(self._plans, Plans.COMPATIBLE, key=list(Plans).index)
        return None

    def _losing_cycles(self, offering: Offering, reached: Bdd) -> Iterator[tuple[System, FairHull]]:
        arena, goal = self._arena, self._arena.goal
        if goal.kind == "safety" and arena.game.task.is_always_fair:
            return
        losing, region = complement(goal.acceptance), reached & ~goal.won
        if hull := Cycles(offering.system, region).find(losing, goal.marks):
            yield offering.system, hull
        if offering.system.fairness != arena.system.fairness:
            system = offering.first_only().system
            if hull := Cycles(system, system.reachable & region).find(losing, goal.marks):
                yield system, hull

    def _made_safe_outside(self, reached: Bdd) -> Offering:
        """An agent that has left the offers should not be offered what loses, either."""
        others = self._states & ~reached
        is_threatened = self._is_threatened or self._bad != ~self._live
        if (
            is_threatened
            and others.satisfiable()
            and meets(self._arena.system.graph.after(others), self._bad)
        ):
            self._make_safe(others, reached)
        return self._offering()

    def _make_safe(self, states: Bdd, kept: Bdd) -> None:
        """Each agent in turn keeps what is safe while those before it choose, and those after it fall back.

        No offer changes in a local state that may be one of the `kept` states.
        """
        fallen_back = self._offering(0)
        doomed = fallen_back.doomed | fallen_back.system.graph.before(self._bad)
        self._bad |= fallen_back.system.graph.closure(doomed, self._states, backward=True)
        for menu, moves in zip(self._menus, self._risky(states & ~self._bad), strict=True):
            if moves.satisfiable():
                menu.remove(menu.knower.may(moves) & ~menu.fallback & ~menu.knower.may(kept))

    def _risky(self, states: Bdd) -> Iterator[Bdd]:
        """For each agent, its moves that may lead to a bad state. Its offers may change before the next."""
        arena, manager = self._arena, self._manager
        if arena.game.is_wide:
            for number, menu in enumerate(self._menus, 1):
                system = self._offering(number).system
                bad = states & system.primed(self._bad)
                yield system.steps.product(bad, system.outcome_bits.difference(menu.player.action.now))
            return
        moves = states & arena.control.enabled
        risky = moves & (arena.dead_ends | ~arena.control.into(~self._bad, moves))
        later = [manager.true]
        for menu in reversed(self._menus[1:]):
            later.append(later[-1] & menu.knower.states(menu.fallback))
        actions = manager.cube(arena.control.action_bits)
        for menu in self._menus:
            manager.checkpoint()
            yield and_exists(risky, later.pop(), actions.exists(menu.own))
            risky = and_exists(risky, menu.knower.states(menu.rule), menu.own)

    def _break(self, system: System, hull: FairHull) -> None:
        """Removes an offer that is taken on a losing cycle, or else marks such cycles as bad."""
        suspects = list(self._suspects(system, lasso(system, hull).cycle))
        if self._drop_spoilers(suspects) or self._drop_setbacks(hull.states):
            return
        if not suspects and self._recover(self._manager.false):
            return
        if not suspects:
            goal = self._arena.goal
            settled = self._manager.all_of(menu.knower.states(menu.settled) for menu in self._menus)
            cycles = Cycles(self._offering(0).system, hull.states & settled)
            lost = cycles.starts(complement(goal.acceptance), goal.marks)
            self._bad |= lost if lost.satisfiable() else hull.states
            return
        menu, action, step, is_prompt = max(
            reversed(suspects),
            key=lambda each: (each.is_prompt, self._hopes.depth(each.menu.player, each.action)),
        )
        taken = menu.player.action.equals(action)
        steps = taken & self._prompt(system, menu.player) if is_prompt else taken
        states = _recurring(system, hull, steps) | system.one_of(step)
        self._drop_detours(action, hull.states)
        menu.remove(menu.knower.may(states) & taken)

    def _drop_spoilers(self, suspects: Sequence[_Suspect]) -> bool:
        """If an offer on the cycle undoes a part of the goal, its whole family goes where it does so."""
        spoiling = self._hopes.spoiling
        families = {
            _family(each.action)
            for each in suspects
            if meets(each.step, spoiling[Chose(each.menu.player.name, each.action)])
        }
        before = [menu.rule for menu in self._menus]
        for menu in self._menus:
            for name in [name for name in menu.choices if _family(name) in families]:
                menu.choices[name] &= ~menu.knower.may(self._states & spoiling[Chose(menu.player.name, name)])
        return before != [menu.rule for menu in self._menus]

    def _drop_setbacks(self, states: Bdd) -> bool:
        """Removes the offers after which the goal is further away than after waiting. Were there any?"""
        goal, system = self._arena.goal, self._arena.system
        states |= self._states & goal.achieved & system.graph.before(states)
        before = [menu.rule for menu in self._menus]
        for menu, setbacks in zip(self._menus, self._setbacks, strict=False):
            menu.remove(menu.knower.may(setbacks & states))
        return before != [menu.rule for menu in self._menus]

    @cached_property
    def _setbacks(self) -> Sequence[Bdd]:
        """For each agent, as it acts alone. Distances are those of a world in which everyone helps."""
        arena, system = self._arena, self._arena.system
        if arena.game.is_wide or len(arena.goal.endless) > 1 or len(self._menus) > _SMALL_TEAM:
            return ()
        layers = system.graph.layers(arena.goal.achieved, self._states, backward=True)
        nearer = [system.primed(states) for states in islice(accumulate(layers, Bdd.__or__), _MOST_LAYERS)]

        def setbacks(menu: _Menu) -> Iterator[Bdd]:
            player = menu.player
            alone = self._manager.all_of(arena.idle(other) for other in arena.team if other is not player)
            alone &= self._states & self._prompt(system, player)
            for states in nearer:
                moves = system.steps.product(
                    alone & states, system.outcome_bits.difference(player.action.now)
                )
                yield and_exists(moves, arena.idle(player), menu.own) & ~moves

        return [self._manager.any_of(setbacks(menu)) for menu in self._menus]

    def _suspects(self, system: System, cycle: Sequence[Bdd]) -> Iterator[_Suspect]:
        for menu in self._menus:
            unsettled, prompt = ~menu.settled, self._prompt(system, menu.player)
            for step in cycle:
                if meets(step, unsettled):
                    action = self._arena.game.step(step).actions[menu.player.name]
                    yield _Suspect(menu, action, step, meets(step, prompt))

    def _prompt(self, system: System, player: Player) -> Bdd:
        """The steps in which it is not delayed."""
        pairs = zip(system.fairness, self._arena.game.task.fairness, strict=False)
        return next((steps for steps, fair in pairs if fair.agent == player.name), self._manager.true)

    def _drop_detours(self, action: str, states: Bdd) -> None:
        """The rest of an action's family is as needless, for whoever is offered something nearer the goal."""
        for menu in self._menus:
            depths = {name: self._hopes.depth(menu.player, name) for name in menu.choices}
            local = menu.knower.may(states)
            for name in [name for name in menu.choices if _family(name) == _family(action)]:
                nearer = (each for other, each in menu.choices.items() if 0 <= depths[other] < depths[name])
                menu.choices[name] &= ~(local & self._manager.any_of(nearer))


def _family(action: str) -> str:
    return action.partition("[")[0]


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
