"""Random machines for Hypothesis, and the views that they read."""

from itertools import product

from attrs import evolve
from hypothesis import strategies as st
from teamc.runtime import BOOLEAN, AtLeast, Edge, Machine, Offer, Share, State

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


@st.composite
def offering_machines(draw, kinds=("safety", "finishing", "ongoing")):
    """Offers and progress are fixed or guarded, a condition counts, and pay may be given back."""
    machine = draw(_paying_machines(kinds))
    terms = [*draw(_guards(["#1"])), *draw(_guards(["#2"]))]
    conditions = {**machine.conditions, "#3": AtLeast(draw(st.integers(0, len(terms))), terms)}
    guards, actions = _guards(list(conditions)), st.sampled_from(["wait", "go[1]", "go[2]", "lift"])
    states = []
    for state in machine.states[:-1]:
        if draw(st.booleans()):
            names = draw(st.lists(actions, min_size=1, max_size=3, unique=True))
            action, offers, progress = names[0], map(Offer, names), draw(st.sampled_from([0, 0.25, 1]))
        else:
            action, offers = "", draw(st.lists(st.builds(Offer, actions, guards), min_size=1, max_size=3))
            progress = draw(st.lists(st.builds(Share, st.sampled_from([0.25, 1 / 3]), guards), max_size=3))
        counting = Edge([{"#3": draw(st.booleans()), "a": True}], draw(st.integers(0, len(states) + 1)))
        edges = [*state.edges, counting]
        states.append(evolve(state, action=action, offers=offers, progress=progress, edges=edges))
    return evolve(machine, states=[*states, machine.states[-1]], conditions=conditions)


def chores_machine(count, name="robot[1]"):
    """Guarded: it offers each chore that is not done, and gives its pay back if one is undone."""
    done = [f"done[{n}]" for n in range(count)]
    work = State(
        "",
        edges=[Edge([{"#1": True}], 1)],
        offers=[Offer(f"do[{n}]", [{done[n]: False}]) for n in range(count)],
        progress=[Share(1 / count, [{each: True}]) for each in done],
    )
    paid = State(
        "", accepting=True, edges=[Edge([{"#1": False}], 0, reward=-1)], offers=[Offer("wait")], progress=1
    )
    conditions = {"#1": AtLeast(count, [{each: True} for each in done])}
    return Machine(name, "finishing", dict.fromkeys(done, BOOLEAN), [work, paid], conditions=conditions)


def unfolded_chores_machine(count, name="robot[1]"):
    """A state for each set of chores that are done, with an edge to each larger set."""
    done, full = [f"done[{n}]" for n in range(count)], 2**count - 1

    def state(bits):
        offers = [Offer(f"do[{n}]") for n in range(count) if not bits >> n & 1]
        edges = [
            Edge([{each: bool(more >> n & 1) for n, each in enumerate(done)}], more)
            for more in range(bits + 1, full + 1)
            if more & bits == bits
        ]
        action = offers[0].action if offers else "wait"
        return State(action, bits == full, edges=edges, offers=offers, progress=bits.bit_count() / count)

    return Machine(name, "finishing", dict.fromkeys(done, BOOLEAN), map(state, range(full + 1)))


def any_machines(kinds=("safety", "finishing", "ongoing")):
    return _paying_machines(kinds) | random_machines(kinds) | offering_machines(kinds)


def trace(machine, observations):
    """Each step's state and reward."""
    state, found = machine.initial, []
    for observation in observations:
        state, reward = machine.step(state, observation)
        found.append((state, reward))
    return found
