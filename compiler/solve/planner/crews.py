"""Splits a plan among *crews* that share no variable which changes, so that each can have a table of its own.

Three vans that may each skid have as many states as the product of theirs. If no parcel changes hands, each
van's table is made as if it were alone, and all of them work at once.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ....runtime.digraphs import components
from ...logic.expr import Op, Value, all_of, negate, operands, variables_of
from .best_first import PlanStep, Steps
from .circuit import Cube, UnsuitedError, meet
from .functions import Valuation
from .goals import Phase
from .model import PlanningModel
from .policy import PlanPolicy, Prompt


class Crew(NamedTuple):
    model: PlanningModel  # With just its own moves, and its own part of the goal.
    plan: Steps
    variables: frozenset[int]  # Those that it may change.


def crews_of(model: PlanningModel, start: Valuation, plan: Steps) -> Iterator[Crew]:
    """Raises `UnsuitedError` unless there are several."""
    if not model.goal.target or model.restless:
        raise UnsuitedError
    written = frozenset[int]().union(*(step.move.writes for step in plan))
    parts = {part: model.places(variables_of(part)) & written for part in operands(Op.AND, model.goal.target)}
    node = {name: ~number for number, name in enumerate(model.task.agent)}  # Beside the variables' numbers.
    ties = [
        {*map(node.__getitem__, move.agents), *((move.reads | move.writes) & written)} for move, _ in plan
    ]
    neighbours: dict[int, list[int]] = {}
    for tied in (*ties, *parts.values()):
        for each in tied:
            neighbours.setdefault(each, []).extend(tied)
    crew_of = components(neighbours)
    if len(crews := dict.fromkeys(crew_of[min(tied)] for tied in ties)) < 2:
        raise UnsuitedError
    for crew in crews:
        own = frozenset(each for each in written if crew_of[each] == crew)
        moves = [
            move
            for move in model.usable
            if all(crew_of.get(node[name]) == crew for name in move.agents)
            and move.writes | (move.reads & written) <= own
        ]
        narrow = model.narrowed(moves, all_of(part for part, reads in parts.items() if reads & own))
        yield Crew(narrow, list(_own_steps(narrow, own, start, plan)), own)


def _own_steps(
    model: PlanningModel, own: frozenset[int], state: Valuation, plan: Steps
) -> Iterator[PlanStep]:
    for move, hoped in plan:
        if move.writes & own and not model.is_achieved(state):
            outcomes = filter(None, model.after(state, move.effects))
            yield PlanStep(
                move, state := next(each for each in outcomes if all(each[at] == hoped[at] for at in own))
            )


class CrewPolicy:
    """Each crew follows its own policy until its part of the goal is met."""

    def __init__(self, policies: Mapping[PlanPolicy, Crew]) -> None:
        self._policies = policies
        self.visited: Mapping[int, frozenset[Value]] = {
            at: policy.visited[at] for policy, crew in policies.items() for at in sorted(crew.variables)
        }
        self.prompts: Mapping[Phase, Sequence[Prompt]] = {
            (0,): [
                Prompt(move, [both for cube in cover if (both := meet([cube, _part(crew, is_met=False)]))])
                for policy, crew in policies.items()
                for move, cover in policy.prompts.get((0,), ())
            ]
        }

    def progress(self, phase: Phase, view: frozenset[int]) -> Sequence[tuple[float, Cube]]:
        seen = {policy: crew for policy, crew in self._policies.items() if crew.model.goal_reads <= view}
        shares: list[tuple[float, Cube]] = []
        for policy, crew in seen.items():
            weight = len(crew.plan) / (1 + sum(len(each.plan) for each in seen.values()))
            shares.append((weight, _part(crew, is_met=True)))
            for amount, cube in policy.progress(phase, view) if phase in policy.prompts else ():
                shares += [
                    (weight * amount, both) for both in [meet([cube, _part(crew, is_met=False)])] if both
                ]
        return shares


def _part(crew: Crew, *, is_met: bool) -> Cube:
    circuit, target = crew.model.circuit, crew.model.goal.target
    assert target
    return circuit.cube(circuit.cover(target if is_met else negate(target)))
