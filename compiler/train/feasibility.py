"""What follows from the machines and the world's legend, without a step in the grid.

A world may leave out the place of an offered action, so long as some plan does without it. A bridge that
can be made at the factory or in the shed needs only one of them on the map. Such a plan is sought by hill
climbing over priorities for the actions, and each try runs the task with every agent taking its best offer.
"""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice

import numpy as np

from ...runtime.machine import Machine
from ..base.budget import checkpoint
from ..base.diagnostics import Diagnostic, InputError, Label
from ..model.ir import WAIT
from .arrays import NO_ROW, zeros
from .kernel.following import ENOUGH_LAPS, LACKED, follow
from .kernel.grid import Controls
from .kernel.jit import Floats, Ints
from .kernel.rng import new_dice
from .kernel.rules import FAILED, IS_FAILED, LAPS, STATUS, SUCCEEDED, Rules, team_progress
from .program import Program
from .world import World

_TRIES, _EPISODES = 400, 8  # Ways of ranking the offers, and episodes under each.
_LONGEST_TRY = 10_000  # Steps.
_SAMPLES, _LONGEST_SAMPLE = 24, 300


def offered_actions(machine: Machine) -> list[str]:
    """All that it ever offers, in the order of its states."""
    return list(dict.fromkeys(offer.action for state in machine.states for offer in state.candidates))


def plain_ranks(rules: Rules, controls: Controls) -> Floats:
    """For `kernel/following.py`: any offer that has a place is as good as another."""
    ranks = np.where(controls.triggers, 1.0, -1.0)
    ranks[rules.waits[:-1]] = 1.0
    return ranks


def sampled_notes(program: Program, controls: Controls) -> Ints:
    """Those of `follow`, over a sample of runs that take any offer."""
    rules = program.rules
    ranks, dice, eagerness = plain_ranks(rules, controls), new_dice(0), 1.0 if rules.lockstep else 0.5
    notes = zeros(LACKED + 1, len(ranks))
    trial = rules.blank.copy() if rules.states[:, IS_FAILED].any() else NO_ROW
    for registers in islice(_blanks(program), _SAMPLES):
        checkpoint()
        follow(rules, registers, ranks, eagerness, _LONGEST_SAMPLE, notes, trial, dice)
    return notes


def require_a_plan(
    world: World, program: Program, controls: Controls, machines: Sequence[Machine], *, is_risky: bool
) -> None:
    """Refuses a world in which the team could not follow its machines, however well it had learnt."""
    ranks, faults = plain_ranks(program.rules, controls), _faults(world, program, controls, machines)
    ranks[list(faults)] = -1.0
    lacked = _lacked(program, ranks, min(world.episode, _LONGEST_TRY), is_risky) if faults else []
    if errors := list(dict.fromkeys(faults[action] for action in lacked if action in faults)):
        raise InputError(errors[:10])


def _blanks(program: Program) -> Iterator[Ints]:
    """Room for episodes. Every other one draws evenly, so that rare branches turn up too."""
    return cycle((program.rules.blank.copy(), program.even_blank()))


def _lacked(program: Program, ranks: Floats, limit: int, is_risky: bool) -> list[int]:
    """Climbs through rankings of the offers, until the team gets by. Failing that, what it lacked at best.

    Where no plan is sure, one success is enough, and bad luck shows nothing either way.
    """
    rules, random, dice = program.rules, np.random.default_rng(0), new_dice(0)
    best, fewest = -1.0, list[int]()
    for registers in islice(_blanks(program), _TRIES * (_EPISODES if is_risky else 1)):
        checkpoint()
        redrawn = (ranks >= 0) & (random.random(len(ranks)) < random.random() ** 2)
        tried = np.where(redrawn, random.random(len(ranks)), ranks)
        for passed in range(1 if is_risky else _EPISODES):
            notes = zeros(LACKED + 1, len(ranks))
            follow(rules, registers, tried, 1.0, limit, notes, NO_ROW, dice)
            lacked = notes[LACKED]
            is_safe = rules.safety and registers[STATUS] != FAILED
            if is_safe or registers[STATUS] == SUCCEEDED or registers[LAPS] >= ENOUGH_LAPS:
                continue
            if lacked.any() and (score := passed + team_progress(rules, registers)) >= best:
                best, ranks, fewest = score, tried, np.flatnonzero(lacked).tolist()
            if lacked.any() or is_risky:
                break
        else:
            return []
    return fewest


def _faults(
    world: World, program: Program, controls: Controls, machines: Sequence[Machine]
) -> dict[int, Diagnostic]:
    """For each offered action that cannot be done, the cause. That of a joint one may be a partner's."""
    places = {(place.agent, place.action): place for place in world.places}
    faults: dict[int, Diagnostic] = {}
    for machine in machines:
        agent, reachable = machine.name, _reachable(world, controls, machine.name)
        actions = world.task.agent[agent].action
        for action in offered_actions(machine):
            place = places.get((agent, action))
            if action == WAIT or action not in actions:
                continue
            if place is None:
                message = f"{world.source.name} has no place for `{action}`, which `{agent}` has to do"
                fault = Diagnostic("world", message, hint=f'add `"{action}" = "MARK"` under [places]')
            elif reachable.isdisjoint(map(world.number, place.cells)):
                message = f"`{agent}` cannot reach the place of `{action}`, even with every door open"
                fault = Diagnostic("world", message, (Label(place.span),) if place.span else ())
            else:
                continue
            for doer in (agent, *actions[action].partners):
                faults.setdefault(program.actions[doer, action], fault)
    return faults


def _reachable(world: World, controls: Controls, agent: str) -> set[int]:
    pending = list(map(world.number, world.starts[agent]))
    found, barred = set(pending), set(map(world.number, world.walls | world.pits))
    for cell in pending:  # The list grows as cells are found.
        new = set(controls.neighbours[cell].tolist()) - found - barred
        found |= new
        pending += new
    return found
