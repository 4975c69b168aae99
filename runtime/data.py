"""What a machine is made of. `display/` reads this, and `Machine` adds the checked, remembered step."""

from collections.abc import Iterable, Mapping, Sequence
from math import fsum
from typing import Literal, TypeVar

from attrs import Factory, field, frozen

from .guards import ALWAYS, AtLeast, Condition, Guard, Term, Value, Values, View, holds, with_conditions

Kind = Literal["safety", "finishing", "ongoing"]
# Whose event takes an edge: the agent's alone, one that it shares with partners, or anyone else's.
# "several" catches up when one observation holds events that the task takes several steps for.
Cause = Literal["own", "joint", "others", "several", ""]

WAIT = "wait"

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
    """A move to the state `target`, which is taken when `guard` holds.

    - `guard` is a list of alternatives, each a mapping from names to a value, a tuple of values or a range.
      A name that starts with "#" is one of the machine's `conditions`. `guard_text` spells a guard out.
    - `cause` says whose action takes the edge: "own", "joint" or "others". A "several" edge catches up when
      one observation holds events that the task takes several steps for. Machines of up to 12 states have
      those, unless they are clocked or the goal is ongoing. Pictures and text leave them out.
    - `reward` is paid in place of what the states would pay, even on a loop. None leaves it to
      `Machine.reward`.
    """

    guard: Guard = field(converter=_sequence)
    target: int
    cause: Cause = ""
    reward: float | None = None


@frozen
class Offer:
    """An action that is offered while `guard` holds. `together` and `changes` are as in `State`."""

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


def _actions(offers: Iterable[Offer]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(offer.action for offer in offers)) or (WAIT,)


@frozen
class State:
    """One stage of an agent's task.

    - `action` is the first offer. It is empty if that depends on the view, or if the state asks for
      nothing, as those of an imported machine do.
    - `offers` are best first, and an action may stand twice. With none, the state offers `action`. If no
      guard holds, it offers "wait".
    - `progress` is a number, or a sum of `Share` objects. None leaves it to the fewest edges to acceptance.
    - Becoming `accepting` pays 1, and failing while accepting pays -1. A `failed` state is never left.
    - The first of the `edges` whose guard holds is taken. Without one, the machine stays.
    - `together` has all the agents of a joint action, this one included.
    - `changes` has the variables that the action writes.
    - `keep` is what the agent could spoil and must not, such as `{"held": True}` on a pressure plate.
    - `expects` has the values that others may bring about to move the machine on.

    `keep`, `expects` and an edge's `cause` are advice, worked out from each variable alone. They are not
    certified, and never affect a step.
    """

    action: str = WAIT
    accepting: bool = False
    failed: bool = False
    edges: Sequence[Edge] = field(default=(), converter=_sequence)
    together: Sequence[str] = ()
    changes: Sequence[str] = ()
    keep: Term = Factory(dict[str, Values])
    expects: Term = Factory(dict[str, Values])
    offers: Sequence[Offer] = field(default=(), converter=_sequence)
    progress: float | Sequence[Share] | None = field(default=None, converter=_progress)

    @property
    def shares(self) -> Sequence[Share]:
        """Those of its progress, if that depends on the view."""
        return self.progress if isinstance(self.progress, Sequence) else ()

    @property
    def candidates(self) -> Sequence[Offer]:
        """All that it may offer, whether it has `offers` or just an `action`."""
        if self.offers or not self.action:
            return self.offers
        return (Offer(self.action, ALWAYS, self.together, self.changes),)

    @property
    def fixed_offers(self) -> tuple[str, ...] | None:
        """None if they depend on the view."""
        if all({} in offer.guard for offer in self.offers):
            return _actions(self.candidates)
        return None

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
    actions: Sequence[str] = field(
        default=(), repr=False
    )  # The agent's, in the task's order, without "wait".

    @property
    def sees(self) -> tuple[str, ...]:
        """The names of the variables that it reads."""
        return tuple(self.variables)

    @property
    def mask_actions(self) -> tuple[str, ...]:
        """What each position of a mask of offers stands for: "wait", and then the agent's actions."""
        offered = (offer.action for state in self.states for offer in state.candidates)
        return tuple(dict.fromkeys((WAIT, *self.actions, *offered)))

    @property
    def is_guarded(self) -> bool:
        """Whether the state alone does not always say what is offered."""
        return any(state.fixed_offers is None for state in self.states)

    @property
    def has_progress(self) -> bool:
        """Whether it says so itself, as safety machines, imported ones and those of format 1 do not."""
        return any(state.progress is not None for state in self.states)

    def offered(self, state: int, view: View) -> tuple[str, ...]:
        """`Machine.offers`, for a view that is known to be valid."""
        values = with_conditions(self.conditions, view)
        return _actions(offer for offer in self.states[state].candidates if holds(offer.guard, values))

    def shares_held(self, state: int, view: View) -> float:
        """The sum of the state's shares whose guards hold, from 0 to 1."""
        values = with_conditions(self.conditions, view)
        total = fsum(share.amount for share in self.states[state].shares if holds(share.guard, values))
        return min(max(total, 0.0), 1.0)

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

    def partners(self, state: int, action: str | None = None) -> tuple[str, ...]:
        """The other agents that must choose one of the state's offers too: by default, its `action`."""
        asked = self.states[state]
        together = asked.together
        if action not in (None, asked.action):
            together = next((offer.together for offer in asked.offers if offer.action == action), ())
        return tuple(agent for agent in together if agent != self.name)
