"""Solves the game of a team that sees everything, by McNaughton's recursion for Muller games.

McNaughton, "Infinite games played on finite graphs" (1993). Whoever wins if all the marks of a subgame
repeat wins all of it, unless for some mark the other side wins somewhere while that mark is avoided.
"""

from functools import cache

from .graphs import bits_of

TEAM, WORLD = True, False


class _Muller:
    """The team picks a move, the world picks one of its steps, and the step's own node holds the marks."""

    def __init__(self, game):
        self._game = game
        self._after, self._marks = {}, {}
        for position in game.graph:
            moves = game.moves(position[0])
            self._after["position", position] = {("move", position, move) for move in moves}
            for move in moves:
                self._after["move", position, move] = {("step", *edge) for edge in game.steps(position, move)}
                for target, marks in game.steps(position, move):
                    self._after["step", target, marks] = {("position", target)}
                    self._marks["step", target, marks] = marks
        self.nodes = frozenset(self._after)
        self._before = {node: [] for node in self.nodes}
        for node, targets in self._after.items():
            for target in targets:
                self._before[target].append(node)
        self.solve = cache(self.solve)

    def solve(self, nodes):
        """Where each side wins the subgame."""
        present = 0
        for node in nodes:
            present |= self._marks.get(node, 0)
        favourite = not self._game.is_loss(present)
        for mark in bits_of(present):
            marked = {node for node in nodes if self._marks.get(node, 0) & mark}
            upset = self.solve(nodes - self._attractor(favourite, marked, nodes))[not favourite]
            if upset:
                kept = self.solve(nodes - self._attractor(not favourite, upset, nodes))[favourite]
                return {favourite: kept, not favourite: nodes - kept}
        return {favourite: nodes, not favourite: frozenset()}

    def _attractor(self, side, target, nodes):
        attracted, pending = set(target), list(target)
        for node in pending:
            for source in self._before[node]:
                if source not in nodes or source in attracted:
                    continue
                owner = TEAM if source[0] == "position" else WORLD
                if owner == side or self._after[source] & nodes <= attracted:
                    attracted.add(source)
                    pending.append(source)
        return attracted


def winning_positions(game):
    muller = _Muller(game)
    return {node[1] for node in muller.solve(muller.nodes)[TEAM] if node[0] == "position"}


def wins_with_full_view(game):
    return winning_positions(game).issuperset(game.starts)
