"""`Table`: a machine whose guards are diagrams, and how a finished machine is read back into one."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise

from attrs import frozen

from ...runtime.guards import AtLeast, Guard, allowed, entries
from ...runtime.machine import Machine, State
from ..base.diagnostics import Diagnostic, InputError
from ..base.suggest import suggestion
from ..game.block import Block, Edges
from ..game.game import Game, Player
from ..logic.bdd import Bdd
from ..model.ir import WAIT

Offers = tuple[tuple[str, Bdd], ...]  # Actions, best first, each with the views on which it is offered.


@frozen(eq=False)
class Row:
    """One state. On a view that no guard covers, the machine stays."""

    offers: Offers  # Empty if it asks for nothing.
    edges: Edges
    accepting: bool = False
    failed: bool = False


@frozen(eq=False, slots=False)
class Table:
    name: str
    members: tuple[Player, ...]  # One agent, or the coalition of a joint machine.
    reads: tuple[Block, ...]
    rows: tuple[Row, ...]
    initial: int = 0

    @cached_property
    def stays(self) -> tuple[Bdd, ...]:
        """For each state, the views that leave the machine in it."""
        manager = self.members[0].action.manager
        return tuple(
            ~manager.any_of(guard for guard, target in row.edges if target != state)
            for state, row in enumerate(self.rows)
        )

    def moves(self, state: int) -> Iterator[tuple[Bdd, int]]:
        """Where each view leads."""
        yield self.stays[state], state
        yield from ((guard, target) for guard, target in self.rows[state].edges if target != state)


def table_of(game: Game, machine: Machine) -> Table:
    """Raises `InputError` if the machine names an agent, variable, value or action that the task lacks."""
    _check_names(game, machine)
    manager = game.manager
    named: dict[str, Bdd] = {}

    def encoded(guard: Guard) -> Bdd:
        manager.checkpoint()
        return manager.any_of(
            manager.all_of(
                manager.any_of(named[name] if value else ~named[name] for value in allowed(values))
                if name in named
                else game.blocks[name].among(allowed(values))
                for name, values in term.items()
            )
            for term in guard
        )

    def offers(state: State) -> Offers:
        if not state.offers:
            return ((state.action, manager.true),) if state.action else ()
        listed = tuple((offer.action, encoded(offer.guard)) for offer in state.offers)
        rest = ~manager.any_of(views for _, views in listed)
        return (*listed, (WAIT, rest)) if rest.satisfiable() else listed

    for name, condition in machine.conditions.items():
        if isinstance(condition, AtLeast):
            enough = [manager.true] + [manager.false] * condition.count  # By the number of true terms.
            for term in (encoded([term]) for term in reversed(condition.terms)):
                enough[1:] = [term.ite(fewer, same) for fewer, same in pairwise(enough)]
            named[name] = enough[-1]
        else:
            named[name] = encoded(condition)
    rows = (
        Row(offers(s), tuple((encoded(e.guard), e.target) for e in s.edges), s.accepting, s.failed)
        for s in machine.states
    )
    members = tuple(game.players[name] for name in machine.members or (machine.name,))
    reads = tuple(game.blocks[name] for name in variables_read(machine))
    return Table(machine.name, members, reads, tuple(rows), machine.initial)


def variables_read(machine: Machine) -> list[str]:
    """Those that it lists, and any other that a guard mentions."""
    guards = (
        *(each.terms if isinstance(each, AtLeast) else each for each in machine.conditions.values()),
        *(each.guard for state in machine.states for each in (*state.edges, *state.offers)),
        *(share.guard for state in machine.states for share in state.shares),
    )
    mentioned = (name for guard in guards for name, _ in entries(guard) if name not in machine.conditions)
    return list(dict.fromkeys((*machine.variables, *mentioned)))


def _check_names(game: Game, machine: Machine) -> None:
    task = game.task

    def require(name: str, known: Mapping[str, object], problem: str) -> None:
        if name not in known:
            message = f"the machine of {machine.name} {problem}"
            raise InputError(Diagnostic("machines", message, hint=suggestion(name, known)))

    agents = machine.members or (machine.name,)
    for agent in agents:
        require(agent, task.agent, f"is for `{agent}`, which is no agent of the task")
    for name in variables_read(machine):
        require(name, task.variable, f"reads `{name}`, which is no variable of the task")
    for name, values in machine.variables.items():
        domain = task.variable[name].domain
        if type(values[0]) is not type(domain[0]) or (
            values != domain and any(v not in values for v in domain)
        ):
            message = f"the machine of {machine.name} does not give `{name}` the values that the task does"
            raise InputError(Diagnostic("machines", message, hint="build the task again"))
    actions = {action.name: action for agent in agents for action in task.agent[agent].actions}
    for state in machine.states:
        for action in () if state.failed else filter(None, (state.action, *(o.action for o in state.offers))):
            require(action, actions, f"asks for `{action}`, which is not one of its actions")
