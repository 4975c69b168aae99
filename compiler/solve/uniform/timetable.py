"""Has a team repeat one good run for ever, each member at its own pace.

In the run, one acts at a time. A member need not wait for all that came before its action, only for the
changes to its own view, so it counts those of each variable. This keeps the run's order of dependent actions
(Mazurkiewicz, 1977). A philosopher takes a fork once it has seen its neighbour take it and put it back.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from attrs import evolve

from ...game.block import Block
from ...game.cycles import Cycles
from ...game.game import Player
from ...game.goal_product import Memory
from ...game.traces import lasso
from ...logic.bdd import Bdd
from ...model.ir import Run
from ..strategy import Strategy, resting_rule
from ..symbolic.arena import Arena, Rule
from ..symbolic.beliefs import as_memory
from ..symbolic.moves import making, solo_moves
from .hopeful import first_of


def timetabled(arena: Arena) -> Iterator[Strategy]:
    """One that wins, if any is found. Only counts over two laps may tell "not yet" from "already"."""
    run = _good_run(arena)
    if not run:
        return
    for laps in (1, 2):
        timetable = _Timetable(arena, Run(run.prefix, run.cycle * laps))
        counted = list(timetable.counts)
        if (strategy := timetable.strategy(counted)).wins:
            for block in timetable.counts:
                fewer = [each for each in counted if each is not block]
                if (smaller := timetable.strategy(fewer)).wins:
                    strategy, counted = smaller, fewer
            yield strategy
            return


class _Timetable:
    def __init__(self, arena: Arena, run: Run) -> None:
        self._steps = run.steps
        self.counts: dict[Block, tuple[Memory, list[int]]] = {}  # With its value at each step.
        for block in arena.game.view(player.name for player in arena.team):
            values = [block.equals(step.state[block.name]) for step in run.steps]
            places = _places(values, len(run.prefix))
            if len(set(places)) > len(set(values)):
                pairs = zip(places, [*range(1, len(values)), len(run.prefix)], strict=True)
                edges = {old: ((values[n], places[n]),) for old, n in pairs if places[n] != old}
                rows = [edges.get(place, ()) for place in range(max(places) + 1)]
                system, count = as_memory(arena.system, rows, max(block.next), None)
                arena, self.counts[block] = arena.remembering(system, [count]), (count, places)
        self._arena = arena

    def strategy(self, counted: Collection[Block]) -> Strategy:
        """Of the other variables, members wait for the present value."""
        arena = self._arena
        return Strategy(arena, {player.name: self._rule(player, counted) for player in arena.team}).trimmed()

    def _rule(self, player: Player, counted: Collection[Block]) -> Rule:
        game = self._arena.game

        def awaited(block: Block, step: int) -> Bdd:
            if block not in counted:
                return block.equals(self._steps[step].state[block.name])
            count, places = self.counts[block]
            return count.block.at(places[step], next=True)

        turns: list[tuple[str, Bdd]] = []
        for step, name in enumerate(each.actions[player.name] for each in self._steps):
            if name not in game.task.idle_actions[player.name]:
                enabled = game.encoder.condition(game.task.agent[player.name].action[name].enabled)
                turns.append((name, enabled & game.manager.all_of(awaited(b, step) for b in player.view)))
        memories = tuple(self.counts[block][0] for block in player.view if block in counted)
        return Rule(first_of(player, turns, resting_rule(game, player)), memories)


def _good_run(arena: Arena) -> Run | None:
    """One that meets the goal while nobody is delayed, if the team alone settles what happens."""
    game, system, goal = arena.game, arena.system, arena.goal
    others = (player for player in game.players.values() if player not in arena.team)
    if system.draws or system.count(system.initial) > 1 or any(len(p.action.values) > 1 for p in others):
        return None
    one_at_a_time = arena.manager.any_of(making(arena, move) for move in solo_moves(arena))
    system = evolve(system.restricted([*system.fairness, one_at_a_time]), fairness=())
    states = system.graph.closure(system.initial, ~goal.lost)
    hull = Cycles(system, states).find(goal.acceptance, goal.marks)
    return hull and lasso(system, hull).run(game)


def _places(values: Sequence[Bdd], loop: int) -> list[int]:
    """For each step, how often the value has changed. After the last step comes the one at `loop`."""
    places = [0]
    for old, new in pairwise(values):
        places.append(places[-1] + (old != new))
    if values[-1] != values[loop]:
        return places
    return [places[loop] if place == places[-1] else place for place in places]
