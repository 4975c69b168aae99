"""Projects a full-view plan onto each agent's history of views.

One agent at a time follows what it can tell of the plan's runs, and takes an action that the plan
allows in all the states that it may be in. The walker of `tests/cases/recall.team` reaches the fork with
a single state in mind, and so with a single door. The next agent then plans around that choice.
"""

from collections.abc import Iterator, Sequence

from attrs import evolve

from ...base.context import current
from ...game.block import Edges, now_bits
from ...game.game import Player
from ...logic.bdd import Bdd, within
from ..merging import merged
from ..strategy import Strategy, preferred
from ..symbolic.arena import Arena, Plan, Rule, Rules
from ..symbolic.beliefs import Beliefs, as_memory, explore

_Node = tuple[Bdd, Bdd, Bdd]  # The states, their view, and the action.


class _NoActionError(Exception):
    """The agent cannot tell apart states that need different actions."""


def project(plan: Plan, order: Sequence[Player], fallback: Rules) -> Strategy | None:
    """`fallback` has no memory, and serves for views that the plan never leads to."""
    arena, best = plan.arena, plan.best
    rules: dict[str, Rule] = {}
    for player in order:
        states = _states(arena, player, best, patient=True) or _states(arena, player, best, patient=False)
        if not states:
            return None
        system, memory = as_memory(arena.system, [edges for _, edges in states], player.place, player.name)
        arena = arena.remembering(system, [memory])
        known = player.enabled.diagram & arena.manager.any_of(
            memory.block.at(number, next=True) & action for number, (action, _) in enumerate(states)
        )
        action = known | (fallback[player.name].action & ~known.exists(arena.manager.cube(player.action.now)))
        rules[player.name] = Rule(action, (memory,))
        best &= (action & memory.update.diagram).exists(arena.manager.cube(memory.block.next))
    return Strategy(arena, rules)


def single_minded(plan: Plan, order: Sequence[Player]) -> Plan:
    """With one move in each state. If a large team may work in any order, a member has too many beliefs."""
    arena, best = plan.arena, plan.best
    for player in order:
        arena.manager.checkpoint()
        for wish in (arena.idle(player), *(~arena.manager.variable(bit) for bit in player.action.now)):
            best &= wish | ~arena.control.states(best & wish)
    return evolve(plan, best=best)


def _states(arena: Arena, player: Player, best: Bdd, *, patient: bool) -> list[tuple[Bdd, Edges]] | None:
    """A small controller: each state's action and edges."""
    beliefs = _beliefs(arena, player, best, patient)
    if not beliefs or not beliefs.nodes:
        return None
    states = [
        (action, (*beliefs.edges[number], *[(view, number)] * patient))
        for number, (_, view, action) in enumerate(beliefs.nodes, 1)
    ]
    return merged(arena.manager, [(states[0][0], beliefs.edges[0]), *states])


def _beliefs(arena: Arena, player: Player, best: Bdd, patient: bool) -> Beliefs[_Node] | None:
    """A patient agent takes no notice of a step that leaves its view as it is."""
    control, system = arena.control, arena.system
    view_bits = now_bits(player.view)
    idle = arena.idle(player)

    def decide(states: Bdd, view: Bdd) -> _Node:
        options = (player.enabled.diagram & view).exists(arena.manager.cube(view_bits))
        while options.satisfiable():
            action = preferred(player, options, idle)
            options &= ~action
            moves = best & action
            allowed = control.states(moves)
            closed, new = states, states
            while patient and new.satisfiable() and within(new, allowed):
                new = control.after(new & moves) & view & ~closed
                closed |= new
            if within(closed, allowed):
                return closed, view, action
        raise _NoActionError

    def split(states: Bdd) -> Iterator[tuple[Bdd, _Node]]:
        return ((view, decide(some, view)) for view, some in system.each_of(states, view_bits))

    def expand(node: _Node) -> Iterator[tuple[Bdd, _Node]]:
        states, view, action = node
        later = control.after(states & action & best)
        return split(later & ~view if patient else later)

    try:
        return explore(split(system.initial), expand, current().effort.projected_beliefs)
    except _NoActionError:
        return None
