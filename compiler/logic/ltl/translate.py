"""Translates LTL to deterministic automata whose parts stay separate.

The formula is simplified (`formulas`) and split at its Boolean operators. A member that is neither a
recurrence nor the negation of one is rewritten into such (`delta2`). Each then gets a Büchi automaton
(`progression`), which is made small (`reduction`). So `G (a & F b) | F G c` has parts for `G a`,
`G F b` and `G F !c`, and accepts on `Inf(0) & Inf(1) | Fin(2)`.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from ...base.budget import LimitError
from ...base.recursion import deeply_recursive
from ..expr import Expr
from .acceptance import ACCEPT, REJECT, both, complement, either, marks_of, substitute
from .automaton import Acceptance, Inf, MarkedEdge, Monitor, Part
from .conversion import convert
from .delta2 import normalise
from .formulas import Connective, Formula, Formulas
from .graph import BAD, GOOD, Graph, Move
from .letters import Alphabet
from .progression import buchi
from .reduction import is_weak, lower_priorities, minimise

_FEWEST_STATES_SHARED = 16  # Not a matter of effort, as a goal's kind may depend on it.


class Split(NamedTuple):
    """A `Monitor` whose guards are still diagrams. A move is marked when its priority is `GOOD`."""

    alphabet: Alphabet
    parts: Sequence[Graph]
    acceptance: Acceptance


def translate(formula: Expr) -> Monitor:
    """The atoms are the maximal subformulas without a temporal operator. Guards are built from them.

    A safety part marks all edges but those into its rejecting sink. A co-safety part marks only those
    into its accepting sink, and so does a part that is both, such as that of `X p`. Either is an `Inf`,
    but a large one also serves the opposite formula, as a `Fin`.
    """
    alphabet, graphs, acceptance = split(formula)

    def edge(move: Move) -> MarkedEdge:
        return MarkedEdge(alphabet.condition(move.guard), move.target, move.priority == GOOD)

    return Monitor(tuple(Part(tuple(tuple(map(edge, row)) for row in graph)) for graph in graphs), acceptance)


def split(formula: Expr, *, open_connectives: bool = False) -> Split:
    """With `open_connectives`, the atoms are the operands of the innermost Boolean operators."""
    splitter = Splitter()
    parts, acceptance = splitter.parts_of(formula, open_connectives=open_connectives)
    return Split(splitter.alphabet, [part.graph for part in parts], acceptance)


class LatePart(NamedTuple):
    graph: tuple[tuple[Move, ...], ...]
    start: int = 0  # The position that it reads first.
    is_universal: bool = False  # See `debts`.


class Splitter:
    def __init__(self) -> None:
        self.alphabet, self._formulas = Alphabet(), Formulas()
        self._conditions: dict[Formula, Acceptance] = {}
        self._parts: list[LatePart] = []
        self._numbers: dict[LatePart, int] = {}

    def parts_of(self, formula: Expr, *, open_connectives: bool = False) -> tuple[list[LatePart], Acceptance]:
        try:
            root = convert(formula, self.alphabet, self._formulas, open_connectives=open_connectives)
            acceptance = self.condition(root)
        except RecursionError:
            raise LimitError("the formula is nested too deeply to translate") from None
        used = sorted(marks_of(acceptance))
        renumbered = substitute(acceptance, {old: Inf(new) for new, old in enumerate(used)})
        return [self._parts[index] for index in used], renumbered

    @property
    def _letter_count(self) -> int:
        return len(self.alphabet.atoms)

    def condition(self, formula: Formula) -> Acceptance:
        """When the formula holds, in terms of parts, which are added as needed."""
        if formula not in self._conditions:
            self._conditions[formula] = self._split(formula)
        return self._conditions[formula]

    @deeply_recursive
    def _split(self, formula: Formula) -> Acceptance:
        formula = self._prepared(formula)
        if formula.kind is Connective.AND:
            return both(map(self.condition, formula.operands))
        if formula.kind is Connective.OR:
            return either(map(self.condition, formula.operands))
        known = self._conditions.get(formula.negation) if min(formula.pi, formula.sigma) <= 1 else None
        if isinstance(known, Inf) and len(self._parts[known.mark].graph) >= _FEWEST_STATES_SHARED:
            return complement(known)  # Both sides of `<->` come twice, and a search would pair their states.
        if formula.pi <= 2:
            return self._recurrence(formula)
        if formula.sigma > 2:
            return self.condition(normalise(self._formulas, formula))
        opposite = self._automaton(formula.negation)
        if not is_weak(opposite):
            return complement(self._add(opposite))
        flipped = [[move._replace(priority=BAD - move.priority) for move in row] for row in opposite]
        return self._add(minimise(flipped))

    def _prepared(self, formula: Formula) -> Formula:
        if formula.kind is Connective.NEXT:
            return self._formulas.next(self._prepared(formula.left), formula.steps)
        return self._spread(self._spread(formula).negation).negation

    def _spread(self, formula: Formula) -> Formula:
        """Splits `F (a & (b | c))`, and so `G (a -> b & c)`, where there is one choice to spread over."""
        formulas = self._formulas
        if formula.kind is not Connective.UNTIL or formula.left is not formulas.true:
            return formula
        members = formula.right.members(Connective.AND)
        choices = [member for member in members if member.kind is Connective.OR]
        if len(choices) != 1:
            return formula
        rest = [member for member in members if member not in choices]
        return formulas.eventually(
            formulas.disjoin(formulas.conjoin((*rest, way)) for way in choices[0].operands)
        )

    def _recurrence(self, formula: Formula) -> Acceptance:
        return self._add(self._automaton(formula))

    def _automaton(self, formula: Formula, most_moves: float = inf) -> Graph:
        graph = minimise(buchi(formula, self._letter_count, most_moves))
        if len(graph) == 1 or is_weak(graph):
            return graph
        # Marking more edges can merge more states, but the marks as built say when nothing is pending.
        return min(graph, minimise(lower_priorities(graph)), key=len)

    def _add(self, graph: Graph) -> Acceptance:
        if len(graph) == len(graph[0]) == 1:
            return ACCEPT if graph[0][0].priority == GOOD else REJECT
        return self._numbered(LatePart(tuple(map(tuple, graph))))

    def _numbered(self, part: LatePart) -> Inf:
        if part not in self._numbers:
            self._numbers[part] = len(self._parts)
            self._parts.append(part)
        return Inf(self._numbers[part])
