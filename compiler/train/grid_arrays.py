"""`GridArrays`: a world and the machines of its team, as the arrays that the kernel runs on."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from ...runtime.machine import Machine
from ..base.diagnostics import Diagnostic, InputError, Label
from ..model.ir import WAIT
from .kernel.grid import ARRIVAL, HAZARD, NOTHING, PIT, STAY, TOGETHER, Controls, Terrain
from .kernel.jit import Ints
from .kernel.rng import new_dice
from .kernel.rules import FIRST_DOOR, FLOOR, WALL
from .kernel.team import Play
from .program import Program
from .world import Cell, Place, World

MOVES = ("up", "right", "down", "left", "stay")
_OFFSETS = ((-1, 0), (0, 1), (1, 0), (0, -1))


class GridArrays:
    """The agents with machines walk the grid; without machines, all those that have a start."""

    def __init__(self, world: World, machines: Mapping[str, Machine], joint: Machine | None = None) -> None:
        _check_team(world, machines)
        self.world = world
        self.walkers = [agent for agent in world.starts if agent in machines or not machines]
        self.machines = [machines[agent] for agent in self.walkers if machines]
        task = world.task
        agents = sorted(task.agents, key=lambda agent: agent.name not in self.walkers)
        self.program = Program(world, agents, len(self.walkers), self.machines + ([joint] if joint else []))
        self.rules = self.program.rules
        self.size = world.height * world.width

        places = {agent: list[Place]() for agent in self.walkers}
        for place in sorted(world.places, key=lambda p: (not p.is_hazard, not p.is_chosen, p.is_wide)):
            places.get(place.agent, []).append(place)
        self.moves = {a: (*MOVES, *(p.action for p in own if p.is_chosen)) for a, own in places.items()}
        self.widest = max(map(len, self.moves.values()))
        offers: list[tuple[int, ...]] = [(), ()]  # For plain cells and pits.
        self.terrain = Terrain(
            np.array([self._gates(agent) for agent in self.walkers]),
            np.array([self._sites(own, offers) for own in places.values()]),
            padded([len(world.starts[a]), *self._numbers(world.starts[a])] for a in self.walkers),
            world.slip,
        )
        triggers = np.zeros(self.program.senses, np.int64)
        for place in (place for own in places.values() for place in own):
            triggers[self.program.actions[place.agent, place.action]] = self._trigger(place)
        counts = np.array([len(moves) for moves in self.moves.values()], np.int64)
        self.controls = Controls(_neighbours(world), counts, padded(offers), triggers)

    def new_play(self, *seed: int) -> Play:
        cells, moves = (np.zeros(len(self.walkers), np.int64) for _ in range(2))
        return Play(self.rules.blank.copy(), cells, moves, np.zeros(self.widest), new_dice(*seed))

    def machine_states(self, registers: Ints) -> list[int]:
        """Each walker's state, as its own machine numbers it."""
        at, firsts = self.rules.machine_at, self.program.first_states
        return [int(registers[at + index]) - firsts[index] for index in range(len(self.machines))]

    def machine_rewards(self, registers: Ints) -> list[float]:
        """What each walker's machine paid in the last step, or on reading the start."""
        at = self.rules.moved_at
        return self.rules.rewards[registers[at : at + len(self.machines)]].tolist()

    def _numbers(self, cells: Iterable[Cell]) -> list[int]:
        return [self.world.number(cell) for cell in cells]

    def _gates(self, agent: str) -> Ints:
        gates = np.full(self.size, FLOOR, np.int64)
        gates[self._numbers(self.world.walls)] = WALL
        for index, door in enumerate(self.world.doors):
            if agent in door.blocks:
                gates[self._numbers(door.cells)] = FIRST_DOOR + index
        return gates

    def _sites(self, places: Sequence[Place], offers: list[tuple[int, ...]]) -> Ints:
        """Each place splits the sites that it touches."""
        sites = np.zeros(self.size, np.int64)
        for place in places:
            cells = np.array(self._numbers(place.cells), np.int64)
            touched, renumbered = np.unique(sites[cells], return_inverse=True)
            sites[cells] = len(offers) + renumbered
            offers += [(*offers[site], self.program.actions[place.agent, place.action]) for site in touched]
        sites[self._numbers(self.world.pits)] = PIT
        return sites

    def _trigger(self, place: Place) -> int:
        if place.is_chosen:
            return 1 << self.moves[place.agent].index(place.action, STAY + 1)
        actions = self.world.task.agent[place.agent].actions
        is_joint = any(action.partners for action in actions if action.name == place.action)
        return HAZARD if place.is_hazard else TOGETHER if is_joint else ARRIVAL


def padded(rows: Iterable[Sequence[int]]) -> Ints:
    """The rows in one array, each filled up with `NOTHING`."""
    listed = list(rows)
    width = max(1, *map(len, listed))
    return np.array([[*row, *[NOTHING] * (width - len(row))] for row in listed], np.int64)


def _neighbours(world: World) -> Ints:
    rows, columns = np.divmod(np.arange(world.height * world.width, dtype=np.int64), world.width)
    return np.stack(
        [
            np.clip(rows + down, 0, world.height - 1) * world.width
            + np.clip(columns + right, 0, world.width - 1)
            for down, right in _OFFSETS
        ],
        axis=1,
    )


def _check_team(world: World, machines: Mapping[str, Machine]) -> None:
    """Refuses a world in which the team could not follow its machines, however well it had learnt."""
    name = world.source.name
    places = {(place.agent, place.action): place for place in world.places}
    errors: list[Diagnostic] = []
    for agent, machine in machines.items():
        if agent not in world.starts:
            hint = f'add `"{agent}" = "MARK"` under [starts]'
            errors.append(Diagnostic("world", f"{name} has no start for `{agent}`", hint=hint))
            continue
        reachable = _reachable(world, agent)
        for action in dict.fromkeys(
            state.action for state in machine.states if state.action not in (WAIT, "")
        ):
            place = places.get((agent, action))
            if place is None:
                message = f"{name} has no place for `{action}`, which `{agent}` has to do"
                errors.append(Diagnostic("world", message, hint=f'add `"{action}" = "MARK"` under [places]'))
            elif place.cells.isdisjoint(reachable):
                message = f"`{agent}` cannot reach the place of `{action}`, even with every door open"
                errors.append(Diagnostic("world", message, (Label(place.span),) if place.span else ()))
    if errors:
        raise InputError(errors[:10])


def _reachable(world: World, agent: str) -> set[Cell]:
    pending = list(world.starts[agent])
    found, barred = set(pending), world.walls | world.pits
    for row, column in pending:
        for down, right in _OFFSETS:
            cell = row + down, column + right
            is_inside = 0 <= cell[0] < world.height and 0 <= cell[1] < world.width
            if is_inside and cell not in found and cell not in barred:
                found.add(cell)
                pending.append(cell)
    return found
