"""What an observer may remember besides its strategy: the goal's automata, its laps, and its beliefs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from attrs import evolve

from ..base.context import current
from ..game.block import Edges
from ..game.cycles import Cycles
from ..game.goal_product import Memory
from ..game.knowledge import followable_parts
from ..game.laps import Duty, Record, Tally, duties_of, share_out
from ..logic.bdd import Bdd, support
from ..logic.ltl.acceptance import ACCEPT, marks_of
from ..solve.strategy import Strategy
from ..solve.symbolic.beliefs import as_memory, explore
from ..solve.symbolic.prospects import Prospects
from .allowed_runs import AllowedRuns
from .observers import Observer
from .quotient import MachineSizeError

_Strategy = TypeVar("_Strategy", bound=Strategy)


def with_goal(prospects: Prospects, observers: Sequence[Observer]) -> list[Observer]:
    system, goal = prospects.arena.system, prospects.arena.goal
    parts = marks_of(goal.acceptance)
    read = frozenset[int]().union(*(goal.reads[n] for n in parts))
    read &= prospects.arena.game.system.now
    return [
        evolve(
            observer.remembering(followable_parts(system, goal, observer.view, prospects.seen) or ()),
            sees_goal=read <= observer.view_bits,
        )
        for observer in observers
    ]


def with_laps(
    strategy: _Strategy, observers: Sequence[Observer], winning: Strategy | None
) -> tuple[_Strategy, list[Observer]]:
    """Tells each observer when it has done its duties for one lap. `winning` shows what can be relied on."""
    arena = strategy.arena
    duties = duties_of(arena.game, arena.goal, arena.goal.endless)
    agents = [(observer.bits, observer.action_bits) for observer in observers]
    shares: dict[Observer, tuple[Bdd, ...]] = {}
    for observer, exact, plain in zip(
        observers, share_out(duties, agents, plain=False), share_out(duties, agents, plain=True), strict=True
    ):
        is_plain = len(plain) > len(exact) and winning and all(_recurs(winning, duty) for duty in plain)
        told = tuple(duty.met for duty in duties if support(duty.met) <= observer.bits)
        shares[observer] = tuple(dict.fromkeys(plain if is_plain else exact or told))

    shares = _one_each(shares) or shares
    records: dict[tuple[Bdd, ...], Record] = {
        tuple(each.tally.duties): each for each in arena.records if each.memory in arena.memories
    }
    new = {
        own: observer
        for observer, own in shares.items()
        if own not in records and (len(own) > 1 or (own and not support(own[0]) <= observer.view_bits))
    }
    system, blocks = arena.system.with_blocks(
        (f"{o.name} lap", Tally(own).size, o.place) for own, o in new.items()
    )
    added = {own: Tally(own).kept_in(block) for own, block in zip(new, blocks, strict=True)}
    records |= added

    def lapping(observer: Observer) -> Observer:
        own = shares[observer]
        if own in records:
            return evolve(observer.remembering([records[own].memory]), lap=records[own].lap)
        return evolve(observer, lap=own[0]) if own else observer

    # A strategy's own rota counts too, or all duties would look due at once, and be struck off one by one.
    used = [_with_leaves(record, duties) for record in records.values()]
    strategy = strategy.remembering(system, [record.memory for record in added.values()])
    if used:
        strategy = evolve(strategy, arena=evolve(strategy.arena, records=tuple(used)))
    return strategy, list(map(lapping, observers))


def _one_each(shares: Mapping[Observer, Sequence[Bdd]]) -> dict[Observer, tuple[Bdd, ...]] | None:
    """A single duty for each observer, if that leaves none out. Then nobody need count, or be clocked.

    This is a bipartite matching, by Kuhn's augmenting paths.
    """
    duties = list(dict.fromkeys(duty for own in shares.values() for duty in own))
    if len(duties) > len(shares) or all(len(own) < 2 for own in shares.values()):
        return None
    matched: dict[Observer, Bdd] = {}

    def place(duty: Bdd, tried: set[Observer]) -> bool:
        for observer in (each for each, own in shares.items() if each not in tried and duty in own):
            tried.add(observer)
            if observer not in matched or place(matched[observer], tried):
                matched[observer] = duty
                return True
        return False

    if not all(place(duty, set()) for duty in duties):
        return None
    return {each: (matched[each],) if each in matched else tuple(own[:1]) for each, own in shares.items()}


def _with_leaves(record: Record, duties: Sequence[Duty]) -> Record:
    leaves = [
        frozenset(leaf for duty in duties if own in (duty.met, duty.plain) for leaf in duty.leaves)
        for own in record.tally.duties
    ]
    return evolve(record, tally=evolve(record.tally, leaves=leaves))


def _recurs(strategy: Strategy, states: Bdd) -> bool:
    """Whether every fair run that follows the strategy comes here again and again."""
    return not Cycles(strategy.system, strategy.system.reachable & ~states).find(ACCEPT, ())


def with_belief(runs: AllowedRuns, observer: Observer, *, patient: bool) -> tuple[AllowedRuns, Observer]:
    """Adds the set of states that the observer's views so far leave open."""
    system, belief = as_memory(
        runs.offering.arena.system, _belief_edges(runs, observer, patient), observer.place, observer.name
    )
    memories: list[Memory] = [belief]
    observer = observer.remembering(memories)
    return runs.remembering(system, memories, observer), observer


def _belief_edges(runs: AllowedRuns, observer: Observer, patient: bool) -> Sequence[Edges]:
    """A belief has the allowed states. A clocked one also has those that are not but look alike so far, so
    that it can wait for a hidden fault to show."""
    system = runs.offering.arena.system
    hidden, nothing = system.all_but(observer.view), system.manager.false

    def split(allowed: Bdd, others: Bdd) -> Iterator[tuple[Bdd, tuple[Bdd, Bdd]]]:
        for view, some in system.each_of(allowed & runs.states, observer.view_bits):
            if patient:
                yield view, (runs.graph.closure(some, runs.states & view), nothing)
            else:
                yield view, (some, others & view & ~some)

    def expand(belief: tuple[Bdd, Bdd]) -> Iterator[tuple[Bdd, tuple[Bdd, Bdd]]]:
        allowed, others = belief
        later = runs.graph.after(allowed)
        if patient:
            return split(later & ~allowed.exists(hidden), nothing)
        return split(later, system.graph.after(allowed | others))

    found = explore(split(system.initial, system.initial), expand, current().effort.machine_beliefs)
    if not found:
        raise MachineSizeError
    return found.edges
