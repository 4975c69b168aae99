"""From winning strategies to certified machines."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice

from attrs import evolve

from ...runtime.machine import Machine
from ..base.budget import LimitError, stage
from ..base.context import current
from ..certify.certifier import Claim
from ..certify.tables import ASTRAY
from ..certify.violation import Violation
from ..machines.annotate import describe
from ..machines.designs import Design, designs_for, unplanned_design
from ..machines.offers.widening import Allowance
from ..machines.quotient import MachineSizeError
from ..model.ir import Query, Question, Task
from ..model.results import Certificate, Options, Plans, Result, Verdict
from ..solve.search import Search
from ..solve.solver import Solver
from ..solve.strategy import FrugalStrategy, Strategy
from ..solve.symbolic.arena import Arena


def machines_from(query: Query, claim: Claim, search: Search, options: Options) -> Result | None:
    """Making and certifying machines is part of a solver's turn. None if no solver finds a strategy."""
    refusals: list[Result] = []

    def certified(solver: Solver) -> Result | None:
        result = _planned(query, claim, solver, options)
        if not result and search.is_last_resort(solver):
            result = machines_without_search(query, claim, solver.problem.arena, options)
        result = result or machines_for(query, claim, solver.strategies(), options)
        if result and result.verdict is not Verdict.HOLDS:
            refusals.append(result)
            return None
        return result

    try:
        return search.first(certified) or next(iter(refusals), None)
    except LimitError:
        if not refusals:
            raise
        return refusals[0]


def _planned(query: Query, claim: Claim, solver: Solver, options: Options) -> Result | None:
    joint = {",".join(names): query.team if names == ("all",) else names for names in options.joint}
    for machines in solver.machines(joint, one_plan=options.one_plan):
        from ..certify.in_parts import certified_in_parts

        if certificate := certified_in_parts(claim, machines):
            return _holding(query, claim, certificate, Plans.ONE if options.one_plan else Plans.SOME)
    return None


def _certify(claim: Claim, machines: Collection[Machine]) -> Certificate | Violation:
    """The planner's machines are for a task whose reachable states may be too many to find."""
    if any(name.startswith(ASTRAY) for machine in machines for name in machine.conditions):
        from ..certify.in_parts import certified_in_parts

        if certificate := certified_in_parts(claim, machines):
            return certificate
    return claim.certify(machines)


def machines_for(
    query: Query, claim: Claim, strategies: Iterable[Strategy], options: Options, *, deters: bool = False
) -> Result | None:
    """Built from the first strategy that allows it. None if there is no strategy.

    Machines that are to `deter` losers keep to the strategy, and fail where leaving it may pay.
    """
    violation, tried, most = None, 0, current().effort.strategies_tried
    for strategy in (each.trimmed() for each in islice(strategies, most)):
        tried += 1
        if not claim.team:
            return verified(query.name, claim, ())
        for design in _designs(strategy, deters):
            built = built_from(query, claim, design, options)
            if isinstance(built, Result):
                return built
            violation = violation or built
    if not tried:
        return None
    result = uncertified(query.name, claim, violation)
    if tried < most:
        return result
    return evolve(result, reason=f"{result.reason}; the search stopped at strategy {most} (--effort)")


def _designs(strategy: Strategy, deters: bool) -> Iterable[Design]:
    if not isinstance(strategy, FrugalStrategy):
        return designs_for(strategy, deters=deters)
    from ..machines.solo import solo_designs

    return solo_designs(strategy)


def machines_without_search(query: Query, claim: Claim, arena: Arena, options: Options) -> Result | None:
    """Where a search over the team's joint actions would take long, or never end."""
    if not arena.team or not (arena.game.is_wide or _is_crowded(arena)):
        return None
    design, effort = unplanned_design(arena, allowance=(allowance := Allowance())), current().effort
    if not design and effort.offer_nodes < allowance.first_size <= effort.unwidened_nodes:
        return _unwidened(query, claim, arena, options)
    built = design and built_from(query, claim, design, options)
    return built if isinstance(built, Result) else None


