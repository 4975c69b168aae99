"""Runs the task without a grid, with each walker taking one of its machine's offers.

Which one is up to `ranks`, by action: the highest wins, and equals are drawn. An action below 0 cannot be
done in this world, and one below `RELUCTANT` is done only when nothing else happens.
"""

from .jit import VERSION, Floats, Ints, entry, inner
from .rng import below, uniform
from .rules import FAILED, LAPS, RESTLESS, RUNNING, STATUS, Rules, commit, play_others, restart

RELUCTANT = 0.2
ENOUGH_LAPS = 3

# Rows of the notes of `follow`, by sense: whether it ever held; whether the action was ever enabled but not
# offered, and would then have failed a machine; and whether it was offered the last time that its agent could
# do none of its offers.
HAS_HELD, IS_UNASKED, IS_FATAL, LACKED = range(4)

_MOST_QUIET = 40  # Steps in a row that change nothing.


@inner
def pick_offers(
    rules: Rules, registers: Ints, ranks: Floats, eagerness: float, takes_first: bool, dice: Ints
) -> None:
    """Each acts with the chance `eagerness`. With `takes_first`, only a rank above 1 beats a first offer."""
    for walker in range(rules.walkers):
        wait = chosen = rules.waits[walker]
        best, equals = -1e9 if takes_first else RELUCTANT, 0
        for action in range(wait, rules.waits[walker + 1]):
            place = registers[rules.offers_at + action]
            rank = -1.0 * place if takes_first and ranks[action] <= 1 else ranks[action]
            if place and registers[action] and ranks[action] >= 0 and rank >= best:
                best, equals = rank, 1 if rank > best else equals + 1
                chosen = action if below(dice, equals) == 0 else chosen
        registers[rules.chosen_at + walker] = chosen if uniform(dice) < eagerness else wait


@entry
def follow(
    rules: Rules,
    registers: Ints,
    ranks: Floats,
    eagerness: float,
    limit: int,
    notes: Ints,
    trial: Ints,
    dice: Ints,
    _version: int = VERSION,
) -> None:
    """One episode, until nothing more happens. `trial` is room for the registers, or else none is fatal."""
    restart(rules, registers, dice)
    quiet = 0
    for _ in range(limit):
        if registers[STATUS] != RUNNING or registers[LAPS] >= ENOUGH_LAPS or quiet == _MOST_QUIET:
            return
        for sense in range(notes.shape[1]):
            notes[HAS_HELD, sense] |= registers[sense]
        pick_offers(rules, registers, ranks, 1.0 if quiet else eagerness, quiet % 2 == 1, dice)
        play_others(rules, registers, 0.5 if 0 < rules.pace < 0.5 else rules.pace, dice)
        for walker in range(rules.walkers):
            _note_lack(rules, registers, ranks, walker, notes[LACKED])
            if not quiet:
                _try_unasked(rules, registers, ranks, walker, trial, notes, dice)
        commit(rules, registers, dice)
        quiet = 0 if registers[RESTLESS] else quiet + 1


@inner
def _note_lack(rules: Rules, registers: Ints, ranks: Floats, walker: int, lacked: Ints) -> None:
    first, end = rules.waits[walker] + 1, rules.waits[walker + 1]
    offered = 0
    for action in range(first, end):
        if registers[rules.offers_at + action] and ranks[action] >= 0:
            return
        offered += registers[rules.offers_at + action]
    for action in range(first, end if offered else first):
        lacked[action] = registers[rules.offers_at + action]


@inner
def _try_unasked(
    rules: Rules, registers: Ints, ranks: Floats, walker: int, trial: Ints, notes: Ints, dice: Ints
) -> None:
    for action in range(rules.waits[walker] + 1, rules.waits[walker + 1]):
        is_unasked = registers[action] != 0 and registers[rules.offers_at + action] == 0
        notes[IS_UNASKED, action] |= 1 if is_unasked else 0
        if len(trial) and is_unasked and ranks[action] >= 0 and not notes[IS_FATAL, action]:
            for register in range(len(registers)):
                trial[register] = registers[register]
            trial[rules.chosen_at + walker] = action
            commit(rules, trial, dice)
            notes[IS_FATAL, action] = 1 if trial[STATUS] == FAILED else 0
