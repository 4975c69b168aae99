"""`Machine`: one agent's reward machine."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, Literal, TypeVar

from attrs import Factory, field, fields, frozen

from .guards import ALWAYS, Values, View, holds, is_boolean, with_conditions
from .guards import Guard as Guard
from .guards import Term as Term
from .guards import Value as Value
from .observation import Observation, check_names, read_view, settle

Kind = Literal["safety", "finishing", "ongoing"]
# Whose event takes an edge: the agent's alone, one that it shares with partners, or anyone else's.
# "several" catches up when one observation holds events that the task takes several steps for.
Cause = Literal["own", "joint", "others", "several", ""]

FORMAT = 2  # Of generated packages and of JSON.
MEMO_ENTRIES = 8192  # For each machine. A full memo starts afresh.
SMALL_OBSERVATION = 16  # Larger sets are cut down to the machine's view before they are remembered.

_Item = TypeVar("_Item")


class FormatError(ValueError):
    """Machines cannot be read from, or written in, some format."""

    def __init__(self, problem: str, line: int | None = None, file: str | None = None) -> None:
        super().__init__(problem, line, file)
        self.problem, self.line, self.file = problem, line, file

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.file, f"line {self.line}" if self.line else "", self.problem]))


def require_format(version: int, origin: str = "this package") -> int:
    if version > FORMAT:
        raise FormatError(
            f"{origin} has format {version}, from a newer teamc; this one reads formats up to {FORMAT}. "
            "Upgrade teamc, or build the task again."
        )
    return version


def _sequence(items: Iterable[_Item]) -> Sequence[_Item]:
    return tuple(items)


def _domains(variables: Mapping[str, Sequence[Value]]) -> Mapping[str, Sequence[Value]]:
    return {
        name: values if isinstance(values, range) else tuple(values) for name, values in variables.items()
    }


def _guards(conditions: Mapping[str, Guard]) -> Mapping[str, Guard]:
    return {name: tuple(guard) for name, guard in conditions.items()}


@frozen
class Edge:
    guard: Guard = field(converter=_sequence)
    target: int
    cause: Cause = ""
    reward: float | None = None  # None leaves it to the states: see `Machine.reward`.


@frozen
class State:
    action: str = "wait"  # Empty in a hand-written machine, which asks for nothing.
    accepting: bool = False
    failed: bool = False
    edges: Sequence[Edge] = field(default=(), converter=_sequence)
    together: Sequence[str] = ()  # All the agents of a joint action, this one included.
    changes: Sequence[str] = ()  # The variables that the action changes.
    keep: Term = Factory(dict[str, Values])  # What the agent could spoil, and must not.
    expects: Term = Factory(dict[str, Values])  # The values that others may bring about to move it on.

    @property
    def usual_edges(self) -> list[Edge]:
        """Without those that only catch up."""
        return [edge for edge in self.edges if edge.cause != "several"]


@frozen
class Event:
    """One way in which the model lets a view change. What the agent cannot see is left open."""

    action: str = ""  # Empty for a rule, and for a summary of many actions.
    by: Sequence[str] = ()  # Nobody, for a rule.
    when: Guard = field(default=ALWAYS, converter=_sequence)
    sets: Term = Factory(dict[str, Values])  # Of several values, any may result.
    adds: Mapping[str, int] = Factory(dict[str, int])
    planned: bool = True  # False if only a team member that disobeys its machine causes it.


@frozen
class Machine:
    name: str
    kind: Kind
    variables: Mapping[str, Sequence[Value]] = field(converter=_domains)  # What it reads, with their values.
    states: Sequence[State] = field(converter=_sequence)
    initial: int = 0
    clocked: bool = False
    # Named guards that terms and later conditions read like Boolean variables, so that a guard such as
    # "ten of these thirty" stays small. Their names start with "#".
    conditions: Mapping[str, Guard] = field(factory=dict[str, Guard], converter=_guards)
    # The task's other variables. It may list those above too, so that all machines can share one tuple.
    ignored: Sequence[str] = field(default=(), eq=False, repr=False)
    members: Sequence[str] = ()  # The coalition, for a joint machine.
    start: Term = Factory(dict[str, Values])  # What is known of the first view.
    events: Sequence[Event] | None = field(default=None, repr=False)  # None if the model is not known.

    # Both memos go from a state to a key to the result of the step.
    _by_set: dict[int, dict[Any, tuple[int, float]]] = field(init=False, eq=False, repr=False)
    _by_values: dict[int, dict[Any, tuple[int, float]]] = field(init=False, eq=False, repr=False)
    _reader: "_Reader" = field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "_by_set", {})
        object.__setattr__(self, "_by_values", {})
        object.__setattr__(self, "_reader", _Reader(self))

    def __hash__(self) -> int:
        return hash((self.name, len(self.states)))

    def __reduce__(self) -> tuple[type["Machine"], tuple[Any, ...]]:
        return Machine, tuple(getattr(self, each.name) for each in fields(Machine) if each.init)

    def __str__(self) -> str:
        from .display.text import machine_text

        return machine_text(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from .pictures import notebook_bundle

        return notebook_bundle(self)

    @property
    def sees(self) -> tuple[str, ...]:
        """The names of the variables that it reads."""
        return tuple(self.variables)

    @property
    def names(self) -> frozenset[str]:
        """The names of all the task's variables."""
        return self._reader.names

    def step(self, state: int, observation: Observation) -> tuple[int, float]:
        """The next state and the reward.

        The observation is the set of true propositions, or a mapping from names to values. Raises
        `ObservationError` for a name that the task lacks, a missing value, or one outside its domain.
        """
        kind: type = type(observation)
        seen: Any = observation
        try:
            if kind is dict:
                reader = self._reader
                values = reader.values  # Called through `reader`, it would be looked up as a method first.
                # With no more names than it reads, any unknown one takes the place of one that it needs.
                if len(seen) == reader.size or reader.names.issuperset(seen):
                    return self._by_values[state][values(seen)]
            elif kind is set:
                return self._by_set[state][frozenset(seen)]
            elif kind is frozenset:
                return self._by_set[state][seen]
        except (KeyError, TypeError):
            pass
        return self._step_slowly(state, observation)

    def view(self, observation: Observation) -> dict[str, Value]:
        """The checked value of each variable that it reads."""
        settled = settle(observation)
        check_names(settled, self.names)
        return read_view(self.name, self.variables, settled)

    def target(self, state: int, view: View) -> int:
        """The next state, for a view that is known to be valid."""
        edge = self.edge_taken(state, view)
        return edge.target if edge else state

    def edge_taken(self, state: int, view: View) -> Edge | None:
        """The first edge whose guard holds. Without one, the machine stays and pays nothing."""
        values = with_conditions(self.conditions, view)
        return next((edge for edge in self.states[state].edges if holds(edge.guard, values)), None)

    def edge_reward(self, source: int, edge: Edge) -> float:
        """What an edge out of `source` pays."""
        return self.reward(source, edge.target) if edge.reward is None else edge.reward

    def reward(self, source: int, target: int) -> int:
        """Of an edge with no reward of its own: 1 for becoming accepting, -1 for failing while accepting."""
        if self.states[source].accepting:
            return -1 if self.states[target].failed else 0
        return 1 if self.states[target].accepting else 0

    def partners(self, state: int) -> tuple[str, ...]:
        """The other agents that must choose the action that this state asks for."""
        return tuple(agent for agent in self.states[state].together if agent != self.name)

    def explain(self, state: int, observation: Observation | None = None) -> str:
        """Says in words what the agent should be doing, and what it is waiting for."""
        from .display.hints import explain

        return explain(self, state, None if observation is None else self.view(observation))

    def _step_slowly(self, state: Any, observation: Observation) -> tuple[int, float]:
        if not (hasattr(state, "__index__") and 0 <= state < len(self.states)):
            raise ValueError(f"{self.name} has the states 0 to {len(self.states) - 1}, not {state!r}")
        state, reader, settled = int(state), self._reader, settle(observation)
        check_names(settled, reader.names)
        if isinstance(settled, frozenset):
            memo, seen = self._by_set, settled & reader.propositions
            keys = [seen, settled] if len(settled) <= SMALL_OBSERVATION else [seen]
        else:
            memo, seen = self._by_values, read_view(self.name, self.variables, settled)
            keys = [reader.values(seen)]
        result = memo.get(state, {}).get(keys[0])
        if result is None:
            edge = self.edge_taken(state, read_view(self.name, self.variables, seen))
            result = (edge.target, self.edge_reward(state, edge)) if edge else (state, 0)
        if reader.remembered >= MEMO_ENTRIES:
            reader.remembered = 0
            self._by_set.clear()
            self._by_values.clear()
        row = memo.setdefault(state, {})
        reader.remembered += sum(key not in row for key in keys)
        row.update(dict.fromkeys(keys, result))
        return result


@lru_cache(maxsize=8)
def _as_set(names: tuple[str, ...]) -> frozenset[str]:
    """One set for all the machines of a task."""
    return frozenset(names)


class _Reader:
    """What `Machine.step` works out once, and how much it has remembered since."""

    __slots__ = ("names", "propositions", "remembered", "size", "values")

    def __init__(self, machine: Machine) -> None:
        variables, others = machine.variables, _as_set(tuple(machine.ignored))
        self.names = others if others.issuperset(variables) else others.union(variables)
        self.propositions = frozenset(name for name, domain in variables.items() if is_boolean(domain))
        self.values: Callable[[Any], object] = itemgetter(*variables) if variables else lambda _: ()
        self.size = len(variables)
        self.remembered = 0
