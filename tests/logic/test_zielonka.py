from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st
from teamc.compiler.logic.ltl.acceptance import ACCEPT, REJECT, assume, both, complement, either, marks_of
from teamc.compiler.logic.ltl.automaton import Both, Either, Fin, Inf
from teamc.compiler.logic.ltl.zielonka import accepts, children

marks = st.integers(0, 4)
mark_sets = st.frozensets(marks, min_size=2)
conditions = st.recursive(
    st.builds(Inf, marks) | st.builds(Fin, marks),
    lambda inner: st.builds(
        lambda kind, members: kind(tuple(members)),
        st.sampled_from((Both, Either)),
        st.lists(inner, max_size=4),
    ),
    max_leaves=12,
)


@settings(max_examples=400)
@given(conditions, mark_sets)
def test_children_are_the_maximal_subsets_with_the_opposite_outcome(condition, seen):
    subsets = (frozenset(subset) for size in range(len(seen)) for subset in combinations(seen, size))
    opposite = [subset for subset in subsets if accepts(condition, subset) != accepts(condition, seen)]
    maximal = [subset for subset in opposite if not any(subset < other for other in opposite)]
    assert sorted(children(condition, seen), key=sorted) == sorted(maximal, key=sorted)


@given(conditions, mark_sets, st.frozensets(marks))
def test_complement_and_assume_keep_the_meaning(condition, seen, known):
    assert accepts(complement(condition), seen) != accepts(condition, seen)
    rest = assume(condition, {mark: mark in seen for mark in known})
    assert accepts(rest, seen) == accepts(condition, seen)
    assert not marks_of(rest) & known


def test_constructors_flatten():
    assert both([Inf(0), both([Inf(1), Inf(0)]), ACCEPT]) == Both((Inf(0), Inf(1)))
    assert either([REJECT, Fin(0)]) == Fin(0)
    assert both([Inf(0), Fin(0)]) == REJECT


def test_many_fairness_marks_stay_polynomial():
    goals = range(200, 250)
    condition = either([*map(Fin, range(200)), both(map(Inf, goals))])
    everything = marks_of(condition)
    below = children(condition, everything)
    assert below == tuple(everything - {goal} for goal in goals)
    assert children(condition, below[0]) == tuple(below[0] - {fair} for fair in range(200))
