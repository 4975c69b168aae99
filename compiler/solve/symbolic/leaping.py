"""Solves games that are too deep to rank one step at a time, such as a counter to a million.

It chains backward from the goal one action at a time (Roig, Cortadella and Pastor, 1995), and each link
takes that action any number of times, by squaring. For `F x == 500`, `up` claims all the states below 500,
and `down` those above. That is only a candidate, which is then checked. Losing states are found alike.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import cycle, islice

from ...base.budget import stage
from ...base.context import current
from ...game.forcing import forced_on_team
from ...game.knowledge import Knower
from ...logic.bdd import Bdd, meets
from ..solver import Refutation, Solver
from ..strategy import Strategy, resting_rule
from ..uniform.hopeful import first_of
from .arena import Arena, Rule
from .attractor import without_delays
from .moves import Move, making, solo_moves
from .prospects import prospects_of


class LeapingSolver(Solver):
    def strategies(self) -> Iterator[Strategy]:
        with stage("solving"):
            if meets(self.problem.arena.system.initial, self._losing):
                self.refutation = Refutation.FULL_VIEW
                return
            found = next((each for each in self._candidates() if each.wins), None)
        if found:
            yield found

    @cached_property
    def _losing(self) -> Bdd:
        """States from which the others can bring about one in which no run meets the goal."""
        arena = self.problem.arena
        control, prospects = arena.control, prospects_of(arena)
        losing = prospects.seen & ~prospects.live
        if not losing.satisfiable():
            return losing
        moves = control.enabled & prospects.live
        forced = forced_on_team(control, moves)
        for _ in range(current().effort.leaps):
            losing = forced.closure(losing, prospects.seen, backward=True)
            cornered = prospects.live & ~losing & ~control.states(control.into(~losing, moves))
            if not cornered.satisfiable():
                break
            losing |= cornered
        return losing

    def _candidates(self) -> Iterator[Strategy]:
        arena = self.problem.arena.with_laps()
        links = list(self._links(arena))
        for remembers in (False,) if arena.game.task.memoryless else (False, True):
            rules: dict[str, Rule] = {}
            for player in arena.team:
                memories = arena.known_to(player, arena.memories) if remembers else ()
                knower = Knower(arena.system, player.view, memories)
                own = [
                    (move[player.name], knower.may(states)) for move, states in links if player.name in move
                ]
                rules[player.name] = Rule(first_of(player, own, resting_rule(arena.game, player)), memories)
            yield Strategy(arena, rules).trimmed()

    def _links(self, arena: Arena) -> Iterator[tuple[Move, Bdd]]:
        """Moves, nearest to a lap first, each with the states in which it is made."""
        assert arena.lap
        prompt, _ = without_delays(arena)
        region = prospects_of(self.problem.arena).live & ~self._losing
        safe = arena.control.into(region, arena.control.enabled & region)
        moves = solo_moves(arena)
        graphs = [prompt.system.restricted([safe, making(arena, move)]).graph for move in moves]
        target, ranked, fruitless = region & arena.lap, arena.manager.false, 0
        tries = cycle(zip(moves, graphs, strict=True))
        for move, graph in islice(tries, current().effort.leaps * len(moves)):
            unranked = region & ~ranked & ~arena.goal.won
            states = graph.closure(graph.before(target | ranked), unranked, backward=True)
            fruitless = 0 if states.satisfiable() else fruitless + 1
            if fruitless == len(moves):
                return
            if states.satisfiable():
                ranked |= states
                yield move, states
