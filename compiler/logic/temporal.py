"""Where a formula's temporal structure ends and its atoms begin."""

from collections.abc import Container

from .expr import TEMPORAL, Apply, Expr, Op


def temporal_nodes(formula: Expr, operators: Container[Op] = TEMPORAL) -> dict[Expr, Apply]:
    """The subformulas that hold one of the operators, operands first. A `Modal` node hides its body."""
    found: dict[Expr, Apply] = {}
    entered: set[Expr] = set()
    pending = [(formula, False)]
    while pending:
        node, leaving = pending.pop()
        if not isinstance(node, Apply):
            continue
        if leaving:
            if node.op in operators or any(operand in found for operand in node.args):
                found[node] = node
        elif node not in entered:
            entered.add(node)
            pending.append((node, True))
            pending.extend((operand, False) for operand in reversed(node.args))
    return found
