"""Guarantee 6: no loser can win by deviating alone, and those who punish it are paid.

The others' machines are fixed, so the loser's best reply is a path: if it can win at all, it wins on
some cycle of the product in which it alone is free. No game need be solved.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

from attrs import evolve, frozen

from ...runtime.machine import Machine
from ..game.cycles import Cycles
from ..game.game import Game
from ..game.goal_product import Goal, watch
from ..game.traces import lasso, path_to
from ..logic.bdd import Bdd, meets
from ..logic.ltl.acceptance import ACCEPT
from ..logic.ltl.automaton import Monitor
from .certifier import Claim
from .product import Product
from .shape import shape_violations, wrong_endings
from .tables import Row, Table
from .violation import Guarantee, Violation

NO_GOAL = Monitor((), ACCEPT)


class LoneDeviations:
    """The runs on which all do as their machines ask, but for at most one of `losers`.

    A variable that never changes says which, so that one search covers them all.
    """

    def __init__(self, game: Game, tables: Sequence[Table], losers: Mapping[str, Monitor]) -> None:
        self.product = product = Product(game, NO_GOAL, tables)
        self.goals: dict[str, Goal] = {}
        watched = product.free
        for name, monitor in losers.items():
            watched, self.goals[name] = watch(watched, game.encoder, monitor)
        system, (deviator,) = watched.with_constants([("who deviates", len(losers) + 1, -1)])
        self.nobody = deviator.at(0)
        self.by = {name: deviator.at(number) for number, name in enumerate(losers, 1)}
        asked = {player.name: steps for player, steps in product.offered.items()}
        self.with_free_winners = system.restricted(self.by[name] | asked[name] for name in losers)
        self.system = self.with_free_winners.restricted(asked[name] for name in asked if name not in losers)


@frozen(eq=False, repr=False, slots=False)
class StableClaim(Claim):
    """That the machines are an equilibrium. `monitor` is for the formula and the winners' goals."""

    losers: Mapping[str, Monitor]  # What each wants.

    def guarantees(self, machines: Collection[Machine]) -> set[Guarantee]:
        return {*super().guarantees(machines), Guarantee.STABLE}

    def _violations(self, machines: Collection[Machine], product: Product) -> Iterator[Violation]:
        tables = product.tables
        for machine, table in zip(machines, tables, strict=True):
            yield from shape_violations(self.game, "ongoing", machine, table)
        # Whatever the goal's kind, a punisher may stop accepting and be paid again.
        product.kind = "ongoing"
        yield from product.failures()
        for number, machine in enumerate(machines):
            violations = shape_violations(self.game, self.kind, machine, _as_followed(product, number))
            yield from (each for each in violations if each.guarantee is Guarantee.PAID_ONCE)
        yield from _Stability(LoneDeviations(self.game, tables, self.losers)).violations()
        yield from wrong_endings(self.kind, machines)
        yield from product.honesty_violations()


def _as_followed(product: Product, number: int) -> Table:
    """The states and edges of a table that are used when nobody deviates."""
    system, table, block = product.following, product.tables[number], product.blocks[number]
    hidden = system.all_but(table.members[0].view)
    rows: list[Row] = []
    for state, row in enumerate(table.rows):
        here = system.reachable & block.at(state)
        if here.satisfiable() or state == table.initial:
            later = system.graph.after(here)
            views = (later | system.initial if state == table.initial else later).exists(hidden)
            rows.append(evolve(row, edges=tuple((guard & views, target) for guard, target in row.edges)))
        else:
            rows.append(Row((), (), failed=True))
    return evolve(table, rows=tuple(rows))


class _Stability:
    def __init__(self, runs: LoneDeviations) -> None:
        self._runs = runs
        self._system = runs.system
        self._manager = runs.system.manager

    def violations(self) -> Iterator[Violation]:
        yield from self._safety_violations()
        yield from self._gains()
        yield from self._unpaid()

    def _states(self, name: str) -> Bdd:
        """Those that can be reached while this agent follows its machine."""
        return self._system.reachable & ~self._runs.by.get(name, self._manager.false)

    def _deviator(self, states: Bdd) -> tuple[str, Bdd]:
        return next((name, states & by) for name, by in self._runs.by.items() if meets(states, by))

    def _safety_violations(self) -> Iterator[Violation]:
        product = self._runs.product
        for table, block in zip(product.tables, product.blocks, strict=True):
            (player,) = table.members
            if (stuck := self._states(player.name) & ~product.able(player)).satisfiable():
                failed = stuck & block.among(state for state, row in enumerate(table.rows) if row.failed)
                what = "fails" if failed.satisfiable() else "asks for an action that is not enabled"
                name, states = self._deviator(failed if failed.satisfiable() else stuck)
                cause = f"the machine of {player.name} {what} after {name} deviates"
                yield Violation(Guarantee.STABLE, cause, partial(path_to, self._system, states))

    def _gains(self) -> Iterator[Violation]:
        for name, goal in self._runs.goals.items():
            cycles = Cycles(self._system, self._system.reachable & self._runs.by[name] & ~goal.lost)
            if hull := cycles.find(goal.acceptance, goal.marks):
                cause = f"{name} can win by deviating alone"
                yield Violation(Guarantee.STABLE, cause, partial(lasso, self._system, hull))

    def _unpaid(self) -> Iterator[Violation]:
        """A loser may be one of several who could have deviated. It need be paid only for work."""
        product, system = self._runs.product, self._system
        for table, block, accepting in zip(product.tables, product.blocks, product.accepting, strict=True):
            unpaid = self._states(table.name) & ~block.among(accepting)
            if table.name in self._runs.by:
                (player,) = table.members
                work = product.offered[player] & ~product.game.idle_choices(player)
                working = work.exists(self._manager.cube(player.action.now))
                unpaid = system.graph.closure(working, unpaid)
            if unpaid.satisfiable() and (hull := Cycles(system, unpaid).find(ACCEPT, ())):
                name, states = self._deviator(hull.states)
                cause = f"{table.name} may never be paid again after {name} deviates"
                yield Violation(Guarantee.STABLE, cause, partial(lasso, system, evolve(hull, states=states)))
