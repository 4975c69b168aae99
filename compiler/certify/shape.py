"""The guarantees that a machine meets by its shape alone, on any observations at all."""

from collections.abc import Iterator

from ...runtime.machine import Kind, Machine
from ..game.game import Game
from ..logic.bdd import Bdd, meets, within
from .tables import Table, variables_read
from .violation import Guarantee, Violation


def shape_violations(game: Game, kind: Kind, machine: Machine, table: Table) -> Iterator[Violation]:
    valid = game.manager.all_of(game.blocks[name].valid for name in machine.variables)
    problems = (
        (Guarantee.LOCAL, _not_local(machine, table, valid)),
        (Guarantee.PAID_ONCE, _paid_wrongly(game, kind, table, valid)),
        (Guarantee.PATIENT, () if machine.clocked else _impatient(table, valid)),
    )
    for guarantee, causes in problems:
        yield from (Violation(guarantee, f"the machine of {machine.name} {cause}") for cause in causes)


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


def _paid_wrongly(game: Game, kind: Kind, table: Table, valid: Bdd) -> Iterator[str]:
    rows = table.rows
    unpaid = {state for state, row in enumerate(rows) if not row.accepting and not row.failed}
    if kind == "safety" and unpaid:
        yield f"does not accept in state {min(unpaid)}, though the goal is one of safety"
    if kind != "finishing":
        return
    for state, row in enumerate(rows):
        if row.accepting and any(target in unpaid and meets(guard, valid) for guard, target in row.edges):
            yield f"can leave acceptance from state {state} without failing, and so be paid again"
    idle = {"", *(action for player in table.members for action in game.task.idle_actions[player.name])}
    if rows[table.initial].accepting and any(row.action not in idle and not row.failed for row in rows):
        yield "starts accepting, though it has work to do"


def _impatient(table: Table, valid: Bdd) -> Iterator[str]:
    for state, row in enumerate(table.rows):
        for guard, target in row.edges:
            if not within(guard & valid, table.stays[target]):
                yield f"goes from state {state} to {target}, and on again on the same observation"
