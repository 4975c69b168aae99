"""`teamc verify`: runs the certifier on stored or hand-written machines."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from ..driver.api import verify
from .arguments import add_json_argument, add_mcmas_argument, add_task_arguments, task_settings
from .progress import command_limits
from .reports import show_report


def add_arguments(parser: ArgumentParser) -> None:
    add_task_arguments(parser)
    parser.add_argument(
        "machines",
        nargs="+",
        metavar="MACHINES",
        help="a generated package, a JSON file, or text files named AGENT.txt or given as AGENT=FILE",
    )
    parser.add_argument(
        "--map",
        dest="symbols",
        type=_meaning,
        action="append",
        default=[],
        metavar="SYMBOL=CONDITION",
        help="what a symbol of a text file stands for, as in by=yellow",
    )
    add_mcmas_argument(parser)
    add_json_argument(parser)


def run(arguments: Namespace) -> int:
    with command_limits(arguments) as limits:
        report = verify(
            arguments.file,
            arguments.machines,
            **task_settings(arguments),
            symbols=dict(arguments.symbols),
            as_mcmas=arguments.as_mcmas,
            time_limit=limits,
        )
    return show_report(report, arguments.json)


def _meaning(text: str) -> tuple[str, str]:
    symbol, equals, condition = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected a symbol and a condition, as in by=yellow, found `{text}`")
    return symbol.strip(), condition
