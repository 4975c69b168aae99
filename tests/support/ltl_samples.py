"""Random formulas and lassos, and what it means for an automaton to accept a lasso."""

from hypothesis import strategies as st
from teamc.compiler.logic.expr import FALSE, TRUE, Apply, Const, Op, Var, apply
from teamc.compiler.logic.ltl.zielonka import accepts

NAMES = ("a", "b", "c")
UNARY = (Op.NOT, Op.EVENTUALLY, Op.ALWAYS)
BINARY = (Op.AND, Op.OR, Op.UNTIL, Op.RELEASE, Op.WEAK_UNTIL, Op.IMPLIES, Op.IFF)


def random_formula(random, size, unary=(*UNARY, Op.NEXT)):
    if size <= 1:
        return random.choice((TRUE, FALSE)) if random.random() < 0.03 else Var(random.choice(NAMES))
    if size == 2 or random.random() < 0.45:
        return apply(random.choice(unary), random_formula(random, size - 1, unary))
    if size > 3 and random.random() < 0.03:
        return apply(Op.IF, *(random_formula(random, size // 3, unary) for _ in range(3)))
    left = random.randint(1, size - 2)
    operands = (random_formula(random, share, unary) for share in (left, size - 1 - left))
    return apply(random.choice(BINARY), *operands)


def random_lasso(random):
    def word(least):
        length = random.randint(least, 4)
        return [{name for name in NAMES if random.random() < 0.5} for _ in range(length)]

    return word(0), word(1)


randoms = st.randoms(use_true_random=True)


def value(condition, letter):
    match condition:
        case Const(constant):
            return constant
        case Var(name):
            return name in letter
        case Apply(op, args):
            values = [value(operand, letter) for operand in args]
            return {
                Op.NOT: lambda: not values[0],
                Op.AND: lambda: all(values),
                Op.OR: lambda: any(values),
                Op.IMPLIES: lambda: values[1] or not values[0],
                Op.IFF: lambda: values[0] == values[1],
                Op.IF: lambda: values[1] if values[0] else values[2],
            }[op]()


def edge_taken(edges, letter):
    (edge,) = [edge for edge in edges if value(edge.guard, letter)]
    return edge


def recurring_edges(edges, prefix, cycle):
    state = 0
    for letter in prefix:
        state = edge_taken(edges[state], letter).target
    taken, lap_starts = [], {}
    while state not in lap_starts:
        lap_starts[state] = len(taken)
        for letter in cycle:
            taken.append(edge_taken(edges[state], letter))
            state = taken[-1].target
    return taken[lap_starts[state] :]


def monitor_accepts(monitor, prefix, cycle):
    marks = frozenset(
        index
        for index, part in enumerate(monitor.parts)
        if any(edge.marked for edge in recurring_edges(part.edges, prefix, cycle))
    )
    return accepts(monitor.acceptance, marks)
