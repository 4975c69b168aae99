"""`Explorer`, the default learner: it maps the grid by walking it, and plans by rehearsing on its own map.

kernel/explorer   its steps in the grid, which fill `kernel/knowledge`
kernel/ways       from that, each agent's way to each action
kernel/acting     how an agent follows its itinerary, in tests and in rehearsals alike
errands           what is known to be there to do
planner           which itineraries are best, by `rehearsal` of edits from `itineraries`
"""

import math
from random import Random

import numpy as np

from ..base.budget import checkpoint
from .arrays import NO_ROW, NO_ROWS, padded, zeros
from .errands import MOST_REGIONS, Stop, known_errands, regroup, way_of
from .grid_arrays import GridArrays
from .itineraries import Itinerary, JointPlan
from .kernel.acting import (
    ACTION,
    DOER,
    IS_STALE,
    MANNER,
    MEMORY,
    STEP,
    STOP,
    Executive,
    Explorers,
    play_out,
)
from .kernel.explorer import AGE, AGENDA, BEARING, EPISODE, HAS_EXPLORED, SATED, Agenda, explore
from .kernel.following import IS_FATAL
from .kernel.grid import NOTHING, STAY, Terrain
from .kernel.jit import Floats, Ints
from .kernel.knowledge import SLIPPED, Knowledge
from .kernel.rng import SETUP, TRAINING
from .kernel.rules import FIRST_DOOR, WALL
from .kernel.team import Play
from .kernel.ways import (
    HOPEFUL,
    NO_WAY,
    SEEMS_OPEN,
    SEEN,
    Obstacles,
    Ways,
)
from .learners import Arrays, Learner
from .planner import Planner
from .rehearsal import Rehearsals, Scenario
from .saved_ways import ways_as_arrays
from .settings import Settings

STRETCH = 1000  # Steps in the grid for each round of planning.

_ROUNDS = 50  # Of planning, when it is given its ways.
_LEAST_STOPS = 64  # That an itinerary has room for.
_MOST_WAY_VALUES = 2**24
_MOST_FRAMES = 2000


