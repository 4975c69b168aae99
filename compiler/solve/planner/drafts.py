"""From a policy to machines.

Their states are the goal's phases, so they are complete. Offers and progress are guards.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from math import prod

from ....runtime.guards import Guard, Term, Value, Values, pack
from ....runtime.machine import Edge, Machine, Offer, Share, State
from ...base.budget import checkpoint
from ...base.context import current
from ...base.recursion import deeply_recursive
from ...certify.tables import ASTRAY
from ...logic.expr import Expr, Op, all_of, any_of, negate, operands, variables_of
from ...model.ir import WAIT
from .circuit import NO, YES, Cover, Cube, UnsuitedError
from .goals import Phase
from .model import PlanningModel
from .policy import PlanPolicy, Prompt
from .strays import off_the_plan, ways_back

_DIGITS = 6
_WON, _FAILED = ("won",), ("failed",)  # In place of a phase.

PhaseEdges = Mapping[Phase, Mapping[Phase, Expr]]


def automaton(model: PlanningModel) -> PhaseEdges:
    """The product of the goal's automata, without its loops. Raises `UnsuitedError` if that is too large."""
    goal, left = model.goal, current().effort.planner_edges
    edges: dict[Phase, dict[Phase, Expr]] = {}
    for phase in (pending := [(0,) * len(goal.parts)]):  # The list grows.
        left -= prod(len(part.edges[int(at)]) for part, at in zip(goal.parts, phase, strict=True))
        if left < 0:
            raise UnsuitedError
        guards: dict[Phase, list[Expr]] = {}
        for guard, after in goal.edges(phase):
            checkpoint()
            if after != phase and model.circuit.cover(guard):
                guards.setdefault(
                    _WON if after and goal.holds(goal.won, after) else after or _FAILED, []
                ).append(guard)
        edges[phase] = {after: any_of(some) for after, some in guards.items()}
        pending += [after for after in guards if after not in (_WON, _FAILED) and after not in pending]
    return edges | {end: {} for end in (_WON, _FAILED) if any(end in row for row in edges.values())}


def own_part(model: PlanningModel, view: frozenset[int]) -> Expr | None:
    """What an agent is paid for, unless that is the whole goal. It must see some of it."""
    if model.goal_reads <= view:
        return None
    parts = operands(Op.AND, model.goal.target) if model.goal.target else ()
    if seen := [part for part in parts if model.places(variables_of(part)) <= view]:
        return all_of(seen)
    raise UnsuitedError


class Drafts:
    """Machines that are not for learners have no progress, and no offers off the plan."""

    def __init__(
        self, model: PlanningModel, edges: PhaseEdges, policy: PlanPolicy, *, is_for_learners: bool
    ) -> None:
        self.model, self.edges, self.policy, self.is_for_learners = model, edges, policy, is_for_learners
        self.progress = cache(policy.progress)
        self.values = cache(self._values)

    @cached_property
    def ways_back(self) -> Sequence[Prompt]:
        return ways_back(self.model, self.policy)

    def machine(self, name: str, members: Sequence[str] = (), *, one_plan: bool = False) -> Machine:
        """That of a coalition of `members` asks for nothing."""
        return _MachineWriter(self, name, members, one_plan).machine()

    def _values(self, name: str, values: frozenset[Value]) -> Values:
        return pack([value for value in self.model.domains[name] if value in values])