def _unwidened(query: Query, claim: Claim, arena: Arena, options: Options) -> Result | None:
    from ..machines.offers.unwidened import unwidened_machines

    if options.one_plan or options.joint or claim.is_equilibrium:
        return None
    with suppress(MachineSizeError), stage("making machines"):
        machines, plans = unwidened_machines(claim, arena) or ((), None)
        if plans and isinstance(verdict := claim.certify(machines), Certificate):
            return _holding(query, claim, verdict, plans)
    return None


def _holding(query: Query, claim: Claim, certificate: Certificate, plans: Plans) -> Result:
    task = claim.game.task
    probability = 1.0 if task.chances and not (claim.is_try or task.assumptions) else None
    result = Result(query.name, Verdict.HOLDS, kind=claim.kind, plans=plans, probability=probability)
    return _with_machines(result, certificate)


def _is_crowded(arena: Arena) -> bool:
    """Whether three or more members, each with a long list of actions, write one variable."""
    busy = [set(p.action.now) for p in arena.team if len(p.action.values) > current().effort.actions_searched]
    return any(sum(not bits.isdisjoint(each.reads) for bits in busy) > 2 for each in arena.game.updates)


def built_from(query: Query, claim: Claim, design: Design, options: Options) -> Result | Violation | None:
    """None if all its machines would be too large."""
    design = design.cut() if options.one_plan else design
    verdict = design.machines(claim)
    if not isinstance(verdict, Certificate):
        return verdict
    result = _with_joint(query, claim, design, verdict, options)
    shows_run = query.question is Question.EQUILIBRIUM and result.machines
    return evolve(result, run=design.offering.first_only().sample_run()) if shows_run else result


def verified(name: str, claim: Claim, machines: Collection[Machine]) -> Result:
    """Certifies machines from elsewhere."""
    verdict = _certify(claim, machines)
    if isinstance(verdict, Violation):
        return refusal(name, claim, Verdict.FAILS, "", verdict)
    return Result(name, Verdict.HOLDS, kind=claim.kind, certificate=verdict)


def certified_again(claim: Claim, result: Result) -> Result | None:
    """The machines of a slice, as those of the whole task. None if the certifier refuses them there."""
    from ..model.restoring import restored_machines

    assert result.certificate
    task, own, joint = claim.game.task, result.certificate.machines, result.certificate.joint
    verdict = _certify(claim, restored_machines(task, claim.team, claim.kind, own, joint))
    return _with_machines(result, verdict) if isinstance(verdict, Certificate) else None


def uncertified(name: str, claim: Claim, violation: Violation | None) -> Result:
    return refusal(
        name, claim, Verdict.UNKNOWN, "the goal holds, but no machines could be certified", violation
    )


def refusal(name: str, claim: Claim, verdict: Verdict, what: str, violation: Violation | None) -> Result:
    run = violation.trace.run(claim.game) if violation and violation.trace else None
    cause = str(violation or "they would be too large (--effort)")
    return Result(name, verdict, f"{what}: {cause}" if what else cause, claim.kind, run=run)


def _with_joint(
    query: Query, claim: Claim, design: Design, certificate: Certificate, options: Options
) -> Result:
    for names in options.joint:
        coalition = ",".join(names)
        verdict = design.joint_machine(
            claim, certificate, coalition, query.team if names == ("all",) else names
        )
        if not isinstance(verdict, Certificate):
            what = f"the agents have machines, but no joint machine could be certified for {coalition}"
            return refusal(query.name, claim, Verdict.UNKNOWN, what, verdict)
        certificate = verdict
    return _holding(query, claim, certificate, design.offering.plans)


def _with_machines(result: Result, certificate: Certificate) -> Result:
    return evolve(result, machines=certificate.machines, joint=certificate.joint, certificate=certificate)


def described(task: Task, result: Result) -> Result:
    """Adds what no guarantee is about. It comes last, as machines may yet be moved to another task."""
    if not result.machines:
        return result
    with stage("describing"):
        joint = describe(task, result.joint) if result.joint else {}
        return evolve(result, machines=describe(task, result.machines), joint=joint)
