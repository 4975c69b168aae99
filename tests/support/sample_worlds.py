"""Worlds for tests: the standard ones, ones from text, and random ones."""

from functools import cache

from teamc.compiler import build, load, loads
from teamc.compiler.base.diagnostics import Source
from teamc.compiler.loading import read_source
from teamc.compiler.train import runs
from teamc.compiler.train.grid_arrays import GridArrays
from teamc.compiler.train.reader import read_world
from teamc.compiler.train.settings import Settings

from support.places import ROOT

TASKS = ROOT / "stdlib" / "tasks"


def world_of(task, text):
    return read_world(Source("world.toml", text), loads(task) if isinstance(task, str) else task)


def grid_for(world, *, joint=False):
    report = build(world.task, joint=["all"] * joint, explain=False)
    return GridArrays(world, report.machines, *report.results[0].joint.values())


def trained(task, text, steps=5000, **settings):
    grid = grid_for(world_of(task, text), joint=settings.get("learner") == "centralised")
    ((_, learner),) = runs.train(grid, Settings(steps=steps, seeds=range(1), **settings))
    return learner


def episodes(learner, count=1):
    play = learner.grid.new_play(1)
    return [runs.test(learner, play) for _ in range(count)]


def env_of(task, text, machines={}):  # noqa: B006
    from teamc.compiler.train.environment import GridEnv

    env = GridEnv(world_of(task, text), machines)
    env.reset(seed=0)
    return env


def with_every_action_a_move(task, machines={}):  # noqa: B006
    actions = {action.name for agent in task.agents for action in agent.actions[1:]}
    starts = "".join(f'"{agent.name}" = "."\n' for agent in task.agents)
    places = "".join(f'"{action}" = "anywhere"\n' for action in sorted(actions))
    return env_of(task, f'map = "."\n[starts]\n{starts}[places]\n{places}', machines)


@cache
def standard(name, *, joint=False, **defines):
    task = load(TASKS / f"{name}.team", defines=defines)
    return grid_for(read_world(read_source(TASKS / f"{name}.toml"), task), joint=joint)


def scattered(task, random, side=7):
    """An open grid in which each start and place has a cell of its own, with room to walk between them."""
    cells = [[row, column] for row in range(0, side, 2) for column in range(0, side, 2)]
    random.shuffle(cells)
    actions = dict.fromkeys(action.name for agent in task.agents for action in agent.actions[1:])
    starts = "".join(f'"{agent.name}" = [1, 1]\n' for agent in task.agents)
    places = "".join(f'"{action}" = {cells.pop()}\n' for action in actions)
    rows = "\n".join(["." * side] * side)
    return world_of(task, f'map = """\n{rows}"""\n[starts]\n{starts}[places]\n{places}')


def maze(random, rooms=6):
    """The rows of a maze with a few loops, as lists of marks."""
    side = 2 * rooms - 1
    rows = [["#"] * side for _ in range(side)]
    path = [(0, 0)]
    rows[0][0] = "."
    while path:
        row, column = path[-1]
        ways = [(row + down, column + right) for down, right in ((0, 2), (2, 0), (0, -2), (-2, 0))]
        ways = [(r, c) for r, c in ways if 0 <= r < side and 0 <= c < side and rows[r][c] == "#"]
        if not ways:
            path.pop()
            continue
        r, c = random.choice(ways)
        rows[r][c] = rows[(r + row) // 2][(c + column) // 2] = "."
        path.append((r, c))
    for _ in range(3 * rooms):
        rows[random.randrange(side)][random.randrange(side)] = "."
    return rows
