"""`Frontend`: all that depends on the language in which a task was written, once it has been lowered."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from attrs import frozen

from ..base.diagnostics import Source
from ..model.ir import Task

if TYPE_CHECKING:
    from ..syntax.team.tree import Statement


@frozen
class Frontend:
    format: str  # As `load` takes it.
    suffix: str
    # What fixes edit, and explanations quote. A language without it gets no fixes.
    statements: Callable[[Source], Sequence["Statement"]] | None = None
    has_lints: bool = False  # Other files are mostly others' models, to be run as they are.
    has_rules: bool = False  # Then an update that reads an action need not be that action's own effect.
    # Formulas have numbers for names, and many are meant to fail. So each is quoted, and few are explained.
    lists_formulas: bool = False


def _team_statements(source: Source) -> Sequence["Statement"]:
    from ..syntax.team.parser import parse_team

    return parse_team(source)


TEAM = Frontend("team", ".team", _team_statements, has_lints=True, has_rules=True)
ISPL = Frontend("ispl", ".ispl", lists_formulas=True)
SRML = Frontend("srml", ".rml")
FRONTENDS = {frontend.format: frontend for frontend in (TEAM, ISPL, SRML)}


def frontend_of(task: Task) -> Frontend:
    return FRONTENDS[task.language]
