"""`StateTable`: offers for states that are listed one by one.

It deals with all that a partial order cannot: draws, clashes, unknown starts, rules and other agents. A plan
hopes for one outcome of each step, and every other outcome gets a plan of its own, which ends where it meets
the table. A move that may lead to a dead end is barred, and the table starts afresh. That is the strong
cyclic planning of Kuter, Nau, Reisner and Goldman, "Using classical planners to solve nondeterministic
planning problems" (2008).

It also widens. A move is added to a state's offers if it comes nearer to the goal beside whatever else is
offered there.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from ...base.budget import checkpoint
from ...base.context import current
from .best_first import BestFirst, PlanStep, Steps
from .circuit import UnsuitedError
from .functions import Valuation
from .model import PlanMove, PlanningModel
from .order_policy import OrderPolicy
from .relaxation import Relaxation
from .shortening import states_of, without_needless

_NEIGHBOURS = 200  # Among which a way back into the table is sought first.
_FEW_MOVES = 12  # So many can each be estimated.
_DETOUR_STATES = 3  # Expanded for each step of the way, in the search for another plan.


_Cause = tuple[Valuation, int] | None  # The state and the number of the move that led somewhere.
_Outcomes = list[tuple[Valuation | None, _Cause]]


class _DeadEndError(Exception):
    """Its argument is the `_Cause`."""


class StateTable:
    def __init__(self, model: PlanningModel, relaxation: Relaxation, starts: Sequence[Valuation]) -> None:
        self.model, self._relaxation, self._starts = model, relaxation, starts
        self.offers: dict[Valuation, list[PlanMove]] = {}
        self.ranks: dict[Valuation, int] = {}  # The moves that are left, if the draws fall as hoped.
        self._barred: set[tuple[Valuation, int]] = set()

    def reached(self) -> list[Valuation]:
        """Where following leads, up to the goal."""
        found = dict.fromkeys(self._starts)
        for state in (pending := list(found)):  # The list grows.
            if state in self.offers:
                new = (
                    each
                    for _, some in self._steps(state, self.offers[state])
                    for each in some
                    if each not in found
                )
                pending += (states := [each for each in dict.fromkeys(new) if each])
                found |= dict.fromkeys(states)
        return list(found)

    def complete(self, plan: Steps) -> None:
        """From a plan for the first start. Raises `UnsuitedError` if it finds no way to win."""
        while True:
            self.offers, self.ranks = {}, {}
            try:
                self._cover(
                    [*self._enter(self._starts[0], plan), *((start, None) for start in self._starts)], None
                )
                return
            except _DeadEndError as error:
                if error.args[0] is None or len(self._barred) > current().effort.policy_states:
                    raise UnsuitedError from None
                self._barred.add(error.args[0])
                plan = ()

    def list_cuts(self, policy: OrderPolicy, most: int) -> bool:
        """Takes on the offers of a partial order, unless it has more than so many cuts."""
        order, steps = policy.order, policy.by_urgency()
        cuts, seen = [0], {0}
        for cut in cuts:  # The list grows.
            checkpoint(len(steps))
            ready = [number for number in steps if order.through(number) & ~cut == 1 << number]
            state = order.state(cut)
            if self.model.is_achieved(state):
                continue
            self.offers[state] = [move for number in ready if (move := order.steps[number].move)]
            self.offers[state] += [twin for number, twin in policy.twins if number in ready]
            self.ranks[state] = sum(not cut >> number & 1 for number in steps)
            for larger in (order.with_step(cut, number) for number in ready):
                cuts += [larger] * (larger not in seen)
                seen.add(larger)
            if len(cuts) > most:
                return False
        return True

    def widen(self) -> bool:
        """Says whether it added anything. States near the start come first."""
        meter, effort = current().meter, current().effort
        most_work, most_states = (
            meter.work + effort.plan_widening_work,
            len(self.offers) + effort.widened_states,
        )
        has_grown, done = False, set[Valuation]()
        while states := [state for state in self.reached() if state in self.offers and state not in done]:
            done.update(states)
            for state, move in ((each, move) for each in states for move in self._likely(each)):
                if meter.work > most_work or len(self.offers) > most_states:
                    return has_grown
                has_grown |= self._try(state, move)
        return has_grown

    def _likely(self, state: Valuation) -> list[PlanMove]:
        """Those of idle agents come first."""
        model, relaxation, offers = self.model, self._relaxation, self.offers[state]
        estimate, busy = relaxation.estimate(state), {name for move in offers for name in move.agents}

        moves = [move for move in relaxation.applicable(state) if move.agents and move.agents <= model.team]

        def is_likely(move: PlanMove) -> bool:
            after = model.after(state, move.effects)[0]
            if not (estimate and after) or after in self.ranks:
                return self.ranks.get(after or state, 0) < self.ranks[state]
            if relaxation.operators[move.number] & estimate.helpful:
                return True
            later = relaxation.estimate(after) if len(moves) <= _FEW_MOVES else None
            return later is not None and later.distance < estimate.distance

        return sorted(
            (move for move in moves if move not in offers and is_likely(move)),
            key=lambda move: not busy.isdisjoint(move.agents),
        )

    def _try(self, state: Valuation, move: PlanMove) -> bool:
        size, rank, offers = len(self.offers), self.ranks[state], [*self.offers[state], move]
        try:
            for moves, outcomes in self._steps(state, offers):
                if move in moves:
                    more = self._nearer(outcomes[0], rank) if outcomes[0] else []
                    self._cover([*more, *((each, None) for each in outcomes)], _DETOUR_STATES * rank)
                    if min(self.ranks.get(each, 0) for each in outcomes if each) >= rank:
                        raise _DeadEndError(None)
        except (_DeadEndError, UnsuitedError):
            while len(self.offers) > size:
                del self.ranks[self.offers.popitem()[0]]
            return False
        self.offers[state] = offers
        return True

    def _nearer(self, start: Valuation, rank: int) -> _Outcomes:
        """Enters a way that is shorter than `rank`, and returns the outcomes of its steps."""

        def is_end(state: Valuation) -> bool:
            return self._is_known(state) and self.ranks.get(state, 0) < rank

        if self._is_known(start):
            return []
        search = BestFirst(
            self.model, self._relaxation, start, is_end=is_end, barred=self._barred, longest=rank - 1
        )
        if not (plan := search.plan(_DETOUR_STATES * rank)):
            raise _DeadEndError(None)
        return self._enter(start, plan)

    def _steps(
        self, state: Valuation, offers: Sequence[PlanMove]
    ) -> Iterator[tuple[set[PlanMove], list[Valuation | None]]]:
        """Each set of moves that may complete at once, with its outcomes. It may list more than can."""
        model = self.model
        options: dict[str, list[PlanMove | None]] = {}
        moves = [move for move in offers if move.agents <= model.team]
        for move in (*moves, *(each for each in model.others if each.is_enabled(state))):
            for name in sorted(move.agents):
                options.setdefault(name, []).append(move)
        for name, own in options.items():
            may_idle = name not in model.team and model.task.agent[name].may_wait
            own += [None] * (may_idle or not all(move and move.is_sure for move in own))
        if prod(map(len, options.values())) > current().effort.planner_outcomes:
            raise UnsuitedError
        for picks in product(*options.values()):
            taken = {move for move in picks if move}
            is_whole = all(picks.count(move) == len(move.agents) for move in taken)
            # In lockstep, an attempt fails only if a rival completes.
            if is_whole and (taken or not options or not model.task.lockstep or model.others):
                checkpoint(20)
                yield taken, model.after(state, model.together(taken))

    def _is_known(self, state: Valuation) -> bool:
        return state in self.ranks or bool(self.model.is_achieved(state))

    def _cover(self, pending: _Outcomes, most: int | None) -> None:
        """Each state comes with what led to it. Each search may expand `most` states."""
        while pending:
            state, cause = pending.pop()
            if state and self._is_known(state):
                continue
            plan = self._way_back(state, cause) or self._searched(state, most) if state else None
            if not (state and plan):
                raise _DeadEndError(cause)
            pending += self._enter(state, plan)

    def _enter(self, start: Valuation, plan: Steps) -> _Outcomes:
        """Returns the outcomes of its steps."""
        outcomes: _Outcomes = []
        for state, (move, after) in reversed(list(zip(states_of(start, plan), plan, strict=False))):
            if state not in self.ranks:
                self.offers[state], self.ranks[state] = [move], self.ranks.get(after, 0) + 1
                outcomes += [
                    (each, (state, move.number)) for _, some in self._steps(state, [move]) for each in some
                ]
        if len(self.offers) > current().effort.policy_states:
            raise UnsuitedError
        return outcomes

    def _searched(self, state: Valuation, most: int | None) -> Steps | None:
        search = BestFirst(self.model, self._relaxation, state, is_end=self._is_known, barred=self._barred)
        plan = search.plan(most or current().effort.planner_states)
        if plan and self.model.is_achieved(plan[-1].state) and not self._barred:
            return without_needless(self.model, state, plan)
        return plan

    def _way_back(self, start: Valuation, cause: _Cause) -> Steps | None:
        """The fewest moves to a known state, by whoever had the mishap. Others would add more states."""
        model = self.model
        agents = (cause and model.moves[cause[1]].agents) or model.team
        ways: dict[Valuation, Steps] = {start: ()}
        layer = [start]
        while layer and len(ways) < _NEIGHBOURS:
            before = len(ways)
            for state in layer:
                moves = self._relaxation.applicable(state) if len(ways) < _NEIGHBOURS else ()
                checkpoint(8 * len(moves))
                for move in (
                    each
                    for each in moves
                    if each.agents <= agents and (state, each.number) not in self._barred
                ):
                    outcomes = model.after(state, move.effects)
                    for after in (each for each in outcomes if each and None not in outcomes):
                        ways.setdefault(after, (*ways[state], PlanStep(move, after)))
            layer = list(ways)[before:]
            if known := [state for state in layer if self._is_known(state)]:
                return ways[min(known, key=lambda state: self.ranks.get(state, 0))]
        return None
