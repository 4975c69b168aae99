"""`Table`: a machine whose guards are diagrams, and how a finished machine is read back into one."""

from collections.abc import Iterator, Mapping
from functools import cached_property, reduce
from itertools import pairwise, starmap
from math import inf

from attrs import evolve, frozen

from ...runtime.guards import AtLeast, Condition, Guard, Values, allowed, entries
from ...runtime.machine import Machine, State
from ..base.context import current
from ..base.diagnostics import Diagnostic, InputError
from ..base.recursion import deeply_recursive
from ..base.suggest import suggestion
from ..game.block import Block, Edges, mover
from ..game.game import Game, Player
from ..game.relation import Conjunct, conjunct
from ..game.system import System
from ..logic.bdd import Bdd, support
from ..model.ir import WAIT, Task

# A condition whose name starts so is guessed to be false wherever following leads. The guess is checked.
ASTRAY = "#astray"

Offers = tuple[tuple[str, Bdd], ...]  # Actions, best first, each with the views on which it is offered.


@frozen(eq=False, repr=False)
class Row:
    """One state. On a view that no guard covers, the machine stays."""

    offers: Offers  # Empty if it asks for nothing.
    edges: Edges
    accepting: bool = False
    failed: bool = False


@frozen(eq=False, repr=False, slots=False)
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

    @property
    def living(self) -> list[int]:
        return [state for state, row in enumerate(self.rows) if not row.failed]

    @property
    def place(self) -> int:
        """The bit beside which its variable belongs."""
        return self.members[0].place if len(self.members) == 1 else -1

    @cached_property
    def _tested(self) -> list[Block]:
        """What its edges read."""
        bits = frozenset[int]().union(*map(support, {views for row in self.rows for views, _ in row.edges}))
        return [block for block in self.reads if not bits.isdisjoint(block.now)]

    def update(self, block: Block, game: System) -> Conjunct:
        """How a variable that holds its state follows from the next view, if that can occur."""
        manager, effort, size = block.manager, current().effort, len(self.rows)
        primed, possible = mover(manager, self.reads, to_next=True), manager.true
        # Above the variable, a diagram must remember which states' guards hold. Most cannot hold together.
        is_large = size >= effort.large_machine and len(self._tested) >= effort.large_machine
        if is_large and game.known_reachable:
            seen = game.known_reachable.exists(game.all_but(self._tested))
            possible = seen if seen.node_count() <= size * len(self._tested) else possible
        update = manager.any_of(
            block.at(state)
            & manager.any_of(
                primed(views & possible) & block.at(to, next=True) for views, to in self.moves(state)
            )
            for state in range(size)
        )
        phase = int(size >= effort.states_kept_apart)
        return evolve(conjunct(update, phase=phase), growth=inf if is_large else 1)


class GuardEncoder:
    """A machine's named conditions are encoded when they are first read."""

    def __init__(self, game: Game, conditions: Mapping[str, Condition]) -> None:
        self._game, self._manager, self._conditions = game, game.manager, conditions
        self._named: dict[str, Bdd] = {}
        self._among: dict[tuple[str, Bdd], Bdd] = {}

    def guard(self, guard: Guard) -> Bdd:
        self._manager.checkpoint()
        return self._manager.any_of(
            self._manager.all_of(starmap(self._entry, term.items())) for term in guard
        )

    @deeply_recursive
    def among(self, guard: Guard, states: Bdd) -> Bdd:
        """Those of the states in which it holds. Its own diagram, which may be far larger, is never made."""
        self._manager.checkpoint()

        def entry(name: str, values: Values) -> Bdd:
            condition = self._conditions.get(name, ())
            if isinstance(condition, AtLeast) or len(condition) < 2:
                return self._entry(name, values)
            if (name, states) not in self._among:
                self._among[name, states] = self.among(condition, states)
            return self._either(self._among[name, states], values)

        return self._manager.any_of(reduce(Bdd.__and__, starmap(entry, t.items()), states) for t in guard)

    @deeply_recursive
    def named(self, name: str) -> Bdd:
        if name in self._named:
            return self._named[name]
        if isinstance(condition := self._conditions[name], AtLeast):
            enough = [self._manager.true] + [self._manager.false] * condition.count  # By the true terms.
            for term in (self.guard([term]) for term in reversed(condition.terms)):
                enough[1:] = [term.ite(fewer, same) for fewer, same in pairwise(enough)]
            self._named[name] = enough[-1]
        else:
            self._named[name] = self.guard(condition)
        return self._named[name]

    def _entry(self, name: str, values: Values) -> Bdd:
        if name not in self._conditions:
            return self._game.blocks[name].among(allowed(values))
        return self._either(self.named(name), values)

    def _either(self, true: Bdd, values: Values) -> Bdd:
        return self._manager.any_of(true if value else ~true for value in allowed(values))


def table_of(game: Game, machine: Machine, *, lists_rest: bool = True) -> Table:
    """Raises `InputError` if the machine names an agent, variable, value or action that the task lacks.

    Without `lists_rest`, it leaves out that `wait` is offered where nothing else is.
    """
    check_names(game.task, machine)
    manager, encoded = game.manager, GuardEncoder(game, machine.conditions).guard

    def offers(state: State) -> Offers:
        if not state.offers:
            return ((state.action, manager.true),) if state.action else ()
        listed = tuple((offer.action, encoded(offer.guard)) for offer in state.offers)
        rest = ~manager.any_of(views for _, views in listed) if lists_rest else manager.false
        return (*listed, (WAIT, rest)) if rest.satisfiable() else listed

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


def check_names(task: Task, machine: Machine) -> None:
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
