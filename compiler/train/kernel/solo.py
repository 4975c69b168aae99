"""One agent in a private copy of the grid, with the rest of the team reduced to a table.

A *situation* is all that matters to one agent about the task: its machine's state, its view and its
open doors. `probe` finds what follows a situation by running the task itself, and `solo_model.py`
makes the table from that.
"""

from typing import NamedTuple

from .following import pick_offers
from .grid import NOTHING, STAY, TOGETHER, Controls, Terrain, attempt, start_cell
from .jit import VERSION, Floats, Ints, entry, hot, inner
from .rng import below
from .rules import RESTLESS, RUNNING, STATUS, Rules, commit, play_others, restart

LOST = 0  # The situation after any failure.

# Columns of `Solo.situations`.
STATE, STAGE, IS_OVER = range(3)

_SHORTEST_PROBE = 100  # After a run in which nothing came, the next is shorter, down to about this.
_EAGERNESS = 0.5  # The chance that a teammate completes its action in a step of a probe.


class Solo(NamedTuple):
    situations: Ints
    senses: Ints  # By situation,
    potentials: Floats  # as are these, for shaping.
    chances: Floats  # By situation and the agent's own action, from its `wait` on: that of a change.
    outcomes: Ints  # The same, and then equally likely next situations.
    credits: Floats  # The same: the share of what follows that the agent is credited with.
    starts: Ints  # By agent, equally likely situations.
    typical: Ints  # For each stage, how many situations stand for it, and then those.
    waits: Ints
    first_stages: Ints  # Of each agent.
    lockstep: bool
    has_chances: bool  # Whether the task has any. Equal outcomes are then next to each other.


class Trainees(NamedTuple):
    """Where each agent is in its own episode."""

    cells: Ints
    situations: Ints
    age: Ints  # Its one entry counts the steps since they all began.
    sums: Floats  # Room for `softmax`.
    dice: Ints


@inner
def start_alone(solo: Solo, terrain: Terrain, trainees: Trainees, agent: int) -> None:
    trainees.cells[agent] = start_cell(terrain, agent, trainees.dice)
    trainees.situations[agent] = solo.starts[agent, below(trainees.dice, solo.starts.shape[1])]


@hot
def own_action(
    solo: Solo, controls: Controls, situation: int, agent: int, left: int, reached: int, move: int
) -> int:
    """What a move between two sites amounts to, from `wait` as 0 on. `NOTHING` if the task takes no step.

    For a joint action, the agent must hold its place.
    """
    senses, wait = solo.senses[situation], solo.waits[agent]
    action = attempt(controls, solo.lockstep, senses, left, reached, move)
    if action == NOTHING:
        return NOTHING if solo.lockstep and (move < STAY or not senses[wait]) else 0
    has_left = controls.triggers[action] == TOGETHER and reached != left and not solo.lockstep
    return 0 if has_left else action - wait


@entry
def probe(
    rules: Rules,
    registers: Ints,
    ranks: Floats,
    samples: Ints,
    agent: int,
    action: int,
    watched: Ints,
    limit: int,
    steps: Ints,
    dice: Ints,
    _version: int = VERSION,
) -> None:
    """Runs each sample on, with the agent repeating an action, until one of the watched registers changes.

    Teammates take any offer with a rank of 1, and join the agent in a joint action, which has a rank above
    that for them. With `NOTHING` for the action, each sample becomes a starting state.
    """
    for sample in range(len(samples)):
        state = samples[sample]
        steps[sample] = 0
        if action == NOTHING:
            restart(rules, registers, dice)
        else:
            for register in range(rules.state_size):
                registers[register] = state[register]
            steps[sample] = _run_on(rules, registers, ranks, state, agent, action, watched, limit, dice)
            limit = limit if steps[sample] or limit < _SHORTEST_PROBE else limit // 4
        for register in range(rules.state_size):
            state[register] = registers[register]


@inner
def _run_on(
    rules: Rules,
    registers: Ints,
    ranks: Floats,
    state: Ints,
    agent: int,
    action: int,
    watched: Ints,
    limit: int,
    dice: Ints,
) -> int:
    everyone = False
    for step in range(limit):
        # At first the action is tried by itself, to tell its effect from what others happen to do.
        alone = step == 0 and action != rules.waits[agent]
        eagerness = 1.0 if rules.lockstep or everyone else 0.0 if alone else _EAGERNESS
        pick_offers(rules, registers, ranks, eagerness, everyone, dice)
        registers[rules.chosen_at + agent] = action
        pace = 1.0 if everyone else rules.pace if rules.lockstep or not alone else 0.0
        others_act = play_others(rules, registers, pace, dice)
        commit(rules, registers, dice)
        for register in watched:
            if registers[register] != state[register]:
                return step + 1
        if registers[STATUS] != RUNNING or (everyone and not others_act and not registers[RESTLESS]):
            break
        everyone = not registers[RESTLESS] and not everyone  # A joint action takes all its agents at once.
    return 0
