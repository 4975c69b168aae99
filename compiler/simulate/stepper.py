"""`Stepper`: takes a task's steps one concrete state at a time, and leaves every choice to a chooser.

`model/interpret.py` says what is enabled and what a step changes. Diagrams only solve the two sets of
constraints, on starting states and on the world's choices, so that no option that is put is a dead end.
"""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Literal, NamedTuple

from ...runtime.display.text import names_text
from ..game.block import Block
from ..game.encoder import Encoder
from ..game.game import encode_world, lay_out
from ..game.order import choice_of
from ..game.system import read
from ..logic.bdd import Bdd, meets
from ..logic.expr import variables_of
from ..logic.printing import show_value
from ..model.interpret import draw_chances, enabled_actions, outcomes
from ..model.ir import ChoiceKind, State, Step, Task

WORLD = "the world"  # It decides delays, contests, clashes and unknown starting values.
COMPLETES, DELAYED = "yes", "no"

_MOST_VALUES = 20  # Of a variable with more, the value is drawn and not put as a choice.


class Decision(NamedTuple):
    kind: Literal["action", "delay", "value"]
    who: str  # An agent, or `WORLD`.
    question: str
    options: Sequence[str]  # At least two.


Chooser = Callable[[Decision], str]


class Stepper:
    """`random` settles draws, the order in which rivals are asked about, and values from long ranges.

    Draws go by their weights, or with `evenly` as if all branches were alike.
    """

    def __init__(self, task: Task, *, evenly: bool = False) -> None:
        self.task, self._evenly = task, evenly
        self._manager, self._blocks = lay_out(task)
        self._encoder = Encoder(self._manager, self._blocks)
        self._state = [self._blocks[variable.name] for variable in task.variables]
        self._choices = [
            self._blocks[choice.name] for choice in task.choices if choice.kind is ChoiceKind.DELAY
        ]
        self._starts = self._encoder.condition(task.initial) & self._manager.all_of(
            block.valid for block in self._state
        )
        self._world = [part.diagram for part in encode_world(task, self._blocks, self._encoder)]
        completions = [action.completes for agent in task.agents for action in agent.actions]
        self._read = [name for name in variables_of(*task.constraints, *completions) if name in task.variable]
        timing = set(variables_of(*completions))
        self._other_choices = [block for block in self._choices if block.name not in timing]

    @property
    def can_start(self) -> bool:
        return self._starts.satisfiable()

    def start(self, choose: Chooser, random: Random) -> State:
        states = self._starts
        for block in self._state:
            states = self._valued(states, block, f"{block.name} starts as", choose, random)
        return read(states, self._state)

    def step(self, state: State, choose: Chooser, random: Random) -> tuple[Step, State] | None:
        """What is chosen, and the next state. None at a dead end."""
        actions: dict[str, str] = {}
        for agent in self.task.agents:
            if not (enabled := enabled_actions(agent, state)):
                return None
            actions[agent.name] = _ask(
                choose, Decision("action", agent.name, f"{agent.name} chooses", enabled)
            )
        if (choices := self._worlds_choices(state, actions, choose, random)) is None:
            return None
        step = Step(state, actions, {**choices, **self._draws(random)})
        groups = outcomes(self.task, step)
        if not all(groups):
            return None
        after = dict(state)
        for changes in groups:
            after |= changes[0] if len(changes) == 1 else _settled(state, changes, choose)
        return step, after

    def _draws(self, random: Random) -> State:
        if self._evenly:
            return {chance.name: random.choice(chance.domain) for chance in self.task.chances}
        return draw_chances(self.task, random)

    def _worlds_choices(
        self, state: State, actions: Mapping[str, str], choose: Chooser, random: Random
    ) -> State | None:
        blocks = self._blocks
        steps = self._manager.all_of(
            [
                *(blocks[name].equals(state[name]) for name in self._read),
                *(blocks[choice_of(name)].equals(action) for name, action in actions.items()),
            ]
        )
        for part in self._world:
            steps &= part
        if not steps.satisfiable():
            return None
        attempts = [(agent.name, agent.action[actions[agent.name]]) for agent in self.task.agents]
        random.shuffle(attempts)  # Or the first agent would win most contests.
        for name, action in attempts:
            completes = self._encoder.condition(action.completes)
            if meets(steps, completes) and meets(steps, ~completes):
                who = names_text([agent for agent in actions if agent in (name, *action.partners)])
                question = f"does {action.name} by {who} complete"
                answer = choose(Decision("delay", WORLD, question, (COMPLETES, DELAYED)))
                steps &= completes if answer == COMPLETES else ~completes
        for block in self._other_choices:
            steps = self._valued(steps, block, f"{block.name} is", choose, random)
        return read(steps, self._choices)

    def _valued(self, allowed: Bdd, block: Block, question: str, choose: Chooser, random: Random) -> Bdd:
        """Narrows `allowed` to one value of the block."""
        if len(block.values) <= _MOST_VALUES:
            options = {show_value(value): allowed & block.equals(value) for value in block.values}
            possible = [value for value, some in options.items() if some.satisfiable()]
            return options[_ask(choose, Decision("value", WORLD, question, possible))]
        for bit in map(self._manager.variable, block.now):
            halves = [some for some in (allowed & bit, allowed & ~bit) if some.satisfiable()]
            allowed = random.choice(halves) if halves[1:] else allowed
        return allowed


def _ask(choose: Chooser, decision: Decision) -> str:
    return choose(decision) if decision.options[1:] else decision.options[0]


def _settled(state: State, changes: Sequence[State], choose: Chooser) -> State:
    names = list(dict.fromkeys(name for change in changes for name in change))
    options = {
        ", ".join(show_value(change.get(name, state[name])) for name in names): change for change in changes
    }
    question = f"after a clash, {', '.join(names)} becomes"
    return options[choose(Decision("value", WORLD, question, list(options)))]
