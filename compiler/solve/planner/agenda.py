"""`GoalAgenda`: meets the goal's conditions one at a time.

When ten robots are all on plateaus, a search for the whole goal wanders in their product. So each condition
gets a search of its own, nearest first. But with `a` on `b`, `b` cannot be put on `c` unless that is undone,
so a condition waits for those that it would *block*. Compare Koehler and Hoffmann, "On reasonable and forced
goal orderings" (2000).
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple

from .best_first import BestFirst, PlanStep, Steps
from .functions import Valuation
from .model import PlanningModel
from .relaxation import Relaxation

_SLICE = 50  # States that are expanded between two pauses.
_CLEARINGS = 5  # In a row, of what is in the way of every condition.


class _Trial(NamedTuple):
    fact: int
    steps: Steps
    blocked: Sequence[int]


class GoalAgenda:
    """If a checkpoint interrupts it, it starts again."""

    def __init__(self, model: PlanningModel, relaxation: Relaxation, start: Valuation) -> None:
        self._model, self._relaxation, self._start = model, relaxation, start
        self.expanded = 0
        # With one condition, it would repeat the search for the whole goal.
        self.is_exhausted = model.goal.target is not None and len(model.goal_reads) < 2
        self._work: Generator[None, None, Steps | None] | None = None
        self._blocks: dict[int, Sequence[int]] = {}  # What each fact was last seen to block.

    def plan(self, most: int) -> Steps | None:
        """None if it is stuck, or if `most` states have been expanded. It gives its plan only once."""
        work, self._work = self._work or self._planned(), None
        try:
            while self.expanded < most and not self.is_exhausted:
                next(work)
        except StopIteration as end:
            self.is_exhausted = True
            return end.value
        self._work = work
        return None

    def _planned(self) -> Generator[None, None, Steps | None]:
        model, state = self._model, self._start
        steps: list[PlanStep] = []
        kept: list[int] = []
        clearings = 0
        while not model.is_achieved(state):
            if not (trials := (yield from self._trials(state, kept))):
                return None
            best = min(trials, key=lambda trial: len(trial.blocked))
            if best.blocked and clearings < _CLEARINGS and len(trials) > 1:
                # Meeting the hardest for a while gets things out of the way.
                best, clearings = max(trials, key=lambda trial: len(trial.steps)), clearings + 1
            else:
                kept, clearings = [*kept, best.fact], 0
            steps += best.steps
            kept *= model.phase(state) == model.phase(steps[-1].state)
            state = steps[-1].state
        return steps

    def _trials(self, state: Valuation, kept: Sequence[int]) -> Generator[None, None, list[_Trial]]:
        """Of a condition, of one that it blocks, and so on, until one blocks nothing."""
        relaxation, estimate = self._relaxation, self._relaxation.estimate(state)
        if not estimate or not estimate.unmet:
            return []
        chain = [estimate.unmet[-1]]
        while earlier := [
            f for f in self._blocks.get(chain[-1], ()) if f in estimate.unmet and f not in chain
        ]:
            chain.append(earlier[-1])
        trials: list[_Trial] = []
        pending, before = [chain[-1]], relaxation.blocked(state, kept)
        while pending and all(trial.blocked for trial in trials):
            if not (trial := (yield from self._trial(state, [*kept, pending.pop()], before))):
                break
            trials.append(trial)
            self._blocks[trial.fact], tried = trial.blocked, {each.fact for each in trials}
            pending = [
                each for each in (*pending, *trial.blocked) if each in estimate.unmet and each not in tried
            ]
        return trials

    def _trial(
        self, state: Valuation, aim: Sequence[int], before: Sequence[int]
    ) -> Generator[None, None, _Trial | None]:
        """Of the last fact. One that was true at first and is then blocked joins the aim."""
        relaxation = self._relaxation
        while steps := (yield from self._reached(state, aim)):
            blocked = [each for each in relaxation.blocked(steps[-1].state, aim) if each not in before]
            if not (
                spoilt := [each for each in blocked if relaxation.has(state, [each]) and each not in aim]
            ):
                return _Trial(aim[-1], steps, blocked)
            aim = [*spoilt, *aim]
        return None

    def _reached(self, state: Valuation, aim: Sequence[int]) -> Generator[None, None, Steps | None]:
        model, relaxation = self._model, self._relaxation

        def is_end(later: Valuation) -> object:
            is_met = model.phase(later) != model.phase(state) or relaxation.has(later, aim)
            return model.is_achieved(later) or (is_met and relaxation.estimate(later))

        search = BestFirst(model, relaxation, state, is_end=is_end, aim=aim)
        while True:
            before = search.expanded
            steps = search.plan(before + _SLICE)
            self.expanded += search.expanded - before
            if steps is not None or search.is_exhausted:
                return steps
            yield
