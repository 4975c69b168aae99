"""Machines written by hand, their tasks, and short ways to write more."""

from teamc.compiler.loading import loads
from teamc.compiler.machines.annotate import describe
from teamc.compiler.model.results import Certificate, Result, Verdict
from teamc.runtime import BOOLEAN, Edge, Machine, Offer, State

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

FAILED = State(failed=True)
DONE = State(accepting=True)


def on(target, **values):
    return Edge([values], target)


def offering(*actions, **fields):
    """A state. Each action is a name, or an `Offer` with a guard."""
    return State("", offers=[Offer(each) if isinstance(each, str) else each for each in actions], **fields)


def machine(name, sees, *states, kind="finishing"):
    return Machine(name, kind, dict.fromkeys(sees.split(), BOOLEAN), states)


def lamp(goal, settings=""):
    return f"""{settings}
        agents a  props lit
        action light by a {{ pre !lit  post lit }}
        action douse by a {{ pre lit  post !lit }}
        goal: {goal}"""


def chores(size, robots=2):
    """From 7 chores on, the machines are guarded."""
    return f"""
        agents robot[1..{robots}]  props done[1..{size}]
        for i in 1..{size} {{ action chore[i] by robot {{ pre !done[i]  post done[i] }} }}
        goal: F all(i in 1..{size}: done[i])"""


def machine_for(task, agent, states, kind="finishing"):
    variables = {name: task.variable[name].domain for name in task.agent[agent].view}
    return Machine(agent, kind, variables, states, ignored=tuple(task.variable))


def chain(task, agent, *stages):
    """Each stage is an action and the proposition that ends it."""
    states = [State(action, edges=[Edge([{name: True}], n + 1)]) for n, (action, name) in enumerate(stages)]
    return machine_for(task, agent, [*states, DONE])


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
        DONE,
        FAILED,
    ]
    runner = [
        State(edges=[Edge([{"held": True, "at": "outside"}], 1), Edge([{"at": "doorway"}], 2)]),
        State("enter", edges=[Edge([{"held": False, "at": "outside"}], 0), Edge([{"at": "doorway"}], 2)]),
        State("leave", edges=[Edge([{"at": "inside"}], 3)]),
        DONE,
    ]
    machines = {"holder": machine_for(task, "holder", holder), "runner": machine_for(task, "runner", runner)}
    return task, describe(task, machines)


def built(machines, joint={}):  # noqa: B006
    """As if they had been certified."""
    certificate = Certificate(machines, joint, (), (), None)
    return Result(
        "goal", Verdict.HOLDS, kind="finishing", machines=machines, joint=joint, certificate=certificate
    )
