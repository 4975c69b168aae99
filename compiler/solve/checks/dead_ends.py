"""Warnings about the places where an ISPL model's runs stop, or never start."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise

from ...base.budget import stage
from ...base.diagnostics import Diagnostic, Label, Span
from ...game.game import Game
from ...game.traces import path_to
from ...logic.bdd import Bdd, meets
from ...logic.expr import Expr, Value
from ...logic.printing import show_value
from ...model.ir import Run, Update
from .space import space_of

_MOST_VALUES = 12
_MOST_STEPS = 20


def model_warnings(game: Game) -> tuple[Diagnostic, ...]:
    """The nearest dead end and the nearest overflow, each with a shortest run that leads there."""
    if not game.task.may_have_dead_ends:
        return ()
    with stage("checking"):
        return (*_no_start(game), *_dead_end(game), *_overflow(game))


def lack_of_runs(game: Game) -> str | None:
    """Why no starting state counts, if none does."""
    if not game.system.initial.satisfiable():
        return "no state meets `InitStates`"
    if game.system.fairness and not space_of(game).initial.satisfiable():
        return "no run meets `Fairness`"
    return None


def _no_start(game: Game) -> Iterator[Diagnostic]:
    if lack := lack_of_runs(game):
        yield Diagnostic("no-start", f"{lack}, so every formula is vacuously true", severity="warning")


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
    """`game.overflows` would miss a line that another enabled line covers for."""
    system, manager = game.system, game.manager
    lines = list(faults(game))
    steps = manager.any_of(system.reachable & fault for _, _, fault in lines)
    for player in game.players.values():
        steps &= player.enabled.diagram
    if not steps.satisfiable():
        return
    trace = path_to(system, steps.exists(manager.cube(system.input_bits)))
    step = system.one_of_bits(steps & trace.end, system.step_bits)
    name, line = next((name, line) for name, line, fault in lines if meets(step, fault))
    yield Diagnostic(
        "overflow",
        f"this line can give `{name}` a value outside its type, and then it leads to no state",
        _labels(line.span),
        (*_notes(trace.run(game)), f"then: {_listed(game.step(step).actions)}"),
        "guard the line: MCMAS counts a step with no next state as a win for any `<group>` that forces it",
        "warning",
    )


def faults(game: Game) -> Iterator[tuple[str, Update, Bdd]]:
    """Each assignment that may not fit, with the steps in which its line is enabled and it does not."""

    @cache
    def misfit(name: str, value: Expr) -> Bdd:
        return ~game.encoder.assignment(name, value).exists(game.manager.cube(game.blocks[name].next))

    for line in game.task.all_updates:
        for name, value in line.assignments:
            if misfit(name, value).satisfiable():
                yield name, line, misfit(name, value) & game.encoder.condition(line.guard)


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
