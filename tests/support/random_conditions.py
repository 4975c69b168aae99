"""Random tasks with `assume` and `try`."""

import re

from .random_tasks import random_maze, random_task

# {a} and {b} are facts that somebody brings about.
_SAFETY = ("G !{a}", "G !{a}", "G !({a} & {b})", "G ({a} -> X {a})", "!{a} W {b}", "G ({a} -> X !{a})")
_LIVENESS = (
    "F {a}",
    "F {a}",
    "G F {a}",
    "G F {a}",
    "G F !{a}",
    "F G !{a}",
    "G ({b} -> F {a})",
    "G F {b} -> G F {a}",
)
_EFFECT = r"(?:post|,) (!?\w+)(?: := (-?\d+|\w_\w+))?(?=,| })"


def _facts(lines):
    effects = (found for line in lines for found in re.findall(_EFFECT, line[line.find("post") :]))
    return [f"({name} == {value})" if value else name for name, value in effects]


def random_conditional(random, *, assumes=True, tries=False, **settings):
    """Most assumptions are about what is done outside the team. Some cannot be met, which is an error."""
    if random.random() < 0.2:
        text = random_maze(random, **settings)
    else:
        texts = (random_task(random, variables=3, **settings) for _ in range(3))
        text = max(texts, key=lambda each: "by environment" in each)
    *lines, goal = text.splitlines()
    everybody = _facts(lines) or ["true"]
    others = _facts(line for line in lines if "by environment" in line or line.startswith("rule"))
    for _ in range(random.choice([1, 1, 1, 2]) * assumes):
        a = random.choice(others if others and random.random() < 0.7 else everybody)
        form = random.choice(random.choice([_SAFETY, _LIVENESS]))
        lines.append(f"assume {form.format(a=a, b=random.choice(everybody))}".replace("!!", ""))
    return "\n".join([*lines, goal.replace("goal:", "goal: try") if tries else goal, ""])
