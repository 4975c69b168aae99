"""Machines that are each made in a game of their own, for a goal that is too large for one to follow.

An agent follows only its *share*: the conjuncts that read what it writes. It fails when that is lost, and is
paid for its laps. Between them the shares are the goal, so the machines are honest and complete. Under
`G (request[i] -> F grant[i])` for twelve clients, each has two states of the goal to remember, and not 4,096.

A goal like `G F a -> G F b` cannot be shared out so. Each machine then fails when its agent leaves the
offers.
"""

from collections.abc import Collection, Iterator, Sequence

from attrs import evolve, frozen

from ...runtime.machine import Machine
from ..base.budget import stage
from ..base.context import current
from ..certify.certifier import Claim
from ..game.game import Player
from ..game.goal_product import Goal, Memory
from ..logic.bdd import and_exists
from ..logic.ltl.acceptance import ACCEPT, marks_of
from ..logic.ltl.automaton import Acceptance
from ..model.results import Plans
from ..solve.strategy import Strategy, known_bits
from ..solve.symbolic.arena import Arena
from ..solve.symbolic.frugal import FrugalStrategy
from ..solve.symbolic.prospects import Prospects, prospects_of
from ..solve.symbolic.shares import shares_of
from .allowed_runs import Tolerance
from .candidates import Candidates, Pay, Precision, Recall
from .designs import Design, Verdict
from .finish import finish
from .observers import observer_for
from .offers.offering import Offering, only
from .quotient import MachineSizeError
from .tracking import with_laps


def solo_designs(strategy: FrugalStrategy) -> Iterator[Design]:
    arena = strategy.plain

    def design(offering: Offering, shares: Sequence[Acceptance]) -> Design:
        observers = [observer_for(offering, [player.name]) for player in arena.team]
        return SoloDesign(offering, observers, prospects_of(arena), tuple(Tolerance), shares=shares)

    if shares := shares_of(arena):
        yield design(
            _shield(strategy, shares) if arena.goal.kind == "safety" else only(strategy, Plans.ONE), shares
        )
    yield design(only(strategy, Plans.ONE), ())


@frozen(eq=False, kw_only=True)
class SoloDesign(Design):
    shares: Sequence[Acceptance]  # Of each member. With none, each is held to its offers.

    def machines(self, claim: Claim) -> Verdict:
        context, team = current(), self.offering.arena.team
        effort = evolve(context.effort, guards_polished=context.effort.solo_guards_polished)
        try:
            with stage("making machines"), evolve(context, effort=effort).resumed():
                shares = self.shares or [ACCEPT] * len(team)
                machines = [self._machine(claim, *each) for each in zip(team, shares, strict=True)]
        except MachineSizeError:
            return None
        return claim.certify(machines)

    def _machine(self, claim: Claim, player: Player, share: Acceptance) -> Machine:
        offering, name = self.offering, player.name
        goal, rule = offering.arena.goal.judging(share), offering.rules[name]
        vars(goal)["kind"] = claim.kind
        parts = _parts(goal, share)
        arena = _alone(offering.arena, player, goal, {*parts, *rule.memories})
        base = Strategy(arena, {name: evolve(rule, action=offering.first[name])})
        alone = Offering(arena, {name: rule}, base, offering.first, {}, offering.plans)
        observer = evolve(observer_for(alone, [name]).remembering(parts), sees_goal=True)
        alone, (observer,) = with_laps(alone, [observer], None)
        tolerance = Tolerance.COMPLETE if self.shares else Tolerance.STRICT
        candidates = Candidates(alone, [observer], Prospects(arena), [tolerance], guides_strays=True)
        draft = candidates.at(observer, Precision(tolerance, Recall.TIMED_VIEWS, Pay(is_eager=False)))
        if not draft:
            raise MachineSizeError
        return finish(claim, observer, draft)


def _alone(arena: Arena, player: Player, goal: Goal, kept: Collection[Memory]) -> Arena:
    """With no other memories than those kept. Everyone else may do anything."""
    memories, game = tuple(each for each in arena.memories if each in kept), arena.game.system
    unread = arena.manager.all_of(each.block.at(0) for each in memories)
    system = evolve(game, state=(*game.state, *(m.block for m in memories)), initial=game.initial & unread)
    return Arena(arena.game, (player,), goal, system.restricted(m.update for m in memories), memories, None)


def _shield(strategy: FrugalStrategy, shares: Sequence[Acceptance]) -> Offering:
    """Each agent in turn is offered all that it knows to be safe beside the offers of the others."""
    arena, manager = strategy.arena, strategy.arena.manager
    narrow, rules = only(strategy, Plans.COMPATIBLE), dict(strategy.rules)
    actions = manager.cube(arena.control.action_bits)
    states = strategy.safe.exists(actions)
    for player, share in zip(arena.team, shares, strict=True):
        manager.checkpoint()
        first = rules[player.name]
        known = evolve(first, memories=tuple(dict.fromkeys((*first.memories, *_parts(arena.goal, share)))))
        hidden = manager.cube((arena.system.now | arena.system.next) - known_bits(player, known))
        others = manager.all_of(rule.action for rule in rules.values() if rule is not first)
        unsafe = and_exists(
            states & others, ~strategy.safe, hidden & actions.exists(manager.cube(player.action.now))
        )
        allowed = states.exists(hidden) & player.enabled.diagram & ~unsafe
        rules[player.name] = evolve(known, action=first.action | allowed)
    return evolve(narrow, rules=rules)


def _parts(goal: Goal, share: Acceptance) -> list[Memory]:
    return [goal.memories[part] for part in sorted(marks_of(share)) if goal.memories[part].block.now]
