"""Reads the command line and runs one command."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module

from ..base.budget import OUT_OF_MEMORY, LimitError, time_limit
from ..base.context import current, new_call
from ..base.diagnostics import Diagnostic, InputError
from .arguments import CommandParser, add_limit_arguments
from .diagnostics import diagnostic_json, print_diagnostics
from .terminal import console, print_bare_json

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
    "fmt": "give .team files their one layout",
    "lsp": "serve an editor, over standard input and output",
}

_BAD_INPUT, _UNKNOWN = 2, 3


def dispatch(words: Sequence[str]) -> int:
    try:
        return _dispatch(words)
    except InputError as error:
        if "--json" in words:
            print_bare_json(words[0], list(map(diagnostic_json, error.diagnostics)))
        else:
            print_diagnostics(console(stderr=True), error.diagnostics)
        return _BAD_INPUT
    except (LimitError, MemoryError) as error:
        return report_limit(words, str(error) if isinstance(error, LimitError) else OUT_OF_MEMORY)


def report_limit(words: Sequence[str], reason: str) -> int:
    if "--json" in words:
        print_bare_json(words[0], [diagnostic_json(Diagnostic("limit", reason))])
    else:
        print(f"unknown: {reason}", file=sys.stderr)
    return _UNKNOWN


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

    parser = CommandParser(prog=f"teamc {name}", description=COMMANDS[name], allow_abbrev=False)
    command = import_module(f".{name}", __package__)
    command.add_arguments(parser)
    add_limit_arguments(parser)
    arguments, unknown = parser.parse_known_intermixed_args(rest)
    if unknown:
        raise InputError(_unknown_argument(parser, unknown[0]))
    arguments.command = name
    if name == "lsp":  # A server's limits are those of each job.
        return command.run(arguments)
    context = new_call(current().effort.scaled(arguments.effort), arguments.memory_limit)
    with context.entered(), time_limit(arguments.time_limit):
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
