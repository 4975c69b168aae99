"""What a machine is made of. `display/` reads this, and `Machine` adds the checked, remembered step."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeVar

from attrs import Factory, field, frozen

from .guards import ALWAYS, AtLeast, Condition, Guard, Term, Value, Values, View, holds, with_conditions

Kind = Literal["safety", "finishing", "ongoing"]
# Whose event takes an edge: the agent's alone, one that it shares with partners, or anyone else's.
# "several" catches up when one observation holds events that the task takes several steps for.
Cause = Literal["own", "joint", "others", "several", ""]

_Item = TypeVar("_Item")


def _sequence(items: Iterable[_Item]) -> Sequence[_Item]:
    return tuple(items)


def _domains(variables: Mapping[str, Sequence[Value]]) -> Mapping[str, Sequence[Value]]:
    return {
        name: values if isinstance(values, range) else tuple(values) for name, values in variables.items()
    }


def _guards(conditions: Mapping[str, Condition]) -> Mapping[str, Condition]:
    return {name: each if isinstance(each, AtLeast) else tuple(each) for name, each in conditions.items()}


@frozen
class Edge:
    guard: Guard = field(converter=_sequence)
    target: int
    cause: Cause = ""
    reward: float | None = None  # None leaves it to the states: see `Machine.reward`.


@frozen
class Offer:
    action: str
    guard: Guard = field(default=ALWAYS, converter=_sequence)
    together: Sequence[str] = ()
    changes: Sequence[str] = ()


@frozen
class Share:
    """A part of the progress, which counts while its guard holds."""

    amount: float
    guard: Guard = field(default=ALWAYS, converter=_sequence)


def _progress(progress: float | Iterable[Share] | None) -> float | Sequence[Share] | None:
    return tuple(progress) if isinstance(progress, Iterable) else progress


@frozen
class State:
    action: str = "wait"  # The first offer. Empty if that depends on the view, or if it asks for nothing.
    accepting: bool = False
    failed: bool = False
    edges: Sequence[Edge] = field(default=(), converter=_sequence)
    together: Sequence[str] = ()  # All the agents of a joint action, this one included.
    changes: Sequence[str] = ()  # The variables that the action changes.
    keep: Term = Factory(dict[str, Values])  # What the agent could spoil, and must not.
    expects: Term = Factory(dict[str, Values])  # The values that others may bring about to move it on.
    # Best first, and an action may stand twice. With none, it offers `action`; if no guard holds, "wait".
    offers: Sequence[Offer] = field(default=(), converter=_sequence)
    # A number, or a sum. None leaves it to the number of edges that lead to acceptance.
    progress: float | Sequence[Share] | None = field(default=None, converter=_progress)

    @property
    def shares(self) -> Sequence[Share]:
        """Those of its progress, if that depends on the view."""
        return self.progress if isinstance(self.progress, Sequence) else ()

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
class MachineData:
    name: str
    kind: Kind
    variables: Mapping[str, Sequence[Value]] = field(converter=_domains)  # What it reads, with their values.
    states: Sequence[State] = field(converter=_sequence)
    initial: int = 0
    clocked: bool = False
    # Named guards that terms and later conditions read like Boolean variables, so that a guard such as
    # "ten of these thirty" stays small. Their names start with "#".
    conditions: Mapping[str, Condition] = field(factory=dict[str, Condition], converter=_guards)
    # The task's other variables. It may list those above too, so that all machines can share one tuple.
    ignored: Sequence[str] = field(default=(), eq=False, repr=False)
    members: Sequence[str] = ()  # The coalition, for a joint machine.
    start: Term = Factory(dict[str, Values])  # What is known of the first view.
    events: Sequence[Event] | None = field(default=None, repr=False)  # None if the model is not known.

    @property
    def sees(self) -> tuple[str, ...]:
        """The names of the variables that it reads."""
        return tuple(self.variables)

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
