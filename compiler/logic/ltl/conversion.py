"""From expressions to the formulas that the translation works on."""

from collections.abc import Container

from ...base import budget
from ..expr import BOUNDED, TEMPORAL, Apply, Expr, Op, all_of, any_of, bounds_of
from ..temporal import temporal_nodes
from ..traversal import bottom_up
from .formulas import Connective, Formula, Formulas
from .letters import Alphabet

_CONNECTIVES = frozenset({Op.NOT, Op.AND, Op.OR, Op.IMPLIES, Op.IFF, Op.IF})


def convert(root: Expr, alphabet: Alphabet, formulas: Formulas, *, open_connectives: bool) -> Formula:
    """Adds the atoms to `alphabet`. Unless connectives are opened, `a & b & F c` has `a & b` and `c`."""
    structure = temporal_nodes(root)
    if open_connectives:
        structure = _with_connectives(root, structure)

    def operands(node: Expr) -> tuple[Expr, ...]:
        if node not in structure:
            return ()
        op, members = structure[node].op, structure[node].args
        if op in BOUNDED:
            return members[:1]
        if open_connectives or op not in (Op.AND, Op.OR):
            return members
        atom = (all_of if op is Op.AND else any_of)(member for member in members if member not in structure)
        return atom, *(member for member in members if member in structure)

    # Atoms are met from left to right, which is a good order for the diagrams.
    nodes = bottom_up(root, operands)
    atoms = alphabet.add([node for node in nodes if node not in structure])
    converted = {atom: formulas.letters(letters) for atom, letters in atoms.items()}
    for node in structure.values():
        budget.checkpoint()
        parts = [converted[operand] for operand in operands(node)]
        is_temporal = node.op in TEMPORAL
        converted[node] = (
            _temporal(formulas, node, parts) if is_temporal else _boolean(formulas, node.op, parts)
        )
    return converted[root]


def _with_connectives(root: Expr, temporal: Container[Expr]) -> dict[Expr, Apply]:
    """A comparison stays one atom even if it holds connectives, as a `count` may."""

    def opened(node: Expr) -> Apply | None:
        return node if isinstance(node, Apply) and (node in temporal or node.op in _CONNECTIVES) else None

    nodes = bottom_up(root, lambda node: each.args if (each := opened(node)) else ())
    return {node: node for node in filter(None, map(opened, nodes))}


def _temporal(formulas: Formulas, node: Apply, operands: list[Formula]) -> Formula:
    op = node.op
    if op in BOUNDED:
        low, high = bounds_of(node)
        window = formulas.throughout if op is Op.BOUNDED_ALWAYS else formulas.within
        return formulas.next(window(operands[0], high - low), low)
    unary = {Op.NEXT: formulas.next, Op.EVENTUALLY: formulas.eventually, Op.ALWAYS: formulas.always}
    binary = {Op.UNTIL: formulas.until, Op.RELEASE: formulas.release, Op.WEAK_UNTIL: formulas.weak_until}
    return unary[op](*operands) if op in unary else binary[op](*operands)


def _either(formulas: Formulas, options: list[Formula]) -> Formula:
    """`F a -> !a U b`, a common way to say "as soon as", is `!a W b`. Normalising goes the other way."""
    for until in (each for each in options if each.kind is Connective.UNTIL):
        if (always := formulas.always(until.left)) in options:
            rest = (each for each in options if each not in (until, always))
            return formulas.disjoin((*rest, formulas.weak_until(*until.operands)))
    return formulas.disjoin(options)


def _boolean(formulas: Formulas, op: Op, operands: list[Formula]) -> Formula:
    match op, operands:
        case Op.NOT, [body]:
            return body.negation
        case Op.AND, _:
            return formulas.conjoin(operands)
        case Op.OR, _:
            return _either(formulas, operands)
        case Op.IMPLIES, [premise, conclusion]:
            return _either(formulas, [premise.negation, conclusion])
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
