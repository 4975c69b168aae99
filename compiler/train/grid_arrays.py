"""`GridArrays`: a world and the machines of its team, as the arrays that the kernel runs on."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from ...runtime.machine import Machine
from ..base.diagnostics import Diagnostic, InputError
from ..logic.expr import variables_of
from ..model.ir import Task
from ..model.queries import choose_goal
from .arrays import padded, zeros
from .feasibility import require_a_plan, sampled_notes
from .kernel.grid import ARRIVAL, HAZARD, PIT, PLAIN, STAY, TOGETHER, Controls, Terrain
from .kernel.jit import Ints
from .kernel.rng import new_dice
from .kernel.rules import FIRST_DOOR, FLOOR, WALL, WHOLE
from .kernel.team import Play
from .program import Program
from .world import Cell, Place, World

MOVES = ("up", "right", "down", "left", "stay")
_OFFSETS = ((-1, 0), (0, 1), (1, 0), (0, -1))


class GridArrays:
    """The agents with machines walk the grid; without machines, all those that have a start.

    `goal` names the one that the machines are for. A world in which they cannot be followed is refused.
    """

    def __init__(
        self,
        world: World,
        machines: Mapping[str, Machine],
        joint: Machine | None = None,
        *,
        goal: str | None = None,
    ) -> None:
        _require_starts(world, machines)
        self.world = world
        self.is_risky = _is_risky(world.task, machines, goal)
        states = (state for machine in machines.values() for state in machine.states)
        self.has_choice = any(len({offer.action for offer in state.candidates}) > 1 for state in states)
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
        legend: list[tuple[int, ...]] = [(), ()]  # For plain cells and pits.
        self.terrain = Terrain(
            np.array([self._gates(agent) for agent in self.walkers]),
            np.array([self._sites(own, legend) for own in places.values()]),
            padded([len(world.starts[a]), *self._numbers(world.starts[a])] for a in self.walkers),
            world.slip,
        )
        triggers = zeros(self.program.senses)
        for place in (place for own in places.values() for place in own):
            triggers[self.program.actions[place.agent, place.action]] = self._trigger(place)
        counts = np.array([len(moves) for moves in self.moves.values()], np.int64)
        self.controls = Controls(_neighbours(world), counts, padded(legend), triggers)
        self.names = {register: name for (_, name), register in self.program.actions.items()}
        if machines:
            require_a_plan(world, self.program, self.controls, self.machines, is_risky=self.is_risky)

    @cached_property
    def notes(self) -> Ints:
        """What `kernel/following.py` notes of runs that take any offer. One sample serves all seeds."""
        return sampled_notes(self.program, self.controls)

    def new_play(self, *seed: int) -> Play:
        cells, moves = zeros(len(self.walkers)), zeros(len(self.walkers))
        return Play(self.rules.blank.copy(), cells, moves, np.zeros(self.widest), new_dice(*seed))

    def machine_states(self, registers: Ints) -> list[int]:
        """Each walker's state, as its own machine numbers it."""
        at, firsts = self.rules.machine_at, self.program.first_states
        return [int(registers[at + index]) - firsts[index] for index in range(len(self.machines))]

    def machine_rewards(self, registers: Ints) -> list[float]:
        """What each walker's machine paid in the last step, or on reading the start."""
        at = self.rules.moved_at
        return self.rules.rewards[registers[at : at + len(self.machines)]].tolist()

    def offers(self, registers: Ints, walker: int) -> tuple[str, ...]:
        """What the walker's machine offers, best first."""
        places = {int(registers[self.rules.offers_at + action]): action for action in self.actions_of(walker)}
        return tuple(self.names[places[place]] for place in sorted(places) if place)

    def progress(self, registers: Ints, walker: int) -> float:
        return int(registers[self.rules.progress_at + walker]) / WHOLE

    def actions_of(self, walker: int) -> range:
        """Their registers, from that of `wait` on."""
        return range(*self.rules.waits[walker : walker + 2])

    def sites_of(self, walker: int) -> list[int]:
        """The kinds of cell in its legend."""
        own = np.isin(self.controls.actions[:, 0], self.actions_of(walker))
        return [PLAIN, PIT, *np.flatnonzero(own).tolist()]

    def renumbered(self, walker: int, sites: Ints) -> Ints:
        """As positions in `sites_of`, which do not depend on who else is on the grid."""
        return np.array(self.sites_of(walker), np.int64).searchsorted(sites)

    def view(self, walker: int) -> list[str]:
        """The variables that the agent sees."""
        agent = self.world.task.agent[self.walkers[walker]]
        own = (name for name in agent.view if name not in agent.unseen)
        return list(dict.fromkeys((*self.machines[walker].sees, *own)))

    def doors_seen(self, walker: int) -> list[int]:
        """The gates of which its view tells whether they are open."""
        view, doors = set(self.view(walker)), enumerate(self.world.doors, FIRST_DOOR)
        return [gate for gate, door in doors if view.issuperset(variables_of(door.condition))]

    def outlook(self, walker: int) -> list[int]:
        """The registers of its machine's state and offers, its enabled actions and the doors it sees."""
        actions = self.actions_of(walker)
        offers = (self.rules.offers_at + action for action in actions)
        return [self.rules.machine_at + walker, *offers, *actions, *self.doors_seen(walker)]

    def _numbers(self, cells: Iterable[Cell]) -> list[int]:
        return [self.world.number(cell) for cell in cells]

    def _gates(self, agent: str) -> Ints:
        gates = np.full(self.size, FLOOR, np.int64)
        gates[self._numbers(self.world.walls)] = WALL
        for index, door in enumerate(self.world.doors):
            if agent in door.blocks:
                gates[self._numbers(door.cells)] = FIRST_DOOR + index
        return gates

    def _sites(self, places: Sequence[Place], legend: list[tuple[int, ...]]) -> Ints:
        """Each place splits the sites that it touches."""
        sites = zeros(self.size)
        for place in places:
            cells = np.array(self._numbers(place.cells), np.int64)
            touched, renumbered = np.unique(sites[cells], return_inverse=True)
            sites[cells] = len(legend) + renumbered
            legend += [(*legend[site], self.program.actions[place.agent, place.action]) for site in touched]
        sites[self._numbers(self.world.pits)] = PIT
        return sites

    def _trigger(self, place: Place) -> int:
        if place.is_chosen:
            return 1 << self.moves[place.agent].index(place.action, STAY + 1)
        actions = self.world.task.agent[place.agent].actions
        is_joint = any(action.partners for action in actions if action.name == place.action)
        return HAZARD if place.is_hazard else TOGETHER if is_joint else ARRIVAL


def _is_risky(task: Task, machines: Mapping[str, Machine], goal: str | None) -> bool:
    """Whether a team that follows its machines may still not succeed.

    Without the goal's name, that is so if it is for any goal of this team.
    """
    if goal is None:
        goals = [query for query in task.queries if query.is_goal and set(query.team) == set(machines)]
    else:
        goals = [choose_goal(task, goal)]
    return bool(task.assumptions) or any(query.is_try for query in goals)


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


def _require_starts(world: World, machines: Mapping[str, Machine]) -> None:
    message, hint = "{} has no start for `{}`", 'add `"{}" = "MARK"` under [starts]'
    if absent := [agent for agent in machines if agent not in world.starts][:10]:
        raise InputError(
            [Diagnostic("world", message.format(world.source.name, a), hint=hint.format(a)) for a in absent]
        )
