"""`Explorer`, the default learner: it maps the grid by walking it, and plans by rehearsing on its own map.

kernel/explorer   its steps in the grid, which fill `kernel/knowledge`
kernel/ways       from that, each agent's way to each action
kernel/acting     how an agent follows its itinerary, in tests and in rehearsals alike
planner           which itineraries are best, by `rehearsal` of edits from `itineraries`
"""

import math
from random import Random

import numpy as np

from ..base.budget import checkpoint
from ..base.context import remembered
from .feasibility import sampled_notes
from .grid_arrays import GridArrays, padded, zeros
from .itineraries import Errand, Stop
from .kernel.acting import ACTION, DOER, IS_STALE, MANNER, MIND, STEP, STOP, Crew, Troupe, play_out, way_to
from .kernel.explorer import AGE, AGENDA, BEARING, EPISODE, HAS_EXPLORED, SATED, Agenda, explore
from .kernel.following import IS_FATAL, IS_UNASKED
from .kernel.grid import NOTHING, STAY, Terrain
from .kernel.jit import Floats, Ints
from .kernel.knowledge import SLIPPED, Knowledge
from .kernel.rules import FIRST_DOOR, WALL
from .kernel.team import Play
from .kernel.ways import BOLD, CAREFUL, HASTY, HOPEFUL, NO_WAY, PATIENT, SEEMS_OPEN, SEEN, WARY, Skills, Ways
from .learners import SETUP, TRAINING, Arrays, Learner
from .planner import Planner
from .rehearsal import Rehearsals, Scenario
from .saved_ways import ways_as_arrays
from .settings import Settings

STRETCH = 1000  # Steps in the grid for each round of planning.

_ROUNDS = 50  # Of planning, when it is given its ways.
_MOST_REGIONS = 12
_LEAST_STOPS = 64  # That an itinerary has room for.
_MOST_WAY_VALUES = 2**24
_MOST_FRAMES = 2000
_NOTHING = zeros(0)


