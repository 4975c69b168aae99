"""Turns delays and `exclusive` into choices of the world, constraints on them, and fairness.

An agent makes at most one attempt in a step, so one Boolean choice for each agent is enough: an
attempt completes when it is made and its first agent `proceeds`.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...logic.expr import Apply, Chose, Expr, Op, Var, all_of, any_of, negate
from ..ir import BOOLEAN, Choice, Fairness
from . import terms


class Attempt(NamedTuple):
    action: str
    agents: tuple[str, ...]  # Several only for a `together` action.


class Timing(NamedTuple):
    completes: Mapping[Attempt, Expr]
    delayed: Mapping[str, Expr]
    choices: tuple[Choice, ...]
    constraints: tuple[Expr, ...]
    fairness: tuple[Fairness, ...]


def lower_timing(
    agents: Sequence[str], attempts: Sequence[Attempt], exclusive: Sequence[Sequence[Attempt]], lockstep: bool
) -> Timing:
    contests = list(dict.fromkeys(tuple(rivals) for rivals in exclusive if len(rivals) > 1))
    contested = {attempt for rivals in contests for attempt in rivals}
    made = {attempt: all_of(Chose(agent, attempt.action) for agent in attempt.agents) for attempt in attempts}
    uncertain = [attempt for attempt in attempts if not lockstep or attempt in contested]
    completes = made | {
        attempt: all_of((made[attempt], _proceeds(attempt.agents[0]))) for attempt in uncertain
    }

    leaders = {attempt.agents[0] for attempt in uncertain}
    choices = tuple(Choice(_proceeds(agent).name, BOOLEAN) for agent in agents if agent in leaders)
    constraints = tuple(_at_most_one([completes[attempt] for attempt in rivals]) for rivals in contests)
    if lockstep:
        return Timing(completes, {}, choices, constraints + _someone_wins(contests, made, completes), ())
    delayed = _delays(agents, made)
    fairness = tuple(Fairness(negate(condition), agent) for agent, condition in delayed.items())
    return Timing(completes, delayed, choices, constraints, fairness)


def _proceeds(agent: str) -> Var:
    return Var(f"{agent}.proceeds")


def _at_most_one(conditions: Sequence[Expr]) -> Expr:
    count = terms.arithmetic(Op.ADD, [terms.indicator(condition) for condition in conditions])
    return terms.comparison(Op.LE, count, terms.constant(1)).expr


def _someone_wins(
    contests: Sequence[Sequence[Attempt]], made: Mapping[Attempt, Expr], completes: Mapping[Attempt, Expr]
) -> tuple[Expr, ...]:
    """An attempt fails only if a rival completes.

    For a set that overlaps no other, this says that exactly one completes. Overlapping sets may have no
    such solution, but always have this one: take attempts in any order, unless a rival is already taken.
    """
    entered: dict[Attempt, tuple[int, ...]] = {}
    for number, rivals in enumerate(contests):
        for attempt in rivals:
            entered[attempt] = (*entered.get(attempt, ()), number)
    alike: dict[tuple[int, ...], list[Expr]] = {}
    for attempt, numbers in entered.items():
        alike.setdefault(numbers, []).append(made[attempt])
    won = [any_of(completes[attempt] for attempt in rivals) for rivals in contests]

    def any_won(numbers: Sequence[int]) -> Expr:
        """Not flattened, since each list would be copied for each way in which the sets overlap."""
        return Apply(Op.OR, tuple(won[number] for number in numbers)) if numbers[1:] else won[numbers[0]]

    return tuple(Apply(Op.IMPLIES, (any_of(some), any_won(numbers))) for numbers, some in alike.items())


def _delays(agents: Sequence[str], made: Mapping[Attempt, Expr]) -> dict[str, Expr]:
    by_company: dict[tuple[str, ...], list[Expr]] = {}
    for attempt, condition in made.items():
        by_company.setdefault(attempt.agents, []).append(condition)
    causes: dict[str, list[Expr]] = {agent: [] for agent in agents}
    for company, conditions in by_company.items():
        held_up = all_of((any_of(conditions), negate(_proceeds(company[0]))))
        for agent in company:
            causes[agent].append(held_up)
    return {agent: any_of(own) for agent, own in causes.items() if own}
