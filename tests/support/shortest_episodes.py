"""Tasks with choices, random worlds for them, and the shortest episode by a search over all joint positions.

The search follows docs/training.md and the interpreter. It shares nothing with the simulator or the machines.
"""

from collections import defaultdict
from functools import cache
from itertools import product

import numpy as np
from teamc.compiler import loads
from teamc.compiler.model.interpret import enabled_actions, evaluate, is_allowed, successors
from teamc.compiler.model.ir import Step

from support.sample_worlds import world_of

# Each has `F` of a condition as its goal. An action named `fetch` has two cells, and `open` opens the doors.
CHOICE_TASKS = {
    "tour": """agents a  props seen[1..7]
        for i in 1..7 { action visit[i] by a { pre !seen[i]  post seen[i] } }
        goal: F all(i in 1..7: seen[i])""",
    "three of five": """agents a[1..2]  props got[1..5]
        for i in 1..5 { action pick[i] by a { pre !got[i]  post got[i] } }
        goal: F count(i in 1..5: got[i]) >= 3""",
    "watering": """agents a  props full, wet[1..4]
        action fetch by a { pre !full  post full }
        for i in 1..4 { action water[i] by a { pre full & !wet[i]  post wet[i], !full } }
        goal: F all(i in 1..4: wet[i])""",
    "dinner": """agents cook[1..2]  props pasta, rice, sauce, pot, meal, laid, served
        action get_pasta by cook { pre !pasta  post pasta }
        action get_rice  by cook { pre !rice   post rice }
        action get_sauce by cook { pre !sauce  post sauce }
        action get_pot   by cook { pre !pot    post pot }
        action bake by cook { pre pasta & sauce & !meal  post meal }
        action boil by cook { pre rice & pot & !meal     post meal }
        action lay  by cook { pre !laid  post laid }
        action serve by cook { pre meal & laid & !served  post served }
        goal: F served""",
    "removals": """agents m[1..2]  props packed[1..2], moved[1..2], swept
        for i in 1..2 {
          action pack[i]  by m          { pre !packed[i]             post packed[i] }
          action carry[i] by m together { pre packed[i] & !moved[i]  post moved[i] }
        }
        action sweep by m { pre !swept  post swept }
        goal: F (moved[1] & moved[2] & swept)""",
    "assembly": """agents w[1..2]  var stage[1..2]: 0..3 = 0
        for i in 1..2 {
          action cut[i]   by w    { pre stage[i] == 0  post stage[i] := 1 }
          action weld[i]  by w[1] { pre stage[i] == 1  post stage[i] := 2 }
          action paint[i] by w    { pre stage[i] == 2  post stage[i] := 3 }
        }
        goal: F (stage[1] == 3 & stage[2] == 3)""",
    "shortcut": """agents r[1..2]  props opened, done[1..4]
        action open by r { pre !opened  post opened }
        for i in 1..4 { action job[i] by r { pre !done[i]  post done[i] } }
        goal: F (opened & all(i in 1..4: done[i]))""",
    "trio": """agents r[1..3]  props done[1..3], raised
        for i in 1..3 { action job[i] by r { pre !done[i]  post done[i] } }
        action hoist by r[1], r[2] together { pre done[1] & !raised  post raised }
        goal: F (raised & all(i in 1..3: done[i]))""",
}


@cache
def choice_task(name):
    return loads(CHOICE_TASKS[name])


def random_world(task, random, side):
    """A fifth of the cells are walls, and some may be doors. It may be one that cannot be finished."""
    names = dict.fromkeys(action.name for agent in task.agents for action in agent.actions[1:])
    cells = [[row, column] for row in range(side) for column in range(side)]
    random.shuffle(cells)
    rows, doors = [["."] * side for _ in range(side)], "d" * side * ("open" in names)
    for mark in "#" * (side * side // 5) + doors:
        row, column = cells.pop()
        rows[row][column] = mark
    lines = ['map = """', *map("".join, rows), '"""', "[starts]"]
    lines += [f'"{agent.name}" = {cells.pop()}' for agent in task.agents]
    lines += [
        "[places]",
        *(f'"{n}" = {[cells.pop(), cells.pop()] if n == "fetch" else cells.pop()}' for n in names),
    ]
    return world_of(task, "\n".join(lines + ["[doors]", 'd = "opened"'] * bool(doors)))


def _moves(world, values, agent):
    """By the action attempted: the cells where a move may end, and for each, where it may begin."""
    enabled = enabled_actions(agent, values)
    here = {
        c: p.action for p in world.places if p.agent == agent.name and p.action in enabled for c in p.cells
    }
    shut = world.walls.union(*(door.cells for door in world.doors if not evaluate(door.condition, values)))
    found = defaultdict(lambda: defaultdict(list))
    for cell in product(range(world.height), range(world.width)):
        for down, right in ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0)):
            end = cell[0] + down, cell[1] + right
            if end == cell or (0 <= end[0] < world.height and 0 <= end[1] < world.width and end not in shut):
                left = here.get(cell)
                action = here.get(end) or (left if left and agent.action[left].partners else "wait")
                # A joint action is attempted by those that begin the step on its place.
                action = "wait" if agent.action[action].partners and action != left else action
                found[action][world.number(end)].append(world.number(cell))
    return {a: (list(ends), np.array([(own * 5)[:5] for own in ends.values()])) for a, ends in found.items()}


def _after(task, values, actions):
    """The next state, when attempts complete as far as they may."""
    chosen, choices = dict(zip(task.agent, actions, strict=True)), [choice.name for choice in task.choices]
    steps = (
        Step(values, chosen, dict(zip(choices, proceeds, strict=True)))
        for proceeds in product((True, False), repeat=len(choices))
    )
    (following,) = successors(task, next(step for step in steps if is_allowed(task, step)))
    return following


def shortest_episode(world, starts=None):
    """For an `async` world with no slip, hazard or chosen action. None if the goal cannot be met."""
    task, size, (goal,) = world.task, world.height * world.width, world.task.queries[0].formula.args
    states = product(*([(each.name, value) for value in each.domain] for each in task.variables))
    start = next(state for state in states if evaluate(task.initial, dict(state)))
    moves = cache(lambda state, axis: _moves(world, dict(state), task.agents[axis]))
    after = cache(lambda state, actions: tuple(_after(task, dict(state), actions).items()))

    def spread(state, cells, ends=(), actions=()):
        axis = len(actions)
        if axis == len(task.agents):
            yield after(state, actions), np.ix_(*ends), cells
            return
        for action, (targets, sources) in moves(state, axis).items():
            if (reached := cells.take(sources, axis).any(axis + 1)).any():
                yield from spread(state, reached, (*ends, targets), (*actions, action))

    def nowhere():
        return np.zeros((size,) * len(task.agents), bool)

    frontier, seen, steps = defaultdict(nowhere), defaultdict(nowhere), 0
    frontier[start][tuple(map(world.number, starts or [own[0] for own in world.starts.values()]))] = True
    while frontier:
        if any(evaluate(goal, dict(state)) for state in frontier):
            return steps
        reached = defaultdict(nowhere)
        for state, cells in frontier.items():
            seen[state] |= cells
            for following, where, found in spread(state, cells):
                reached[following][where] |= found
        frontier = {state: new for state, cells in reached.items() if (new := cells & ~seen[state]).any()}
        steps += 1
    return None
