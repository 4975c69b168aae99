"""Searches that leap, state by state against explicit ones."""

from hypothesis import given, settings
from hypothesis import strategies as st
from support.compiling import working_at
from teamc.compiler.base.effort import Effort
from teamc.compiler.game.game import encode
from teamc.compiler.loading import loads

SIZE = 40
values = st.integers(0, SIZE - 1)
subsets = st.frozensets(values, max_size=3)
# Each move adds a number within a range.
moves = st.lists(st.tuples(values, values, st.sampled_from([-3, -1, 1, 1, 2])), min_size=1, max_size=3)


def fixpoint(states, change):
    while (changed := change(states)) != states:
        states = changed
    return states


@settings(max_examples=60)
@given(moves, subsets, subsets, st.booleans())
def test_leaps_change_no_closure_and_no_trimming(moves, start, holes, backward):
    ranges = [(max(min(a, b), -step), min(max(a, b), SIZE - 1 - step), step) for a, b, step in moves]
    edges = {(x, x + step) for low, high, step in ranges for x in range(low, high + 1)}
    actions = (
        f"action go{n} by a {{ pre x >= {low} & x <= {high}  post x := x + ({step}) }}"
        for n, (low, high, step) in enumerate(ranges)
    )
    inside = set(range(SIZE)) - holes
    after = lambda states: {b for a, b in edges if a in states}  # noqa: E731
    before = lambda states: {a for a, b in edges if b in states}  # noqa: E731
    move = before if backward else after
    with working_at(Effort(rounds_a_bit_before_squaring=0)):
        game = encode(loads("\n".join((f"agents a  var x: 0..{SIZE - 1}", *actions, ""))))
        graph, among = game.system.graph.narrowed(~game.system.unchanged), game.blocks["x"].among
        reached = fixpoint(start & inside, lambda states: states | (move(states) & inside))
        assert graph.closure(among(start), among(inside), backward=backward) == among(reached)
        endless = fixpoint(inside, lambda states: states & after(states) & before(states))
        assert graph.trimmed(among(inside)) == among(endless)


def test_a_counter_to_a_million_takes_few_images():
    text = "agents a  var x: 0..1000000  action up by a { pre x < 999999  post x := x + 1 }\n"
    with working_at(Effort()):
        system = encode(loads(text)).system
        assert system.count(system.reachable) == 1_000_000
        assert not system.graph.narrowed(~system.unchanged).trimmed(system.reachable).satisfiable()
        assert system.manager.images < 1_000