class _MachineWriter:
    def __init__(self, drafts: Drafts, name: str, members: Sequence[str], one_plan: bool) -> None:
        self._drafts, self._name, self._members, self._one_plan = drafts, name, members, one_plan
        self._model, self._circuit = drafts.model, drafts.model.circuit
        self._view = frozenset[int]().union(*(self._model.seen_by([each]) for each in members or (name,)))
        self._names: dict[str, str] = {}  # Its own, for the circuit's.
        self._conditions: dict[str, Guard] = {}
        self._work = cache(self._work_in)

    def machine(self) -> Machine:
        model, part = self._model, own_part(self._model, self._view)
        states = list(self._following_the_goal() if part is None else self._paying_for(part))
        if not any(name.startswith(ASTRAY) for name in self._conditions):
            self._astray([])  # By this, `verify` knows to certify it in parts.
        return Machine(
            self._name,
            "finishing",
            {model.names[at]: model.domains[model.names[at]] for at in sorted(self._view)},
            states,
            clocked=model.goal.counts_steps,
            conditions=self._conditions,
            members=self._members,
        )

    def _following_the_goal(self) -> Iterator[State]:
        goal, rows = self._model.goal, self._drafts.edges
        number = {phase: at for at, phase in enumerate(rows)}
        guards = {
            phase: [(self._guard(self._circuit.cover(guard)), after) for after, guard in row.items()]
            for phase, row in rows.items()
        }
        accepting = {
            each for each in rows if each == _WON or (each != _FAILED and goal.holds(goal.achieved, each))
        }
        for phase in rows:
            edges = [
                Edge(
                    guard,
                    number[after],
                    reward=-1 if phase in accepting and after not in (*accepting, _FAILED) else None,
                )
                for guard, after in guards[phase]
            ]
            if phase in accepting or phase == _FAILED:
                action, is_paid = "" if self._members else WAIT, phase != _FAILED
                yield State(action, is_paid, not is_paid, edges, progress=float(is_paid))
            else:
                offers, shares = self._work(self._nearest(phase))
                yield State("", edges=edges, offers=offers, progress=shares)

    def _paying_for(self, part: Expr) -> Iterator[State]:
        """It gives its pay back if its part is undone. Others may need its help for longer."""
        offers, shares = self._work(self._nearest((0,)))
        done, undone = (self._guard(self._circuit.cover(each)) for each in (part, negate(part)))
        yield State("", edges=[Edge(done, 1)], offers=offers, progress=shares)
        yield State("", True, edges=[Edge(undone, 0, reward=-1)], offers=offers, progress=1.0)

    def _nearest(self, phase: Phase) -> Phase | None:
        """Of those that the plan goes through."""

        def likeness(other: Phase) -> int:
            return sum(ours == theirs for ours, theirs in zip(phase, other, strict=True))

        return max(self._drafts.policy.prompts, key=likeness, default=None)

    def _work_in(self, phase: Phase | None) -> tuple[Sequence[Offer], float | Sequence[Share]]:
        drafts = self._drafts
        amounts: dict[frozenset[tuple[str, frozenset[Value]]], tuple[float, Cube]] = {}
        for amount, cube in drafts.progress(phase, self._view) if phase and drafts.is_for_learners else ():
            amounts[key] = amount + amounts.get(key := frozenset(cube.items()), (0,))[0], cube
        shares = [
            Share(round(amount, _DIGITS), self._guard([cube])) for amount, cube in amounts.values() if amount
        ]
        if self._members:
            return (), shares or 0.0
        prompts = drafts.policy.prompts[phase] if phase else ()
        planned = list(self._offers(prompts, {}))
        offers = [*planned, *(self._for_strays(prompts) if drafts.is_for_learners else ())]
        if self._one_plan:
            offers = list(self._first_only(offers, len(planned)))
        return offers or [Offer(WAIT)], shares or 0.0

    def _offers(self, prompts: Iterable[Prompt], when: Term) -> Iterator[Offer]:
        for move, cover in prompts:
            for choice in (each for each in move.choices if each.agent == self._name and cover):
                yield Offer(choice.action, [{**when, **term} for term in self._guard(cover)])

    def _for_strays(self, prompts: Sequence[Prompt]) -> Iterator[Offer]:
        model, drafts = self._model, self._drafts
        back = [
            each for each in drafts.ways_back if self._name in each.move.agents and self._sees(each.cover)
        ]
        if back:
            yield from self._offers(
                back, self._astray(self._guard(off_the_plan(model, drafts.policy, self._view)))
            )
        planned = [cube for prompt in prompts for cube in prompt.cover]
        if self._sees(planned) and not model.goal.is_guarded and model.goal_reads <= self._view:
            own = (move for move in model.usable if self._name in move.agents)
            anything = [
                each
                for move in own
                if self._sees((each := Prompt(move, model.circuit.cover(move.enabled))).cover)
            ]
            stuck = self._guard([{model.circuit.named([cube]): NO for cube in planned}])
            yield from self._offers(anything, self._astray(stuck))

    def _sees(self, cover: Cover) -> bool:
        return self._model.places(name for cube in cover for name in cube) <= self._view

    def _astray(self, guard: Guard) -> Term:
        self._conditions[name := f"{ASTRAY}{len(self._conditions) + 1}"] = guard
        return {name: True}

    def _first_only(self, offers: Sequence[Offer], planned: int) -> Iterator[Offer]:
        """Each is made only where no earlier one is. Two of the `planned` ones meet only off the plan."""
        earlier: Term = {}  # That one of them is made.
        for number, offer in enumerate(offers):
            taken = earlier
            if 0 < number < planned:
                taken = self._astray([{**term, **earlier} for term in offer.guard])
            yield Offer(offer.action, [{**term, **dict.fromkeys(taken, False)} for term in offer.guard])
            name = f"#{len(self._conditions) + 1}"
            self._conditions[name], earlier = [*filter(None, [earlier]), *offer.guard], {name: True}

    def _guard(self, cover: Cover) -> Guard:
        return [dict(entry for each in cube.items() for entry in self._entry(*each)) for cube in cover]

    @deeply_recursive
    def _entry(self, name: str, values: frozenset[Value]) -> Sequence[tuple[str, Values]]:
        """None if any value will do."""
        if name not in self._circuit.conditions:
            return [(name, self._drafts.values(name, values))] * (
                len(values) < len(self._model.domains[name])
            )
        if name not in self._names:
            guard = self._guard(self._circuit.conditions[name])
            self._names[name] = f"#{len(self._conditions) + 1}"
            self._conditions[self._names[name]] = guard
        return [(self._names[name], values == YES)] * (len(values) == 1)
