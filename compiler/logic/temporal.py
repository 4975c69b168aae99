"""Where a formula's temporal structure ends and its atoms begin."""

from collections.abc import Container

from .expr import TEMPORAL, Apply, Expr, Op
from .traversal import bottom_up


def temporal_nodes(formula: Expr, operators: Container[Op] = TEMPORAL) -> dict[Expr, Apply]:
    """The subformulas that hold one of the operators, operands first. A `Modal` node hides its body."""
    found: dict[Expr, Apply] = {}
    for node in bottom_up(formula, lambda node: node.args if isinstance(node, Apply) else ()):
        if isinstance(node, Apply) and (node.op in operators or any(each in found for each in node.args)):
            found[node] = node
    return found
