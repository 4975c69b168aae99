"""A policy's chance of success against the worst replies, by Howard's policy iteration.

A run that stays among the policy's states for ever counts as won, so the caller must rule out losing cycles.
"""

# SciPy has no type hints.
# pyright: reportUnknownArgumentType=false, reportUnknownMemberType=false, reportUnknownVariableType=false

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from ...base.budget import checkpoint
from .explicit import ExplicitGame, Values, least
from .numbering import Mask, Numbers

TIE = 1e-10  # Values that differ by less are equal but for rounding.
NO_MOVE = -1  # The state counts as lost.
_RESIDUAL = 1e-14
_ITERATIONS = 300
_SOLVED_DIRECTLY = 3_000


def evaluated(game: ExplicitGame, policy: Numbers, guess: Values) -> Values:
    """`policy` has a move for each state."""
    values, playing = guess, np.flatnonzero(policy != NO_MOVE)
    replies = edges = None
    while True:
        checkpoint()
        worths = game.worths(values)[1]
        worst = least(worths, game.move_of_reply, len(game.moves))[policy[playing]]
        targets = np.append(values[game.target_of_edge], 1.0)
        lowest = least(targets[:-1], game.draw_of_edge, len(game.weights))
        if replies is not None and edges is not None:
            # A switch between equals could close a cycle, in which the team would seem to be safe.
            worst = np.where(worths[worst] < worths[replies] - TIE, worst, replies)
            lowest = np.where(targets[lowest] < targets[edges] - TIE, lowest, edges)
            if np.array_equal(worst, replies) and np.array_equal(lowest, edges):
                return values
        replies, edges = worst, lowest
        values = _of_chain(game, playing, replies, edges, values)


def _of_chain(
    game: ExplicitGame, playing: Numbers, replies: Numbers, edges: Numbers, guess: Values
) -> Values:
    """With a reply for each playing state and an edge for each draw, only chance is left."""
    size = len(game.states)
    won, lost = size, size + 1
    sources = np.full(len(game.move_of_reply), NO_MOVE)
    sources[replies] = playing
    draws = np.flatnonzero(sources[game.reply_of_draw] != NO_MOVE)
    targets = np.where(game.is_fatal[draws], lost, np.append(game.target_of_edge, won)[edges[draws]])
    places = sources[game.reply_of_draw[draws]], targets
    chain = sparse.csr_array((game.weights[draws], places), shape=(size + 2, size + 2))
    is_lost = np.ones(size + 2, np.bool_)
    is_lost[playing] = is_lost[won] = False
    is_safe = ~_reaching(chain, is_lost)
    values = is_safe.astype(np.float64)
    unknown = np.flatnonzero(_reaching(chain, is_safe) & ~is_safe)
    if len(unknown):
        rows = chain[unknown]
        matrix = sparse.identity(len(unknown), format="csr") - rows[:, unknown]
        values[unknown] = _solved(sparse.csr_array(matrix), rows @ values, guess[unknown])
    return np.clip(values[:size], 0, 1)


def _reaching(chain: sparse.csr_array, targets: Mask) -> Mask:
    distances = csgraph.dijkstra(chain.T, indices=np.flatnonzero(targets), unweighted=True, min_only=True)
    return np.isfinite(distances)


def _solved(matrix: sparse.csr_array, constants: Values, guess: Values) -> Values:
    """Many variables make a shallow chain, whose factors are dense. A deep one is slow to converge."""
    if len(constants) > _SOLVED_DIRECTLY:
        found, _ = linalg.bicgstab(matrix, constants, guess, rtol=_RESIDUAL, maxiter=_ITERATIONS)
        if np.abs(matrix @ found - constants).max() <= 10 * _RESIDUAL:
            return found
    return linalg.splu(matrix.tocsc()).solve(constants)
