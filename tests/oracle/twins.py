"""Shows that a task can have no honest machines, because winning looks just like losing.

Machines that accept a winning run also accept its *twin*, a run that gives the team the same views. So a
team that is to have machines must win the game in which the world plays a twin beside the real run, and
wins if either misses the goal. If nobody sees `p`, any run on which `F p` holds may have such a twin.
"""

from functools import cache, cached_property

from .graphs import explore


class Twinned:
    """Stands in for a `Game`. The second half of a position also holds the twin's, until that is given up."""

    def __init__(self, game):
        self.team, self.view, self.enabled, self.moves = game.team, game.view, game.enabled, game.moves
        self._game = game
        self._alive = game.first_free_mark
        self._shift = self._alive.bit_length()
        self.goal_marks = game.goal_marks | game.goal_marks << self._shift
        self.violated = ()
        self.steps = cache(self.steps)
        self.starts = [
            (state, (automata, twin))
            for state, automata in game.starts
            for twin in game.starts
            if self._look_alike(state, twin[0])
        ]

    def _look_alike(self, state, other):
        return all(self.view(agent, state) == self.view(agent, other) for agent in self.team)

    def steps(self, position, move):
        game = self._game
        state, (automata, twin) = position
        # A twin that nobody delays is fair.
        twin_steps = [edge for edge in game.graph.get(twin, ()) if game.is_fair(edge[1])]
        found = []
        for (after, targets), marks in game.steps((state, automata), move):
            found += [
                ((after, (targets, other)), marks | self._alive | (its & game.goal_marks) << self._shift)
                for other, its in twin_steps
                if self._look_alike(after, other[0])
            ] or [((after, (targets, None)), marks)]
        return found

    @cached_property
    def graph(self):
        return explore(
            self.starts, lambda at: (e for move in self.moves(at[0]) for e in self.steps(at, move))
        )

    def is_loss(self, repeated):
        game = self._game
        twin_misses = repeated & self._alive and not game.meets_goal(repeated >> self._shift)
        return game.is_loss(repeated) or bool(game.is_fair(repeated) and twin_misses)