class Explorer(Learner):
    def __init__(self, arena: GridArrays, settings: Settings, seed: int) -> None:
        super().__init__(arena, settings)
        agents, random = len(arena.walkers), Random(int(np.random.default_rng((seed, SETUP)).integers(2**62)))
        self._troupe = _untrained(arena)
        self._play, self._steps = arena.new_play(seed, TRAINING), 0
        self._agenda = Agenda(
            zeros(EPISODE),
            zeros(agents, AGENDA),
            zeros(agents, arena.size),
            zeros(arena.size) + NOTHING,
            zeros(arena.size),
        )
        self._agenda.episode[[AGE, HAS_EXPLORED]] = NOTHING, 1
        self._agenda.agents[:, BEARING] = random.choices(range(STAY), k=agents)
        self._rehearsals = Rehearsals(arena, self._troupe)
        self._has_choice = has_choice = any(
            len({o.action for o in s.candidates}) > 1 for m in arena.machines for s in m.states
        )
        self._planner = Planner(self._rehearsals, agents, random, has_choice=has_choice)
        self._planned_on: object = None
        self._minds = zeros(agents, MIND)  # Tests and rehearsals use the crew's.
        self._owed_rounds = _ROUNDS if settings.ways else 0
        if settings.ways:
            settings.ways.fill(self._troupe.knowledge, seed)

    def train(self, steps: int) -> int:
        """Given a choice, every other stretch takes offers at random, to see the doors that they open."""
        arena, planner, stretch = self.arena, self._planner, self._steps // STRETCH
        if steps:
            if self._has_choice and arena.world.doors and stretch % 2 and self._planned_on:
                self._rehearsals.load(planner.editor.shuffled(planner.roster))
            minds = self._troupe.crew.minds
            minds[:] = self._minds
            minds[:, IS_STALE], minds[:, STOP] = 1, NOTHING
            explore(self._troupe, arena.terrain, self._play, self._agenda, arena.world.episode, steps)
            self._minds, self._steps = minds.copy(), self._steps + steps
        ends_stretch = self._steps // STRETCH > stretch
        if ends_stretch and stretch & (stretch + 1) == 0 and self._troupe.knowledge.tallies[:, SLIPPED].any():
            self._troupe.knowledge.refusals[:] = 0  # A refusal may have been a slip into a wall.
            self._agenda.agents[:, SATED], self._agenda.episode[HAS_EXPLORED] = 0, 1
        rounds, self._owed_rounds = self._owed_rounds + (self._take_stock() or ends_stretch), 0
        for _ in range(rounds):
            if not planner.is_content:
                checkpoint()
                planner.improve()
        self._rehearsals.load(planner.roster)
        return steps * len(arena.walkers)

    def test(self, play: Play, limit: int, film: Ints) -> int:
        sharpness = 0.0 if self._sharpness == math.inf else self._sharpness
        return play_out(
            self._troupe, self.arena.terrain, play, sharpness, limit, _NOTHING, zeros(0, 0), film
        )[0]

    def policy(self) -> Arrays:
        arena, knowledge = self.arena, self._troupe.knowledge
        arrays = dict(ways_as_arrays(arena, knowledge))
        for agent, (name, own) in enumerate(zip(arena.walkers, self._planner.roster, strict=True)):
            arrays[f"{name}/regions"] = self._troupe.crew.regions[agent].reshape(arena.world.height, -1)
            for region, stops in enumerate(own):
                arrays[f"{name}/itinerary/{region}"] = np.array(
                    [arena.names[stop.action] for stop in stops], str
                )
        return {**arrays, **self._tables()}

    def _take_stock(self) -> bool:
        """Says whether it knows more than when it last planned, and if so has the planner start again."""
        knowledge, ways = self._troupe.knowledge, self._troupe.ways
        found, starts, aimed, slipped = knowledge.tallies.sum(axis=0).tolist()
        slip, before = slipped / (aimed or 1), knowledge.terrain.slip
        if (slip - before) ** 2 * aimed > 9 * slip:  # The estimate is off by three standard errors.
            terrain = knowledge.terrain._replace(slip=slip)
            self._troupe = self._troupe._replace(knowledge=knowledge._replace(terrain=terrain))
            self._rehearsals.troupe = self._troupe
            ways.slots[:] = ways.keys[:] = 0
        known = found, starts, bool(self._troupe.knowledge.terrain.slip)
        if known == self._planned_on or not found:
            return False
        self._planned_on, errands = known, self._errands()
        inherited = [
            self._divide(agent, [e for e in errands.values() if e.agent == agent])
            for agent in range(len(knowledge.starts))
        ]
        self._planner.restart(errands, inherited)
        return True

    def _errands(self) -> dict[int, Errand]:
        arena, knowledge, errands = self.arena, self._troupe.knowledge, dict[int, Errand]()
        for agent, machine in enumerate(arena.machines):
            manners = self._manners(agent)
            actions = arena.world.task.agent[machine.name].action
            for name in dict.fromkeys(offer.action for state in machine.states for offer in state.candidates):
                action = arena.program.actions.get((machine.name, name), 0)
                # Asking even for a way that is not known has it compiled during the warm-up.
                values = self._way(arena.rules.blank, agent, Stop(action, NOTHING, HOPEFUL))
                if knowledge.placed[action]:
                    others = (other for other in actions[name].partners if other in arena.walkers)
                    partners = {
                        arena.walkers.index(other): arena.program.actions[other, name] for other in others
                    }
                    own = manners + [HASTY] * 3 * bool(partners and not arena.rules.lockstep)
                    cells = np.flatnonzero(values[:, STAY] == 0).tolist()
                    errands[action] = Errand(
                        agent, name, cells, partners, own, (-values.max(axis=1)).tolist()
                    )
        return {
            action: each._replace(partners={a: n for a, n in each.partners.items() if n in errands})
            for action, each in errands.items()
        }

    def _manners(self, agent: int) -> list[int]:
        """Those that could make a difference to any of its stops."""
        arena, gates = self.arena, self._troupe.knowledge.terrain.gates[agent]
        doors, actions = self._troupe.skills.doors[agent, gates[gates >= FIRST_DOOR]], arena.actions_of(agent)
        matters = {
            CAREFUL: self._has_choice,
            BOLD: (_notes(arena)[IS_UNASKED] & self._troupe.knowledge.placed)[actions].any(),
            HOPEFUL: len(doors),
            WARY: (doors != SEEN).any(),
            PATIENT: self._has_choice or arena.rules.lockstep,
        }
        return [manner for manner, does in matters.items() if does]

    def _divide(self, agent: int, errands: list[Errand]) -> list[int]:
        """Groups an agent's starts by their distances to its places. Gives the old region of each new one."""
        regions, starts = (
            self._troupe.crew.regions[agent],
            np.flatnonzero(self._troupe.knowledge.starts[agent]),
        )
        if len(starts) == 1 or not errands:
            return [0]
        distances = np.array([errand.distances for errand in errands]).clip(0, len(regions)).T
        centres, gaps = list[int](), np.full(len(regions), np.inf)
        nearest = np.zeros_like(regions)
        while len(centres) < _MOST_REGIONS and gaps[starts].max() > 0:  # The farthest is the next centre.
            centres.append(int(starts[gaps[starts].argmax()]))
            new = np.abs(distances - distances[centres[-1]]).sum(axis=1)
            nearest[new < gaps], gaps = len(centres) - 1, np.minimum(gaps, new)
        inherited: list[int] = regions[centres].tolist()
        regions[:] = nearest
        return inherited

    def _way(self, senses: Ints, agent: int, stop: Stop) -> Floats:
        return self._troupe.ways.values[way_to(self._troupe, senses, agent, np.array(stop, np.int64))]

    def _tables(self) -> Arrays:
        """For each state of an unguarded machine, the way that its agent took in a rehearsal."""
        arena, troupe, agents = self.arena, self._troupe, range(len(self.arena.walkers))
        starts = tuple(troupe.knowledge.starts.argmax(axis=1).tolist())
        film = zeros(_MOST_FRAMES + 1, len(agents) + arena.rules.state_size)
        self._rehearsals.set_scene(0.0)
        self._rehearsals.set_limit(_MOST_FRAMES)
        scenario = Scenario(starts, tuple(troupe.crew.regions[agents, starts].tolist()), 1)
        diary = self._rehearsals.play(self._planner.roster, scenario, film).diary
        tables: dict[str, Floats] = {}
        for agent, machine in ((agent, m) for agent, m in enumerate(arena.machines) if not m.is_guarded):
            aims = {
                number: (
                    arena.rules.blank,
                    Stop(arena.program.actions.get((machine.name, state.action), 0), NOTHING, HOPEFUL),
                )
                for number, state in enumerate(machine.states)
            }
            for row in (row for row in reversed(diary) if row[DOER] == agent):
                for senses in film[row[STEP] - 1 :: -1, len(agents) :]:
                    if senses[arena.rules.offers_at + row[ACTION]]:
                        aims[arena.machine_states(senses)[agent]] = senses, Stop(*row[: MANNER + 1])
            tables[machine.name] = np.stack([self._table(agent, *aim) for aim in aims.values()])
        return tables

    def _table(self, agent: int, senses: Ints, stop: Stop) -> Floats:
        arena = self.arena
        moves, name = arena.moves[arena.walkers[agent]], arena.names.get(stop.action)
        table = np.full((arena.size, len(moves)), -NO_WAY)
        table[:, STAY] = 0
        if self._troupe.knowledge.placed[stop.action]:
            table[:, : STAY + 1] = self._way(senses, agent, stop)
        if name in moves[STAY + 1 :]:
            table[:, moves.index(name, STAY + 1)], table[:, STAY] = table[:, STAY], -NO_WAY
        return table.reshape(arena.world.height, arena.world.width, -1)


