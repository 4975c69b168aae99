"""Tells each observer when it has done its duties for one lap of an ongoing goal."""

from collections.abc import Sequence

from attrs import evolve

from ..game.cycles import Cycles
from ..game.goal_product import evaluate
from ..game.laps import MOST_UNORDERED, Record, Tally, duties_of, share_out
from ..logic.bdd import Bdd, meets
from ..logic.ltl.acceptance import ACCEPT
from ..solve.strategy import Strategy
from .observers import Observer


def with_laps(
    strategy: Strategy, observers: Sequence[Observer], *, patient: bool, as_written: bool
) -> tuple[Strategy, list[Observer]]:
    """If not `patient`, a lap ends for a single step. Then nobody can stop there and accept for ever.

    With `as_written`, duties count only in the order in which the goal names them.
    """
    arena, manager = strategy.arena, strategy.arena.manager
    duties = duties_of(arena.game, arena.goal)
    agents = [(observer.bits, observer.action_bits) for observer in observers]
    records: dict[Observer, Record] = {}
    tallies: dict[Observer, Tally] = {}
    for observer, exact, plain in zip(
        observers, share_out(duties, agents, plain=False), share_out(duties, agents, plain=True), strict=True
    ):
        own = plain if len(plain) > len(exact) and all(_recurs(strategy, duty) for duty in plain) else exact
        kept = (r for r in arena.records if r.memory in observer.memories)
        if record := next(
            (r for r in kept if any({*r.tally.duties} >= {*d} for d in (exact, plain) if d)), None
        ):
            records[observer] = record
        elif len(own) > 1 and patient and _recurs(strategy, manager.all_of(own)):
            tallies[observer] = Tally([manager.all_of(own)], lingers=True)
        elif own:
            tallies[observer] = Tally(
                own if as_written else _as_first_met(strategy, own), patient, as_written
            )
    system, blocks = arena.system.with_blocks((f"{r.name} lap", t.size, r.place) for r, t in tallies.items())
    added = {
        observer: tallies[observer].kept_in(block) for observer, block in zip(tallies, blocks, strict=True)
    }
    records |= added

    def lapping(observer: Observer) -> Observer:
        if observer not in records:
            return observer
        record = records[observer]
        has_orders = observer in added and len(record.tally.duties) > 1
        return evolve(observer.remembering([record.memory]), lap=record.lap, has_orders=has_orders)

    return strategy.remembering(system, [r.memory for r in added.values()]), list(map(lapping, observers))


def may_be_patient(strategy: Strategy, observers: Sequence[Observer]) -> bool:
    """A guess that saves trying. A lone patroller cannot be: it could stop wherever it accepts."""
    game, goal, manager = strategy.arena.game, strategy.arena.goal, strategy.arena.manager
    if len(observers) > 1:
        counts = any(r.memory in observer.memories for r in strategy.arena.records for observer in observers)
        return not counts or game.is_small
    resting = Cycles(game.system, game.system.reachable).resting
    return _recurs(strategy, ~resting | evaluate(manager, goal.acceptance, goal.met.__getitem__))


def _recurs(strategy: Strategy, states: Bdd) -> bool:
    """Whether every fair run that follows the strategy comes here again and again."""
    return not Cycles(strategy.system, strategy.system.reachable & ~states).find(ACCEPT, ())


def _as_first_met(strategy: Strategy, duties: Sequence[Bdd]) -> Sequence[Bdd]:
    if len(duties) <= MOST_UNORDERED:
        return duties
    ordered: dict[Bdd, None] = {}
    for layer in strategy.system.graph.layers(strategy.system.initial):
        ordered |= dict.fromkeys(duty for duty in duties if meets(duty, layer))
        if len(ordered) == len(duties):
            break
    return list(ordered | dict.fromkeys(duties))
