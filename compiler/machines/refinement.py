"""Makes certified machines from a strategy, trying the best kind first.

Patient machines come before clocked ones, and lenient ones before strict. Each kind is tried on
views alone, which scales, and then on beliefs, which know more. Nothing here is trusted: a precision
counts only if the certifier accepts its machines.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product
from math import prod

from ..base.budget import stage
from ..certify.certifier import Claim
from ..certify.violation import Guarantee, Violation
from ..solve.strategy import Strategy
from .allowed_runs import Tolerance
from .candidates import Candidates, Machines, Precision
from .laps import may_be_patient
from .observers import Observer
from .quotient import MachineSizeError
from .tracking import with_goal

_SMALL_TEAM = 8  # What takes a pass over the whole game for each observer is tried only for so many.
_LARGEST_RULE = 4_000  # Nodes.
_MOST_CONTROLLER_STATES = 10_000  # Of the whole team.


class Refinement:
    """`search` gives the observers' machines. If it finds none, `violation` is against the best tried.

    For a joint machine, `followed` are the agents' own.
    """

    def __init__(
        self,
        claim: Claim,
        strategy: Strategy,
        observers: Sequence[Observer],
        followed: Machines | None = None,
    ) -> None:
        self.violation: Violation | None = None
        self._claim, self._strategy, self._observers, self._followed = claim, strategy, observers, followed
        self._verdicts: list[tuple[Machines, bool]] = []

    def search(self) -> Machines | None:
        attempts = Candidates(self._claim, self._strategy, self._observers, self._followed)
        with stage("making machines"):
            for precision in self._precisions():
                with suppress(MachineSizeError):
                    if machines := next(filter(self._is_certified, attempts.on(precision)), None):
                        return self._improved(machines)
            return None

    def _precisions(self) -> Iterator[Precision]:
        is_patient = self._claim.kind != "ongoing" or may_be_patient(self._strategy, self._observers)
        clocks = (True, False) if is_patient else (False,)
        tolerances = tuple(Tolerance) if self._may_be_lenient() else (Tolerance.STRICT,)
        for patient, tolerance in product(clocks, tolerances):
            if tolerance is not Tolerance.CAUTIOUS:
                yield Precision(patient, tolerance, believes=False)
            if len(self._observers) <= _SMALL_TEAM:
                yield Precision(patient, tolerance, believes=True)

    def _may_be_lenient(self) -> bool:
        """Off its own runs, a large strategy would not fit into guards, and controllers fall out of step."""
        rules = self._strategy.rules.values()
        controllers = prod(len(each.block.values) for rule in rules for each in rule.memories if each.owner)
        largest = max(rule.action.node_count() for rule in rules)
        return controllers <= _MOST_CONTROLLER_STATES and largest <= _LARGEST_RULE

    def _improved(self, machines: Machines) -> Machines:
        """Often one machine spoils a precision. Each other takes its best earlier, certified version."""
        earlier = [tried for tried, _ in self._verdicts[:-1]]
        for name in machines if earlier and 1 < len(machines) <= _SMALL_TEAM else ():
            versions = (t[name] for t in earlier if t[name].clocked or name not in self._need_clocks)
            mixes = [machines | {name: version} for version in versions]
            machines = next(filter(self._is_certified, mixes), machines)
        return machines

    @cached_property
    def _need_clocks(self) -> set[str]:
        """Those who would otherwise overlook a violation that they can see, and leave it to a teammate."""
        observers = with_goal(self._strategy, self._observers, self._strategy.system.reachable)
        counting = [part for part in self._strategy.arena.goal.memories if part.counts_steps]
        return {
            observer.name for observer in observers if any(part in observer.memories for part in counting)
        }

    def _is_certified(self, machines: Machines) -> bool:
        known = next((verdict for tried, verdict in self._verdicts if tried == machines), None)
        if known is not None:
            return known
        if self._followed is None:
            violation = self._claim.violation(machines.values())
        else:
            violation = self._claim.joint_violation(self._followed.values(), *machines.values())
        if violation and (not self.violation or violation.guarantee is Guarantee.HONEST):
            self.violation = violation
        self._verdicts.append((machines, not violation))
        return not violation
