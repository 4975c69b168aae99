"""The arguments that several commands share."""

import math
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, NoReturn, TypedDict

from ..base.diagnostics import Diagnostic, InputError
from ..base.memory import DEFAULT_MEMORY

if TYPE_CHECKING:
    from ..model.ir import Task
    from ..model.results import Options

_SIZE = r"(\d{1,9}(?:\.\d+)?) *([mgt])(?:i?b)?"
_UNITS = {"m": 2**20, "g": 2**30, "t": 2**40}
_LEAST_MEMORY = 128 << 20


class CommandParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(Diagnostic("usage", message, hint=f"see `{self.prog} --help`"))


class TaskSettings(TypedDict):
    goal: str | None
    defines: dict[str, int]
    format: str | None


class VerdictSettings(TypedDict):
    max_memory: int
    perfect_information: bool
    as_mcmas: bool


class SolverSettings(VerdictSettings):
    one_plan: bool


def add_limit_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("limits", "Reaching one gives the verdict `unknown`.")
    seconds = parser.get_default("time_limit") or "none"
    group.add_argument("--time-limit", type=_seconds, metavar="SECONDS", help=f"by default, {seconds}")
    group.add_argument(
        "--memory-limit",
        type=_size,
        default=DEFAULT_MEMORY,
        metavar="SIZE",
        help=f"such as 500M; by default, {DEFAULT_MEMORY >> 30}G",
    )
    group.add_argument(
        "--effort",
        type=_factor,
        default=1.0,
        metavar="FACTOR",
        help="scales the work that each search may do before it gives up; by default, 1",
    )


def add_task_arguments(parser: ArgumentParser) -> None:
    """FILE, `--goal`, `-D` and `--format`."""
    parser.add_argument("file", metavar="FILE", help="a .team, .ispl or .rml file")
    parser.add_argument("--goal", metavar="NAME", help="which goal, if there are several")
    parser.add_argument(
        "-D",
        dest="defines",
        type=_definition,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="override a `const`, as in -D N=50",
    )
    parser.add_argument(
        "--format", choices=("team", "ispl", "srml"), help="the language, if the file's name does not say"
    )


def add_solver_arguments(parser: ArgumentParser) -> None:
    """For a command that builds machines."""
    add_verdict_arguments(parser)
    parser.add_argument(
        "--one-plan", action="store_true", help="machines offer one action at a time, not every useful one"
    )


def add_verdict_arguments(parser: ArgumentParser) -> None:
    """`--max-memory`, `--perfect-information` and `--as-mcmas`."""
    from ..model.results import Options

    parser.add_argument(
        "--max-memory",
        type=_memory_states,
        default=Options().max_memory,
        metavar="STATES",
        help="states of memory for each agent, in the search under partial views; by default, %(default)s",
    )
    parser.add_argument(
        "--perfect-information", action="store_true", help="answer as if every agent saw everything"
    )
    add_mcmas_argument(parser)


def add_mcmas_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--as-mcmas",
        action="store_true",
        help="for ISPL: also give the verdicts that rest on runs that stop, or on there being no fair run",
    )


def add_explain_argument(parser: ArgumentParser) -> None:
    """A command that has this shows each verdict when it is found, and must end with `show_report`."""
    parser.set_defaults(shows_verdicts=True)
    parser.add_argument(
        "--no-explain",
        dest="explain",
        action="store_false",
        help="skip the search for causes, mends and lints",
    )


def add_json_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object, errors included")


def task_settings(arguments: Namespace) -> TaskSettings:
    """Keyword arguments for `check`, `build` and `verify`."""
    return {"goal": arguments.goal, "defines": dict(arguments.defines), "format": arguments.format}


def solver_settings(arguments: Namespace) -> SolverSettings:
    """Keyword arguments for `build`."""
    return {**verdict_settings(arguments), "one_plan": arguments.one_plan}


def verdict_settings(arguments: Namespace) -> VerdictSettings:
    """Keyword arguments for `check`."""
    return {
        "max_memory": arguments.max_memory,
        "perfect_information": arguments.perfect_information,
        "as_mcmas": arguments.as_mcmas,
    }


def solver_options(arguments: Namespace) -> "Options":
    from ..model.results import Options

    return Options(**solver_settings(arguments))


def load_task(arguments: Namespace) -> "Task":
    from ..loading import load

    return load(arguments.file, defines=dict(arguments.defines), format=arguments.format)


def positive_integer(text: str) -> int:
    if not text.isdecimal() or len(text) > 18 or int(text) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1 up, found `{text}`")
    return int(text)


def _memory_states(text: str) -> int:
    if re.fullmatch(_SIZE, text.lower()):
        raise ArgumentTypeError("this counts a strategy's states; to bound the bytes, use --memory-limit")
    return positive_integer(text)


def number_or_nan(text: str) -> float:
    """What is no number then fails every test of its range."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def _seconds(text: str) -> float:
    seconds = number_or_nan(text)
    if not seconds > 0:
        raise ArgumentTypeError(f"expected a number of seconds above 0, found `{text}`")
    return seconds


def _factor(text: str) -> float:
    factor = number_or_nan(text)
    if not 0 < factor < math.inf:
        raise ArgumentTypeError(f"expected a number above 0, found `{text}`")
    return factor


def _size(text: str) -> int:
    match = re.fullmatch(_SIZE, text.strip().lower())
    if not match:
        raise ArgumentTypeError(f"expected a size with its unit, such as 500M or 2G, found `{text}`")
    size = int(float(match[1]) * _UNITS[match[2]])
    if size < _LEAST_MEMORY:
        raise ArgumentTypeError(f"teamc needs at least {_LEAST_MEMORY >> 20}M")
    return size


def _definition(text: str) -> tuple[str, int]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), int(value)
    except ValueError:
        raise ArgumentTypeError(f"expected a name and an integer, as in N=5, found `{text}`") from None
