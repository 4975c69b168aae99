"""Compiles a team task into one certified reward machine for each agent.

report = build("buttons.team", "buttons_rm")
report.verdict, report.machines["a1"]
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .base.diagnostics import Diagnostic, InputError
    from .base.effort import Effort
    from .driver.api import build, check, verify
    from .driver.report import Report
    from .driver.supervisor import Limits
    from .loading import load, loads
    from .model.ir import Run, Step, Task
    from .model.results import Result, Verdict

__all__ = [
    "Diagnostic",
    "Effort",
    "InputError",
    "Limits",
    "Report",
    "Result",
    "Run",
    "Step",
    "Task",
    "Verdict",
    "build",
    "check",
    "load",
    "loads",
    "verify",
]

# Imported on first use, so that each command starts with only what it needs.
_EXPORTS = {
    "driver.api": ("build", "check", "verify"),
    "base.diagnostics": ("Diagnostic", "InputError"),
    "base.effort": ("Effort",),
    "driver.supervisor": ("Limits",),
    "loading": ("load", "loads"),
    "model.ir": ("Run", "Step", "Task"),
    "driver.report": ("Report",),
    "model.results": ("Result", "Verdict"),
}


def __getattr__(name: str) -> object:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
