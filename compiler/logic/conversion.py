"""From expressions to the formulas that the translation works on."""

from .. import budget
from .expr import TEMPORAL, Expr, Op, all_of, any_of
from .formulas import Formula, Formulas
from .letters import Alphabet
from .temporal import temporal_nodes

_CONNECTIVES = frozenset({Op.NOT, Op.AND, Op.OR, Op.IMPLIES, Op.IFF})


def convert(root: Expr, alphabet: Alphabet, formulas: Formulas, *, open_connectives: bool) -> Formula:
    """Adds the atoms to `alphabet`. Unless connectives are opened, `a & b & F c` has `a & b` and `c`."""
    structure = temporal_nodes(root, TEMPORAL | _CONNECTIVES if open_connectives else TEMPORAL)
    converted: dict[Expr, Formula] = {}

    def operand(node: Expr) -> Formula:
        return converted[node] if node in structure else formulas.letters(alphabet.letters(node))

    for node in structure.values():
        budget.checkpoint()
        members = node.args
        if node.op in (Op.AND, Op.OR) and not open_connectives:
            join = all_of if node.op is Op.AND else any_of
            atom = join(member for member in members if member not in structure)
            members = (atom, *(member for member in members if member in structure))
        build = _temporal if node.op in TEMPORAL else _boolean
        converted[node] = build(formulas, node.op, [operand(member) for member in members])
    return operand(root)


def _temporal(formulas: Formulas, op: Op, operands: list[Formula]) -> Formula:
    unary = {Op.NEXT: formulas.next, Op.EVENTUALLY: formulas.eventually, Op.ALWAYS: formulas.always}
    binary = {Op.UNTIL: formulas.until, Op.RELEASE: formulas.release, Op.WEAK_UNTIL: formulas.weak_until}
    return unary[op](*operands) if op in unary else binary[op](*operands)


def _boolean(formulas: Formulas, op: Op, operands: list[Formula]) -> Formula:
    match op, operands:
        case Op.NOT, [body]:
            return body.negation
        case Op.AND, _:
            return formulas.conjoin(operands)
        case Op.OR, _:
            return formulas.disjoin(operands)
        case Op.IMPLIES, [premise, conclusion]:
            return formulas.disjoin((premise.negation, conclusion))
        case Op.IFF | Op.EQ, [left, right]:
            return _boolean(formulas, Op.IF, [left, right, right.negation])
        case Op.NE, [left, right]:
            return _boolean(formulas, Op.IF, [left, right.negation, right])
        case Op.IF, [condition, then, otherwise]:
            return formulas.disjoin(
                map(formulas.conjoin, ((condition, then), (condition.negation, otherwise)))
            )
        case _:
            raise ValueError(f"`{op}` cannot take a temporal operand")
