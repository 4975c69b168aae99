import sys

import pytest
from teamc.compiler.base.budget import LimitError, checkpoint, time_limit
from teamc.compiler.base.recursion import deeply_recursive
from teamc.compiler.logic.expr import Op, Var, apply

DEPTH = 3 * sys.getrecursionlimit()


@deeply_recursive
def descend(levels, bottom):
    return 1 + descend(levels - 1, bottom) if levels else bottom()


def test_a_walk_may_be_deeper_than_the_limit():
    assert descend(DEPTH, lambda: 7) == DEPTH + 7


def test_errors_and_limits_cross_the_threads():
    with pytest.raises(ZeroDivisionError):
        descend(DEPTH, lambda: 1 // 0)
    with time_limit(None) as budget, pytest.raises(LimitError, match="enough"):
        budget.stop("enough")
        descend(DEPTH, checkpoint)


def test_a_recursion_that_no_new_stack_helps_ends_at_once():
    def endless():
        return endless()

    with pytest.raises(LimitError, match="too deeply"):
        descend(100, endless)


def test_deep_expressions_can_be_compared():
    def chain(name):
        expr = Var(name)
        for _ in range(DEPTH):
            expr = apply(Op.NEXT, expr)
        return expr

    assert chain("p") == chain("p") != chain("q")
