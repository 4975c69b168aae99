"""`Objective`: a finishing goal, as one more variable for each of its automata.

Such a variable holds the automaton's state after reading the current one. Together they are the *phase*.
"""

from collections.abc import Container, Iterator, Mapping
from functools import cached_property
from itertools import product
from typing import get_args

from ...logic.expr import (
    BOUNDED,
    TRUE,
    Apply,
    Const,
    Expr,
    Op,
    Value,
    Var,
    all_of,
    any_of,
    has_value,
    negate,
    variables_of,
    walk,
)
from ...logic.ltl.acceptance import both, clauses_of, leaves_of, marks_of, substitute
from ...logic.ltl.automaton import Acceptance, Both, Fin, Inf, MarkedEdge, Monitor
from ...logic.ltl.kinds import Demand, demand_of
from ...logic.ltl.targets import awaited, awaiting, target_of
from ...model.interpret import evaluate
from ...model.ir import Task
from .circuit import GuardCircuit

Phase = tuple[Value, ...]


class Objective:
    def __init__(self, task: Task, formula: Expr, monitor: Monitor, circuit: GuardCircuit) -> None:
        monitor = _with_lasting_merged(task, monitor, circuit)
        self.parts, self._acceptance = monitor.parts, monitor.acceptance
        self.names = [f"goal {number}" for number in range(len(self.parts))]
        self.counts_steps = any(
            isinstance(node, Apply) and (node.op is Op.NEXT or node.op in BOUNDED) for node in walk(formula)
        )
        self.reads = [variables_of(*(e.guard for row in part.edges for e in row)) for part in self.parts]
        self.target = target_of(monitor)
        # Conditions on the phase.
        self.won = self._condition(self._acceptance, ())
        self.achieved = self._condition(self._acceptance, ("keep",))  # Nothing is left but to keep it so.
        self.alive = self._condition(self._acceptance, get_args(Demand))

    @cached_property
    def is_guarded(self) -> bool:
        """Whether a run can fail it."""
        return any(self.parts[leaf.mark].sink(isinstance(leaf, Fin)) for leaf in leaves_of(self._acceptance))

    def holds(self, condition: Expr, phase: Phase) -> bool:
        return bool(evaluate(condition, dict(zip(self.names, phase, strict=True))))

    def is_fatal(self, part: int, state: int) -> bool:
        """Whether the goal is lost once one automaton is in this state, whatever the others do."""
        return not self.holds(
            self.alive, tuple(state if each == part else 0 for each in range(len(self.parts)))
        )

    def edges(self, phase: Phase) -> Iterator[tuple[Expr, Phase | None]]:
        """Where each view leads. None stands for losing the goal, and only such guards may overlap."""
        rows: list[list[MarkedEdge]] = []
        for number, (part, at) in enumerate(zip(self.parts, phase, strict=True)):
            rows.append([edge for edge in part.edges[int(at)] if not self.is_fatal(number, edge.target)])
            yield from ((edge.guard, None) for edge in part.edges[int(at)] if edge not in rows[-1])
        for taken in product(*rows):
            after = tuple(edge.target for edge in taken)
            yield all_of(edge.guard for edge in taken), after if self.holds(self.alive, after) else None

    def _condition(self, acceptance: Acceptance, lenient: Container[Demand]) -> Expr:
        """That each automaton is in its good sink, or for these demands, that it is not in its bad one."""
        if not isinstance(acceptance, Inf | Fin):
            join = all_of if isinstance(acceptance, Both) else any_of
            return join(self._condition(member, lenient) for member in acceptance.members)
        part, variable = self.parts[acceptance.mark], Var(self.names[acceptance.mark])
        good, bad = (part.sink(isinstance(acceptance, Inf) == is_good) for is_good in (True, False))
        if demand_of(acceptance, self.parts) in lenient:
            return TRUE if bad is None else negate(has_value(variable, bad))
        return negate(TRUE) if good is None else has_value(variable, good)


def _with_lasting_merged(task: Task, monitor: Monitor, circuit: GuardCircuit) -> Monitor:
    """`F a & F b` is `F (a & b)` if nothing undoes either, which spares a state for each subset."""
    written: dict[str, list[Expr]] = {}
    for name, value in (each for update in task.all_updates for each in update.assignments):
        written.setdefault(name, []).append(value)

    def lasts(cube: Mapping[str, frozenset[Value]]) -> bool:
        return all(
            name in task.variable
            and all(isinstance(new, Const) and new.value in values for new in written.get(name, ()))
            for name, values in cube.items()
        )

    lasting: dict[Acceptance, Expr] = {}
    for clause in clauses_of(monitor.acceptance):
        wanted = awaited(monitor.parts[clause.mark]) if isinstance(clause, Inf) else None
        if wanted and all(map(lasts, circuit.cover(wanted))):
            lasting[clause] = wanted
    if len(lasting) < 2:
        return monitor
    rest = both(clause for clause in clauses_of(monitor.acceptance) if clause not in lasting)
    kept = sorted(marks_of(rest))
    parts = (*(monitor.parts[mark] for mark in kept), awaiting(all_of(lasting.values())))
    rest = substitute(rest, {old: Inf(new) for new, old in enumerate(kept)})
    return Monitor(parts, both([rest, Inf(len(kept))]))
