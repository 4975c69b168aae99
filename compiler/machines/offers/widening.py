"""Widens a strategy into offers among which the team may choose freely, and still win.

It starts from every action that looks useful, and lets each counterexample remove the offers that caused
it. An agent with no offer left does what the strategy says, so at worst the strategy itself remains.
In `tests/cases/bridge.team` both cars hope to enter, which may crash them, so the second is not offered
that while the first is. Compare the permissive templates of Anand, Nayak and Schmuck (2023).
"""

from collections.abc import Iterator, Sequence

from attrs import evolve

from ...base.context import current
from ...game.cycles import Cycles, FairHull
from ...game.system import System
from ...logic.bdd import Bdd, and_exists, meets, within
from ...logic.ltl.acceptance import ACCEPT
from ...model.results import Plans
from ...solve.strategy import Strategy, resting_rule
from ...solve.symbolic.prospects import Prospects
from ..observers import Observer, Projector
from .livelocks import Livelocks
from .menus import Menus
from .offering import Offering

_IMAGES_OF_A_ROUND = 20  # The least that a round counts for.
_DEEP_ROUND = 300  # Images. Deeper searches go through larger sets.


class Allowance:
    """The work that is left for all the offers of one strategy."""

    def __init__(self) -> None:
        self._left = current().effort.widening_work
        self.first_size = 0  # The nodes of the offers, before any was removed.

    def rounds(self, menus: Menus, *, is_optional: bool = False) -> Iterator[None]:
        """Each is charged for its images, by the size of what they pass over. One that is optional is taken
        only if it looks cheap, and the others only if the offers are not too large."""
        arena, effort = menus.arena, current().effort
        fixed = menus.states.node_count() + sum(part.diagram.node_count() for part in arena.system.conjuncts)
        passes = 1 + len(arena.system.fairness) + len(arena.goal.marks)
        self.first_size = self.first_size or sum(rule.node_count() for rule in menus.rules)
        while (
            self._left > 0
            and (offers := sum(rule.node_count() for rule in menus.rules)) <= effort.offer_nodes
        ):
            if is_optional and (fixed + offers) * passes > effort.guiding_nodes:
                return
            before = arena.manager.images
            try:
                yield
            finally:
                images = arena.manager.images - before + _IMAGES_OF_A_ROUND
                self._left -= images * (1 + images // _DEEP_ROUND) * (fixed + offers)


class Widening:
    def __init__(
        self,
        base: Strategy,
        observers: Sequence[Observer],
        prospects: Prospects,
        allowance: Allowance,
        *,
        wins: bool,
    ) -> None:
        """If `base` is not known to win, it only says what to do when nothing looks useful."""
        self._menus = Menus(base, observers, prospects)
        self._base, self._arena, self._manager = base, base.arena, base.arena.manager
        self._prospects, self._livelocks = prospects, Livelocks(self._menus)
        self._bad, self._allowance = prospects.ruined, allowance
        self._on_plan = self._keep_plan(observers) if wins else {}

    def widest(self) -> Offering | None:
        """None if effort runs out, or nothing wins."""
        menus, on_plan = self._menus, self._on_plan
        saved = menus.saved()
        is_plain = bool(on_plan) and all(within(on_plan[menu.player.name], menu.settled) for menu in menus)
        # How the base recovers from a detour may not fit with the others' choices, so it waits to be needed.
        for menu in menus if on_plan and not is_plain else ():
            menu.fallback = on_plan[menu.player.name].ite(
                menu.planned, resting_rule(self._arena.game, menu.player)
            )
        reached = self._base.system.reachable if is_plain else self._won()
        reached = reached and (reached if is_plain else self._straightened(reached))
        found = reached and self._guiding_strays(reached)
        menus.restore(saved)
        return found

    def narrowest(self) -> Offering:
        """The base's own runs, with what looks useful to an agent that has left them."""
        for menu in self._menus:
            menu.remove(self._on_plan[menu.player.name])
        self._menus.narrow_to(Plans.SOME)
        return self._guiding_strays(self._base.system.reachable)

    def _keep_plan(self, observers: Sequence[Observer]) -> dict[str, Bdd]:
        """Chaining backward misses work that only guards against harm, or that only tells or finds out."""
        seen = Projector(observers, self._arena.system.now)(
            self._base.system.reachable & self._prospects.promising
        )
        on_plan = {menu.player.name: menu.knower.may(seen[menu.player.name]) for menu in self._menus}
        for menu in self._menus:
            work = on_plan[menu.player.name] & menu.planned & ~self._arena.idle(menu.player)
            if not within(work, menu.rule & self._manager.any_of(menu.choices.values())):
                self._menus.narrow_to(Plans.SOME)
                menu.add(work)
        return on_plan

    def _won(self) -> Bdd | None:
        """Removes offers until every choice wins, and returns the states that they reach."""
        excused = self._prospects.excused
        for _ in self._allowance.rounds(self._menus):
            if meets(self._arena.system.initial, self._bad):
                return None
            offering = self._menus.offering()
            graph = offering.system.graph
            reached = graph.closure(self._arena.system.initial, ~self._bad & ~excused)
            is_safe = not meets(self._prospects.seen, self._bad) or (
                not meets(graph.after(reached), self._bad)
                if excused.satisfiable()
                else not graph.leads(reached, ~reached)
            )
            if not is_safe or meets(reached, offering.doomed):
                self._recover()
                self._make_safe(reached)
            elif lost := next(self._losing_cycles(offering, reached), None):
                self._break(*lost)
            else:
                return reached
            self._menus.narrow_to(Plans.COMPATIBLE)
        return None

    def _straightened(self, reached: Bdd) -> Bdd:
        """While a teammate is slow, an agent may go round in circles and still win. That is needless, and
        would keep progress from rising, so such offers go for as long as the rest win."""
        arena, goal, menus = self._arena, self._arena.goal, self._menus
        if goal.kind == "safety" or not arena.system.fairness:
            return reached
        others = (arena.idle(player) for player in arena.game.players.values() if player not in arena.team)
        busy = [*others, ~arena.system.unchanged]
        fruitless = ~goal.won & ~self._manager.any_of(goal.met[leaf] for leaf in goal.recurring)
        for _ in self._allowance.rounds(menus, is_optional=True):
            system = evolve(menus.offering().system.restricted(busy), fairness=())
            hull = Cycles(system, reached & fruitless).find(ACCEPT, ())
            saved, bad = menus.saved(), self._bad
            if not (hull and self._livelocks.broken(system, hull) and (fewer := self._won())):
                menus.restore(saved)
                self._bad = bad
                break
            reached = fewer
        return reached

    def _guiding_strays(self, reached: Bdd) -> Offering:
        """An agent that has left the offers should not be offered what loses, either. That is not promised,
        so it gets little effort, and no offer changes where an agent may still be following them."""
        menus, prospects = self._menus, self._prospects
        others = menus.states & prospects.promising & ~reached & ~self._arena.goal.won
        if not others.satisfiable():
            return menus.offering()
        for menu in menus:
            menu.editable = ~menu.knower.may(reached)
        self._recover()
        if meets(prospects.seen, self._bad) and meets(self._arena.system.graph.after(others), self._bad):
            self._make_safe(others)
        for _ in self._allowance.rounds(menus, is_optional=True):
            lost = next(self._losing_cycles(menus.offering(), others & ~self._bad), None)
            if not lost:
                break
            self._break(*lost)
        return menus.offering()

    def _recover(self) -> bool:
        """Lets agents fall back on the base. Says whether that is new."""
        before = [menu.fallback for menu in self._menus]
        for menu in self._menus:
            if menu.fallback != menu.planned:
                menu.fallback = menu.editable.ite(menu.planned, menu.fallback)
        return before != [menu.fallback for menu in self._menus]

    def _losing_cycles(self, offering: Offering, states: Bdd) -> Iterator[tuple[System, FairHull]]:
        arena, goal = self._arena, self._arena.goal
        if goal.kind == "safety" and arena.game.task.is_always_fair:
            return
        region = states & ~goal.won
        if hull := Cycles(offering.system, region).find(goal.losing, goal.marks):
            yield offering.system, hull
        if offering.system.fairness != arena.system.fairness:
            system = offering.first_only().system
            if hull := Cycles(system, system.reachable & region).find(goal.losing, goal.marks):
                yield system, hull

    def _break(self, system: System, hull: FairHull) -> None:
        """Removes an offer that is taken on a losing cycle, or else marks such cycles as bad."""
        if self._livelocks.broken(system, hull) or self._recover():
            return
        goal = self._arena.goal
        settled = self._manager.all_of(menu.knower.states(menu.settled) for menu in self._menus)
        lost = Cycles(system, hull.states & settled).starts(goal.losing, goal.marks)
        self._bad |= lost if lost.satisfiable() else hull.states

    def _make_safe(self, states: Bdd) -> None:
        """Each agent in turn keeps what is safe while earlier ones choose, and later ones fall back."""
        fallen_back = self._menus.offering(0)
        graph = fallen_back.system.graph
        inside = self._menus.states & ~self._prospects.excused
        self._bad |= graph.closure(fallen_back.doomed | graph.before(self._bad), inside, backward=True)
        for menu, moves in zip(self._menus, self._risky(states & ~self._bad), strict=True):
            if moves.satisfiable():
                menu.remove(menu.knower.may(moves) & ~menu.fallback)

    def _risky(self, states: Bdd) -> Iterator[Bdd]:
        """For each agent, its moves that may lead to a bad state. Its offers may change before the next."""
        arena, manager = self._arena, self._manager
        if arena.game.is_wide:
            for number, menu in enumerate(self._menus, 1):
                system = self._menus.offering(number).system
                bad = states & system.primed(self._bad)
                yield system.steps.product(bad, system.outcome_bits.difference(menu.player.action.now))
            return
        moves = states & arena.control.enabled
        risky = moves & (arena.dead_ends | ~arena.control.into(~self._bad, moves))
        later = [manager.true]
        for menu in reversed(list(self._menus)[1:]):
            later.append(later[-1] & menu.knower.states(menu.fallback))
        actions = manager.cube(arena.control.action_bits)
        for menu in self._menus:
            manager.checkpoint()
            yield and_exists(risky, later.pop(), actions.exists(menu.own))
            risky = and_exists(risky, menu.knower.states(menu.rule), menu.own)
