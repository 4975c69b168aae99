"""Writes the three 40 by 40 worlds of the coop task, each from a seed.

python benchmarks/coop_maps.py
"""

import random
from pathlib import Path

TASKS = Path(__file__).resolve().parent.parent / "stdlib" / "tasks"
FILES = {1: "coop.toml", 2: "coop_2.toml", 3: "coop_3.toml"}
SIDE, WALLS = 40, 30
MARKS = "1234abcdABCDVvw"

TEMPLATE = '''\
# A 40 by 40 world for up to five agents, with walls and places drawn from seed {seed}.
# Each mover sets out to its small letter, goes on to its capital, and comes back to its number.

slip = 0.02
episode = 1000
map = """
{rows}
"""

[starts]
mover = ["1", "2", "3", "4"]
visitor = "V"

[places]
set_out = ["a", "b", "c", "d"]
go_on = ["A", "B", "C", "D"]
back = {{ each = ["1", "2", "3", "4"] }}
arrive = "v"
leave = "w"
'''


def world_text(seed):
    """Straight walls that touch neither each other nor the border, so that every cell can be reached."""
    draw = random.Random(seed).random  # Only this method gives the same numbers in every Python.
    marks = {}
    walls = 0
    while walls < WALLS:
        row, column, length = int(draw() * SIDE), int(draw() * SIDE), 3 + int(draw() * 6)
        down, right = (1, 0) if draw() < 0.5 else (0, 1)
        cells = [(row + down * step, column + right * step) for step in range(length)]
        around = {(r + dr, c + dc) for r, c in cells for dr in (-1, 0, 1) for dc in (-1, 0, 1)}
        if all(0 <= r < SIDE and 0 <= c < SIDE and (r, c) not in marks for r, c in around):
            marks |= dict.fromkeys(cells, "#")
            walls += 1
    for mark in MARKS:
        while (cell := (int(draw() * SIDE), int(draw() * SIDE))) in marks:
            pass
        marks[cell] = mark
    rows = (" ".join(marks.get((row, column), ".") for column in range(SIDE)) for row in range(SIDE))
    return TEMPLATE.format(seed=seed, rows="\n".join(rows))


if __name__ == "__main__":
    for seed, name in FILES.items():
        (TASKS / name).write_text(world_text(seed), encoding="utf-8", newline="\n")
