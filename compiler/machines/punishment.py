"""Adds punishments to the machines that keep to an equilibrium's run.

Each loser in turn is left free against those machines. Where it first makes one of them fail, the
others instead go on to new states, which follow a strategy that makes it lose. In `deterrent.team`
the guard's machine would fail on `door`; now it asks for `lock` there, and accepts once that is done.
The deviator's own machine still fails, which keeps acceptance honest.

That needs the machines to know enough of the run to tell who deviated, and how far its goal has come.
If they do not, they are first unrolled, to one state for each step of the run. Nothing here is trusted.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from attrs import evolve, frozen

from ...runtime.machine import Machine
from ..certify.stability import LoneDeviations, StableClaim
from ..certify.tables import Row, Table, table_of
from ..game.block import Edges, next_bits, now_bits
from ..game.cycles import Cycles
from ..game.game import Game, Player
from ..game.traces import lasso
from ..logic.bdd import Bdd, and_exists, first_solution, meets
from ..logic.ltl.acceptance import ACCEPT
from ..solve.equilibria.strategies import Progress, punishment
from ..solve.strategy import Strategy, resting_rule
from .allowed_runs import AllowedRuns, Tolerance
from .minimise import shifted, trimmed
from .observers import Observer, observer_for
from .outputs import asks_of
from .quotient import MachineSizeError, quotient

_MOST_EDGES = 40_000


@frozen(eq=False)
class _Alarm:
    """Deviations that call for one punishment."""

    suspects: Mapping[str, Sequence[Progress]]
    steps: Bdd  # Over the machines' states before the deviation, and the game's state after it.


def with_punishments(
    claim: StableClaim, machines: Mapping[str, Machine], max_memory: int
) -> Iterator[dict[str, Machine]]:
    """Candidates for the certifier, best first."""
    game = claim.game
    given = LoneDeviations(game, [table_of(game, machine) for machine in machines.values()], claim.losers)
    may_be_patient = not any(machine.clocked for machine in machines.values())
    for patient in (True, False) if may_be_patient else (False,):
        for unrolls in (False, True):
            runs = LoneDeviations(game, _unrolled(given, patient), claim.losers) if unrolls else given
            with suppress(MachineSizeError):
                if tables := _grafted(claim, runs, patient, max_memory):
                    yield from trimmed(claim, tables, patient=patient)


def _unrolled(runs: LoneDeviations, patient: bool) -> list[Table]:
    """Tables that do the same on the run, with a state for each of its steps, and fail anywhere else."""
    system, game = runs.system, runs.product.game
    start = system.initial & runs.nobody
    hull = Cycles(system, system.graph.closure(start)).find(ACCEPT, ())
    assert hull
    trace = lasso(system, hull, start)
    steps = (*trace.prefix, *trace.cycle)
    views = [game.system.one_of(step) for step in steps]
    failed = len(steps) + 1
    edges: list[Edges] = [((views[0], 1),)]
    for at, view in enumerate(views):
        later = at + 1 if at + 1 < len(steps) else len(trace.prefix)
        stays = view if patient else game.manager.false
        edges.append(((views[later] & ~stays, later + 1), (~views[later] & ~stays, failed)))
    tables: list[Table] = []
    for table, block in zip(runs.product.tables, runs.product.blocks, strict=True):
        states = [table.initial, *(block.position(first_solution(step)) for step in steps)]
        rows = [evolve(table.rows[state], edges=out) for state, out in zip(states, edges, strict=True)]
        tables.append(
            Table(table.name, table.members, table.reads, (*rows, Row(rows[0].action, (), failed=True)))
        )
    return tables


def _alarms(runs: LoneDeviations) -> list[_Alarm]:
    """The steps on which a machine first fails, by who may have caused them and with what progress."""
    system, product = runs.system, runs.product
    manager, game = system.manager, product.game.system
    calm = system.graph.closure(system.initial, product.alive)
    kept = now_bits(product.blocks) | game.next
    alarms: list[_Alarm] = []
    for name, goal in runs.goals.items():
        blocks = [each.block for each in goal.memories]
        unread = (system.now | system.next) - kept - next_bits(blocks)
        breaks = system.graph.edges.product(calm & runs.by[name] & system.primed(~product.alive), unread)
        for value, steps in system.each_of(breaks, next_bits(blocks)):
            progress = tuple(block.position(first_solution(value), next=True) for block in blocks)
            steps = game.unprimed(steps.exists(manager.cube(next_bits(blocks))))
            alarms = list(_refined(alarms, name, progress, steps))
    return alarms


def _refined(alarms: Sequence[_Alarm], name: str, progress: Progress, steps: Bdd) -> Iterator[_Alarm]:
    for alarm in alarms:
        if meets(alarm.steps, ~steps):
            yield evolve(alarm, steps=alarm.steps & ~steps)
        if meets(alarm.steps, steps):
            options = (*alarm.suspects.get(name, ()), progress)
            yield _Alarm({**alarm.suspects, name: options}, alarm.steps & steps)
        steps &= ~alarm.steps
    if steps.satisfiable():
        yield _Alarm({name: (progress,)}, steps)


def _grafted(claim: StableClaim, runs: LoneDeviations, patient: bool, max_memory: int) -> list[Table] | None:
    """None if some deviation cannot be punished."""
    game, product = claim.game, runs.product
    machine_bits = game.manager.cube(now_bits(product.blocks))
    drafts = [[*table.rows, Row(table.rows[0].action, (), failed=True)] for table in product.tables]
    for alarm in _alarms(runs):
        start = alarm.steps.exists(machine_bits)
        strategy = punishment(game, start, alarm.suspects, claim.losers, max_memory)
        if not strategy:
            return None
        punishers = _punishers(strategy, patient)
        for table, block, rows in zip(product.tables, product.blocks, drafts, strict=True):
            added = punishers.get(table.name) or _bystander(game, table.members[0], alarm)
            first, *rest = (shifted(row, len(rows) - 1) for row in added)
            for state in range(len(table.rows)):
                views = and_exists(alarm.steps, block.at(state), machine_bits)
                for guard, target in first.edges:
                    rows[state] = _diverted(rows[state], guard & views, target)
            rows += rest
    return [evolve(table, rows=tuple(rows)) for table, rows in zip(product.tables, drafts, strict=True)]


def _diverted(row: Row, views: Bdd, target: int) -> Row:
    if not views.satisfiable():
        return row
    return evolve(row, edges=(*((guard & ~views, old) for guard, old in row.edges), (views, target)))


def _punishers(strategy: Strategy, patient: bool) -> dict[str, list[Row]]:
    """Row 0 is before the deviation. A punisher accepts when it has no work, or work that may never end."""
    arena, system = strategy.arena, strategy.system
    if not arena.team:
        return {}
    moves = strategy.moves_in(system.reachable)
    observers: list[Observer] = []
    for player in arena.team:
        working = arena.control.states(moves & ~arena.idle(player))
        endless = arena.manager.any_of(hull.states for hull in Cycles(system, working).hulls(ACCEPT, ()))
        observers.append(
            evolve(observer_for(strategy, [player.name]), lap=endless.exists(system.all_but(player.view)))
        )
    projections = AllowedRuns(strategy, observers, None).projections(Tolerance.STRICT)
    punishers: dict[str, list[Row]] = {}
    for observer in observers:
        projection = projections[observer.name]
        asks = asks_of(strategy, observer, projection)
        nodes = quotient(strategy, observer, projection, asks, patient=patient, most_edges=_MOST_EDGES)
        rows = [
            Row(
                node.action,
                (*node.edges, (~arena.manager.any_of(views for views, _ in node.edges), len(nodes))),
                accepting=node.is_idle or node.is_lap,
            )
            for node in nodes
        ]
        punishers[observer.name] = [*rows, Row(asks.resting, (), failed=True)]
    return punishers


def _bystander(game: Game, player: Player, alarm: _Alarm) -> list[Row]:
    """For an agent with no part in the punishment. A known deviator fails, and a suspect is not paid."""
    manager = game.manager
    if list(alarm.suspects) == [player.name]:
        action = str(player.action.values[0])
        return [Row(action, ((manager.true, 1),)), Row(action, (), failed=True)]
    rule = resting_rule(game, player)
    own = manager.cube(player.action.now)
    asks = {
        str(action): and_exists(rule, player.action.equals(action), own) for action in player.action.values
    }
    asks = {action: views for action, views in asks.items() if views.satisfiable()}
    edges = tuple((views, state) for state, views in enumerate(asks.values(), 1))
    return [Row(action, edges, player.name not in alarm.suspects) for action in ("", *asks)]
