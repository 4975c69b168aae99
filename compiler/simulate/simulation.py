"""`Simulation`: one run of a task beside its machines, a decision at a time."""

from collections.abc import Callable, Collection, Mapping, Sequence
from random import Random
from typing import NamedTuple

from attrs import frozen

from ...runtime.display.text import names_text
from ...runtime.machine import Machine
from ...runtime.team import Status, Team
from ..game.game import Game
from ..game.system import read
from ..logic.bdd import Bdd, meets
from ..logic.printing import show_value
from ..model.interpret import enabled_actions, outcomes
from ..model.ir import Run, State, Step

WORLD = "the world"  # It decides delays, contests, clashes and unknown starting values.

_CHANCE_OF_DELAY = 0.3
_CHANCE_OF_STRAYING = 0.3
_MOST_STARTING_VALUES = 20  # Of a variable with more, the value is not offered as a choice.


class Decision(NamedTuple):
    who: str  # An agent, or `WORLD`.
    question: str
    options: Sequence[str]
    default: str  # What a machine asks for, or what the dice say.


@frozen
class Reading:
    """The machines' states after they have read one state of the task, and what that paid."""

    states: Mapping[str, int]
    rewards: Mapping[str, float]


class Simulation:
    """`decide` settles every choice that has several options. Its defaults depend only on the seed."""

    def __init__(
        self,
        game: Game,
        machines: Mapping[str, Machine],
        decide: Callable[[Decision], str],
        seed: int,
        straying: Collection[str] = (),
    ) -> None:
        self._game, self._decide, self._straying = game, decide, straying
        self._random = Random(seed)
        self._steps: list[Step] = []
        self.team = Team(machines)
        self.state = self._start()
        self.is_stuck = False
        rewards = self.team.reset(self.state).rewards
        self.readings = [Reading(self.team.states, rewards)]

    @property
    def run(self) -> Run:
        return Run((*self._steps, Step(self.state, {}, {})))

    @property
    def status(self) -> Status:
        return self.team.status if self.team.machines else Status.RUNNING

    def advance(self) -> Step | None:
        """Takes one step, or sets `is_stuck` at a dead end."""
        step = self._chosen()
        groups = outcomes(self._game.task, step) if step else []
        if not step or not all(groups):
            self.is_stuck = True
            return None
        state = dict(step.state)
        for changes in groups:
            state |= changes[0] if len(changes) == 1 else self._settled(changes)
        self._steps.append(step)
        self.state = state
        rewards = self.team.step(state).rewards if self.team.machines else {}
        self.readings.append(Reading(self.team.states, rewards))
        return step

    def _ask(self, who: str, question: str, options: Sequence[str], default: str | None = None) -> str:
        if len(options) == 1:
            return options[0]
        return self._decide(Decision(who, question, options, default or self._random.choice(options)))

    def _start(self) -> State:
        system = self._game.system
        states = system.initial
        for block in system.state if system.count(states) > 1 else ():
            if len(block.values) <= _MOST_STARTING_VALUES:
                options = {show_value(v): states & block.equals(v) for v in block.values}
                possible = [value for value, some in options.items() if some.satisfiable()]
                states = options[self._ask(WORLD, f"{block.name} starts as", possible)]
                continue
            for bit in map(system.manager.variable, block.now):
                states = self._random.choice(
                    [some for some in (states & bit, states & ~bit) if some.satisfiable()]
                )
        return read(states, system.state)

    def _chosen(self) -> Step | None:
        asked, actions = self.team.actions, dict[str, str]()
        for agent in self._game.task.agents:
            name, enabled = agent.name, enabled_actions(agent, self.state)
            if not enabled:
                return None
            strays = name in self._straying and self._random.random() < _CHANCE_OF_STRAYING
            default = asked[name] if asked.get(name) in enabled and not strays else None
            actions[name] = self._ask(name, f"{name} chooses", enabled, default)
        return self._game.step(self._completed(actions))

    def _completed(self, actions: Mapping[str, str]) -> Bdd:
        """The steps with these actions, once it is settled which attempts complete."""
        game = self._game
        steps = game.manager.all_of(
            [
                *(game.blocks[name].equals(value) for name, value in self.state.items()),
                *(game.players[name].action.equals(action) for name, action in actions.items()),
            ]
        )
        for part in game.world:
            steps &= part.diagram
        attempts = [(agent.name, agent.action[actions[agent.name]]) for agent in game.task.agents]
        self._random.shuffle(attempts)  # Or the first agent would win most contests.
        for name, action in attempts:
            completes = game.encoder.condition(action.completes)
            if meets(steps, completes) and meets(steps, ~completes):
                who = names_text([agent for agent in actions if agent in (name, *action.partners)])
                default = "no" if self._random.random() < _CHANCE_OF_DELAY else "yes"
                answer = self._ask(WORLD, f"does {action.name} by {who} complete", ("yes", "no"), default)
                steps &= completes if answer == "yes" else ~completes
        return steps

    def _settled(self, changes: Sequence[State]) -> State:
        names = list(dict.fromkeys(name for change in changes for name in change))
        options = {
            ", ".join(show_value(change.get(name, self.state[name])) for name in names): change
            for change in changes
        }
        return options[self._ask(WORLD, f"after a clash, {', '.join(names)} becomes", list(options))]
