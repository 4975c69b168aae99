"""Certifies machines for a finishing goal without the set of all reachable states.

The guarantees are shown on two small tasks, by the checks that serve for any task.

- Those about *any* actions are shown on a `loosened` task, which has every run of the real one and more.
- That following wins is shown on the task `cut down` to the actions that are offered. There it is enough that
  no machine fails and all come to accept, since acceptance is honest.

A failure on either proves nothing, so there is no violation to show.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from attrs import evolve, frozen

from ...runtime.guards import AtLeast, Guard, allowed, terms_of
from ...runtime.machine import Machine, Offer, State
from ..base.budget import OUT_OF_WORK, LimitError, checkpoint, stage, time_limit
from ..base.context import current
from ..game.block import Block, now_bits
from ..game.continuations import winnable
from ..game.game import encode
from ..game.goal_product import Goal
from ..game.relation import Conjunct
from ..game.system import System
from ..logic.bdd import Bdd, within
from ..logic.expr import variables_of
from ..logic.ltl.acceptance import ACCEPT
from ..logic.ltl.automaton import Monitor
from ..model.ir import WAIT, Task
from ..model.results import Certificate
from .certifier import Claim
from .product import Product
from .smaller_tasks import cut_down, loosened, pruned, restless_variables
from .tables import ASTRAY, GuardEncoder, Table, check_names, table_of, variables_read
from .violation import Guarantee

_MOST_CAUSES = 8  # Of failure, in a condition that is put in a diagram whole.


def certified_in_parts(claim: Claim, machines: Collection[Machine]) -> Certificate | None:
    """Of every guarantee, completeness included. None if they cannot be shown in this way."""
    task = claim.game.task
    own = {machine.name: machine for machine in machines if not machine.members}
    joint = {machine.name: machine for machine in machines if machine.members}
    is_plain = not (claim.is_try or claim.is_equilibrium or claim.assumed or task.assumptions)
    if not (is_plain and claim.kind == "finishing" and task.is_always_fair and not task.may_have_dead_ends):
        return None
    if not own or not claim.can_follow(own.values()):
        return None
    with stage("certifying"), suppress(LimitError), time_limit(None, work=current().effort.parts_work):
        for machine in machines:
            check_names(task, machine)
            seen = {name for agent in machine.members or (machine.name,) for name in task.agent[agent].view}
            if not seen.issuperset(variables_read(machine)) or _starts_paid(machine):
                return None
        if _judge_rightly(claim, machines) and _win_when_followed(task, [*own.values(), *joint.values()]):
            guarantees = claim.guarantees(own.values()) | {Guarantee.COMPLETE}
            return Certificate(own, joint, tuple(each for each in Guarantee if each in guarantees), (), None)
    checkpoint()  # The limit may have been another's.
    return None


def _starts_paid(machine: Machine) -> bool:
    """Though it may have work to do."""
    offered = {offer.action for state in machine.states for offer in state.candidates}
    return machine.states[machine.initial].accepting and not offered <= {WAIT}


def _judge_rightly(claim: Claim, machines: Collection[Machine]) -> bool:
    task, monitor, judges, sources = loosened(claim.game.task, claim.monitor, machines)
    restless = restless_variables(claim.game.task)
    unsteady = [
        number
        for number, part in enumerate(monitor.parts)
        if any(
            not restless.isdisjoint(sources[name])
            for row in part.edges
            for name in variables_of(*(e.guard for e in row))
        )
    ]
    verdict = _LooseClaim(encode(task), claim.team, monitor, unsteady).certify(judges)
    return isinstance(verdict, Certificate) and Guarantee.COMPLETE in verdict.guarantees


@frozen(eq=False, repr=False, slots=False)
class _LooseClaim(Claim):
    unsteady: Sequence[int]  # The automata that read something which can change while everyone waits.

    def _product(self, machines: Collection[Machine], joint: Sequence[Machine] = ()) -> Product:
        tables, watchers = ([table_of(self.game, each) for each in some] for some in (machines, joint))
        product = _LooseProduct(self.game, self.monitor, tables, watchers)
        product.unsteady = self.unsteady
        return product


class _LooseProduct(Product):
    unsteady: Sequence[int]

    def _winnable(self, goal: Goal, states: Bdd) -> Bdd:
        """Its runs need not be real ones. But one is: that on which everyone waits."""
        manager = self.game.manager
        settled = manager.all_of(manager.any_of(goal.sinking[part].values()) for part in self.unsteady)
        resting = self.machineless.restricted([self.game.system.unchanged])
        others = (states & settled).exists(manager.cube(now_bits(self.blocks)))
        return states & (goal.won | (settled & winnable(resting, goal, others)))


class _InOnePiece(System):
    def one_way_bits(self, conditions: Iterable[Conjunct]) -> Iterator[tuple[Bdd, Bdd]]:
        """They only speed a search up, and here each would take a pass over the whole relation."""
        return iter(())


class _FollowedProduct(Product):
    """Its machines offer nothing outside the states that following is first seen to reach, since over all
    states a long list of offers has a vast diagram. If those were too few, some agent would be found with no
    offer."""

    @cached_property
    def _followed(self) -> Bdd:
        reached = frontier = self.free.initial
        while frontier.satisfiable():
            steps = self._manager.all_of(
                self._taking_in(frontier, *each, first=False) for each in self._own()
            )
            frontier = self.free.after_steps(steps) & ~reached
            reached |= frontier
            if reached.node_count() > current().effort.followed_nodes:
                raise LimitError(OUT_OF_WORK)
        return reached

    @cached_property
    def following(self) -> System:
        """In one diagram. Where the offers came last in a product, it would list all joint actions first."""
        system, steps = super().following, self._manager.all_of(self.offered.values())
        whole = Conjunct(self.free.steps.product(steps, frozenset()), system.step_bits | system.next)
        blocks = system.manager, system.state, system.inputs
        return _InOnePiece(*blocks, system.initial, (whole,), system.fairness, draws=system.draws)

    def _taking(self, table: Table, block: Block, *, first: bool) -> Bdd:
        return self._taking_in(self._followed, table, block, first=first)

    def _taking_in(self, states: Bdd, table: Table, block: Block, *, first: bool) -> Bdd:
        """With `wait` where nothing else is offered."""
        steps, choice = super()._taking_in(states, table, block, first=first), table.members[0].action
        rest = states & ~steps.exists(self._manager.cube(choice.now))
        return steps | (
            rest & block.among(n for n, row in enumerate(table.rows) if not row.failed) & choice.equals(WAIT)
        )


def _win_when_followed(task: Task, machines: Sequence[Machine]) -> bool:
    guesses = [set(_guessed_false(machine)) for machine in machines]
    simpler = [
        pruned(_assuming_false(machine, names)) for machine, names in zip(machines, guesses, strict=True)
    ]
    offered = {
        machine.name: {WAIT, *(offer.action for state in machine.states for offer in state.candidates)}
        for machine in simpler
        if not machine.members
    }
    if any(state.candidates for machine in simpler if machine.members for state in machine.states):
        return False
    game = encode(cut_down(task, offered))
    tables = [table_of(game, machine, lists_rest=False) for machine in simpler]
    product = _FollowedProduct(game, Monitor((), ACCEPT), tables[: len(offered)], tables[len(offered) :])
    if next(product.failures(), None):
        return False
    # The real task and machines agree with the simpler ones until one of these checks fails.
    reached = product.following.reachable
    for player, steps in product.offered.items():
        for action in (each for each in task.agent[player.name].actions if each.name in offered[player.name]):
            if not within(
                steps & player.action.equals(action.name) & reached, game.encoder.condition(action.enabled)
            ):
                return False
    for machine, names, block in zip(machines, guesses, product.blocks, strict=True):
        encoder = GuardEncoder(game, machine.conditions)
        for name in sorted(names):
            on_edges = any(
                name in term for state in machine.states for edge in state.edges for term in edge.guard
            )
            readers = (
                n
                for n, s in enumerate(machine.states)
                if on_edges or any(name in t for o in s.offers for t in o.guard)
            )
            if encoder.among(
                terms_of(machine.conditions[name]), reached & block.among(readers)
            ).satisfiable():
                return False
    return True


def _guessed_false(machine: Machine) -> Iterator[str]:
    """Those that are marked, and ways to fail that are many or always open, such as "two robots meet"."""
    fatal = [
        [term for edge in state.edges if machine.states[edge.target].failed for term in edge.guard]
        for state in machine.states
        if not state.failed
    ]
    for name, condition in machine.conditions.items():
        if isinstance(condition, AtLeast):
            continue
        enough = any if len(condition) > _MOST_CAUSES else all
        if name.startswith(ASTRAY) or enough({name: True} in terms for terms in fatal):
            yield name


def _assuming_false(machine: Machine, names: Collection[str]) -> Machine:
    """And without its progress, which no guarantee is about."""

    def simpler(guard: Guard) -> Guard:
        possible = (
            term for term in guard if all(False in allowed(term[name]) for name in term if name in names)
        )
        return [{name: values for name, values in term.items() if name not in names} for term in possible]

    def offers(state: State) -> Sequence[Offer]:
        left = [Offer(offer.action, guard) for offer in state.offers if (guard := simpler(offer.guard))]
        return left or [Offer(WAIT)] * bool(state.offers)

    states = [
        evolve(
            state,
            edges=[evolve(e, guard=simpler(e.guard)) for e in state.edges],
            offers=offers(state),
            progress=None,
        )
        for state in machine.states
    ]
    return evolve(machine, states=states)
