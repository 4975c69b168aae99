"""Shares out a goal's conjuncts among a team, so that nobody need follow them all."""

from math import prod

from ...base.context import current, remembered
from ...game.block import now_bits
from ...game.game import Player
from ...logic.ltl.acceptance import both, clauses_of, marks_of
from ...logic.ltl.automaton import Acceptance, Either, Fin
from .arena import Arena
from .prospects import prospects_of


def own_parts(arena: Arena, player: Player) -> frozenset[int]:
    """The goal's automata that read something that the player's actions write."""
    actions, blocks = arena.game.task.agent[player.name].actions, arena.game.blocks
    bits = now_bits(blocks[name] for action in actions for name in action.writes)
    return frozenset(part for part, reads in enumerate(arena.goal.reads) if not bits.isdisjoint(reads))


def has_alternatives(arena: Arena) -> bool:
    """Whether some conjunct can be met in several ways, as an implication can."""
    return any(isinstance(clause, Either) for clause in clauses_of(arena.goal.acceptance))


@remembered
def shares_of(arena: Arena) -> list[Acceptance] | None:
    """Of each member. None unless they are all of the Büchi kind, and have few states."""
    goal = arena.goal
    if any(isinstance(leaf, Fin) for leaf in goal.recurring):
        return None
    own = [own_parts(arena, player) for player in arena.team]
    clauses: list[list[Acceptance]] = [[] for _ in own]
    for clause in clauses_of(goal.acceptance):
        takers = [some for some, parts in zip(clauses, own, strict=True) if parts & marks_of(clause)]
        for some in takers or [min(clauses, key=len)]:
            some.append(clause)
    shares = list(map(both, clauses))
    return (
        shares if all(_states_of(arena, share) <= current().effort.share_states for share in shares) else None
    )


def _states_of(arena: Arena, share: Acceptance) -> int:
    """A bound. With alternatives, the states that can be reached are too many to be worth counting."""
    blocks = [arena.goal.memories[part].block for part in marks_of(share)]
    most = prod(len(block.values) for block in blocks)
    if most <= current().effort.share_states or has_alternatives(arena):
        return most
    reached = prospects_of(arena).open.exists(arena.system.all_but(blocks))
    return arena.manager.count(reached, len(now_bits(blocks)))
