"""From tables with punishments to machines.

A table says where every view leads. Those that the guarantees do not speak of may as well fall
either way, which leaves room to merge states and to shorten guards.
"""

from collections.abc import Iterator, Sequence

from attrs import evolve

from ...runtime.machine import Machine
from ..certify.stability import NO_GOAL, LoneDeviations, StableClaim
from ..certify.tables import Row, Table
from ..game.block import Block, now_bits
from ..game.system import System
from ..logic.bdd import Bdd, and_exists, meets
from ..solve.symbolic.beliefs import explore
from .acceptance import Draft, DraftState
from .finish import finish
from .observers import Observer
from .outputs import Output


def trimmed(claim: StableClaim, tables: Sequence[Table], *, patient: bool) -> Iterator[dict[str, Machine]]:
    """At first it ignores steps in which two losers deviate, since "exactly one door is open" is long."""
    runs = LoneDeviations(claim.game, tables, dict.fromkeys(claim.losers, NO_GOAL))
    systems = [runs.with_free_winners] * (len(claim.losers) > 1) + [runs.product.free]
    for system in systems:
        trimmer = _Trimmer(runs, system, patient)
        machines: dict[str, Machine] = {}
        for table, block in zip(tables, runs.product.blocks, strict=True):
            observer = Observer(table.name, table.members, table.members[0].view, ())
            machines[table.name] = finish(claim, observer, trimmer.draft(table, block))
        yield machines


def shifted(row: Row, offset: int) -> Row:
    return evolve(row, edges=tuple((guard, target + offset) for guard, target in row.edges))


class _Trimmer:
    """Keeps the steps of `system` until some machine fails, and any step during a punishment."""

    def __init__(self, runs: LoneDeviations, system: System, patient: bool) -> None:
        product = runs.product
        self._game = game = product.game.system
        self._machine_bits = game.manager.cube(now_bits(product.blocks))
        calm = system.graph.closure(system.initial, product.alive)
        unread = (system.now | system.next) - now_bits(product.blocks) - game.next
        self._next_views = game.unprimed(system.graph.edges.product(calm, unread))
        deviator = runs.system.all_but(product.free.state)
        calm, lone = calm.exists(deviator), runs.system.reachable.exists(deviator)
        self._punishing = lone & ~calm
        if patient:
            self._next_views |= calm | lone

    def draft(self, table: Table, block: Block) -> Draft:
        def expand(state: int) -> Iterator[tuple[Bdd, int]]:
            views = self._views(block.at(state))
            if state == table.initial:
                views |= self._game.initial
            moves = () if table.rows[state].failed else table.moves(state)
            return ((guard & views, target) for guard, target in moves if meets(guard, views))

        graph = explore([(self._game.manager.true, table.initial)], expand, len(table.rows))
        assert graph
        rows = zip(graph.nodes, graph.edges[1:], strict=True)
        kept = [shifted(evolve(table.rows[state], edges=edges), -1) for state, edges in rows]
        true = self._game.manager.true
        states = (DraftState(Output(row.offers), true, row.edges, row.accepting, row.failed) for row in kept)
        return Draft(tuple(states), all(views.valid() for row in kept for _, views in row.offers))

    def _views(self, state: Bdd) -> Bdd:
        """Those that a machine may read next, in this state of its own."""
        punishing = and_exists(self._punishing, state, self._machine_bits)
        return and_exists(self._next_views, state, self._machine_bits) | self._game.graph.after(punishing)
