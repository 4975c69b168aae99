"""The tasks of `random_tasks`, with some effects left to chance."""

import re

from .random_tasks import random_maze, random_task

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
