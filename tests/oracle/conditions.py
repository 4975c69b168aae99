"""What brute force knows about the verdict of a goal under `assume` or `try`."""

from .full_view import winning_positions

_RUIN = "ruin"


class _Obliged:
    """The game of a team that sees everything, and must avoid ruin and the moves that surely give up.

    Offers that keep the guarantees win it, as one of them always leaves the goal possible.
    """

    def __init__(self, game):
        self._game, self._ruin = game, game.first_free_mark
        self.graph = [(position, position) for position in game.graph] + [(_RUIN, _RUIN)]

    def moves(self, position):
        game = self._game
        if position == _RUIN or game.is_ruined(position):
            return [_RUIN]
        moves = game.moves(position[0])
        hopeful = [m for m in moves if any(after in game.promising for after, _ in game.steps(position, m))]
        return hopeful or moves

    def steps(self, pair, move):
        if move == _RUIN:
            return [((_RUIN, _RUIN), self._ruin)]
        return [((after, after), marks) for after, marks in self._game.steps(pair[0], move)]

    def is_loss(self, seen):
        return bool(seen & self._ruin) or (self._game.is_loss(seen) and self._game.keeps_assumptions(seen))


def allowed_verdicts(game):
    """A win that needs an assumption may be `unknown`, as it must also never give up."""
    if game.is_try:
        return {"holds" if game.promising.intersection(game.starts) else "fails"}
    if not {position for position, _ in winning_positions(_Obliged(game))}.issuperset(game.starts):
        return {"fails"} if game.is_open_book else {"fails", "unknown"}
    return {"holds", "unknown"} if game.is_open_book else {"holds", "fails", "unknown"}
