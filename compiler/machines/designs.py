"""`Design`: offers that win, and what each agent must remember for them. Machines are made from one."""

from collections.abc import Callable, Collection, Iterator, Sequence
from math import prod

from attrs import evolve, frozen

from ...runtime.machine import Machine
from ..base.budget import stage
from ..certify.certifier import Claim
from ..certify.violation import Violation
from ..model.results import Certificate, Plans
from ..solve.strategy import Strategy
from .allowed_runs import Tolerance
from .candidates import Candidates
from .observers import Observer, observer_for
from .offering import Offering, only
from .prospects import Prospects
from .refinement import Refinement
from .tracking import with_goal, with_laps
from .widening import Widening, unplanned

_LARGEST_RULE = 4_000  # Nodes. Off its own runs, a larger strategy would not fit into guards.
_MOST_CONTROLLER_STATES = 10_000  # Of the whole team. Off their own runs, controllers fall out of step.

Verdict = Certificate | Violation | None  # None if all machines would be too large.


@frozen(eq=False)
class Design:
    offering: Offering
    observers: Sequence[Observer]
    prospects: Prospects
    tolerances: Sequence[Tolerance]
    guides_strays: bool = True  # Whether an agent that has left the offers gets new ones.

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


def designs_for(strategy: Strategy, *, one_plan: bool, deters: bool) -> Iterator[Design]:
    """Those that offer most come first."""
    tried: list[Offering] = []
    designs = _designs(strategy, deters)
    while True:
        with stage("making offers"):
            design = next(designs, None)
        if not design:
            return
        offering = design.offering.first_only() if one_plan else design.offering
        if not any(_is_same(offering, other) for other in tried):
            tried.append(offering)
            yield evolve(design, offering=offering)


def _designs(strategy: Strategy, deters: bool) -> Iterator[Design]:
    arena, rules = strategy.arena, strategy.rules.values()
    prospects = Prospects(arena.keeping(()))
    controllers = prod(len(each.block.values) for rule in rules for each in rule.memories if each.owner)
    is_large = max(rule.action.node_count() for rule in rules) > _LARGEST_RULE
    tolerances = tuple(Tolerance)[deters:]
    if controllers > _MOST_CONTROLLER_STATES:
        tolerances = (Tolerance.STRICT,)
    elif is_large:
        tolerances = tuple(each for each in tolerances if each is not Tolerance.LENIENT)

    def equipped(base: Strategy) -> tuple[Strategy, list[Observer]]:
        observers = with_goal(prospects, [observer_for(base, [player.name]) for player in arena.team])
        return with_laps(base, observers, strategy)

    if not deters and (arena.game.is_wide or arena.memories != prospects.arena.memories):
        base, observers = equipped(unplanned(strategy, prospects))
        if offering := Widening(base, observers, prospects, wins=False).widest():
            yield Design(offering, observers, prospects, tuple(Tolerance))
    base, observers = equipped(strategy)
    if not (deters or is_large or controllers > _MOST_CONTROLLER_STATES):
        widening = Widening(base, observers, prospects, wins=True)
        if not arena.game.is_wide and (offering := widening.widest()):
            yield Design(offering, observers, prospects, tolerances)
        yield Design(widening.narrowest(), observers, prospects, tolerances)
    else:
        yield Design(only(base, Plans.ONE), observers, prospects, tolerances, guides_strays=not is_large)


def _is_same(one: Offering, other: Offering) -> bool:
    return one.arena is other.arena and all(
        rule.action == other.rules[name].action for name, rule in one.rules.items()
    )
