"""Shortens a plan.

After Nakhost and Müller, "Action elimination and plan neighborhood graph search" (2010).
"""

from collections import deque
from collections.abc import Iterable

from ...base.budget import checkpoint
from .best_first import PlanStep, Steps
from .functions import Valuation
from .model import PlanMove, PlanningModel
from .relaxation import Relaxation


def without_needless(model: PlanningModel, start: Valuation, plan: Steps) -> Steps:
    """Leaves each step out in turn, with those that then cannot be taken, if the rest still meet the goal."""
    branches = [
        model.after(before, step.move.effects).index(step.state)
        for before, step in zip(states_of(start, plan), plan, strict=False)
    ]
    moves, at = list(zip((step.move for step in plan), branches, strict=True)), 0
    while at < len(plan):
        rest = _replayed(model, plan[at - 1].state if at else start, moves[at + 1 :])
        if rest is None:
            at += 1
        else:
            plan = [*plan[:at], *(step for step, _ in rest)]
            moves[at:] = [(step.move, branch) for step, branch in rest]
    return plan


def _replayed(
    model: PlanningModel, state: Valuation, moves: Iterable[tuple[PlanMove, int]]
) -> list[tuple[PlanStep, int]] | None:
    """Each move comes with the number of the outcome that is hoped for."""
    steps: list[tuple[PlanStep, int]] = []
    for move, branch in moves:
        if model.is_achieved(state):
            break
        if move.is_enabled(state):
            outcomes = model.after(state, move.effects)
            if None in outcomes or not (after := outcomes[min(branch, len(outcomes) - 1)]):
                break
            steps.append((PlanStep(move, state := after), branch))
    checkpoint(8 * len(steps))
    return steps if model.is_achieved(state) else None


def through_neighbours(
    model: PlanningModel, relaxation: Relaxation, start: Valuation, plan: Steps, most: int
) -> Steps:
    """The shortest plan among the states nearest to this one's, with `most` moves tried to find them."""
    edges: dict[Valuation, list[PlanStep]] = {}
    pending = deque(states_of(start, plan))
    while pending and (most > 0 or len(edges) < len(plan)):
        if (state := pending.popleft()) not in edges and not model.is_achieved(state):
            edges[state] = steps = list[PlanStep]()
            for move in relaxation.applicable(state):
                if None not in (outcomes := model.after(state, move.effects)):
                    steps += [PlanStep(move, after) for after in outcomes if after]
            pending += [step.state for step in steps]
            most -= len(steps) + 1
            checkpoint(8 * len(steps))
    ways: dict[Valuation, tuple[Valuation, PlanMove] | None] = {start: None}
    pending = deque([start])
    while not model.is_achieved(state := pending.popleft()):
        for move, after in edges.get(state, ()):
            if after not in ways and (after in edges or model.is_achieved(after)):
                ways[after] = state, move
                pending.append(after)
    shortest: list[PlanStep] = []
    while way := ways[state]:
        shortest.append(PlanStep(way[1], state))
        state = way[0]
    return shortest[::-1] if len(shortest) < len(plan) else plan


def states_of(start: Valuation, plan: Steps) -> list[Valuation]:
    return [start, *(step.state for step in plan)]
