"""Hand-made machines, their tasks, and a strategy for random machines."""

from itertools import product

from hypothesis import strategies as st
from teamc.compiler.loading import loads
from teamc.compiler.machines.describe import describe
from teamc.compiler.results import Result, Verdict
from teamc.runtime import BOOLEAN, Edge, Machine, State

BUTTONS = """
agents a1, a2, a3
props yellow, green, red, goal
action press_yellow by a1              { pre !yellow          post yellow }
action press_green  by a2              { pre yellow & !green  post green }
action press_red    by a2, a3 together { pre green & !red     post red }
action to_goal      by a1              { pre red & !goal      post goal }
goal: F goal
"""

PLATE = """
agents holder, runner
props held
var at: {outside, doorway, inside} = outside
action step_on  by holder { pre !held                  post held }
action step_off by holder { pre held                   post !held }
action enter    by runner { pre held & at == outside   post at := doorway }
action leave    by runner { pre at == doorway          post at := inside }
holder sees at
goal: G (at == doorway -> held) & F at == inside
"""


def machine_for(task, agent, states, kind="finishing"):
    variables = {name: task.variable[name].domain for name in task.agent[agent].view}
    return Machine(agent, kind, variables, states, ignored=tuple(task.variable))


def chain(task, agent, *stages):
    """Each stage is an action and the proposition that ends it."""
    states = [State(action, edges=[Edge([{name: True}], n + 1)]) for n, (action, name) in enumerate(stages)]
    return machine_for(task, agent, [*states, State(accepting=True)])


def buttons():
    task = loads(BUTTONS, name="buttons.team")
    machines = {
        "a1": chain(task, "a1", ("press_yellow", "yellow"), ("wait", "red"), ("to_goal", "goal")),
        "a2": chain(task, "a2", ("wait", "yellow"), ("press_green", "green"), ("press_red", "red")),
        "a3": chain(task, "a3", ("wait", "green"), ("press_red", "red")),
    }
    return task, describe(task, machines)


def plate():
    task = loads(PLATE, name="plate.team")
    done, lost = Edge([{"at": "inside"}], 2), Edge([{"held": False, "at": "doorway"}], 3)
    holder = [
        State("step_on", edges=[Edge([{"held": True, "at": ("outside", "doorway")}], 1), done, lost]),
        State(edges=[Edge([{"held": False, "at": "outside"}], 0), done, lost]),
        State(accepting=True),
        State(failed=True),
    ]
    runner = [
        State(edges=[Edge([{"held": True, "at": "outside"}], 1), Edge([{"at": "doorway"}], 2)]),
        State("enter", edges=[Edge([{"held": False, "at": "outside"}], 0), Edge([{"at": "doorway"}], 2)]),
        State("leave", edges=[Edge([{"at": "inside"}], 3)]),
        State(accepting=True),
    ]
    machines = {"holder": machine_for(task, "holder", holder), "runner": machine_for(task, "runner", runner)}
    return task, describe(task, machines)


def built(machines):
    return Result("goal", Verdict.HOLDS, kind="finishing", machines=machines)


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


def trace(machine, observations):
    """Each step's state and reward."""
    state, found = machine.initial, []
    for observation in observations:
        state, reward = machine.step(state, observation)
        found.append((state, reward))
    return found
