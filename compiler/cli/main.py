"""Reads the command line and runs one command."""

import sys
from importlib import import_module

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


def main(words: list[str]) -> int:
    import argparse

    parser = argparse.ArgumentParser(prog=f"teamc {words[0]}", description=COMMANDS[words[0]])
    command = import_module(f".{words[0]}", __package__)
    command.add_arguments(parser)
    return command.run(parser.parse_args(words[1:]))


def run() -> None:
    sys.exit(main(sys.argv[1:]))
