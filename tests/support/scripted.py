"""Competent players for the public environments. They sometimes act at random, to get past each other."""

from math import dist
from random import Random

import numpy as np
from scipy.optimize import linear_sum_assignment

UP, DOWN, LEFT, RIGHT = (0, -1), (0, 1), (-1, 0), (1, 0)  # Cells are (x, y).
HEADINGS = (UP, DOWN, LEFT, RIGHT)


def plus(cell, heading):
    return cell[0] + heading[0], cell[1] + heading[1]


def first_move(start, goals, free):
    """The heading that begins a shortest way over `free` cells into a goal, or None."""
    found = {start: None}
    for cell in (pending := [start]):
        if cell in goals:
            return found[cell]
        for heading in HEADINGS:
            if (near := plus(cell, heading)) not in found and (near in free or near in goals):
                found[near] = found[cell] or heading
                pending.append(near)
    return None


def cells(mask):
    return {(int(x), int(y)) for y, x in np.argwhere(mask)}


def noisy(choose, actions, share=0.1):
    random = Random(0)
    return lambda *given: [
        random.randrange(actions) if random.random() < share else a for a in choose(*given)
    ]


def foraging():
    def choose(env, _):
        field, places = env.unwrapped.field, [player.position[::-1] for player in env.unwrapped.players]
        sides = {plus(min(cells(field)), heading) for heading in HEADINGS}
        for place in places:
            heading = first_move(place, sides - (set(places) - {place}), cells(field == 0) - set(places))
            yield 1 + HEADINGS.index(heading) if heading else 5

    return noisy(choose, 6)


def warehouse():
    clockwise = (UP, RIGHT, DOWN, LEFT)

    def choose(env, _):
        world = env.unwrapped
        robots = {(robot.x, robot.y) for robot in world.agents}
        shelves = {(shelf.x, shelf.y) for shelf in world.shelfs}
        for number, robot in enumerate(world.agents):
            here, free = (robot.x, robot.y), cells(np.ones(world.grid_size)) - robots
            if not robot.carrying_shelf:
                goals = {(world.request_queue[number].x, world.request_queue[number].y)}
            else:
                free -= shelves
                is_wanted = robot.carrying_shelf in world.request_queue
                goals = (set(world.goals) if is_wanted else cells(world.highways == 0)) & (free | {here})
            if heading := first_move(here, goals, free):
                turns = (clockwise.index(heading) - clockwise.index(HEADINGS[robot.dir.value])) % 4
                yield (1, 3, 3, 2)[turns]
            else:
                yield 4 if here in goals else 0

    return noisy(choose, 5, 0.05)


def spread():
    targets = []

    def choose(env, _):
        world, actions = env.unwrapped.world, {}
        if env.unwrapped.steps == 0:
            ways = [[dist(a.state.p_pos, mark.state.p_pos) for mark in world.landmarks] for a in world.agents]
            targets[:] = [world.landmarks[number] for number in linear_sum_assignment(ways)[1]]
        for agent, landmark in zip(world.agents, targets, strict=True):
            x, y = 3 * (landmark.state.p_pos - agent.state.p_pos) - 0.7 * agent.state.p_vel
            actions[agent.name] = np.clip([0, -x, x, -y, y], 0, 1).astype(np.float32)
        return actions

    return choose


def overcooked(parking=120, share=0.15):
    """In the first `parking` steps they leave their soups on counters, and serve them later."""

    def choose(env, state):
        kitchen = np.asarray(state.maze_map)[4:-4, 4:-4]
        things, counts = kitchen[..., 0], kitchen[..., 2]
        pots, hands = things == 8, state.agent_inv.tolist()
        for chef, (here, facing) in enumerate(
            zip(state.agent_pos.tolist(), state.agent_dir.tolist(), strict=True)
        ):
            needs_plate = (pots & (counts <= 20)).any() and hands[1 - chef] != 5
            wanted = {
                1: things == (6 if needs_plate else 4),
                3: pots & (counts > 20),
                5: pots & (counts <= 20),
            }
            if int(state.step) < parking:
                wanted[9] = things == 2
            elif (things == 9).any():
                wanted[1] = things == 9
            goals = cells(wanted.get(hands[chef], things == 7)) or cells(things == 2)
            heading = first_move(tuple(here), goals, cells(things == 1))
            yield 5 if plus(here, facing) in goals else (UP, DOWN, RIGHT, LEFT, None).index(heading)

    play = noisy(choose, 6, share)
    return lambda env, state: dict(zip(env.agents, play(env, state), strict=True))
