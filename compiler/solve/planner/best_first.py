"""Greedy best-first search with deferred evaluation, helpful moves and novelty.

After Richter and Westphal, "The LAMA planner" (2010), and Lipovetzky and Geffner, "Best-first width search"
(2017). A move waits in a queue under the estimate of the state before it, so only the states that are
expanded are estimated. Queues take turns, so that one which is misled does not hold up the rest. Among
equals, the move of the least busy agent goes first, which shares the work out.

That takes a plateau breadth first, and may never leave one that lies past a dead end. So `Dives` takes the
newest first, in a random order, and keeps starting again. See Asai and Fukunaga, "Tie-breaking strategies for
cost-optimal best first search" (2017), and Luby, Sinclair and Zuckerman, "Optimal speedup of Las Vegas
algorithms" (1993).
"""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import count
from random import Random
from typing import NamedTuple

from ...base.budget import checkpoint
from .functions import Valuation
from .model import PlanMove, PlanningModel
from .relaxation import Estimate, Relaxation

_BOOST = 100  # Turns that helpful moves get after each new best estimate.
_DIVE_BOOST = 30  # The same in a dive, where they do not add up.
_SHORTEST_DIVE = 100  # States.


class PlanStep(NamedTuple):
    move: PlanMove
    state: Valuation  # After it, if the draws fall as the plan hopes.


Steps = Sequence[PlanStep]


class _SearchNode(NamedTuple):
    state: Valuation
    parent: "_SearchNode | None"
    move: PlanMove | None
    length: int
    loads: dict[str, int]  # When each agent's last move ends, if agents wait only for their partners.

    def load(self, move: PlanMove) -> int:
        latest = 0
        for name in move.agents:  # `max` would take a fifth of the search's time.
            if (end := self.loads.get(name, 0)) > latest:
                latest = end
        return latest

    def child(self, move: PlanMove, state: Valuation) -> "_SearchNode":
        return _SearchNode(
            state, self, move, self.length + 1, self.loads | dict.fromkeys(move.agents, self.load(move) + 1)
        )


_Entry = tuple[int, int, int, int, _SearchNode, PlanMove]


class BestFirst:
    """It can go on after a checkpoint has interrupted it."""

    def __init__(
        self,
        model: PlanningModel,
        relaxation: Relaxation,
        start: Valuation,
        *,
        is_end: Callable[[Valuation], object] | None = None,
        barred: Container[tuple[Valuation, int]] = (),
        longest: int | None = None,
        weight: int = 0,
        aim: Sequence[int] = (),
        random: Random | None = None,
    ) -> None:
        """`barred` has states, with numbers of moves.

        With a `weight`, it is weighted A*, and a state that is reached sooner is expanded again. With
        `random`, it is a dive.
        """
        self._model, self._relaxation = model, relaxation
        self._is_end = is_end or model.is_achieved
        self._barred, self._longest, self._weight = barred, longest, weight
        self._aim, self._random = aim, random
        self.expanded = 0
        self._lengths = {start: 0}
        self._pending = [_SearchNode(start, None, None, 0, {})]
        self._queues: list[list[_Entry]] = [[], [], []]  # Helpful by distance, helpful by goals, and all.
        self._turns = [0, 0, 0]
        self._order = count()
        self._best: tuple[float, float] = (float("inf"), float("inf"))
        self._seen: dict[tuple[int, int], int] = {}  # The facts of the states with each estimate.

    @property
    def is_exhausted(self) -> bool:
        return not self._pending and not any(self._queues)

    def plan(self, most: int) -> Steps | None:
        """None if there is none, or if `most` states have been expanded."""
        while self.expanded < most and not self.is_exhausted:
            if not self._pending:
                self._pending = list(self._next())[::-1]
                continue
            node = self._pending[-1]
            if self._is_end(node.state):
                return _steps(node)
            if estimate := self._relaxation.estimate(node.state, self._aim):
                self._expand(node, estimate)
            self._pending.pop()
            self.expanded += 1
        return None

    def _next(self) -> Iterator[_SearchNode]:
        at = min((at for at, queue in enumerate(self._queues) if queue), key=self._turns.__getitem__)
        *_, parent, move = self._queues[at][0]
        nodes = [parent.child(move, state) for state in self._outcomes(parent.state, move)]
        heappop(self._queues[at])
        for node in nodes:
            known = self._lengths.get(node.state)
            if known is None or (self._weight and node.length < known):
                self._lengths[node.state] = node.length
                self._turns[at] += 1
                yield node

    def _outcomes(self, state: Valuation, move: PlanMove) -> list[Valuation]:
        """None at all, if one of them is plainly a dead end."""
        outcomes = self._model.after(state, move.effects)
        is_gamble = len({state, *outcomes}) > 2
        safe = [each for each in outcomes if each and (not is_gamble or self._relaxation.estimate(each))]
        return safe if len(safe) == len(outcomes) and (state, move.number) not in self._barred else []

    def _expand(self, node: _SearchNode, estimate: Estimate) -> None:
        distance, unmet = estimate.distance, len(estimate.unmet)
        if self._longest is not None and node.length + max(1, distance * 2 // 3) > self._longest:
            return
        moves, random = self._relaxation.applicable(node.state), self._random
        checkpoint(5 * len(moves))
        if distance < self._best[0] or unmet < self._best[1]:
            self._best = min(distance, self._best[0]), min(unmet, self._best[1])
            *helpful, last = self._turns
            self._turns[:2] = (last - _DIVE_BOOST if random else turns - _BOOST for turns in helpful)
        seen = self._seen.get((distance, unmet), 0)
        self._seen[distance, unmet] = seen | estimate.facts
        is_stale = not estimate.facts & ~seen
        cost = self._weight * distance + node.length if self._weight else distance
        near, greedy, novel = self._queues
        for move in moves:
            operators = self._relaxation.operators[move.number]
            is_helpful = bool(operators & estimate.helpful)
            first = -self.expanded if random else node.load(move)
            rest = first, random.getrandbits(64) if random else next(self._order), node, move
            if self._weight:
                heappush(novel, (cost, not is_helpful, *rest))
            else:
                heappush(novel, (is_stale, 2 * cost + (not is_helpful), *rest))
            if is_helpful:
                heappush(near, (cost, not operators & estimate.chosen if random else distance, *rest))
                if not self._weight:
                    heappush(greedy, (2 * unmet + is_stale, cost, *rest))


class Dives:
    """Their lengths are 1, 2, 1, 4, 1, 2, 1, 8 and so on, times the shortest."""

    is_exhausted = False

    def __init__(self, model: PlanningModel, relaxation: Relaxation, start: Valuation) -> None:
        self._new = partial(BestFirst, model, relaxation, start, random=Random(0))
        self._dive, self._number, self._earlier = self._new(), 1, 0

    @property
    def expanded(self) -> int:
        return self._earlier + self._dive.expanded

    def plan(self, most: int) -> Steps | None:
        """None if this dive has ended, or if `most` states have been expanded in all."""
        length = _SHORTEST_DIVE * (self._number & -self._number)
        if self._dive.expanded >= length:
            self._dive, self._number, self._earlier = self._new(), self._number + 1, self.expanded
            return None
        plan, self.is_exhausted = self._dive.plan(min(length, most - self._earlier)), self._dive.is_exhausted
        return plan


def _steps(node: _SearchNode) -> Steps:
    steps: list[PlanStep] = []
    while node.parent and node.move:
        steps.append(PlanStep(node.move, node.state))
        node = node.parent
    return steps[::-1]
