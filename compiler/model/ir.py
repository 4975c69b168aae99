"""`Task`: what `.team`, ISPL and SRML files all lower to.

One step from a state:

1. Each agent chooses an action whose `enabled` holds.
2. The world gives each of `choices` a value, such that every one of `constraints` holds. It picks the
   delays first. Then each chance is drawn by its weights, independently of all else.
3. In each group of `updates`, one member whose guard holds fires. If none holds, the group's
   variables keep their values, as do those that the member does not assign. A member that assigns
   a value outside a domain gives no successor.

A state in which some step cannot be taken is a dead end. Only ISPL has those.
"""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from attrs import field, frozen

from ..base.diagnostics import Diagnostic, Source, Span
from ..logic.expr import FALSE, TRUE, Chose, Expr, Value, Var, walk

if TYPE_CHECKING:
    from fractions import Fraction

WAIT = "wait"
BOOLEAN = (False, True)

Domain = tuple[bool, bool] | tuple[str, ...] | range
State = Mapping[str, Value]


@frozen
class Variable:
    name: str
    domain: Domain
    span: Span | None = field(default=None, eq=False)


class ChoiceKind(StrEnum):
    DELAY = "delay"  # Or the winner of an `exclusive`. A goal must hold whatever is picked.
    CHANCE = "chance"


@frozen
class Choice(Variable):
    """The values of a chance number its branches. If they leave something of 1, the last is for nothing."""

    kind: ChoiceKind = ChoiceKind.DELAY
    weights: tuple["Fraction", ...] = ()  # Of a chance, for each value. They are above 0, and add up to 1.
    drawn: Expr = TRUE  # In other steps, no update depends on a chance.


@frozen
class Action:
    """`enabled` reads only the agent's view. In a `.team` task, each agent's first action is `WAIT`."""

    name: str
    enabled: Expr
    partners: tuple[str, ...] = ()  # The other agents that must choose it too.
    completes: Expr = TRUE  # The meaning of `did`, over the joint action and the world's choices.
    writes: tuple[str, ...] = ()  # The variables in its own effects.
    span: Span | None = field(default=None, eq=False)


@frozen(slots=False)
class Agent:
    name: str
    actions: tuple[Action, ...]
    view: tuple[str, ...]  # In the order of `Task.variables`.
    wants: Expr = TRUE
    delayed: Expr = FALSE  # Over the joint action and the world's choices.
    unseen: tuple[str, ...] = ()  # Those of `view` that it sees only under perfect information.
    is_environment: bool = False  # It is no player of an equilibrium.
    span: Span | None = field(default=None, eq=False)

    @cached_property
    def action(self) -> Mapping[str, Action]:
        return {action.name: action for action in self.actions}

    @property
    def may_wait(self) -> bool:
        """Whether it can always choose `WAIT`."""
        return any(action.name == WAIT and action.enabled == TRUE for action in self.actions)


@frozen
class Update:
    """The guard and the values read the old state, the joint action and the world's choices."""

    guard: Expr
    assignments: tuple[tuple[str, Expr], ...]
    span: Span | None = field(default=None, eq=False)


def parts_of(updates: Iterable[Update]) -> list[Expr]:
    return [part for u in updates for part in (u.guard, *(value for _, value in u.assignments))]


@frozen
class Fairness:
    """A condition on steps that holds infinitely often on every run that counts."""

    condition: Expr
    agent: str | None = None  # Set when it says that this agent is not delayed for ever.


@frozen
class Assumption:
    """A temporal formula. The team need win only on runs that meet it."""

    formula: Expr
    span: Span | None = field(default=None, eq=False)


class Question(StrEnum):
    STRATEGY = "strategy"  # Can `team` enforce the LTL formula from every starting state?
    STATE = "state"  # Is the state formula true in every starting state?
    EQUILIBRIUM = "equilibrium"  # Does some equilibrium's run satisfy the LTL formula?
    EVERY_EQUILIBRIUM = "every equilibrium"


@frozen
class Query:
    name: str
    question: Question
    formula: Expr
    team: tuple[str, ...] = ()
    is_goal: bool = False  # `teamc build` may be asked for it.
    span: Span | None = field(default=None, eq=False)
    is_try: bool = False  # It is enough that some fair run meets the formula.


@frozen(slots=False)
class Task:
    """A concurrent game with its goals and checks (`queries`), as `load` gives it for any language."""

    source: Source = field(eq=False)
    language: Literal["team", "ispl", "srml"]
    variables: tuple[Variable, ...]
    initial: Expr
    agents: tuple[Agent, ...]  # An environment with nothing to choose may be left out.
    updates: tuple[tuple[Update, ...], ...]  # No two groups assign the same variable.
    queries: tuple[Query, ...] = ()
    choices: tuple[Choice, ...] = ()  # Delays, then chances. Not part of the state.
    constraints: tuple[Expr, ...] = ()
    fairness: tuple[Fairness, ...] = ()
    lockstep: bool = True  # For messages and simulators; the fields above already say what it means.
    memoryless: bool = False
    may_have_dead_ends: bool = False  # If not, every state has a step for each choice of enabled actions.
    uniform_by_default: bool = True  # If not, `<<WHO>>` ignores views unless the user asks otherwise.
    assumptions: tuple[Assumption, ...] = ()  # Those about the first state alone are in `initial`.
    warnings: tuple[Diagnostic, ...] = field(default=(), eq=False)

    @cached_property
    def variable(self) -> Mapping[str, Variable]:
        return {variable.name: variable for variable in self.variables}

    @cached_property
    def agent(self) -> Mapping[str, Agent]:
        return {agent.name: agent for agent in self.agents}

    @cached_property
    def chances(self) -> tuple[Choice, ...]:
        return tuple(choice for choice in self.choices if choice.kind is ChoiceKind.CHANCE)

    @cached_property
    def all_updates(self) -> tuple[Update, ...]:
        return tuple(update for group in self.updates for update in group)

    @cached_property
    def group_reads(self) -> tuple[tuple[Var | Chose, ...], ...]:
        """The variables and choices that each group of updates reads."""
        walks = (walk(*parts_of(group)) for group in self.updates)
        return tuple(tuple(node for node in nodes if isinstance(node, (Var, Chose))) for nodes in walks)

    @cached_property
    def idle_actions(self) -> Mapping[str, tuple[str, ...]]:
        """For each agent, the actions that no update asks about: `WAIT`, or an ISPL model's `nil`."""
        read = set[Expr]().union(*self.group_reads)
        return {
            agent.name: tuple(a.name for a in agent.actions if Chose(agent.name, a.name) not in read)
            for agent in self.agents
        }

    @property
    def is_always_fair(self) -> bool:
        """Whether every finite run can go on as a fair one, whatever the agents do."""
        return all(fairness.agent for fairness in self.fairness)


@frozen
class Step:
    """A state, and what was chosen in it."""

    state: State
    actions: Mapping[str, str]
    choices: Mapping[str, Value]


@frozen
class Run:
    """`prefix` once, then `cycle` for ever. With no cycle, the last step is a state with no actions."""

    prefix: tuple[Step, ...]
    cycle: tuple[Step, ...] = ()

    @property
    def steps(self) -> tuple[Step, ...]:
        return (*self.prefix, *self.cycle)
