"""`teamc draw`: a picture of the machines, of the runs that follow them, or of the game."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

from ...runtime.machine import Machine
from ...runtime.pictures import MOST_STATES, Format, Picture, picture_of
from ..base.diagnostics import Diagnostic, InputError
from ..base.suggest import suggestion
from ..base.writing import OutputFile
from ..driver.api import build
from ..model.families import members_of
from ..model.ir import Task
from ..model.queries import choose_goal
from ..pipeline import pipeline
from .arguments import (
    add_solver_arguments,
    add_task_arguments,
    load_task,
    positive_integer,
    solver_options,
    solver_settings,
    task_settings,
)
from .destination import check_destination_file, deliver
from .progress import command_limits, limited
from .reports import print_warnings, show_report

_SUFFIXES: Mapping[str, Format] = {
    ".dot": "dot",
    ".gv": "dot",
    ".mmd": "mermaid",
    ".mermaid": "mermaid",
    ".svg": "svg",
    ".png": "png",
}
_SMALLER = "draw a smaller instance with -D"
_ADVICE = {
    "machines": "choose some with --agent",
    "witness": f"draw the machines instead, {_SMALLER}",
    "game": f"draw the witness or the machines instead, {_SMALLER}",
}


def add_arguments(parser: ArgumentParser) -> None:
    add_task_arguments(parser)
    parser.epilog = "To draw stored machines, give a generated package or a JSON file as FILE."
    parser.add_argument(
        "--what",
        choices=tuple(_ADVICE),
        default="machines",
        help="the machines (by default), the runs that follow them, or all reachable states",
    )
    parser.add_argument(
        "--agent", action="append", default=[], metavar="NAME", help="only this agent's machine, or family's"
    )
    parser.add_argument(
        "--joint", action="append", default=[], metavar="AGENTS", help="a coalition's machine: a2,a3 or all"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="PATH", help="a .svg, .png, .dot or .mmd file; by default, print"
    )
    parser.add_argument("--to", choices=get_args(Format), help="by default, as the file's name says, or dot")
    parser.add_argument(
        "--max-states",
        type=positive_integer,
        default=MOST_STATES,
        metavar="N",
        help="refuse a larger picture; by default, %(default)s",
    )
    add_solver_arguments(parser)


def run(arguments: Namespace) -> int:
    format, source = _format(arguments), Path(arguments.file)
    if arguments.what != "machines" and (arguments.agent or arguments.joint):
        raise InputError(
            Diagnostic("usage", f"--agent and --joint choose machines, not parts of the {arguments.what}")
        )
    if arguments.what == "game":
        picture = _states(arguments, load_task(arguments), None)
    elif arguments.what == "machines" and (source.is_dir() or source.suffix.lower() == ".json"):
        from ..loading.machine_files import load_machines

        machines, warnings = load_machines([source])
        print_warnings(warnings)
        picture = _machines(arguments, machines, {})
    else:
        with command_limits(arguments) as limits:
            report = build(
                source,
                **task_settings(arguments),
                **solver_settings(arguments),
                joint=arguments.joint,
                time_limit=limits,
            )
        if not report or not report.task:
            return show_report(report, as_json=False)
        print_warnings(report.diagnostics)
        if arguments.what == "witness":
            picture = _states(arguments, report.task, report.machines)
        else:
            picture = _machines(arguments, report.machines, report.results[0].joint)
    deliver(limited(arguments, lambda: picture.render(format)), arguments.output)
    return 0


def _format(arguments: Namespace) -> Format:
    """Refuses before any long work what could not be written afterwards."""
    path: Path | None = arguments.output
    named = _SUFFIXES.get(path.suffix.lower()) if path else None
    is_printed = not path or OutputFile(path).is_stream
    format: Format | None = arguments.to or named or ("dot" if is_printed else None)
    if not format:
        hint = "end it in .svg, .png, .dot or .mmd, or give --to"
        raise InputError(
            Diagnostic("usage", f"the name {path} does not say which format to write", hint=hint)
        )
    if path:
        check_destination_file(path, f"a {format} picture", is_named_so=named == format)
    if format == "png" and not path and sys.stdout.isatty():
        raise InputError(Diagnostic("usage", "a PNG cannot be printed", hint="name a file with -o"))
    if format in ("svg", "png") and not find_spec("pygraphviz"):
        hint = "run `pip install pygraphviz`, or write a .dot or .mmd file"
        raise InputError(Diagnostic("extra", f"{format.upper()} needs teamc's `draw` extra", hint=hint))
    return format


def _machines(arguments: Namespace, machines: Mapping[str, Machine], joint: Mapping[str, Machine]) -> Picture:
    chosen = {} if arguments.agent or joint else dict(machines)
    for wanted in arguments.agent:
        name = "".join(wanted.split())
        members = {agent: machines[agent] for agent in members_of(name, machines)}
        if not members:
            raise InputError(Diagnostic("agent", f"`{name}` has no machine", hint=suggestion(name, machines)))
        chosen |= members
    picture = picture_of([*chosen.values(), *joint.values()])
    if not picture.fits(arguments.max_states):
        advice = _ADVICE["machines"] if picture.panels[1:] else _SMALLER
        raise _too_large("{} states and {} arrows".format(*picture.size), advice)
    return picture


def _states(arguments: Namespace, task: Task, machines: Mapping[str, Machine] | None) -> Picture:
    from ..draw.states import TooLargeError, game_picture, witness_picture

    def work() -> Picture:
        options = solver_options(arguments)
        game = pipeline.open_game(task, options)
        if machines is not None:
            claim = pipeline.claim_of(game, choose_goal(task, arguments.goal), options)
            return witness_picture(game, claim.monitor, machines, arguments.max_states)
        has_goal = arguments.goal or sum(query.is_goal for query in task.queries) == 1
        everyone = [agent.name for agent in task.agents if not agent.is_environment]
        return game_picture(
            game, choose_goal(task, arguments.goal).team if has_goal else everyone, arguments.max_states
        )

    try:
        return limited(arguments, work)
    except TooLargeError as error:
        raise _too_large(str(error), _ADVICE[arguments.what]) from None


def _too_large(size: str, advice: str) -> InputError:
    message = f"the picture would have {size}, too many to read"
    return InputError(Diagnostic("too-large", message, hint=f"{advice}, or raise --max-states"))
