"""Shows that a task can have no honest machines, because winning looks just like losing.

Machines that accept a winning run also accept its *twin*, a run that gives the team the same views. So a
team that is to have machines must win the game in which the world plays a twin beside the real run, and
wins if either misses the goal. If nobody sees `p`, any run on which `F p` holds may have such a twin.

Machines for a finishing goal must also come to accept at once, which ends the episode of every run with
those views so far. So the team must get to *know* that the episode may end.
"""

from functools import cache, cached_property

from .graphs import explore


class Twinned:
    """Stands in for a `Game`. The second half of a position also holds the twin's, until that is given up.

    Under a finishing goal it also holds all the positions that the team's views allow.
    """

    def __init__(self, game):
        self.team, self.view, self.enabled, self.moves = game.team, game.view, game.enabled, game.moves
        self._game = game
        self._alive = game.first_free_mark
        self._known = self._alive << 1
        self._shift = self._known.bit_length()
        self.goal_marks = game.goal_marks | game.goal_marks << self._shift | self._known
        self.violated = ()
        self.steps, self._later = cache(self.steps), cache(self._later)
        self.starts = [
            (state, (automata, twin, self._possible(game.starts, state)))
            for state, automata in game.starts
            for twin in game.starts
            if self._look_alike(state, twin[0])
        ]

    def _look_alike(self, state, other):
        return all(self.view(agent, state) == self.view(agent, other) for agent in self.team)

    def _possible(self, positions, state):
        alike = (each for each in positions if self._look_alike(state, each[0]))
        return frozenset(alike if self._game.kind == "finishing" else ())

    def _later(self, possible, state):
        """The positions that are possible after a step to the state, and whether all of them may end."""
        later = self._possible({after for each in possible for after, _ in self._game.graph[each]}, state)
        return later, self._known * all(map(self._game.may_end, later))

    def steps(self, position, move):
        game = self._game
        state, (automata, twin, possible) = position
        # A twin that nobody delays is fair.
        twin_steps = [edge for edge in game.graph.get(twin, ()) if game.is_fair(edge[1])]
        found = []
        for (after, targets), own in game.steps((state, automata), move):
            later, known = self._later(possible, after)
            marks = own | known
            found += [
                (
                    (after, (targets, other, later)),
                    marks | self._alive | (its & game.goal_marks) << self._shift,
                )
                for other, its in twin_steps
                if self._look_alike(after, other[0])
            ] or [((after, (targets, None, later)), marks)]
        return found

    @cached_property
    def graph(self):
        return explore(
            self.starts, lambda at: (e for move in self.moves(at[0]) for e in self.steps(at, move))
        )

    def is_loss(self, repeated):
        game = self._game
        twin_misses = repeated & self._alive and not game.meets_goal(repeated >> self._shift)
        return game.is_loss(repeated) or bool(
            game.is_fair(repeated) and (twin_misses or not repeated & self._known)
        )
