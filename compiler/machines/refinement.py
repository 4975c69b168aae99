"""Makes certified machines by counterexample-guided refinement (Clarke et al., 2000).

Every observer starts with its most generous machine. When the certifier shows a run that cheats the team,
only an observer that can tell that run from a good one is made more precise, and only as far as that takes.
Precision never falls, so the loop ends. In `tests/cases/order.team` the painter sees paint go on before the
plaster, so the plasterer's machine stays as it was. Nothing here is trusted.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, cycle
from typing import NamedTuple

from ...runtime.machine import Machine
from ..base.budget import time_limit
from ..base.context import current
from ..certify.certifier import Claim
from ..certify.violation import Guarantee, Violation
from ..game.traces import Trace
from ..logic.bdd import meets
from ..model.results import Certificate
from .acceptance import Draft, DraftState
from .candidates import Candidates
from .finish import finish
from .observers import Observer
from .quotient import MachineSizeError


class _Choice(NamedTuple):
    rank: int  # Of its precision.
    draft: Draft
    machine: Machine


class Refinement:
    def __init__(
        self,
        claim: Claim,
        candidates: Candidates,
        observers: Sequence[Observer],
        judge: Callable[[Collection[Machine]], Certificate | Violation],
    ) -> None:
        self._claim, self._candidates, self._observers, self._judge = claim, candidates, observers, judge
        self._finished = cache(self._finish)

    def search(self) -> Certificate | Violation | None:
        """A violation is against the best machines tried. With None, all were too large."""
        chosen: dict[Observer, _Choice] = {}
        changes, shown = self._next(dict.fromkeys(self._observers, -1)), None
        while changes:
            chosen |= changes
            violation = self._judge([choice.machine for choice in chosen.values()])
            if isinstance(violation, Certificate):
                return violation
            if not shown or violation.guarantee is Guarantee.HONEST:
                shown = violation
            if violation.guarantee is Guarantee.HONEST and violation.trace:
                changes = self._rejecting(chosen, violation.trace)
            else:
                blamed = self._blamed(chosen, violation.trace)
                changes = self._next({observer: chosen[observer].rank for observer in blamed}, chosen)
        if self._claim.kind == "ongoing" and not any(each.is_joint for each in self._observers):
            with time_limit(None, work=current().effort.acceptance_work):
                return self._searched() or shown
        return shown

    def _searched(self) -> Certificate | None:
        for drafts in self._candidates.searched(self._claim):
            machines = [machine for each in drafts.items() if (machine := self._finished(*each))]
            if len(machines) == len(drafts) and isinstance(found := self._judge(machines), Certificate):
                return found
        return None

    def _next(
        self, ranks: Mapping[Observer, int], chosen: Mapping[Observer, _Choice] = {}
    ) -> dict[Observer, _Choice]:
        """The next different machine of each, or nothing if one of them has none."""
        changes: dict[Observer, _Choice] = {}
        for observer, last in ranks.items():
            later = (self._at(observer, rank) for rank in range(last + 1, len(self._candidates.precisions)))
            old = chosen.get(observer)
            choice = next((each for each in later if each and not (old and each.draft == old.draft)), None)
            if not choice:
                return {}
            changes[observer] = choice
        return changes

    def _rejecting(self, chosen: Mapping[Observer, _Choice], trace: Trace) -> dict[Observer, _Choice]:
        """The least change after which this run is not paid. It is best made to whoever misbehaved."""
        for rank, precision in enumerate(self._candidates.precisions):
            able = [
                observer
                for observer, choice in chosen.items()
                if choice.rank < rank
                and (draft := self._candidates.at(observer, precision))
                and self._pays_less(draft, choice.draft, trace)
            ]
            strayed = [observer for observer in able if _strays(observer, chosen[observer].draft, trace)]
            changes = {o: choice for o in strayed or able if (choice := self._at(o, rank))}
            if changes:
                return (
                    changes
                    if strayed or len(chosen) > current().effort.agents_studied_alone
                    else dict([next(iter(changes.items()))])
                )
        return {}

    def _pays_less(self, draft: Draft, old: Draft, trace: Trace) -> bool:
        paid = _final_acceptance(draft, trace)
        if self._claim.kind == "finishing":
            return any(was and not now for was, now in zip(_final_acceptance(old, trace), paid, strict=True))
        return not any(paid)

    def _blamed(self, chosen: Mapping[Observer, _Choice], trace: Trace | None) -> list[Observer]:
        """For a run on which the offers do not win."""
        precisions = self._candidates.precisions
        if trace and (unready := [o for o, choice in chosen.items() if _misses_start(choice.draft, trace)]):
            return unready
        resting = [observer for observer, choice in chosen.items() if precisions[choice.rank].pay.rests]
        if resting or not trace:
            return resting or list(chosen)
        is_paid = all if self._claim.kind == "finishing" else any
        return [
            each for each, choice in chosen.items() if not is_paid(_final_acceptance(choice.draft, trace))
        ]

    def _at(self, observer: Observer, rank: int) -> _Choice | None:
        draft = self._candidates.at(observer, self._candidates.precisions[rank])
        machine = draft and self._finished(observer, draft)
        return _Choice(rank, draft, machine) if draft and machine else None

    def _finish(self, observer: Observer, draft: Draft) -> Machine | None:
        try:
            return finish(self._claim, observer, draft)
        except MachineSizeError:
            return None


def _visited(draft: Draft, trace: Trace) -> Iterator[DraftState]:
    """The state after each view of the trace, for ever if it has a cycle."""
    state = draft.states[0]
    steps = trace.prefix if trace.cycle else (*trace.prefix, trace.end)
    for step in chain(steps, cycle(trace.cycle)):
        state = next((draft.states[target] for views, target in state.edges if meets(views, step)), state)
        yield state


def _final_acceptance(draft: Draft, trace: Trace) -> list[bool]:
    """For each step of the cycle, whether it keeps accepting there. With no cycle, whether it ends so."""
    visited = _visited(draft, trace)
    if not trace.cycle:
        return [list(visited)[-1].accepting]
    for _ in trace.prefix:
        next(visited)
    rounds: dict[int, list[DraftState]] = {}
    while id((lap := [next(visited) for _ in trace.cycle])[0]) not in rounds:
        rounds[id(lap[0])] = lap
    endless = list(rounds.values())[list(rounds).index(id(lap[0])) :]
    return [any(each.accepting for each in states) for states in zip(*endless, strict=True)]


def _misses_start(draft: Draft, trace: Trace) -> bool:
    first = (*trace.prefix, *trace.cycle, trace.end)[0]
    return not any(meets(views, first) for views, _ in draft.states[0].edges)


def _strays(observer: Observer, draft: Draft, trace: Trace) -> bool:
    """Whether it chooses some action that it is not offered."""
    choice = observer.members[0].action
    return any(
        not any(meets(step, views & choice.equals(action)) for action, views in state.output.offers)
        for step, state in zip((*trace.prefix, *trace.cycle), _visited(draft, trace), strict=False)
    )
