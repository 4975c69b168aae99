"""Plans for an ongoing goal in which each agent keeps count of its own duties.

A waiter with eight tables must remember whose turn it is, which takes nine states, and not which of
them it has served, which takes 256. Each share of the duties is planned for on its own, and the team
takes the moves that are best for all shares, or failing that for the first.
"""

from collections.abc import Iterator, Sequence

from attrs import evolve

from ...game.block import now_bits
from ...game.laps import Tally, duties_of, share_out
from ...logic.bdd import Bdd, support
from ...logic.ltl.acceptance import clauses_of
from ..symbolic.arena import Arena, Plan
from ..symbolic.attractor import plan_for, without_delays

Shares = tuple[tuple[Bdd, ...], ...]


def rotas(arena: Arena) -> Iterator[Plan]:
    """Those that need least memory come first. They are advice, and need not win."""
    duties = duties_of(arena.game, arena.goal, clauses_of(arena.goal.acceptance))
    agents = [
        (
            now_bits((*player.view, *(each.block for each in arena.known_to(player, arena.memories)))),
            now_bits([player.action]),
        )
        for player in arena.team
    ]
    ways: dict[Shares, None] = {}
    for plain in (True, False):
        every = tuple(duty.plain if plain else duty.met for duty in duties)
        shares = tuple(dict.fromkeys(filter(None, share_out(duties, agents, plain=plain))))
        taken = {duty for share in shares for duty in share}
        ways[(*shares, *((duty,) for duty in every if duty not in taken))] = None
        ways[every,] = None
    for shares in ways:
        if any(len(share) > 1 for share in shares) and (plan := _planned(arena, shares)):
            yield plan


def _planned(arena: Arena, shares: Sequence[Sequence[Bdd]]) -> Plan | None:
    manager = arena.manager
    tallies = [Tally(share) for share in shares if len(share) > 1]
    places = (min(min(support(duty), default=0) for duty in tally.duties) + 1 for tally in tallies)
    wanted = [(f"rota {n}", t.size, place) for n, (t, place) in enumerate(zip(tallies, places, strict=True))]
    system, blocks = arena.system.with_blocks(wanted)
    records = tuple(map(Tally.kept_in, tallies, blocks))
    arena = evolve(arena.remembering(system, [record.memory for record in records]), records=records)
    targets = [record.memory.leading_to(record.lap) for record in records]
    prompt, _ = without_delays(arena)
    region = safe = best = manager.true
    for target in (*targets, *(share[0] for share in shares if len(share) == 1)):
        plan = plan_for(arena, prompt, target, None)
        if not plan or not plan.is_won:
            return None
        region, safe = region & plan.region, safe & plan.safe
        agreed = best & plan.best
        best = agreed | (best & ~arena.control.states(agreed))
    return Plan(arena, region, safe, best & safe)
