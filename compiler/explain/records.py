"""What an explanation says. The terminal and `--json` both read these records."""

from collections.abc import Iterable
from enum import StrEnum

from attrs import evolve, frozen

from ..base.diagnostics import Label, Span
from ..model.ir import Run, State


class Cause(StrEnum):
    START = "start"  # The formula is broken before anyone acts.
    BLOCKED = "blocked"  # It needs a condition that is never true.
    CONFLICT = "conflict"  # No run satisfies all its parts.
    IMPOSSIBLE = "impossible"  # No run satisfies it, for some other reason.
    DELAY = "delay"
    OPPONENT = "opponent"  # Another agent, or the environment.
    CHANCE = "chance"  # The world settles a clash or a contest against the team.
    LUCK = "luck"  # A draw of a `chance` can go against it.
    ASSUMPTION = "assumption"  # It cannot be met with the assumptions kept.
    VIEW = "view"
    MEMORY = "memory"
    MACHINES = "machines"  # A strategy wins, but no machines for it could be certified.
    DEVIATION = "deviation"
    COUNTEREXAMPLE = "counterexample"  # A state or a run that a check rules out.
    UNDETERMINED = "undetermined"


@frozen
class Edit:
    span: Span
    text: str


@frozen
class Fix:
    """Edits to the task's own file. Those in an `Explanation` have been tried, and gave `holds`."""

    description: str  # An instruction, such as "add `timing lockstep`".
    edits: tuple[Edit, ...]

    def __add__(self, other: "Fix") -> "Fix":
        return Fix(f"{self.description}, and {other.description}", self.edits + other.edits)

    def applied(self) -> str:
        """The whole text of the mended file."""
        text = self.edits[0].span.source.text
        for edit in sorted(self.edits, key=lambda edit: edit.span.start)[::-1]:
            text = text[: edit.span.start] + edit.text + text[edit.span.end :]
        return text


@frozen
class Confusion:
    """Two reachable states that look the same to the agent, and what it needs to do or know in each."""

    agent: str
    states: tuple[State, State]
    needs: tuple[str, str]


@frozen
class Explanation:
    cause: Cause
    message: str
    labels: tuple[Label, ...] = ()
    notes: tuple[str, ...] = ()
    run: Run | None = None
    caption: str = ""  # What the run shows.
    marked: tuple[int, ...] = ()  # The steps to blame, counted from 0 through the prefix and the cycle.
    confusion: Confusion | None = None
    conflict: tuple[str, ...] = ()  # Parts of the formula that cannot all be had, unless one is left out.
    mends: tuple[Fix, ...] = ()  # Each is enough by itself.
    is_complete: bool = True  # False if a limit cut the search short.


@frozen(eq=False, repr=False)
class Finding:
    """An explanation whose mends are yet to be tried. Of each group, the first that works is kept."""

    explanation: Explanation
    candidates: tuple[Iterable[Fix], ...] = ()

    def noting(self, note: str) -> "Finding":
        return evolve(self, explanation=evolve(self.explanation, notes=(*self.explanation.notes, note)))

    def offering(self, *groups: Iterable[Fix]) -> "Finding":
        return evolve(self, candidates=(*self.candidates, *groups))
