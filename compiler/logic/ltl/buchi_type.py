"""Finds a deterministic Büchi automaton for a goal whose form hides it.

`G F a | (G F b & F G !b)` is `G F a`, but its parts accept on a condition with a `Fin`. A language has a
deterministic Büchi automaton if and only if its parity automaton needs no more than the two least priorities
(Krishnan, Puri and Brayton, 1994). Machines can be complete for just those.
"""

from math import prod

from ...base.context import current
from ..expr import Expr
from .acceptance import leaves_of
from .automaton import Fin, Inf, MarkedEdge, Monitor, Part
from .graph import BAD, GOOD
from .kinds import kind_of
from .translate import translate


def translate_goal(formula: Expr) -> Monitor:
    monitor = translate(formula)
    leaves = leaves_of(monitor.acceptance)
    if len(leaves) < 2 or not any(isinstance(leaf, Fin) for leaf in leaves):
        return monitor
    if prod(2 * len(part.edges) for part in monitor.parts) > current().effort.paritised_states:
        return monitor
    from .parity import parity_automaton

    alphabet, graph = parity_automaton(formula)
    if any(move.priority > BAD for row in graph for move in row):
        return monitor
    rows = (
        tuple(MarkedEdge(alphabet.condition(m.guard), m.target, m.priority == GOOD) for m in row)
        for row in graph
    )
    buchi = Monitor((Part(tuple(rows)),), Inf(0))
    return buchi if kind_of(buchi) == kind_of(monitor) else monitor
