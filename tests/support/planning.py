"""Tasks for the planner, and runs of those that are too large to explore."""

import re

from teamc.compiler.model.slicing import starting_values
from teamc.compiler.simulate.stepper import Stepper
from teamc.compiler.solve.search import alone
from teamc.runtime import Team

from .places import ROOT

PLANNER = alone("planner_turn")
VANS, WAREHOUSE = (
    (ROOT / "benchmarks" / "tasks" / f"{name}.team").read_text(encoding="utf-8")
    for name in ("vans", "warehouse")
)


def sized(text, **constants):
    for name, value in constants.items():
        text = re.sub(rf"const {name} = \d+", f"const {name} = {value}", text)
    return text


def follow(task, machines, random, start=None, most=400):
    """Each takes a random offer. Returns the team at the end, and the states on the way."""
    team, stepper = Team(machines), Stepper(task)
    team.reset(state := start or starting_values(task))
    states = [state]

    def choose(decision):
        return random.choice(team.offers[decision.who] if decision.kind == "action" else decision.options)

    while team.status == "running" and len(states) < most:
        _, state = stepper.step(state, choose, random)
        team.step(state)
        states.append(state)
    return team, states
