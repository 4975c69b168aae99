"""`--emit ir`: prints the lowered task instead of solving it."""

from argparse import ArgumentParser, Namespace

from .arguments import load_task
from .diagnostics import diagnostic_json
from .progress import limited
from .reports import print_warnings
from .terminal import print_bare_json


def add_emit_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--emit", choices=("ir",), help="print the lowered game, and do nothing else")


def emit_ir(arguments: Namespace) -> int:
    from ..model.printing import show_task

    task = limited(arguments, lambda: load_task(arguments))
    text = limited(arguments, lambda: show_task(task))
    if arguments.json:
        print_bare_json(arguments.command, list(map(diagnostic_json, task.warnings)), ir=text)
    else:
        print_warnings(task.warnings)
        print(text, end="")
    return 0
