"""Moves each agent's work forward among the others', where a condition to keep decides who waits for whom.

If ten robots cross a floor one after another, then in that order each must wait at every crossing until the
last has come back. So the stretches of the plan are put into a timetable one at a time, each as early as it
fits, as in prioritised planning (Erdmann and Lozano-Pérez, 1987).
"""

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, groupby

from ...base.budget import checkpoint
from .best_first import PlanStep, Steps
from .functions import Valuation
from .model import PlanMove, PlanningModel

_Timetable = tuple[tuple[PlanMove, ...], ...]  # The moves of each step.
_TRIES = 12  # For each step of the timetable and of the stretch.


def interleaved(model: PlanningModel, start: Valuation, plan: Steps) -> Steps:
    timetable: _Timetable = ()
    for _, stretch in groupby(plan, key=lambda step: step.move.agents):
        moves, states = zip(*stretch, strict=True)
        timetable = _merged(model, start, timetable, moves, states[-1]) or (
            *timetable,
            *((m,) for m in moves),
        )
    steps = list(_taken(model, start, (move for moves in timetable for move in moves)))
    ends = (at for at, step in enumerate(steps, 1) if model.is_achieved(step.state))
    return steps[: next(ends, 0)] or plan


def _merged(
    model: PlanningModel, start: Valuation, timetable: _Timetable, moves: Sequence[PlanMove], end: Valuation
) -> _Timetable | None:
    """A* over how far each of the two has come."""
    order, seen = count(), set[tuple[int, int]]()
    queue: list[tuple[int, int, int, int, int, Valuation, _Timetable]] = [(0, 0, 0, 0, 0, start, ())]
    while queue and len(seen) < _TRIES * (len(timetable) + len(moves)):
        *_, theirs, ours, state, merged = heappop(queue)
        if (theirs, ours) in seen:
            continue
        step = merged[-1] if merged else ()
        checkpoint(30 * len(step))
        if len(steps := list(_taken(model, state, step))) < len(step):
            continue
        state = steps[-1].state if steps else state
        seen.add((theirs, ours))
        if (theirs, ours) == (len(timetable), len(moves)):
            return merged if state == end else None
        old, new = timetable[theirs] if theirs < len(timetable) else (), tuple(moves[ours : ours + 1])
        is_free = all(one.agents.isdisjoint(other.agents) for one in old for other in new)
        for first, second in ((old, new) if is_free else ((), ()), (old, ()), ((), new)):
            if first or second:
                at = theirs + bool(first), ours + bool(second)
                length = len(merged) + 1 + max(len(timetable) - at[0], len(moves) - at[1])
                heappush(queue, (length, -sum(at), next(order), *at, state, (*merged, first + second)))
    return None


def _taken(model: PlanningModel, state: Valuation, moves: Iterable[PlanMove]) -> Iterator[PlanStep]:
    """Up to the first that cannot be taken, changes nothing, or may lose the goal."""
    for move in moves:
        outcomes = model.after(state, move.effects) if move.is_enabled(state) else []
        after = next((each for each in outcomes if each != state), None)
        if not after or None in outcomes:
            return
        yield PlanStep(move, state := after)