class Explorer(Learner):
    def __init__(self, grid: GridArrays, settings: Settings, seed: int) -> None:
        super().__init__(grid, settings)
        agents = len(grid.walkers)
        self._random = Random(int(np.random.default_rng((seed, SETUP)).integers(2**62)))
        self._play, self._steps = grid.new_play(seed, TRAINING), 0
        self._agenda = Agenda(
            episode=zeros(EPISODE),
            agents=zeros(agents, AGENDA),
            routes=zeros(agents, grid.size),
            parents=zeros(grid.size) + NOTHING,
            queue=zeros(grid.size),
        )
        self._agenda.episode[[AGE, HAS_EXPLORED]] = NOTHING, 1
        self._agenda.agents[:, BEARING] = self._random.choices(range(STAY), k=agents)
        self._rehearsals = Rehearsals(grid, _untrained(grid))
        self._planner: Planner | None = None  # Until it has seen a cell.
        self._planned_on: object = None  # How much it knew when the planner began.
        self._memories = zeros(agents, MEMORY)  # Those of training. Tests and rehearsals use the executive's.
        self._owed_rounds = _ROUNDS if settings.ways else 0
        if settings.ways:
            settings.ways.fill(self._explorers.knowledge, seed)

    @property
    def _explorers(self) -> Explorers:
        return self._rehearsals.explorers

    @property
    def _plan(self) -> JointPlan:
        return self._planner.plan if self._planner else (((),),) * len(self.grid.walkers)

    def train(self, steps: int) -> int:
        stretch = self._steps // STRETCH
        if steps:
            self._explore(steps, stretch)
        ends_stretch = self._steps // STRETCH > stretch
        if ends_stretch and (stretch + 1).bit_count() == 1:  # After 1, 2, 4, 8 and so on.
            self._doubt_refusals()
        has_news = self._take_stock()
        rounds, self._owed_rounds = self._owed_rounds + (has_news or ends_stretch), 0
        for _ in range(rounds):
            if self._planner and not self._planner.has_converged:
                checkpoint()
                self._planner.improve()
        self._rehearsals.load(self._plan)
        return steps * len(self.grid.walkers)

    def test(self, play: Play, limit: int, film: Ints) -> int:
        beta = 0.0 if self._beta == math.inf else self._beta
        return play_out(self._explorers, self.grid.terrain, play, beta, limit, NO_ROW, NO_ROWS, film)[0]

    def policy(self) -> Arrays:
        grid, regions = self.grid, self._explorers.executive.regions
        arrays = dict(ways_as_arrays(grid, self._explorers.knowledge))
        for agent, (name, own) in enumerate(zip(grid.walkers, self._plan, strict=True)):
            arrays[f"{name}/regions"] = regions[agent].reshape(grid.world.height, -1)
            for region, stops in enumerate(own):
                actions = [grid.names[stop.action] for stop in stops]
                arrays[f"{name}/itinerary/{region}"] = np.array(actions, str)
        return {**arrays, **self._tables()}

    def _explore(self, steps: int, stretch: int) -> None:
        """Given a choice, every other stretch takes offers at random, to see the doors that they open."""
        grid, memories = self.grid, self._explorers.executive.memories
        if self._planner and grid.has_choice and grid.world.doors and stretch % 2:
            self._rehearsals.load(self._planner.shuffled())
        memories[:] = self._memories
        memories[:, IS_STALE], memories[:, STOP] = 1, NOTHING
        explore(self._explorers, grid.terrain, self._play, self._agenda, grid.world.episode, steps)
        self._memories, self._steps = memories.copy(), self._steps + steps

    def _doubt_refusals(self) -> None:
        """Where moves slip, a refusal may have been a slip into a wall."""
        if (knowledge := self._explorers.knowledge).tallies[:, SLIPPED].any():
            knowledge.refusals[:] = 0
            self._agenda.agents[:, SATED], self._agenda.episode[HAS_EXPLORED] = 0, 1

    def _take_stock(self) -> bool:
        """Says whether it knows more than when it last planned, and if so has a new planner begin."""
        found, starts, aimed, slipped = self._explorers.knowledge.tallies.sum(axis=0).tolist()
        slip = slipped / (aimed or 1)
        if (slip - self._rehearsals.slip) ** 2 * aimed > 9 * slip:  # It is off by three standard errors.
            self._rehearsals.learn_slip(slip)
        known = found, starts, bool(self._rehearsals.slip)
        if known == self._planned_on or not found:
            return False
        self._planned_on, errands = known, known_errands(self.grid, self._explorers)
        plan: list[tuple[Itinerary, ...]] = []
        for agent, own in enumerate(self._plan):
            inherited = regroup(self._explorers, agent, [e for e in errands.values() if e.agent == agent])
            plan.append(tuple(own[region] for region in inherited))
        self._planner = Planner(self._rehearsals, errands, tuple(plan), self._random)
        return True

    def _tables(self) -> Arrays:
        """For each state of an unguarded machine, the way that its agent took in a rehearsal."""
        grid, explorers, agents = self.grid, self._explorers, range(len(self.grid.walkers))
        starts = tuple(explorers.knowledge.starts.argmax(axis=1).tolist())
        film = zeros(_MOST_FRAMES + 1, len(agents) + grid.rules.state_size)
        self._rehearsals.set_scene(0.0)
        self._rehearsals.set_limit(_MOST_FRAMES)
        scenario = Scenario(starts, tuple(explorers.executive.regions[agents, starts].tolist()), 1)
        diary = self._rehearsals.play(self._plan, scenario, film).diary
        tables: dict[str, Floats] = {}
        for agent, machine in ((agent, m) for agent, m in enumerate(grid.machines) if not m.is_guarded):
            aims = {
                number: (
                    grid.rules.blank,
                    Stop(grid.program.actions.get((machine.name, state.action), 0), NOTHING, HOPEFUL),
                )
                for number, state in enumerate(machine.states)
            }
            for row in (row for row in reversed(diary) if row[DOER] == agent):
                for senses in film[row[STEP] - 1 :: -1, len(agents) :]:
                    if senses[grid.rules.offers_at + row[ACTION]]:
                        aims[grid.machine_states(senses)[agent]] = senses, Stop(*row[: MANNER + 1])
            tables[machine.name] = np.stack([self._table(agent, *aim) for aim in aims.values()])
        return tables

    def _table(self, agent: int, senses: Ints, stop: Stop) -> Floats:
        grid = self.grid
        moves, name = grid.moves[grid.walkers[agent]], grid.names.get(stop.action)
        table = np.full((grid.size, len(moves)), -NO_WAY)
        table[:, STAY] = 0
        if self._explorers.knowledge.placed[stop.action]:
            table[:, : STAY + 1] = way_of(self._explorers, senses, agent, stop)
        if name in moves[STAY + 1 :]:
            table[:, moves.index(name, STAY + 1)], table[:, STAY] = table[:, STAY], -NO_WAY
        return table.reshape(grid.world.height, grid.world.width, -1)


def _untrained(grid: GridArrays) -> Explorers:
    agents, size, senses = len(grid.walkers), grid.size, grid.program.senses
    terrain = Terrain(zeros(agents, size) + WALL, zeros(agents, size), zeros(agents, 0), 0.0)
    knowledge = Knowledge(
        terrain, zeros(agents, size), zeros(agents, size), zeros(senses), zeros(agents, SLIPPED + 1)
    )
    doors = zeros(agents, FIRST_DOOR + len(grid.world.doors)) + SEEMS_OPEN
    effects: list[list[int]] = [[] for _ in range(senses)]
    for agent, name in enumerate(grid.walkers):
        doors[agent, grid.doors_seen(agent)], view = SEEN, set(grid.view(agent))
        for action in grid.world.task.agent[name].actions:
            written = (grid.program.variables[each] for each in action.writes if each in view)
            effects[grid.program.actions[name, action.name]] += written
    room = min(max(_MOST_WAY_VALUES // (size * (STAY + 1)), 4 * agents), 4096)
    ways = Ways(
        values=np.empty((room, size, STAY + 1)),
        keys=zeros(room + 1),
        slots=zeros(2 << room.bit_length()),
        costs=np.zeros(size),
        tolls=np.zeros(size),
        queue=zeros(size),
        is_queued=zeros(size),
    )
    stops = max(_LEAST_STOPS, *(2 * len(grid.actions_of(agent)) for agent in range(agents)))
    executive = Executive(
        itineraries=zeros(agents, MOST_REGIONS, stops, MANNER + 1),
        lengths=zeros(agents, MOST_REGIONS),
        regions=zeros(agents, size),
        outlooks=padded(map(grid.outlook, range(agents))),
        effects=padded(effects),
        memories=zeros(agents, MEMORY),
        patience=2 * (grid.world.height + grid.world.width),
    )
    obstacles = Obstacles(grid.notes[IS_FATAL], doors)
    return Explorers(grid.rules, grid.controls, knowledge, obstacles, ways, executive)
