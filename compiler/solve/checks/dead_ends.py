"""Warnings about the places where an ISPL model's runs stop."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

from ...budget import stage
from ...diagnostics import Diagnostic, Label, Span
from ...game.game import Game
from ...game.traces import path_to
from ...logic.bdd import Bdd, meets
from ...logic.expr import Value
from ...logic.printing import show_value
from ...model.ir import Run
from .space import space_of

_MOST_VALUES = 12
_MOST_STEPS = 20


def model_warnings(game: Game) -> tuple[Diagnostic, ...]:
    """A reachable dead end and a reachable overflow, each with a shortest run that leads there."""
    if not game.task.may_have_dead_ends:
        return ()
    with stage("checking"):
        return (*_no_start(game), *_dead_end(game), *_overflow(game))


def _no_start(game: Game) -> Iterator[Diagnostic]:
    if not game.system.initial.satisfiable():
        message = "no state meets `InitStates`, so every formula holds"
        yield Diagnostic("no-start", message, severity="warning")
    elif game.system.fairness and not space_of(game).initial.satisfiable():
        message = "no run meets `Fairness`, so every formula holds"
        yield Diagnostic("no-start", message, severity="warning")


def _dead_end(game: Game) -> Iterator[Diagnostic]:
    if not game.idle.satisfiable():
        return
    trace = path_to(game.system, game.idle)
    name = next(name for name, player in game.players.items() if not meets(trace.end, player.enabled.diagram))
    yield Diagnostic(
        "dead-end",
        f"`{name}` has no enabled action in a reachable state, so runs stop there",
        _labels(game.task.agent[name].span),
        _notes(trace.run(game)),
        "an `Other` line in its protocol gives it an action everywhere",
        "warning",
    )


def _overflow(game: Game) -> Iterator[Diagnostic]:
    if not game.overflows.satisfiable():
        return
    system = game.system
    trace = path_to(system, game.overflows.exists(game.manager.cube(system.input_bits)))
    step = system.one_of_bits(game.overflows & trace.end, system.step_bits)
    name, span = _overflowing(game, step)
    yield Diagnostic(
        "overflow",
        f"a reachable step gives `{name}` a value outside its type, so it has no next state",
        _labels(span),
        (*_notes(trace.run(game)), f"and then {_listed(game.step(step).actions)} has no next state"),
        "a group that can force such a step satisfies `<group>X` of anything; guard the line",
        "warning",
    )


def _overflowing(game: Game, step: Bdd) -> tuple[str, Span | None]:
    """A variable and a line from a group in which no enabled line has a result."""
    encoder = game.encoder
    for group in game.task.updates:
        faults = [
            next(
                ((n, line.span) for n, v in line.assignments if not meets(step, encoder.assignment(n, v))),
                None,
            )
            for line in group
            if meets(step, encoder.condition(line.guard))
        ]
        if faults and faults[0] and all(faults):
            return faults[0]
    raise ValueError("the step has a next state")


def _labels(span: Span | None) -> tuple[Label, ...]:
    return (Label(span),) if span else ()


def _notes(run: Run) -> tuple[str, ...]:
    steps = [
        f"step {number}: {_listed(step.actions)} gives {_listed(dict(_changes(step.state, later.state)))}"
        for number, (step, later) in enumerate(pairwise(run.prefix), 1)
    ]
    if len(steps) > _MOST_STEPS:
        half = _MOST_STEPS // 2
        steps[half:-half] = [f"({len(steps) - _MOST_STEPS} more steps)"]
    return (f"start: {_listed(run.prefix[0].state)}", *steps)


def _changes(old: Mapping[str, Value], new: Mapping[str, Value]) -> Iterator[tuple[str, Value]]:
    return ((name, value) for name, value in new.items() if old[name] != value)


def _listed(values: Mapping[str, Value]) -> str:
    items = [f"{name}={show_value(value)}" for name, value in values.items()]
    more = [f"and {len(items) - _MOST_VALUES} more"] if len(items) > _MOST_VALUES else []
    return ", ".join(items[:_MOST_VALUES] + more)
