"""Machines that are each made in a game of their own, for a goal that is too large for one to follow.

An agent follows only its *share*: the conjuncts that read what it writes. It fails when that is lost, and is
paid for its laps. Between them the shares are the goal, so the machines are honest and complete. Under
`G (request[i] -> F grant[i])` for twelve clients, each has two states of the goal to remember, and not 4,096.

Of a goal like `G F a -> G F b`, only the promises can be shared out, and `excuses` sees to the premises.
Where that is too much, each machine fails when its agent leaves the offers, and pays for duties on the way.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress

from attrs import evolve, frozen

from ..base.budget import LimitError, checkpoint, stage, time_limit
from ..base.context import current
from ..certify.certifier import Claim
from ..game.block import next_bits
from ..game.game import Player
from ..game.goal_product import Goal, Memory
from ..logic.bdd import Bdd, and_exists
from ..logic.ltl.acceptance import ACCEPT, marks_of
from ..logic.ltl.automaton import Acceptance, Inf
from ..model.results import Certificate, Plans
from ..solve.strategy import FrugalStrategy, Strategy, known_bits
from ..solve.symbolic.arena import Arena
from ..solve.symbolic.prospects import Prospects, prospects_of
from ..solve.symbolic.shares import own_parts, plain_mark, shares_of, without_premises
from .acceptance import Draft
from .allowed_runs import AllowedRuns, Tolerance
from .candidates import Candidates, Pay, Precision, Recall
from .designs import Design, Verdict
from .excuses import Excuse, broken_premises, excused, kept_plan
from .finish import finish
from .observers import Observer, observer_for
from .offers.offering import Offering, only
from .quotient import MachineSizeError
from .tracking import with_laps

_Excuses = Callable[[], Sequence[Excuse]]


def solo_designs(strategy: FrugalStrategy) -> Iterator[Design]:
    arena, narrow = strategy.plain, only(strategy, Plans.ONE)
    goal, promises = arena.goal, without_premises(arena)

    def design(offering: Offering, shares: Sequence[Acceptance], *excuses: _Excuses) -> Design:
        observers = [observer_for(offering, [player.name]) for player in arena.team]
        prospects = prospects_of(arena)
        return SoloDesign(offering, observers, prospects, tuple(Tolerance), shares=shares, excuses=excuses)

    def on_plan() -> Sequence[Excuse]:
        return kept_plan(_apart(narrow, arena.team, goal, ()))

    def by_premises() -> Sequence[Excuse]:
        premises = _parts(goal, marks_of(goal.acceptance) - marks_of(promises.goal.acceptance))
        return broken_premises(_remembering_only(arena, premises))

    if shares := shares_of(arena):
        yield design(_shield(strategy, shares) if goal.kind == "safety" else narrow, shares)
    elif shares := shares_of(promises):
        are_seen = without_premises(arena, keeps_safety=True) is arena
        yield design(narrow, shares, *[by_premises] * are_seen, on_plan)
    yield design(narrow, ())


@frozen(eq=False, repr=False, kw_only=True)
class SoloDesign(Design):
    shares: Sequence[Acceptance]  # Of each member. With none, each is held to its offers.
    excuses: Sequence[_Excuses]  # To be tried in turn, if the offers may miss a share.

    def machines(self, claim: Claim) -> Verdict:
        if not self.excuses:
            return self._certified(claim, tuple)
        with suppress(LimitError), time_limit(None, work=current().effort.excusing_work):
            verdicts = (self._certified(claim, each) for each in self.excuses)
            return next((each for each in verdicts if isinstance(each, Certificate)), None)
        checkpoint()  # A limit that is not this design's own ends the search.
        return None

    def _certified(self, claim: Claim, make_excuses: _Excuses) -> Verdict:
        context, team = current(), self.offering.arena.team
        effort = evolve(
            context.effort,
            guards_polished=context.effort.solo_guards_polished,
            progress_nodes=context.effort.solo_progress_nodes if self.shares else 0,
            excusing_states=context.effort.excusing_states // len(team),
        )
        try:
            with stage("making machines"), evolve(context, effort=effort).resumed():
                excuses, drafts = make_excuses(), dict[Observer, Draft]()
                for player, share in zip(team, self.shares or [ACCEPT] * len(team), strict=True):
                    observer, draft = self._draft(claim, player, share)
                    drafts[observer] = excused(draft, player, excuses) if excuses else draft
                machines = [finish(claim, *each) for each in drafts.items()]
        except MachineSizeError:
            return None
        return claim.certify(machines)

    def _draft(self, claim: Claim, player: Player, share: Acceptance) -> tuple[Observer, Draft]:
        goal = self.offering.arena.goal.judging(share)
        vars(goal)["kind"] = claim.kind
        parts = _parts(goal, marks_of(share))
        alone = _apart(self.offering, [player], goal, parts)
        prospects = Prospects(alone.arena)
        observer = evolve(observer_for(alone, [player.name]).remembering(parts), sees_goal=True)
        alone, (observer,) = with_laps(alone, [observer], None)
        if not self.shares:
            observer = evolve(observer, lap=~_due(alone, observer, _own_duties(self.offering.arena, player)))
        tolerance = Tolerance.COMPLETE if self.shares else Tolerance.STRICT
        candidates = Candidates(alone, [observer], prospects, [tolerance], guides_strays=True)
        pay = Pay(is_eager=False, despairs=True)
        draft = candidates.at(observer, Precision(tolerance, Recall.TIMED_VIEWS, pay))
        if not draft:
            raise MachineSizeError
        return observer, draft


def _own_duties(arena: Arena, player: Player) -> Bdd:
    """The views that meet a recurring duty which reads what it writes."""
    own = (mark for mark in sorted(own_parts(arena, player)) if Inf(mark) in arena.goal.recurring)
    return arena.manager.any_of(plain_mark(arena.goal, mark) for mark in own)


def _due(offering: Offering, observer: Observer, met: Bdd) -> Bdd:
    """The local states outside `met` from which its offers surely lead there."""
    runs, views = AllowedRuns(offering, [observer], None), observer.manager.cube(next_bits(observer.view))
    unmet = doubtful = runs.may(observer, runs.states) & ~met
    while (
        fewer := doubtful & and_exists(runs.followed(observer), observer.arriving(doubtful), views)
    ) != doubtful:
        doubtful = fewer
    return unmet & ~doubtful


def _apart(offering: Offering, players: Sequence[Player], goal: Goal, parts: Collection[Memory]) -> Offering:
    """With no memories but theirs and these parts of the goal. Everyone else may do anything."""
    rules = {player.name: offering.rules[player.name] for player in players}
    kept = {*parts, *(each for rule in rules.values() for each in rule.memories)}
    arena = evolve(_remembering_only(offering.arena, kept), team=tuple(players), goal=goal)
    base = Strategy(arena, {name: evolve(rule, action=offering.first[name]) for name, rule in rules.items()})
    return Offering(arena, rules, base, offering.first, {}, offering.plans)


def _remembering_only(arena: Arena, kept: Collection[Memory]) -> Arena:
    memories, game = tuple(each for each in arena.memories if each in kept), arena.game.system
    unread = arena.manager.all_of(each.block.at(0) for each in memories)
    system = evolve(game, state=(*game.state, *(m.block for m in memories)), initial=game.initial & unread)
    system = system.restricted(each.update for each in memories)
    return Arena(arena.game, arena.team, arena.goal, system, memories, None)


def _shield(strategy: FrugalStrategy, shares: Sequence[Acceptance]) -> Offering:
    """Each agent in turn is offered all that it knows to be safe beside the offers of the others."""
    arena, manager = strategy.arena, strategy.arena.manager
    narrow, rules = only(strategy, Plans.COMPATIBLE), dict(strategy.rules)
    actions = manager.cube(arena.control.action_bits)
    states = strategy.safe.exists(actions)
    for player, share in zip(arena.team, shares, strict=True):
        manager.checkpoint()
        first = rules[player.name]
        known = evolve(
            first, memories=tuple(dict.fromkeys((*first.memories, *_parts(arena.goal, marks_of(share)))))
        )
        hidden = manager.cube((arena.system.now | arena.system.next) - known_bits(player, known))
        others = manager.all_of(rule.action for rule in rules.values() if rule is not first)
        unsafe = and_exists(
            states & others, ~strategy.safe, hidden & actions.exists(manager.cube(player.action.now))
        )
        allowed = states.exists(hidden) & player.enabled.diagram & ~unsafe
        rules[player.name] = evolve(known, action=first.action | allowed)
    return evolve(narrow, rules=rules)


def _parts(goal: Goal, marks: Collection[int]) -> list[Memory]:
    return [goal.memories[part] for part in sorted(marks) if goal.memories[part].block.now]
