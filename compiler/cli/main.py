"""Reads the command line and runs one command."""

import gc
import io
import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ..base.budget import OUT_OF_MEMORY, LimitError, time_limit
from ..base.diagnostics import Diagnostic, InputError
from ..driver.supervisor import is_work_left_behind
from .arguments import add_limit_arguments
from .diagnostics import diagnostic_json, print_diagnostics
from .terminal import console, print_json

# Each is a module here with `add_arguments(parser)` and `run(arguments) -> int`, imported only when used.
COMMANDS = {
    "build": "write certified reward machines for a goal",
    "check": "give a verdict for each goal and check",
    "example": "list the standard tasks, or copy one here",
    "train": "learn a task in a grid world",
    "verify": "certify stored or hand-written machines",
    "export": "write machines as JSON, or for other libraries",
    "draw": "draw the machines, the witness or the game",
    "simulate": "step through a run",
    "ltl": "print a formula's deterministic parity automaton",
}

_BAD_INPUT, _UNKNOWN, _OUR_BUG = 2, 3, 70
_INTERRUPTED, _BROKEN_PIPE = 130, 141  # As a shell reports these signals.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # Trees and formulas are many small objects, and have no cycles.


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(Diagnostic("usage", message, hint=f"see `{self.prog} --help`"))


def main(words: Sequence[str]) -> int:
    """Runs `teamc WORDS`, and returns the exit status."""
    try:
        return _dispatch(words)
    except InputError as error:
        if "--json" in words:
            print_json({"results": [], "diagnostics": list(map(diagnostic_json, error.diagnostics))})
        else:
            print_diagnostics(console(stderr=True), error.diagnostics)
        return _BAD_INPUT
    except (LimitError, MemoryError) as error:
        reason = str(error) if isinstance(error, LimitError) else OUT_OF_MEMORY
        if "--json" in words:
            print_json({"results": [], "diagnostics": [diagnostic_json(Diagnostic("limit", reason))]})
        else:
            print(f"unknown: {reason}", file=sys.stderr)
        return _UNKNOWN


def run() -> NoReturn:
    """The `teamc` program."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr, flush=True)
        os._exit(_INTERRUPTED)
    except BrokenPipeError:
        os._exit(_BROKEN_PIPE)  # A normal exit would try to flush again.
    except OSError as error:  # Such as a full disk under standard output.
        print(f"error: {error}", file=sys.stderr, flush=True)
        os._exit(_BAD_INPUT)
    except Exception as error:  # Python's own status, 1, would read as the verdict `fails`.
        sys.excepthook(type(error), error, error.__traceback__)
        status = _OUR_BUG
    if is_work_left_behind():  # It is inside a library, which a normal exit would tear down around it.
        os._exit(status)
    gc.freeze()  # Or the exit would search everything for cycles.
    sys.exit(status)


def _dispatch(words: Sequence[str]) -> int:
    if not words:
        print(_overview(), file=sys.stderr)
        return _BAD_INPUT
    name, *rest = words
    if name in ("help", "-h", "--help"):
        if rest:
            return _dispatch([rest[0], "--help"])
        print(_overview())
        return 0
    if name in ("--version", "-V"):
        from importlib.metadata import version

        print(f"teamc {version('teamc')}")
        return 0
    if name not in COMMANDS:
        raise InputError(Diagnostic("usage", f"there is no command `{name}`", hint=_command_hint(name)))

    parser = _Parser(prog=f"teamc {name}", description=COMMANDS[name], allow_abbrev=False)
    command = import_module(f".{name}", __package__)
    command.add_arguments(parser)
    add_limit_arguments(parser)
    arguments, unknown = parser.parse_known_intermixed_args(rest)
    if unknown:
        raise InputError(_unknown_argument(parser, unknown[0]))
    with time_limit(arguments.time_limit):
        return command.run(arguments)


def _overview() -> str:
    commands = "".join(f"  {name:<10}{summary}\n" for name, summary in COMMANDS.items())
    return (
        "usage: teamc COMMAND [ARGUMENTS]\n\n"
        "Compiles a team task into one certified reward machine for each agent.\n\n"
        f"commands:\n{commands}\n"
        "Start with `teamc example buttons`, then `teamc build buttons.team`.\n"
        "`teamc COMMAND --help` lists a command's options, and `teamc --version` gives the version.\n"
        "Exit status: 0 all hold, 1 something fails, 2 bad input, 3 something is unknown."
    )


def _command_hint(word: str) -> str:
    from ..base.suggest import suggestion

    if os.path.isfile(word):
        return f"did you mean `teamc build {word}` or `teamc check {word}`?"
    return suggestion(word, COMMANDS) or f"the commands are {', '.join(COMMANDS)}"


def _unknown_argument(parser: ArgumentParser, word: str) -> Diagnostic:
    import re

    from ..base.suggest import suggestion

    options = re.findall(r"--[\w-]+", parser.format_help())
    hint = suggestion(word.partition("=")[0], options, likeness=0.7) or f"see `{parser.prog} --help`"
    return Diagnostic("usage", f"`{parser.prog}` does not take `{word}`", hint=hint)
