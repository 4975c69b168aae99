"""Short ways to write machines over Boolean variables, and a task for them."""

from teamc.runtime.machine import Edge, Machine, State

FAILED = State(failed=True)
DONE = State(accepting=True)


def on(target, **values):
    return Edge([values], target)


def machine(name, sees, *states, kind="finishing"):
    return Machine(name, kind, dict.fromkeys(sees.split(), (False, True)), states)


def lamp(goal, settings=""):
    return f"""{settings}
        agents a  props lit
        action light by a {{ pre !lit  post lit }}
        action douse by a {{ pre lit  post !lit }}
        goal: {goal}"""
