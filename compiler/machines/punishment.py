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
from ..model.results import Plans
from ..solve.equilibria.strategies import Progress, punishment
from ..solve.strategy import Strategy, resting_rule
from .allowed_runs import AllowedRuns
from .minimise import shifted, trimmed
from .observers import Observer, observer_for
from .offers.offering import only
from .outputs import Output, asking, offers_of, resting_action, working
from .quotient import MachineSizeError, quotient


@frozen(eq=False, repr=False)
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
            Table(
                table.name,
                table.members,
                table.reads,
                (*rows, evolve(rows[0], edges=(), accepting=False, failed=True)),
            )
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
    drafts = [
        [*table.rows, evolve(table.rows[0], edges=(), accepting=False, failed=True)]
        for table in product.tables
    ]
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
        busy = arena.control.states(moves & ~arena.idle(player))
        endless = arena.manager.any_of(hull.states for hull in Cycles(system, busy).hulls(ACCEPT, ()))
        observers.append(
            evolve(observer_for(strategy, [player.name]), lap=endless.exists(system.all_but(player.view)))
        )
    runs = AllowedRuns(only(strategy, Plans.ONE), observers, None)
    return {observer.name: _punisher(runs, observer, patient) for observer in observers}


def _punisher(runs: AllowedRuns, observer: Observer, patient: bool) -> list[Row]:
    manager, game = observer.manager, runs.offering.arena.game
    output, states = Output(offers_of(runs, observer)), runs.may(observer, runs.states)
    paid = (observer.lap or manager.false) | ~working(
        output.offers, game.task.idle_actions[observer.name], manager
    )
    nodes = quotient(
        runs, observer, [*output.cells(states & paid), *output.cells(states & ~paid)], patient=patient
    )
    resting = asking(manager, resting_action(game.task, observer))
    rows = [
        Row(
            asking(manager, output.at(node.states)[0][0]) if number else resting,
            (*node.edges, (~manager.any_of(views for views, _ in node.edges), len(nodes))),
            accepting=not number or meets(node.states, paid),
        )
        for number, node in enumerate(nodes)
    ]
    return [*rows, Row(resting, (), failed=True)]


def _bystander(game: Game, player: Player, alarm: _Alarm) -> list[Row]:
    """For an agent with no part in the punishment. A known deviator fails, and a suspect is not paid."""
    manager = game.manager
    if list(alarm.suspects) == [player.name]:
        action = str(player.action.values[0])
        return [
            Row(asking(manager, action), ((manager.true, 1),)),
            Row(asking(manager, action), (), failed=True),
        ]
    rule = resting_rule(game, player)
    own = manager.cube(player.action.now)
    asks = {
        str(action): and_exists(rule, player.action.equals(action), own) for action in player.action.values
    }
    asks = {action: views for action, views in asks.items() if views.satisfiable()}
    edges = tuple((views, state) for state, views in enumerate(asks.values(), 1))
    return [Row(asking(manager, action), edges, player.name not in alarm.suspects) for action in ("", *asks)]
