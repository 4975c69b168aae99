"""Builds and verifies the machines of an equilibrium in which some agents lose."""

from collections.abc import Collection, Iterator, Mapping

from attrs import evolve

from ...runtime.machine import Machine
from ..base.budget import stage
from ..certify.certifier import Claim
from ..certify.stability import NO_GOAL, LoneDeviations, StableClaim
from ..certify.tables import table_of
from ..certify.violation import Violation
from ..game.cycles import Cycles
from ..game.game import Game
from ..logic.bdd import Bdd
from ..logic.ltl.automaton import Monitor
from ..logic.ltl.translate import translate
from ..machines.punishment import with_punishments
from ..model.ir import Query
from ..model.results import Certificate, Options, Result, Verdict
from ..solve.equilibria.conditions import unmet_condition
from ..solve.equilibria.contest import Contest
from ..solve.equilibria.strategies import concealing_moves, deterring_arena
from ..solve.equilibria.verdicts import everything_wanted, no_equilibrium, undecided, with_losers
from ..solve.search import Search
from .slices import slice_of
from .synthesis import machines_for, refusal, verified


def synthesise_with_losers(game: Game, query: Query, options: Options, failed: Search) -> Result:
    """For a goal on which the `failed` search found no way for all agents to win."""
    if condition := unmet_condition(game):
        return undecided(query, condition, failed)
    contest = Contest(game, query.team, query.formula)
    outcome = contest.equilibrium()
    if not outcome:
        return no_equilibrium(query)
    claim = stable_claim(game, query, outcome.losers)
    violation: Violation | None = None
    for avoided in _moves_to_avoid(game, outcome.losers):
        search = Search(deterring_arena(contest, outcome.losers, claim.monitor, avoided), options.max_memory)
        keeping = Claim(game, query.team, claim.monitor)
        result = machines_for(query, keeping, search, options, deters=True)
        if not result:
            continue
        if result.verdict is not Verdict.HOLDS:
            return result
        with stage("making punishments"):
            for machines in with_punishments(claim, result.machines, options.max_memory):
                verdict = claim.certify([*machines.values(), *result.joint.values()])
                if isinstance(verdict, Certificate):
                    result = evolve(result, machines=machines, certificate=verdict)
                    return with_losers(result, query, outcome.losers)
                violation = verdict
    return with_losers(_unbuilt(query, claim, violation), query, outcome.losers)


def verify_with_losers(game: Game, query: Query, machines: Mapping[str, Machine]) -> Result | None:
    """None unless the machines can be followed, and their one run has losers."""
    own = [machine for machine in machines.values() if not machine.members]
    if not Claim(game, query.team, NO_GOAL).can_follow(own) or unmet_condition(slice_of(game, query).game):
        return None
    runs = LoneDeviations(game, [table_of(game, machine) for machine in own], _wants_of(game, query.team))
    cycles = Cycles(runs.system, runs.system.graph.closure(runs.system.initial & runs.nobody))
    losers = [name for name, goal in runs.goals.items() if not cycles.find(goal.acceptance, goal.marks)]
    if not losers:
        return None
    result = verified(query.name, stable_claim(game, query, losers), machines.values())
    return with_losers(result, query, losers) if result.verdict is Verdict.HOLDS else result


def stable_claim(game: Game, query: Query, losers: Collection[str]) -> StableClaim:
    with stage("translating"):
        monitor = translate(everything_wanted(game, query, losers))
        return StableClaim(game, query.team, monitor, _wants_of(game, losers))


def _wants_of(game: Game, agents: Collection[str]) -> dict[str, Monitor]:
    return {name: translate(game.task.agent[name].wants) for name in agents}


def _moves_to_avoid(game: Game, losers: Collection[str]) -> Iterator[Bdd]:
    """None at first, since one punishment may serve for all who could have deviated."""
    yield game.manager.false
    if (concealing := concealing_moves(game, losers)).satisfiable():
        yield concealing


def _unbuilt(query: Query, claim: StableClaim, violation: Violation | None) -> Result:
    what = "the equilibrium exists, but no machines could be certified"
    if not violation and concealing_moves(claim.game, claim.losers).satisfiable():
        return Result(
            query.name, Verdict.UNKNOWN, f"{what}: the state can hide which loser deviated", claim.kind
        )
    return refusal(query.name, claim, Verdict.UNKNOWN, what, violation)
