"""The tasks of `random_tasks`, with some effects left to chance."""

import re

from .random_tasks import GOALS, KINDS, random_maze, random_task

_EFFECTS = re.compile(r"post (.*) \}")


def with_chance(random, text, share=0.5, mishaps=0.4):
    """An effect may slip, or give way to another of the task's effects, which is a mishap."""
    effects = _EFFECTS.findall(text)
    sure = random.randrange(len(effects))
    numbers = iter(range(len(effects)))

    def drawn(match):
        if next(numbers) != sure and random.random() >= share:
            return match[0]
        weight = random.randint(2, 8)
        branches = f"0.{weight}: {match[1]}"
        if random.random() < mishaps:
            branches += f"; 0.{random.choice([1, 10 - weight])}: {random.choice(effects)}"
        return f"post chance {{ {branches} }} }}"

    return _EFFECTS.sub(drawn, text)


def chance_task(random, **settings):
    """Takes the settings that `random_task` and `random_maze` share."""
    if random.random() < 0.5:
        return with_chance(random, random_maze(random, **settings))
    return with_chance(random, random_task(random, variables=3, **settings))


def risky_maze(random, *, alone):
    """A maze in full view with pits, which no run leaves. Unless the team is `alone`, there may be
    opponents, delays and clashes.
    """
    places = range(random.randint(3, 5))
    pit, haven = len(places), len(places) + 1
    names = ["a", "b"][: random.randint(1, 2)]
    lines = ["timing lockstep"] * (alone or random.random() < 0.4)
    lines += ["agents " + ", ".join(names), f"var at: 0..{haven} = 0", ", ".join(names) + " sees everything"]
    for at in places:
        owner = random.choice(names)
        for way in range(random.randint(1, 3)):
            targets = random.sample(range(haven + 1), random.randint(1, 3))
            branches = "; ".join(f"0.{random.randint(1, 9 // len(targets))}: at := {to}" for to in targets)
            doer = owner if alone else random.choice([*names, *names, "environment"])
            lines.append(f"action go{at}_{way} by {doer} {{ pre at == {at}  post chance {{ {branches} }} }}")

    def place():
        return f"(at == {haven} | at == {random.choice(places[1:])})"

    template = random.choice(["F {z}", "F {z}", "F {a} & G {h}", *GOALS[random.choice(KINDS)]])
    facts = {letter: place() for letter in "abcxy"}
    goal = template.format(**facts, z=f"(at == {haven})", h=f"(at != {pit})").replace("!!", "")
    return "\n".join([*lines, f"goal: <<{', '.join(names)}>> {goal}", ""])
