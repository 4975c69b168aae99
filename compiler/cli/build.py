"""`teamc build`: writes certified reward machines for a goal."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..driver.api import build
from ..emit.names import package_name
from .arguments import (
    add_explain_argument,
    add_json_argument,
    add_solver_arguments,
    add_task_arguments,
    solver_settings,
    task_settings,
)
from .ir import add_emit_argument, emit_ir
from .progress import command_limits
from .reports import show_report
from .terminal import say


def add_arguments(parser: ArgumentParser) -> None:
    add_task_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="the package; by default, ./STEM_rm")
    parser.add_argument(
        "--joint",
        action="append",
        default=[],
        metavar="AGENTS",
        help="also write one machine for this coalition: a2,a3 or all",
    )
    parser.add_argument("--tests", action="store_true", help="also write a pytest file for the machines")
    add_solver_arguments(parser)
    parser.add_argument("--uniform", action="store_true", help="changes nothing: a build is always uniform")
    add_explain_argument(parser)
    add_emit_argument(parser)
    add_json_argument(parser)


def run(arguments: Namespace) -> int:
    if arguments.emit:
        return emit_ir(arguments)
    output: Path = arguments.output or Path(package_name(Path(arguments.file).stem))
    with command_limits(arguments) as limits:
        report = build(
            arguments.file,
            output,
            **task_settings(arguments),
            **solver_settings(arguments),
            joint=arguments.joint,
            tests=arguments.tests,
            explain=arguments.explain,
            time_limit=limits,
        )
    status = show_report(report, arguments.json, output=str(output) if report.files else None)
    if not arguments.json:
        earlier = f"; {output} is unchanged" if os.path.exists(output) else ""
        say(f"wrote {output}" if report.files else f"wrote nothing{earlier}")
    return status
