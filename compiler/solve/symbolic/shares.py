"""Shares out a goal's conjuncts among a team, so that nobody need follow them all."""

from functools import partial
from math import prod

from attrs import evolve

from ....runtime.digraphs import cycles
from ...base.context import current, remembered
from ...base.recursion import deeply_recursive
from ...game.block import now_bits
from ...game.game import Player
from ...game.goal_product import Goal
from ...logic.bdd import Bdd, and_exists
from ...logic.ltl.acceptance import REJECT, both, clauses_of, either, marks_of
from ...logic.ltl.automaton import Acceptance, Both, Either, Fin, Inf
from ...logic.ltl.kinds import demand_of
from .arena import Arena
from .prospects import prospects_of


def own_parts(arena: Arena, player: Player) -> frozenset[int]:
    """The goal's automata that read something that the player's actions write."""
    actions, blocks = arena.game.task.agent[player.name].actions, arena.game.blocks
    bits = now_bits(blocks[name] for action in actions for name in action.writes)
    return frozenset(part for part, reads in enumerate(arena.goal.reads) if not bits.isdisjoint(reads))


def plain_mark(goal: Goal, mark: int) -> Bdd:
    """The views on which a mark is taken in the long run, whatever came before, as at a grant."""
    part, block = goal.monitor.parts[mark], goal.memories[mark].block
    arcs = [(state, edge.target) for state, edges in enumerate(part.edges) for edge in edges]
    lasting = {state for cycle in cycles(arcs) for state, _ in cycle} - {part.sink(False)}
    return ~and_exists(block.among(lasting), ~goal.marks[mark], goal.manager.cube(block.now))


def has_alternatives(arena: Arena) -> bool:
    """Whether some conjunct can be met in several ways, as an implication can."""
    return any(isinstance(clause, Either) for clause in clauses_of(arena.goal.acceptance))


def without_premises(arena: Arena, *, keeps_safety: bool = False) -> Arena:
    """For a stronger goal, which no broken premise can meet: `G F b & G c` for `G F a -> G F b & G c`.

    It may keep the premises that are seen to be broken, such as `G a`.
    """
    goal = arena.goal

    def is_promise(acceptance: Acceptance) -> bool:
        return keeps_safety or demand_of(acceptance, goal.monitor.parts) in ("keep", "both", "repeat")

    @deeply_recursive
    def promised(acceptance: Acceptance) -> Acceptance:
        if isinstance(acceptance, Inf | Fin):
            return REJECT if isinstance(acceptance, Fin) and acceptance in goal.recurring else acceptance
        members = list(map(promised, acceptance.members))
        if isinstance(acceptance, Both):
            return both(members)
        return either(list(filter(is_promise, members)) or members)

    return _judged(arena, promised(goal.acceptance))


@partial(remembered, last=4)
def _judged(arena: Arena, acceptance: Acceptance) -> Arena:
    return (
        arena if acceptance == arena.goal.acceptance else evolve(arena, goal=arena.goal.judging(acceptance))
    )


@partial(remembered, last=4)
def shares_of(arena: Arena) -> list[Acceptance] | None:
    """Of each member. None unless they are all of the Büchi kind, and have few states."""
    goal = arena.goal
    if goal.acceptance == REJECT or any(isinstance(leaf, Fin) for leaf in goal.recurring):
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
