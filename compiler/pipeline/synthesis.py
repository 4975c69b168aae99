"""From winning strategies to certified machines."""

from collections.abc import Collection, Iterable, Mapping
from itertools import islice

from attrs import evolve

from ...runtime.machine import Machine
from ..base.budget import stage
from ..certify.certifier import Claim
from ..certify.violation import Violation
from ..machines.annotate import describe
from ..machines.candidates import Machines
from ..machines.observers import observer_for
from ..machines.refinement import Refinement
from ..model.ir import Query
from ..model.results import Options, Result, Verdict
from ..solve.strategy import Strategy

_MOST_STRATEGIES = 8

Coalitions = Mapping[str, tuple[str, ...]]  # The members of each joint machine, by its name.


def coalitions_of(query: Query, options: Options) -> Coalitions:
    return {
        ",".join(names): query.team if names == ("all",) else names for names in options.joint if query.team
    }


def machines_for(
    name: str,
    claim: Claim,
    strategies: Iterable[Strategy],
    coalitions: Coalitions,
    *,
    shows_run: bool = False,
) -> Result | None:
    """Built from the first strategy that allows it. None if there is no strategy."""
    violation, is_won = None, False
    for strategy in map(Strategy.trimmed, islice(strategies, _MOST_STRATEGIES)):
        is_won = True
        refinement = Refinement(claim, strategy, [observer_for(strategy, [agent]) for agent in claim.team])
        machines = refinement.search() if claim.team else {}
        if machines is not None:
            result = _with_joint(name, claim, strategy, machines, coalitions)
            return evolve(result, run=strategy.sample_run()) if shows_run and result.machines else result
        violation = violation or refinement.violation
    if not is_won:
        return None
    return refusal(
        name, claim, Verdict.UNKNOWN, "the goal holds, but no machines could be certified", violation
    )


def verified(name: str, claim: Claim, machines: Collection[Machine]) -> Result:
    """Certifies machines from elsewhere."""
    own = [machine for machine in machines if not machine.members]
    joint = (claim.joint_violation(own, machine) for machine in machines if machine.members)
    only_joint = machines and not own
    if violation := (None if only_joint else claim.violation(own)) or next(filter(None, joint), None):
        return refusal(name, claim, Verdict.FAILS, "", violation)
    return Result(name, Verdict.HOLDS, kind=claim.kind, certified=claim.covered(own or machines))


def refusal(name: str, claim: Claim, verdict: Verdict, what: str, violation: Violation | None) -> Result:
    run = violation.trace.run(claim.game) if violation and violation.trace else None
    cause = str(violation or "they would be too large")
    return Result(name, verdict, f"{what}: {cause}" if what else cause, claim.kind, run=run)


def _with_joint(
    name: str, claim: Claim, strategy: Strategy, machines: Machines, coalitions: Coalitions
) -> Result:
    joint: dict[str, Machine] = {}
    for coalition, members in coalitions.items():
        refinement = Refinement(claim, strategy, [observer_for(strategy, members, coalition)], machines)
        found = refinement.search()
        if not found:
            what = f"the agents have machines, but no joint machine could be certified for {coalition}"
            return refusal(name, claim, Verdict.UNKNOWN, what, refinement.violation)
        joint |= found
    result = Result(name, Verdict.HOLDS, kind=claim.kind, certified=claim.covered(machines.values()))
    with stage("describing"):
        task = claim.game.task
        return evolve(result, machines=describe(task, machines), joint=describe(task, joint) if joint else {})
