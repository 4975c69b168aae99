"""`ExcusedRuns`: the runs of a system that meet many goals at once.

Searching for cycles takes a case for each alternative of a condition such as `Fin(a) | Fin(b)`, and so
2^n cases for n goals. Here a variable that never changes picks the alternative, and excuses the run
from the others. All cases are then searched together, as they are for the sets of losers.
"""

from collections.abc import Iterator, Mapping

from attrs import evolve

from ...game.block import Block, next_bits, now_bits
from ...game.cycles import Cycles, FairHull
from ...game.goal_product import Goal
from ...game.system import System
from ...game.traces import Trace, lasso
from ...logic.bdd import Bdd, support
from ...logic.ltl.acceptance import REJECT, both, either, marks_of
from ...logic.ltl.automaton import Acceptance, Both, Either, Fin, Inf


class ExcusedRuns:
    """A run must meet each goal or have its excuse, a set of states that no run enters or leaves."""

    def __init__(self, system: System, excuses: Mapping[Goal, Bdd]) -> None:
        self._system = system
        self._marks: list[Bdd] = []
        self._picks: list[Block] = []
        possible = [goal for goal in excuses if goal.acceptance != REJECT]
        self._acceptance = both([self._excused(goal.acceptance, goal, excuses[goal]) for goal in possible])
        self._hopeful = system.manager.all_of(excuse | ~goal.lost for goal, excuse in excuses.items())

    def hulls(self) -> Iterator[FairHull]:
        """Every such run ends in one of these."""
        system = self._system
        cycles = Cycles(system, system.graph.closure(system.initial, self._hopeful))
        return cycles.hulls(self._acceptance, self._marks)

    def values(self, blocks: list[Block]) -> Bdd:
        """The values that these variables, which never change, have on such runs."""
        others = self._system.all_but(blocks)
        return self._system.manager.any_of(hull.states.exists(others) for hull in self.hulls())

    def example(self) -> Trace | None:
        hull = next(self.hulls(), None)
        if not hull:
            return None
        trace = lasso(self._system, hull)
        picks = self._system.manager.cube(now_bits(self._picks) | next_bits(self._picks))
        prefix, cycle = (tuple(step.exists(picks) for step in steps) for steps in (trace.prefix, trace.cycle))
        return Trace(prefix, cycle, trace.end.exists(picks))

    def _excused(self, acceptance: Acceptance, goal: Goal, excuse: Bdd) -> Acceptance:
        if isinstance(acceptance, Inf | Fin):
            mark = goal.marks[acceptance.mark]
            self._marks.append(mark | excuse if isinstance(acceptance, Inf) else mark & ~excuse)
            return evolve(acceptance, mark=len(self._marks) - 1)
        members = acceptance.members
        if isinstance(acceptance, Both):
            return both([self._excused(member, goal, excuse) for member in members])
        if _needs_no_cases(acceptance):
            return either([self._excused(member, goal, excuse) for member in members])
        reads = (bit for mark in marks_of(acceptance) for bit in support(goal.marks[mark]))
        self._system, (pick,) = self._system.with_constants([("pick", len(members), max(reads, default=0))])
        self._picks.append(pick)
        return both([self._excused(member, goal, excuse | ~pick.at(n)) for n, member in enumerate(members)])


def _needs_no_cases(alternatives: Either) -> bool:
    """Whether it has the form "if one set recurs, so does another"."""
    others = [member for member in alternatives.members if not isinstance(member, Inf)]
    return len(others) <= 1 and all(isinstance(member, Fin) for member in others)
