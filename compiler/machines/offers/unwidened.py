"""Machines that offer just what looks useful, where those offers are too large to study as a whole.

Ten agents may each go to any of ten landmarks that is free. Each action's guard is short, but an agent's
offers in one diagram must remember which landmarks are free, and so must every set in the search for better
machines. So these are written action by action, and only the certifier looks at them together. Progress
counts the conditions of the goal that are met.
"""

from ....runtime.machine import Edge, Machine, Offer, Share, State
from ...certify.certifier import Claim
from ...game.block import now_bits
from ...game.game import Player
from ...logic.bdd import support
from ...logic.expr import Op, operands
from ...logic.ltl.targets import target_of
from ...model.ir import WAIT
from ...model.results import Plans
from ...solve.symbolic.arena import Arena
from ...solve.symbolic.prospects import prospects_of
from ...solve.uniform.hopeful import hopes_of
from ..guards.writer import GuardWriter

_DIGITS = 6


def unwidened_machines(claim: Claim, arena: Arena) -> tuple[list[Machine], Plans] | None:
    """None unless the goal only asks for some state, and every member sees all of it."""
    if not (target := target_of(claim.monitor)):
        return None
    parts = list(map(arena.game.encoder.condition, operands(Op.AND, target)))
    if not all(support(part) <= now_bits(player.view) for part in parts for player in arena.team):
        return None
    hopes = hopes_of(arena, prospects_of(arena).live)

    def machine(player: Player) -> Machine:
        writer = GuardWriter(claim, player.view)
        valid = arena.manager.all_of(block.valid for block in player.view)
        met = {f"#met{n}": writer.guard(part & valid, part | ~valid) for n, part in enumerate(parts, 1)}
        offers = [
            Offer(action, writer.guard(views & valid, views | ~valid))
            for action, views in hopes.of(player, ())
        ]
        shares = [Share(round(1 / len(parts), _DIGITS), [{name: True}]) for name in met]
        working = State(
            "", edges=[Edge([dict.fromkeys(met, True)], 1)], offers=offers or [Offer(WAIT)], progress=shares
        )
        return Machine(
            player.name,
            "finishing",
            {block.name: block.values for block in player.view},
            [working, State(accepting=True, progress=1.0)],
            conditions={**writer.conditions, **met},
        )

    machines = list(map(machine, arena.team))
    return (
        machines,
        Plans.SOME if not hopes.is_whole else Plans.COMPATIBLE if hopes.has_dropped else Plans.ALL,
    )
