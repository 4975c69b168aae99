"""Where a formula's temporal structure ends and its atoms begin."""

from .expr import TEMPORAL, Apply, Expr
from .traversal import bottom_up


def temporal_nodes(formula: Expr) -> dict[Expr, Apply]:
    """The subformulas that hold a temporal operator, operands first. A `Modal` node hides its body."""
    found: dict[Expr, Apply] = {}
    for node in bottom_up(formula, lambda node: node.args if isinstance(node, Apply) else ()):
        if isinstance(node, Apply) and (node.op in TEMPORAL or any(each in found for each in node.args)):
            found[node] = node
    return found
