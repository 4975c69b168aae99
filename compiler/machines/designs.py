"""`Design`: offers that win, and what each agent must remember for them. Machines are made from one."""

from collections.abc import Callable, Collection, Iterator, Sequence
from math import prod

from attrs import evolve, frozen

from ...runtime.machine import Machine
from ..base.budget import stage
from ..base.context import current
from ..certify.certifier import Claim
from ..certify.violation import Violation
from ..model.results import Certificate, Plans
from ..solve.strategy import Strategy, resting_rule
from ..solve.symbolic.arena import Arena, Rule
from ..solve.symbolic.prospects import Prospects, prospects_of
from .allowed_runs import Tolerance
from .candidates import Candidates
from .observers import Observer, observer_for
from .offers.attempts import attempt, given_up
from .offers.offering import Offering, only
from .offers.widening import Allowance, Widening
from .refinement import Refinement
from .tracking import with_goal, with_laps

Verdict = Certificate | Violation | None  # None if all machines would be too large.


@frozen(eq=False, repr=False)
class Design:
    offering: Offering
    observers: Sequence[Observer]
    prospects: Prospects
    tolerances: Sequence[Tolerance]
    guides_strays: bool = True  # Whether an agent that has left the offers gets new ones.

    @property
    def gives_up(self) -> bool:
        """Whether the offers may lead to where they cannot meet the goal, though other actions could."""
        return given_up(
            self.offering, self.offering.system.reachable & self.prospects.promising
        ).satisfiable()

    def cut(self) -> "Design":
        return evolve(self, offering=self.offering.first_only())

    def machines(self, claim: Claim) -> Verdict:
        return self._refined(claim, claim.certify)

    def joint_machine(
        self, claim: Claim, certificate: Certificate, name: str, members: Sequence[str]
    ) -> Verdict:
        observers = with_goal(self.prospects, [observer_for(self.offering, members, name)])
        offering, observers = with_laps(self.offering, observers, self.offering)
        design = evolve(self, offering=offering, observers=observers)
        return design._refined(claim, lambda machines: claim.certify_joint(certificate, *machines))

    def _refined(
        self, claim: Claim, judge: Callable[[Collection[Machine]], Certificate | Violation]
    ) -> Verdict:
        with stage("making machines"):
            candidates = Candidates(
                self.offering,
                self.observers,
                self.prospects,
                self.tolerances,
                guides_strays=self.guides_strays,
            )
            return Refinement(claim, candidates, self.observers, judge).search()


def designs_for(strategy: Strategy, *, deters: bool = False) -> Iterator[Design]:
    """Those that offer most come first."""
    tried: list[Offering] = []
    designs = _designs(strategy, deters)
    while True:
        with stage("making offers"):
            design = next(designs, None)
        if not design:
            return
        if not any(_is_same(design.offering, other) for other in tried):
            tried.append(design.offering)
            yield design


def unplanned_design(
    arena: Arena, winning: Strategy | None = None, allowance: Allowance | None = None
) -> Design | None:
    """From nothing but what looks useful. It needs no strategy, and so none of a strategy's memory."""
    with stage("making offers"):
        prospects = prospects_of(arena)
        base, observers = _equipped(_resting(arena), prospects, winning)
        offering = Widening(base, observers, prospects, allowance or Allowance(), wins=False).widest()
        return offering and Design(offering, observers, prospects, _tolerances(arena))


def attempted_design(prospects: Prospects, plan: Strategy | None) -> Design:
    """For a goal that cannot be forced. The actions of a `plan` are offered first."""
    with stage("making offers"):
        base, observers = _equipped(plan or _resting(prospects.arena), prospects, None)
        offering = attempt(base, observers, prospects, is_plan=bool(plan))
        return Design(offering, observers, prospects, (Tolerance.COMPLETE, Tolerance.STRICT))


def _resting(arena: Arena) -> Strategy:
    return Strategy(arena, {player.name: Rule(resting_rule(arena.game, player)) for player in arena.team})


def _tolerances(arena: Arena) -> tuple[Tolerance, ...]:
    """Under an assumption the offers do not always win, so that is no test of a detour."""
    return tuple(each for each in Tolerance if each is not Tolerance.LENIENT or not arena.goal.assumption)


def _designs(strategy: Strategy, deters: bool) -> Iterator[Design]:
    arena, rules = strategy.arena, strategy.rules.values()
    prospects = prospects_of(arena.keeping(()))
    controllers = prod(len(each.block.values) for rule in rules for each in rule.memories if each.owner)
    is_large = _largest_rule(strategy) > current().effort.guiding_rule_nodes
    # So would the ways round many dead ends.
    is_large |= (prospects.seen & ~prospects.live).node_count() > current().effort.ragged_nodes
    tolerances = _tolerances(arena)[deters:]
    if controllers > current().effort.straying_controller_states:
        tolerances = (Tolerance.STRICT,)
    elif is_large:
        tolerances = tuple(each for each in tolerances if each is not Tolerance.LENIENT)
    allowance = Allowance()
    has_memory = arena.memories != prospects.arena.memories
    if has_memory and not deters and (design := unplanned_design(prospects.arena, strategy, allowance)):
        yield design
    base, observers = _equipped(strategy, prospects, strategy)
    if deters or is_large or controllers > current().effort.straying_controller_states:
        yield Design(only(base, Plans.ONE), observers, prospects, tolerances, guides_strays=not is_large)
        return
    widening = Widening(base, observers, prospects, allowance, wins=True)
    offering = None if arena.game.is_wide else widening.widest()
    # The strategy's own work may not look useful, and then crowds out what does.
    if offering and offering.plans is Plans.SOME and not has_memory:
        yield from filter(None, [unplanned_design(prospects.arena, strategy, allowance)])
    if offering:
        yield Design(offering, observers, prospects, tolerances)
    narrowest = widening.narrowest()
    # Where the strategy's own runs are a ragged set, it is a far simpler guide for strays too.
    is_ragged = _largest_rule(narrowest) > _largest_rule(strategy) + current().effort.ragged_nodes
    yield Design(only(base, Plans.ONE) if is_ragged else narrowest, observers, prospects, tolerances)


def _largest_rule(strategy: Strategy) -> int:
    return max(rule.action.node_count() for rule in strategy.rules.values())


def _equipped(
    base: Strategy, prospects: Prospects, winning: Strategy | None
) -> tuple[Strategy, list[Observer]]:
    observers = with_goal(prospects, [observer_for(base, [player.name]) for player in base.arena.team])
    return with_laps(base, observers, winning)


def _is_same(one: Offering, other: Offering) -> bool:
    return one.arena is other.arena and all(
        rule.action == other.rules[name].action for name, rule in one.rules.items()
    )
