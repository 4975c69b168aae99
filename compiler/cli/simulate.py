"""`teamc simulate`: steps through one run, and shows the machines' states and rewards."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count, pairwise

from attrs import asdict

from ...runtime.display.text import names_text, percent_text, state_text
from ...runtime.machine import Machine
from ...runtime.team import Status
from ..base.budget import checkpoint
from ..base.diagnostics import Diagnostic, InputError
from ..base.suggest import suggestion
from ..driver.api import build
from ..explain import run_text
from ..model.families import members_of
from ..model.ir import Task
from ..simulate.simulation import Reading, Simulation
from ..simulate.stepper import WORLD, Decision, Stepper
from . import runs
from .arguments import (
    add_json_argument,
    add_solver_arguments,
    add_task_arguments,
    load_task,
    positive_integer,
    solver_settings,
)
from .diagnostics import diagnostic_json
from .progress import command_limits, limited
from .reports import EXIT_STATUS, print_warnings, report_json
from .terminal import console, print_json, say, visible

_STEPS = 30
_DELAYS = "delays"


def add_arguments(parser: ArgumentParser) -> None:
    add_task_arguments(parser)
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="of the random choices; by default, 0"
    )
    parser.add_argument(
        "--steps",
        type=positive_integer,
        metavar="N",
        help=f"by default, {_STEPS}, or with --play until you stop",
    )
    parser.add_argument(
        "--play",
        action="append",
        default=[],
        metavar="WHO",
        help=f"be asked for the choices of an agent, a family, `environment` or `{_DELAYS}`",
    )
    parser.add_argument(
        "--stray", action="append", default=[], metavar="AGENT", help="it sometimes disobeys its machine"
    )
    add_solver_arguments(parser)
    add_json_argument(parser)


def run(arguments: Namespace) -> int:
    if arguments.play and arguments.json:
        raise InputError(Diagnostic("usage", "--play asks questions, so it cannot go with --json"))
    task = limited(arguments, lambda: load_task(arguments))
    plays_world = _DELAYS in arguments.play and _DELAYS not in task.agent
    played = _agents(task, (name for name in arguments.play if not (plays_world and name == _DELAYS)))
    played |= {WORLD} if plays_world else set()
    straying = _agents(task, arguments.stray)
    report = None
    if arguments.goal or any(query.is_goal for query in task.queries):
        with command_limits(arguments) as limits:
            report = build(task, goal=arguments.goal, **solver_settings(arguments), time_limit=limits)
    stepper = limited(arguments, lambda: Stepper(task))
    if not stepper.can_start:
        raise InputError(Diagnostic("no-start", f"{task.source.name} has no starting state"))
    machines: Mapping[str, Machine] = report.machines if report is not None else {}
    if not arguments.json:
        print_warnings(task.warnings if report is None else report.diagnostics)
        if not machines:
            why = "there is no goal" if report is None else f"the verdict is `{report.verdict}`"
            if report:
                why = "the goal's team is empty"
            say(f"{why}, so there are no machines, and every agent is free")
        elif task.assumptions:
            say("the world and the opponents choose at random, so they may break an assumption")

    player = _Player(played)
    with suppress(EOFError):
        simulation = Simulation(stepper, machines, player.decide, arguments.seed, straying)
        with suppress(EOFError):
            _step_through(task, simulation, player, arguments.steps)
        if arguments.json:
            found = {"results": [], "diagnostics": list(map(diagnostic_json, task.warnings))}
            print_json({**(found if report is None else report_json(report)), **_json(task, simulation)})
        else:
            _print(task, simulation)
    return 0 if report is None else EXIT_STATUS[report.verdict]


def _agents(task: Task, names: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for name in ("".join(each.split()) for each in names):
        members = members_of(name, task.agent)
        if not members and name == "environment":
            hint = f"`--play {_DELAYS}` lets you decide delays, clashes and unknown starting values"
            raise InputError(Diagnostic("agent", "the environment has no actions in this task", hint=hint))
        if not members:
            hint = (
                suggestion(name, [*task.agent, _DELAYS]) or f"the agents are {names_text(list(task.agent))}"
            )
            raise InputError(Diagnostic("agent", f"there is no agent `{name}`", hint=hint))
        found.update(members)
    return found


class _Player:
    """Asks at the terminal for some of the decisions. `EOFError` means that the player has had enough."""

    def __init__(self, roles: Collection[str]) -> None:
        self.roles = roles
        self.offers: Mapping[str, Sequence[str]] = {}
        self.idle_steps = 0  # Since the last question.

    def decide(self, decision: Decision, drawn: str) -> str:
        if decision.who not in self.roles:
            return drawn
        self.idle_steps = 0
        options = decision.options
        default = next((action for action in self.offers.get(decision.who, ()) if action in options), drawn)
        # Options that are numbers themselves cannot be numbered too.
        is_numbered = not any(option.lstrip("-").isdigit() for option in options)
        numbers = {str(number): option for number, option in enumerate(options, 1) if is_numbered}
        menu = "  ".join([f"{number}) {option}" for number, option in numbers.items()] or options)
        answers = {"": default, **numbers, **{"".join(each.split()): each for each in options}}
        while True:
            say(f"  {decision.question}:  {menu}")
            typed = "".join(input(visible(f"  [{default}] > ")).split())
            if not sys.stdin.isatty():
                say(typed)
            if typed in answers:
                return answers[typed]
            if typed in ("q", "quit"):
                raise EOFError
            if len(starting := [option for option in options if option.startswith(typed)]) == 1:
                return starting[0]
            say("  type one of these, Enter for the one in brackets, or q to stop")


def _step_through(task: Task, simulation: Simulation, player: _Player, most: int | None) -> None:
    machines = simulation.team.machines
    for number in count():
        checkpoint()
        is_over = number == most if most else player.idle_steps == _STEPS
        if is_over or simulation.status is not Status.RUNNING:
            return
        player.idle_steps += 1
        if player.roles:
            say()
            say((f"step {number}", "bold"), f": {run_text.state_text(simulation.state)}")
            reading = simulation.readings[-1]
            player.offers = reading.offers
            for name, state in reading.states.items():
                say((f"  {name} in state {state}: {_standing_text(machines[name], name, reading)}", "dim"))
        step = simulation.advance()
        if not step:
            return
        if player.roles:
            changed = (
                run_text.values_text(run_text.changes(step.state, simulation.state)) or "nothing changes"
            )
            say(f"  {run_text.choices_text(task, step)} -> ", (changed, "bold"))
            for move in _moves_text(machines, *simulation.readings[-2:]):
                say((f"  {move}", "cyan"))


def _standing_text(machine: Machine, name: str, reading: Reading) -> str:
    """The state in words, with the offers and the progress that depend on the view."""
    number = reading.states[name]
    state, parts = machine.states[number], [state_text(machine, number)]
    if state.fixed_offers is None:
        parts.append(f"offers {', '.join(reading.offers[name])}")
    if state.shares:
        parts.append(f"{percent_text(reading.progress[name])} done")
    return "; ".join(parts)


def _moves_text(machines: Mapping[str, Machine], before: Reading, after: Reading) -> list[str]:
    """Such as `a1: 2 -> 3 (+1)`, with the reward in brackets. Progress is shown if no state tells it."""
    moves: list[str] = []
    for name, number in after.states.items():
        state, source, reward = machines[name].states[number], before.states[name], after.rewards[name]
        parts: list[str] = []
        if number != source or reward:
            parts.append(
                f"{source} -> {'failed' if state.failed else number}" + f" ({reward:+g})" * bool(reward)
            )
        if state.shares and after.progress[name] != before.progress.get(name, 0):
            parts.append(f"{percent_text(after.progress[name])} done")
        moves += [f"{name}: {', '.join(parts)}"] * bool(parts)
    return moves


def _totals(simulation: Simulation) -> dict[str, float]:
    return {
        name: sum(each.rewards[name] for each in simulation.readings) for name in simulation.team.machines
    }


def _print(task: Task, simulation: Simulation) -> None:
    machines = simulation.team.machines
    unread = Reading({name: machine.initial for name, machine in machines.items()}, {}, {}, {})
    first, *moves = (_moves_text(machines, *pair) for pair in pairwise([unread, *simulation.readings]))
    say()
    if first:
        say(f"  on reading the start, {'; '.join(first)}")
    columns = {"machines (reward)": ["\n".join(each) for each in moves]} if machines else {}
    runs.print_run(console(), task, simulation.run, columns=columns)
    say()
    steps = f"after {len(moves)} step{'s' * (len(moves) != 1)}"
    if simulation.status is Status.SUCCEEDED:
        say(("succeeded", "bold green"), f" {steps}: every machine accepts")
    elif simulation.status is Status.FAILED:
        failed = [
            name for name, state in simulation.team.states.items() if machines[name].states[state].failed
        ]
        say(("failed", "bold red"), f" {steps}, in the machine of {names_text(failed)}")
    else:
        say(("stopped", "bold"), f" {steps}" + ", at a dead end" * simulation.is_stuck)
    earners: dict[float, list[str]] = {}
    for name, total in _totals(simulation).items():
        earners.setdefault(total, []).append(name)
    if earners:
        say(
            "total reward: "
            + "; ".join(f"{total:g} for {names_text(names)}" for total, names in earners.items())
        )


def _json(task: Task, simulation: Simulation) -> dict[str, object]:
    readings = list(map(asdict, simulation.readings))
    return {
        "simulation": {
            "status": "dead end" if simulation.is_stuck else simulation.status.value,
            "run": runs.run_json(task, simulation.run),
            "machines": readings,
            "total_rewards": _totals(simulation),
        }
    }
