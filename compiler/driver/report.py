"""`Report`: everything that one call of `check`, `build` or `verify` found."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import Factory, field, frozen

from ...runtime.machine import Machine
from ..base.diagnostics import Diagnostic
from ..model.ir import Task
from ..model.results import Result, Verdict

if TYPE_CHECKING:
    from ..explain.records import Explanation


def _sealed(files: Mapping[str, str]) -> Mapping[str, str]:
    if not files:
        return files
    from ..emit.output import sealed

    return {name: sealed(text) for name, text in files.items()}


@frozen
class Report:
    """What one call found. It is true when everything holds, and `report[name]` is one of its `results`.

    - `task` is None if a limit ended the reading.
    - `diagnostics` has the warnings. Errors are raised.
    - `explanations` says, by name, why a result does not hold. `applied()` on one of an explanation's
      `mends` gives the whole mended text.
    - `reachable_states` is counted for ISPL files, unless they are so large that they are checked on the fly.
    - `files` has the text of the package, after a build.
    """

    task: Task | None = field(default=None, repr=False)
    results: tuple[Result, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    explanations: Mapping[str, "Explanation"] = field(factory=dict[str, "Explanation"], repr=False)
    reachable_states: int | None = None
    seconds_by_stage: Mapping[str, float] = field(default=Factory(dict[str, float]), eq=False, repr=False)
    files: Mapping[str, str] = field(factory=dict[str, str], converter=_sealed, repr=False)

    @property
    def verdict(self) -> Verdict:
        """`fails` if any result fails, or else `unknown` if any is, or else `holds`."""
        verdicts = {result.verdict for result in self.results}
        return next((each for each in (Verdict.FAILS, Verdict.UNKNOWN) if each in verdicts), Verdict.HOLDS)

    @property
    def machines(self) -> Mapping[str, Machine]:
        """Each agent's machine, after a build that holds."""
        return {name: machine for result in self.results for name, machine in result.machines.items()}

    def __bool__(self) -> bool:
        return self.verdict is Verdict.HOLDS

    def __getitem__(self, name: str) -> Result:
        return {result.name: result for result in self.results}[name]

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Writes the package whole or not at all. It replaces only an earlier build of this task."""
        from ..emit.output import write_package

        if not self.files:
            raise ValueError("only a build that holds has a package to write")
        write_package(self.files, Path(folder), self.task.source.name if self.task else None)
