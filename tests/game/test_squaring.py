"""Searches that leap, state by state against explicit ones."""

from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st
from support.compiling import working_at
from support.random_ispl import Model
from teamc.compiler import check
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


@settings(max_examples=20)
@given(st.integers(0, 2**32).map(lambda seed: Model(Random(seed))))
def test_leaps_change_no_verdict_on_what_a_group_can_force(model):
    task = loads(model.text_with(model.goals()), format="ispl")
    efforts = (Effort(), Effort(rounds_a_bit_before_squaring=0))
    stepping, leaping = (check(task, as_mcmas=True, explain=False, effort=each).results for each in efforts)
    assert [each.verdict for each in stepping] == [each.verdict for each in leaping]


def test_groups_force_long_counts():
    text = """Agent Bob  Vars: x: 0..100000; end Vars  Actions = {up, stay};
      Protocol: x < 100000: {up, stay}; Other: {stay}; end Protocol
      Evolution: x = x + 1 if Action = up; end Evolution
    end Agent
    Agent Ann  Vars: y: boolean; end Vars  Actions = {nil};  Protocol: Other: {nil}; end Protocol
      Evolution: y = y if Action = nil; end Evolution
    end Agent
    Evaluation top if Bob.x = 100000; end Evaluation  InitStates Bob.x = 0; end InitStates
    Groups bob = {Bob}; ann = {Ann}; end Groups
    Formulae <bob>F top; <ann>G !top; <ann>F top; AF top; end Formulae
    """
    results = check(text, format="ispl", explain=False).results
    assert [each.verdict for each in results] == ["holds", "fails", "fails", "fails"]
