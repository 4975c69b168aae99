"""What the compiler is asked, and what it answers."""

from collections.abc import Mapping
from enum import StrEnum

from attrs import Factory, frozen

from ...runtime.machine import Kind, Machine
from ..base.diagnostics import Diagnostic
from .ir import Run


@frozen
class Options:
    max_memory: int = 4  # States of each controller, in the search for strategies with memory.
    perfect_information: bool = False
    uniform: bool = False  # ISPL checks only: MCMAS gives strategies a full view by default.
    joint: tuple[tuple[str, ...], ...] = ()  # Coalitions that get a joint machine; ("all",) is the team.
    one_plan: bool = False  # Machines offer only their first action.
    as_mcmas: bool = False  # Keep the verdicts that rest on runs that stop, or on there being none.


class Verdict(StrEnum):
    """`HOLDS`, `FAILS`, or `UNKNOWN` where neither was shown, as at a limit."""

    HOLDS = "holds"
    FAILS = "fails"
    UNKNOWN = "unknown"


class Plans(StrEnum):
    """How many of the team's plans its machines offer."""

    ALL = "all"  # Every action that looks useful.
    COMPATIBLE = "compatible"  # But for those that could lose, or go round in circles, beside the others.
    SOME = "some"  # Effort ran out, or the plan has work that does not look useful.
    ONE = "one"


@frozen
class Certificate:
    """What was proved of some machines. Only `certify/` makes one, and no package is written without one."""

    machines: Mapping[str, Machine]
    joint: Mapping[str, Machine]
    guarantees: tuple[str, ...]
    assumptions: tuple[
        str, ...
    ]  # State formulas, whose truth in each state was taken from the model checker.
    unpaid: Run | None  # A run that meets the goal and is not paid, if the machines are not complete.


@frozen
class Result:
    """The answer to one goal or check. Only a build that holds has machines.

    The fields are those of a result in `--json`. The `certificate` has `unpaid` and `assumptions`.
    """

    name: str
    verdict: Verdict
    reason: str = ""
    kind: Kind | None = None
    machines: Mapping[str, Machine] = Factory(dict[str, Machine])
    joint: Mapping[str, Machine] = Factory(dict[str, Machine])
    certificate: Certificate | None = None
    plans: Plans | None = None
    probability: float | None = None  # Of success, when everyone takes its first offer. Only with chance.
    run: Run | None = None  # An equilibrium's run, or a run against the best machines tried.
    winners: tuple[str, ...] = ()
    losers: tuple[str, ...] = ()
    reachable_states: int | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    as_mcmas: Verdict | None = None  # The verdict that was withheld, if this one is `unknown` for that.

    @property
    def certified(self) -> tuple[str, ...]:
        """The names of the guarantees that were checked."""
        return self.certificate.guarantees if self.certificate else ()
