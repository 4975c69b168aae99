"""Verifies machines from elsewhere, and claims no more of them than is checked."""

from collections.abc import Iterable, Mapping

from attrs import evolve

from ...runtime.display.text import names_text
from ...runtime.machine import Machine
from ..base.diagnostics import Diagnostic, InputError
from ..base.suggest import suggestion
from ..certify.product import Product
from ..certify.tables import table_of
from ..certify.violation import Guarantee
from ..game.game import Game
from ..loading.machine_files import Stored
from ..logic.bdd import meets
from ..logic.expr import TRUE
from ..logic.ltl.translate import translate
from ..model.ir import Query, Question
from ..model.results import Options, Result, Verdict
from ..pipeline import pipeline

_WHOLE_TEAM = ("all", "team")


def for_team(goal: Query, machines: Mapping[str, Machine]) -> Stored:
    """A machine named `all` or `team` is the whole team's, unless an agent has that name."""
    found = {name: _placed(goal, machine) for name, machine in machines.items()}
    own = [machine for machine in found.values() if not machine.members]
    if not goal.team:
        message = f"the team of `{goal.name}` is empty, so it has no machines to verify"
        raise InputError(Diagnostic("machines", message, hint="`teamc check` gives its verdict"))
    if not own and not any(set(machine.members) == set(goal.team) for machine in found.values()):
        message = "there is no machine for any one agent, nor one for the whole team"
        raise InputError(Diagnostic("machines", message))
    served = {machine.name for machine in own}
    missing = [agent for agent in goal.team if agent not in served]
    if missing and _ask(own):
        message = f"there is no machine for {names_text(missing)}, so what the others ask for is not checked"
        return Stored(found, (Diagnostic("machines", message, severity="warning"),))
    return Stored(found, ())


def verified(game: Game, goal: Query, machines: Mapping[str, Machine]) -> Result:
    """Machines that are never paid cannot be cheated. Unless they are followed, no guarantee notices."""
    result = pipeline.verify(game, goal, machines)
    is_unclear = result.verdict is Verdict.FAILS and not _ask(machines.values())
    if is_unclear and goal.question is Question.EQUILIBRIUM and pipeline.decide(game, goal, Options()).losers:
        reason = (
            "not every agent can win, and machines that ask for no actions name no losers; "
            "verify the package or its JSON"
        )
        return Result(goal.name, Verdict.UNKNOWN, reason, result.kind)
    if result.verdict is not Verdict.HOLDS or Guarantee.FOLLOWING_WINS in result.certified:
        return result
    tables = [table_of(game, machine) for machine in machines.values()]
    product = Product(game, translate(TRUE), (), tables)
    reachable = product.free.reachable & product.alive
    paid = zip(tables, product.blocks, product.accepting, strict=True)
    if unpaid := [table.name for table, block, states in paid if not meets(reachable, block.among(states))]:
        message = f"no run of the task makes the machine of {names_text(unpaid)} accept, so it proves nothing"
        return evolve(result, diagnostics=(Diagnostic("never-paid", message, severity="warning"),))
    return result


def _ask(machines: Iterable[Machine]) -> bool:
    """Whether they say what to do. The text formats only say what is paid."""
    return any(state.action or state.offers for machine in machines for state in machine.states)


def _placed(goal: Query, machine: Machine) -> Machine:
    if not machine.members and machine.name in _WHOLE_TEAM and machine.name not in goal.team:
        return evolve(machine, members=goal.team)
    for agent in machine.members or (machine.name,):
        if agent not in goal.team:
            message = f"there is a machine for `{agent}`, who is not in the team of `{goal.name}`"
            hint = suggestion(agent, goal.team) or (
                f"the team is {names_text(goal.team) or 'empty'}; give a file as AGENT=FILE or all=FILE"
            )
            raise InputError(Diagnostic("machines", message, hint=hint))
    return machine
