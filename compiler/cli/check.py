"""`teamc check`: a verdict for each goal and check."""

from argparse import ArgumentParser, Namespace

from ..driver.api import check
from ..driver.report import Report
from ..loading.frontends import frontend_of
from ..model.results import Verdict
from .arguments import (
    add_explain_argument,
    add_json_argument,
    add_task_arguments,
    add_verdict_arguments,
    task_settings,
    verdict_settings,
)
from .ir import add_emit_argument, emit_ir
from .progress import command_limits
from .reports import show_report
from .terminal import say


def add_arguments(parser: ArgumentParser) -> None:
    add_task_arguments(parser)
    add_verdict_arguments(parser)
    parser.add_argument(
        "--uniform",
        action="store_true",
        help="for ISPL: strategies see only their agent's view, as they always do in .team files",
    )
    add_explain_argument(parser)
    add_emit_argument(parser)
    add_json_argument(parser)


def run(arguments: Namespace) -> int:
    if arguments.emit:
        return emit_ir(arguments)
    with command_limits(arguments) as limits:
        report = check(
            arguments.file,
            **task_settings(arguments),
            **verdict_settings(arguments),
            uniform=arguments.uniform,
            explain=arguments.explain,
            time_limit=limits,
        )
    status = show_report(report, arguments.json)
    if arguments.explain and not (arguments.json or arguments.goal):
        _offer_explanation(report)
    return status


def _offer_explanation(report: Report) -> None:
    failed = [result.name for result in report.results if result.verdict is Verdict.FAILS]
    if failed and not report.explanations and report.task and frontend_of(report.task).lists_formulas:
        say(f"to look for the cause of a failure, name its formula, as in `--goal {failed[0]}`")