def _untrained(arena: GridArrays) -> Troupe:
    agents, size, senses = len(arena.walkers), arena.size, arena.program.senses
    terrain = Terrain(zeros(agents, size) + WALL, zeros(agents, size), zeros(agents, 0), 0.0)
    knowledge = Knowledge(
        terrain, zeros(agents, size), zeros(agents, size), zeros(senses), zeros(agents, SLIPPED + 1)
    )
    doors = zeros(agents, FIRST_DOOR + len(arena.world.doors)) + SEEMS_OPEN
    effects: list[list[int]] = [[] for _ in range(senses)]
    for agent, name in enumerate(arena.walkers):
        doors[agent, arena.doors_seen(agent)], view = SEEN, set(arena.view(agent))
        for action in arena.world.task.agent[name].actions:
            written = (arena.program.variables[each] for each in action.writes if each in view)
            effects[arena.program.actions[name, action.name]] += written
    room = min(max(_MOST_WAY_VALUES // (size * (STAY + 1)), 4 * agents), 4096)
    ways = Ways(
        np.empty((room, size, STAY + 1)),
        zeros(room + 1),
        zeros(2 << room.bit_length()),
        np.zeros(size),
        np.zeros(size),
        zeros(size),
        zeros(size),
    )
    stops = max(_LEAST_STOPS, *(2 * len(arena.actions_of(agent)) for agent in range(agents)))
    crew = Crew(
        zeros(agents, _MOST_REGIONS, stops, MANNER + 1),
        zeros(agents, _MOST_REGIONS),
        zeros(agents, size),
        padded(map(arena.outlook, range(agents))),
        padded(effects),
        zeros(agents, MIND),
        2 * (arena.world.height + arena.world.width),
    )
    return Troupe(arena.rules, arena.controls, knowledge, Skills(_notes(arena)[IS_FATAL], doors), ways, crew)


@remembered
def _notes(arena: GridArrays) -> Ints:
    """One sample serves all seeds."""
    return sampled_notes(arena.program, arena.controls)
