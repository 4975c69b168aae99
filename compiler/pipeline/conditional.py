"""Goals under `assume` and `try`, whose machines are honest for the goal itself, and never give up."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from attrs import evolve, field, frozen

from ..base.context import current
from ..certify.certifier import Claim
from ..logic.bdd import Bdd, meets, within
from ..logic.ltl.acceptance import both, clauses_of, complement
from ..logic.ltl.automaton import Acceptance
from ..machines.allowed_runs import Tolerance
from ..machines.designs import Design, attempted_design, designs_for, unplanned_design
from ..model.ir import Query
from ..model.results import Options, Result, Verdict
from ..solve.search import Search
from ..solve.strategy import Strategy
from ..solve.symbolic.arena import Arena, arena_for
from ..solve.symbolic.prospects import Prospects, prospects_of
from .synthesis import built_from, uncertified

_TOLERANCES = (Tolerance.COMPLETE, Tolerance.STRICT)


class Assumed:
    """The search for offers that win on the runs that keep the assumptions."""

    def __init__(self, query: Query, claim: Claim, options: Options) -> None:
        self._query, self._claim, self._options = query, claim, options
        self._arena = arena_for(claim.game, claim.team, claim.monitor)
        self._unsolved = Result(query.name, Verdict.UNKNOWN, kind=claim.kind)
        self._found: list[Strategy] = []  # They win, but may give up.

    def decided(self) -> Result:
        if next(self._designs(), None) or self._repaired():
            return Result(self._query.name, Verdict.HOLDS, kind=self._claim.kind)
        return self._unsolved

    def synthesised(self) -> Result:
        violation, holds = None, False
        for design in self._designs():
            built = built_from(self._query, self._claim, design, self._options)
            if isinstance(built, Result):
                return built
            violation, holds = violation or built, True
        if holds:
            return uncertified(self._query.name, self._claim, violation)
        return self._repaired() or self._unsolved

    def _repaired(self) -> Result | None:
        """Offers that are made never to give up may lose instead, which only the certifier tells."""
        for strategy in self._found:
            design = attempted_design(prospects_of(self._arena), strategy)
            if isinstance(built := built_from(self._query, self._claim, design, self._options), Result):
                return built
        return None

    def _designs(self) -> Iterator[Design]:
        """Sets `_unsolved` to why there are no more."""
        arena, prospects = self._arena, prospects_of(self._arena)
        if not within(arena.system.initial, ~prospects.ruined):
            reason = "from some start, no run that keeps the assumptions meets the goal"
            self._unsolved = evolve(self._unsolved, verdict=Verdict.FAILS, reason=reason)
            return
        if (design := unplanned_design(arena)) and not design.gives_up:
            yield design
        search = Search(hoping(prospects), self._options.max_memory, for_machines=True)
        yield from self._designs_from(search)
        # Such a strategy may neglect an assumption that is the team's own to keep.
        for kept in _keepable(arena) if self._found else ():
            yield from self._designs_from(
                Search(hoping(prospects, kept), self._options.max_memory, for_machines=True)
            )
        if self._found:
            reason = "every strategy that was found wins by keeping an assumption from being met"
            self._unsolved = evolve(self._unsolved, reason=reason)
        else:
            verdict = Verdict.FAILS if search.refutation else Verdict.UNKNOWN
            self._unsolved = evolve(
                self._unsolved, verdict=verdict, reason=search.refutation or search.gave_up
            )

    def _designs_from(self, search: Search) -> Iterator[Design]:
        for strategy in map(Strategy.trimmed, islice(search, current().effort.strategies_tried)):
            system, memories = strategy.arena.system, strategy.arena.memories
            restated = Strategy(evolve(self._arena, system=system, memories=memories), strategy.rules)
            self._found.append(restated)
            # Wider offers let the team rest once the goal is met, when an assumption may still need work.
            alone = (evolve(each, tolerances=_TOLERANCES) for each in designs_for(restated, deters=True))
            yield from (design for design in chain(designs_for(restated), alone) if not design.gives_up)


def _keepable(arena: Arena) -> list[tuple[Acceptance, ...]]:
    """All the parts of the assumptions, and then each alone."""
    assert arena.goal.assumption
    parts = tuple(clauses_of(arena.goal.assumption.acceptance))
    return list(dict.fromkeys([parts, *((part,) for part in parts)]))


@frozen(eq=False, repr=False, slots=False)
class _Hoping(Arena):
    """The team wins unless the assumptions are kept and the goal is missed, but may not give the goal up."""

    prospects: Prospects = field(kw_only=True)

    @cached_property
    def dead_ends(self) -> Bdd:
        prospects, control = self.prospects, self.prospects.arena.control
        moves = prospects.promising & control.enabled
        return control.into(~prospects.promising, moves) | (prospects.seen & prospects.ruined)


def hoping(prospects: Prospects, kept: Sequence[Acceptance] = ()) -> Arena:
    """The team must itself see to the parts of the assumptions that are `kept`."""
    arena = prospects.arena
    assert arena.goal.assumption
    given = (part for part in clauses_of(arena.goal.assumption.acceptance) if part not in kept)
    goal = arena.goal.judging(complement(both([*given, complement(both([arena.goal.acceptance, *kept]))])))
    return _Hoping(arena.game, arena.team, goal, arena.system, arena.memories, None, prospects=prospects)


def possible(query: Query, claim: Claim) -> Result:
    """The verdict on a goal that need only be tried."""
    return _possible(query, claim, _exact_prospects(claim))


def attempted(query: Query, claim: Claim, options: Options) -> Result:
    """Machines for a goal that is not known to be one that the team can force."""
    prospects = _exact_prospects(claim)
    verdict = _possible(query, claim, prospects)
    if verdict.verdict is not Verdict.HOLDS or not claim.team:
        return verdict
    if claim.game.task.chances:
        return _with_best_chance(query, claim, prospects, options)
    return _built(query, claim, attempted_design(prospects, None), options)


def _exact_prospects(claim: Claim) -> Prospects:
    return Prospects(arena_for(claim.game, claim.team, claim.monitor), is_exact=True)


def _with_best_chance(query: Query, claim: Claim, prospects: Prospects, options: Options) -> Result:
    from ..solve.probability import best_plan

    plan, probability = best_plan(prospects.arena) or (None, None)
    result = _built(query, claim, attempted_design(prospects, plan), options)
    return evolve(result, probability=probability) if result.machines else result


def _built(query: Query, claim: Claim, design: Design, options: Options) -> Result:
    built = built_from(query, claim, design, options)
    return built if isinstance(built, Result) else uncertified(query.name, claim, built)


def _possible(query: Query, claim: Claim, prospects: Prospects) -> Result:
    if meets(prospects.arena.system.initial, prospects.promising):
        return Result(query.name, Verdict.HOLDS, kind=claim.kind)
    runs = "fair run that keeps the assumptions" if prospects.arena.goal.assumption else "fair run"
    return Result(query.name, Verdict.FAILS, f"no {runs} meets the goal", claim.kind)
