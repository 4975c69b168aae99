"""What brute force knows about a goal's verdict."""

from contextlib import suppress

from .controllers import find_controllers
from .full_view import winning_positions
from .graphs import TooLargeError


def allowed_verdicts(game, tries=1_000):
    """The verdicts that do not contradict it. Where the question is decidable, `unknown` is not one."""
    region = winning_positions(game)
    if not region.issuperset(game.starts):
        return {"fails"}
    if game.is_open_book:
        return {"holds"}
    with suppress(TooLargeError):
        if find_controllers(game, region=region, tries=tries) is not None:
            return {"holds"}
        if game.task.memoryless:
            return {"fails"}
        if find_controllers(game, 2, region=region, tries=tries) is not None:
            return {"holds"}
    return {"holds", "fails"} if game.task.memoryless else {"holds", "fails", "unknown"}
