"""An incremental SAT solver. No other module imports python-sat."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

from ..base.budget import checkpoint

_CONFLICTS_BETWEEN_CHECKPOINTS = 5_000


class Sat:
    def __init__(self) -> None:
        from pysat.solvers import Glucose4

        self._solver: Any = Glucose4()
        self._liked: list[int] = []
        self._is_contradictory = False

    def variable(self, liked: bool) -> int:
        """A new variable, which the solver first tries with the liked value."""
        number = len(self._liked) + 1
        self._liked.append(number if liked else -number)
        return number

    def one_of(self, options: Sequence[int], liked: int) -> dict[int, int]:
        """A variable for each option, of which exactly one is true."""
        literals = {option: self.variable(option == liked) for option in options}
        self.add(literals.values())
        for one, other in combinations(literals.values(), 2):
            self.add([-one, -other])
        return literals

    def add(self, clause: Iterable[int]) -> None:
        literals = list(clause)
        self._is_contradictory |= not literals
        if literals:
            self._solver.add_clause(literals)

    def solve(self, assumed: Sequence[int] = ()) -> set[int] | None:
        """The true variables of a solution, or None if there is none."""
        if self._is_contradictory:
            return None
        self._solver.set_phases(self._liked)
        assumed = list(dict.fromkeys(assumed))  # The library forbids repeats.
        while True:
            checkpoint()
            self._solver.conf_budget(_CONFLICTS_BETWEEN_CHECKPOINTS)
            # Only a solver that expects an interrupt lets other threads run.
            satisfiable = self._solver.solve_limited(assumed, expect_interrupt=True)
            if satisfiable is not None:
                return (
                    {literal for literal in self._solver.get_model() if literal > 0} if satisfiable else None
                )
