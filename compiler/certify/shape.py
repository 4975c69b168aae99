"""The guarantees that a machine meets by its shape alone, on any observations at all."""

from collections.abc import Collection, Iterator, Sequence

from ...runtime.machine import Kind, Machine
from ..game.game import Game
from ..logic.bdd import Bdd, meets, within
from .tables import Row, Table, variables_read
from .violation import Guarantee, Violation

_ROUNDING = 1e-9


def shape_violations(game: Game, kind: Kind, machine: Machine, table: Table) -> Iterator[Violation]:
    valid = game.manager.all_of(game.blocks[name].valid for name in machine.variables)
    problems = (
        (Guarantee.LOCAL, _not_local(machine, table, valid)),
        (Guarantee.PAID_ONCE, _paid_wrongly(game, kind, machine, table, valid)),
        (Guarantee.PATIENT, () if machine.clocked else _impatient(table, valid)),
    )
    for guarantee, causes in problems:
        yield from (Violation(guarantee, f"the machine of {machine.name} {cause}") for cause in causes)


def wrong_endings(kind: Kind, machines: Collection[Machine]) -> Iterator[Violation]:
    """The runtime goes by the machines' own kind."""
    if kind != "finishing" and machines and all(machine.kind == "finishing" for machine in machines):
        cause = "the machines are finishing, so an episode ends when they accept, but this goal never ends"
        yield Violation(Guarantee.HONEST, cause)


def _not_local(machine: Machine, table: Table, valid: Bdd) -> Iterator[str]:
    seen = {block.name for player in table.members for block in player.view}
    yield from (
        f"reads `{name}`, which it does not see" for name in variables_read(machine) if name not in seen
    )
    for state, row in enumerate(table.rows):
        free = valid
        for guard, _ in row.edges:
            if not within(guard & valid, free):
                yield f"has guards in state {state} that overlap"
            free &= ~guard
        if row.failed and (row.accepting or not within(valid, table.stays[state])):
            yield f"has the failed state {state}, which {'accepts' if row.accepting else 'is no sink'}"


def _paid_wrongly(game: Game, kind: Kind, machine: Machine, table: Table, valid: Bdd) -> Iterator[str]:
    rows = table.rows
    unpaid = {state for state, row in enumerate(rows) if not row.accepting and not row.failed}
    if kind == "safety" and unpaid:
        yield f"does not accept in state {min(unpaid)}, though the goal is one of safety"
    payments = [
        (state, target, machine.edge_reward(state, edge))
        for state, row in enumerate(rows)
        for (guard, target), edge in zip(row.edges, machine.states[state].edges, strict=False)
        if meets(guard, valid)
    ]
    if kind == "ongoing":
        if _earns_for_ever([each for each in payments if each[0] in unpaid and each[1] in unpaid]):
            yield "can be paid for ever without accepting"
        return
    for state, target, reward in payments:
        if rows[state].accepting and target in unpaid and reward >= 0:
            yield f"can leave acceptance from state {state} without failing or giving its pay back"
    if _earns_for_ever(payments):
        yield "has a cycle that pays more than it takes back"
    if kind == "safety":
        return
    idle = {action for player in table.members for action in game.task.idle_actions[player.name]}
    if rows[table.initial].accepting and any(_work(row, idle, valid) for row in rows if not row.failed):
        yield "starts accepting, though it has work to do"


def _work(row: Row, idle: Collection[str], valid: Bdd) -> list[str]:
    return [action for action, views in row.offers if action not in idle and meets(views, valid)]


def _earns_for_ever(payments: Sequence[tuple[int, int, float]]) -> bool:
    """Whether some cycle has a positive sum, by Bellman and Ford."""
    best = {state: 0.0 for payment in payments for state in payment[:2]}
    for _ in range(len(best) + 1):
        better = [(target, best[source] + reward) for source, target, reward in payments]
        better = [(target, total) for target, total in better if total > best[target] + _ROUNDING]
        if not better:
            return False
        best |= dict(sorted(better))
    return True


def _impatient(table: Table, valid: Bdd) -> Iterator[str]:
    for state, row in enumerate(table.rows):
        for guard, target in row.edges:
            if not within(guard & valid, table.stays[target]):
                yield f"goes from state {state} to {target}, and on again on the same observation"
