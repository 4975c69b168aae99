"""Random machines for Hypothesis, and the views that they read."""

from itertools import product

from attrs import evolve
from hypothesis import strategies as st
from teamc.runtime import BOOLEAN, Edge, Machine, State

VARIABLES = {"a": BOOLEAN, "ab": BOOLEAN, "n": range(-1, 3), "é": ("low", "mid", "high")}
VIEWS = [dict(zip(VARIABLES, values, strict=True)) for values in product(*VARIABLES.values())]
views = st.sampled_from(VIEWS)

_ENTRIES = {
    "a": st.booleans(),
    "ab": st.booleans(),
    "n": st.sampled_from([-1, 2, (-1, 1), range(3), range(-1, 2)]),
    "é": st.sampled_from(["low", "high", ("low", "mid")]),
}


def _guards(conditions):
    entries = _ENTRIES | {name: st.booleans() for name in conditions}
    names = st.lists(st.sampled_from(list(entries)), min_size=1, max_size=2, unique=True)
    terms = names.flatmap(lambda chosen: st.fixed_dictionaries({name: entries[name] for name in chosen}))
    return st.lists(terms, min_size=1, max_size=2)


@st.composite
def random_machines(draw, kinds=("safety", "finishing", "ongoing")):
    """The last state is failed. Two edges are told apart by a condition, so guards are disjoint."""
    kind, size = draw(st.sampled_from(kinds)), draw(st.integers(2, 4))
    conditions = {"#1": draw(_guards([]))}
    conditions["#2"] = draw(_guards(["#1"]))
    accepting = [kind == "safety" or (n > 0 and draw(st.booleans())) for n in range(size)]
    states = []
    for number in range(size):
        stays_accepting = kind == "finishing" and accepting[number]
        targets = [n for n in range(size) if accepting[n] or not stays_accepting] + [size]
        edges = [
            Edge([term | {"#2": truth} for term in draw(_guards([]))], draw(st.sampled_from(targets)))
            for truth in draw(st.sampled_from([(), (True,), (True, False), (False, True)]))
        ]
        states.append(State(accepting=accepting[number], edges=edges))
    return Machine("m[1]", kind, VARIABLES, [*states, State(failed=True)], conditions=conditions)


@st.composite
def _paying_machines(draw, kinds):
    """Guards overlap, and loops and parallel edges have rewards of their own."""
    machine = draw(random_machines(kinds))
    targets = st.integers(0, len(machine.states) - 1)
    rewards = st.sampled_from([None, 0, 1, -1, 0.5, -2.25])
    edges = st.lists(st.builds(Edge, _guards(["#1", "#2"]), targets, reward=rewards), max_size=4)
    return evolve(machine, states=[s if s.failed else evolve(s, edges=draw(edges)) for s in machine.states])


def any_machines(kinds=("safety", "finishing", "ongoing")):
    return _paying_machines(kinds) | random_machines(kinds)


def trace(machine, observations):
    """Each step's state and reward."""
    state, found = machine.initial, []
    for observation in observations:
        state, reward = machine.step(state, observation)
        found.append((state, reward))
    return found
